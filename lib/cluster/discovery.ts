import type { V1APIGroup, V1APIResource, V1APIResourceList } from "@kubernetes/client-node";
import type { KindNames } from "@/lib/model/kind-schema";
import { definitionsIn, type OpenApiDefinitions, type OpenApiDocument } from "@/lib/model/openapi";
import { apiVersionOf } from "@/lib/model/resource";
import { isApiError } from "./api-error";
import type { Cluster } from "./contract";

export interface ServedKind extends KindNames {
  version: string;
}

const prefixOf = (apiVersion: string): string => `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}`;

function readIfServed<Answer>(cluster: Cluster, path: string): Promise<Answer | undefined> {
  return cluster.request<Answer>({ path }).catch((error: unknown) => (isApiError(error, 403, 404) ? undefined : Promise.reject(error)));
}

async function discoverResource(cluster: Cluster, apiVersion: string, kind: string): Promise<V1APIResource | undefined> {
  const served = await readIfServed<V1APIResourceList>(cluster, prefixOf(apiVersion));
  // A subresource, such as `pods/status`, is listed under the same kind.
  return served?.resources?.find((resource) => resource.kind === kind && !resource.name.includes("/"));
}

/** Asks the discovery API for a kind's plural name. Undefined when the cluster does not serve the kind, or will not say. */
export async function discoverPlural(cluster: Cluster, apiVersion: string, kind: string): Promise<string | undefined> {
  return (await discoverResource(cluster, apiVersion, kind))?.name;
}

/** The kind in the version that is named, or else in the one that the cluster prefers. */
export async function discoverKind(cluster: Cluster, group: string, kind: string, named?: string): Promise<ServedKind | undefined> {
  const listed = group && !named ? await readIfServed<V1APIGroup>(cluster, `/apis/${group}`) : { versions: [{ version: named ?? "v1" }] };
  // The cluster lists a group's versions in its order of preference.
  for (const { version } of listed?.versions ?? []) {
    const found = await discoverResource(cluster, apiVersionOf({ group, version }), kind);
    if (found) return { group, kind, version, plural: found.name, namespaced: found.namespaced };
  }
  return undefined;
}

export async function readOpenApi(cluster: Cluster, apiVersion: string): Promise<OpenApiDefinitions> {
  return definitionsIn(await cluster.request<OpenApiDocument>({ path: `/openapi/v3${prefixOf(apiVersion)}` }), apiVersion);
}
