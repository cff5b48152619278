import { isApiError } from "@/lib/cluster/api-error";
import { loadClusters } from "@/lib/cluster/clusters";
import type { Cluster, Collection } from "@/lib/cluster/contract";
import { readOpenApi } from "@/lib/cluster/discovery";
import { misconfigured } from "@/lib/config/check";
import type { Crd } from "@/lib/model/crd";
import type { Log } from "@/lib/model/runtime";
import type { SchemaSource } from "./source";

const ignore = (): void => {};
/** A command prints its own errors, so the cluster client logs nothing. */
export const silentLog: Log = { debug: ignore, info: ignore, warn: ignore, error: ignore };

export function openCluster(context: string | undefined): Cluster {
  const cluster = loadClusters(process.env, silentLog).get(context);
  if (cluster) return cluster;
  throw context
    ? misconfigured(`The kubeconfig has no context "${context}".`, "See `kubectl config get-contexts`.")
    : misconfigured("There is no cluster to ask.", "Set KUBECONFIG to a file with a current context.");
}

/** Undefined where the user may not list it, or the cluster does not serve it. */
export function listIfAllowed<Item>(cluster: Cluster, collection: Collection): Promise<Item[] | undefined> {
  return cluster.list<Item>(collection).catch((error: unknown) => {
    if (!isApiError(error, 403, 404)) throw error;
    return undefined;
  });
}

export async function clusterSource(cluster: Cluster): Promise<SchemaSource & { version: string; crds?: Crd[] }> {
  const [{ paths }, { gitVersion }, listed] = await Promise.all([
    cluster.request<{ paths: Record<string, unknown> }>({ path: "/openapi/v3" }),
    cluster.request<{ gitVersion: string }>({ path: "/version" }),
    listIfAllowed<Crd>(cluster, { apiVersion: "apiextensions.k8s.io/v1", plural: "customresourcedefinitions" }),
  ]);
  // The cluster's own metadata and status are left out, so that a saved copy changes only when the schema does.
  const crds = listed?.map(({ metadata: { name }, spec }) => ({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name },
    spec,
  }));
  return {
    version: gitVersion,
    crds,
    apiVersions: Object.keys(paths)
      .flatMap((path) => /^(?:api\/(?=v1$)|apis\/(?=.+\/))([\w.-]+(?:\/\w+)?)$/.exec(path)?.[1] ?? [])
      .sort(),
    definitions: (apiVersion) => readOpenApi(cluster, apiVersion),
    crdsOf: async (group) => crds?.filter(({ spec }) => spec.group === group) ?? [],
  };
}
