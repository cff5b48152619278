import type { Cluster } from "@/lib/cluster/contract";
import { coversNamespace, type Environment } from "@/lib/config/platform-config";
import type { KindNames } from "@/lib/model/kind-schema";
import type { Resource } from "@/lib/model/resource";
import type { Admission } from "@/lib/model/verdict";
import { gatherAdmission, type PolicySources } from "@/lib/policy/gather";
import type { Definitions } from "@/lib/render/contract";
import { placeOf } from "@/lib/render/definition-problems";
import type { WatchPool } from "./watch-pool";

export const namespaceCollection = { apiVersion: "v1", plural: "namespaces" };

interface EnvironmentSources {
  environment: Environment;
  kinds: KindNames[];
  inGit?: Pick<Definitions, "policyDocuments" | "problems">;
  cluster?: Cluster;
  watches: WatchPool;
}

/** Drops the status and the bookkeeping metadata, which policies have no use for. */
function trimForBrowser({ metadata: { name, namespace, labels, annotations }, status: _status, ...rest }: Resource): Resource {
  const { "kubectl.kubernetes.io/last-applied-configuration": _applied, ...kept } = annotations ?? {};
  return { ...rest, metadata: { name, namespace, labels, annotations: annotations && kept } } as Resource;
}

function listWatched(cluster: Cluster, watches: WatchPool): PolicySources["listInCluster"] {
  return ({ apiVersion, kind, plural = watches.pluralOf(cluster, apiVersion, kind), namespace, name }) => {
    if (!plural) return { objects: [], complete: false };
    const watch = watches.of(cluster, { apiVersion, plural, namespace, fieldSelector: name && `metadata.name=${name}` });
    return { objects: [...watch.all()], complete: watch.state() === "live" };
  };
}

/**
 * The policies that can apply to the offered kinds in one environment, with everything that they read.
 * The form sends all but `addOns` to the browser, so it holds no Secret, even from Git, and no namespace of another environment.
 */
export function admissionForEnvironment({ environment, kinds, inGit, cluster, watches }: EnvironmentSources): Admission {
  const { policies, bindings, params, namespaces, ...names } = gatherAdmission({
    documents: inGit?.policyDocuments.filter(({ kind }) => kind !== "Secret") ?? [],
    listInCluster: cluster && listWatched(cluster, watches),
    kinds,
  });
  return {
    ...names,
    unreadableFiles: inGit?.problems.filter(({ severity }) => severity === "error").map(placeOf),
    policies: policies.map(trimForBrowser),
    bindings: bindings.map(trimForBrowser),
    params: params.map(trimForBrowser),
    namespaces: namespaces.filter(({ metadata }) => coversNamespace(environment, metadata.name)).map(trimForBrowser),
  };
}
