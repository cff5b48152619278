import type { Cluster } from "@/lib/cluster/contract";
import { discoverKind, readOpenApi } from "@/lib/cluster/discovery";
import { groupOfEntry, kindOfEntry } from "@/lib/config/kind-entries";
import type { KindHints } from "@/lib/config/platform-config";
import type { Crd } from "@/lib/model/crd";
import { apiVersionOf } from "@/lib/model/resource";
import { foundInCrd, foundInOpenApi, inVersions, type FoundKind } from "./found-kind";
import type { WatchPool } from "./watch-pool";

function watchedCrd(cluster: Cluster, watches: WatchPool, name: string): FoundKind | "loading" | undefined {
  const collection = { apiVersion: "apiextensions.k8s.io/v1", plural: "customresourcedefinitions", fieldSelector: `metadata.name=${name}` };
  const watch = watches.of(cluster, collection);
  const crd = watch.get("", name) as Crd | undefined;
  return crd ? foundInCrd(crd) : watch.state() === "loading" ? "loading" : undefined;
}

/** The kind's CRD, or else its OpenAPI, or else only its names. Undefined when the cluster does not serve it, or does not answer. */
export function kindInCluster(cluster: Cluster, watches: WatchPool, entry: KindHints): FoundKind | "loading" | undefined {
  if (entry.crd) return watchedCrd(cluster, watches, entry.crd);
  const key = [cluster.name, entry.kind, entry.version];
  const served = watches.lookUp(["kind", ...key], () => discoverKind(cluster, groupOfEntry(entry), kindOfEntry(entry)!, entry.version));
  if (!served?.answer) return served ? undefined : "loading";
  const { version, ...names } = served.answer;
  // Only a group with a dot can have CRDs.
  const custom = names.group.includes(".") && watchedCrd(cluster, watches, `${names.plural}.${names.group}`);
  if (custom) return custom;
  const described = watches.lookUp(["openapi", ...key], async () =>
    foundInOpenApi(await readOpenApi(cluster, apiVersionOf({ ...names, version })), names, version),
  );
  return described ? (described.answer ?? inVersions(names, [version])) : "loading";
}
