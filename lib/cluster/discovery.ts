import type { V1APIResourceList } from "@kubernetes/client-node";
import { isApiError } from "./api-error";
import type { Cluster } from "./contract";

/** Asks the discovery API for a kind's plural name. Undefined when the cluster does not serve the kind, or will not say. */
export async function discoverPlural(cluster: Cluster, apiVersion: string, kind: string): Promise<string | undefined> {
  const path = `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}`;
  const served = await cluster.request<V1APIResourceList>({ path }).catch((error: unknown) => {
    if (!isApiError(error, 403, 404)) throw error;
  });
  // A subresource, such as `pods/status`, is listed under the same kind.
  return served?.resources?.find((resource) => resource.kind === kind && !resource.name.includes("/"))?.name;
}
