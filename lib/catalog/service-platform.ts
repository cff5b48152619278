// What an environment's cluster would do with a Microservice: the operator's settings, the policies on its children, and its CRD.
import type { Cluster } from "@/lib/cluster/contract";
import { builtInCrd } from "@/lib/config/built-in-crd";
import type { OperatorSettings } from "@/lib/config/operator-settings";
import { microserviceCrdName, type Crd } from "@/lib/model/crd";
import { explain } from "@/lib/model/errors";
import type { KindNames } from "@/lib/model/kind-schema";
import type { Pod } from "@/lib/model/native";
import { groupOf, valueAt, type Resource } from "@/lib/model/resource";
import type { Admission } from "@/lib/model/verdict";
import { withTimeout } from "@/lib/model/with-timeout";
import { childKinds, collections, nameLabel } from "@/lib/workload/kinds";
import type { LimitRange } from "@/lib/workload/limit-ranges";
import { publishedSettingsName, settingsInConfigMap } from "@/lib/workload/published-settings";
import type { ResourceQuota } from "@/lib/workload/quotas";
import { kindInCluster } from "./cluster-kinds";
import type { WatchPool } from "./watch-pool";

export interface ServicePlatform {
  /** Those that the operator has published. */
  settings?: OperatorSettings;
  /** Why there are no settings. */
  whyUnknown?: string;
  /** The policies that can apply to a service's children and pods. */
  admission: Admission;
  /** The keys of `spec` that the cluster's CRD is too old for. */
  unservedFields: string[];
}

export interface NamespaceLimits {
  limitRanges: LimitRange[];
  quotas: ResourceQuota[];
  /** The service's own. They are listed only where there is a quota. */
  pods: Pod[];
}

export const childKindNames: KindNames[] = [...childKinds, "Pod" as const].map((kind) => {
  const { apiVersion, plural } = collections[kind];
  return { group: groupOf(apiVersion), kind, plural, namespaced: true };
});

const limitsTimeoutMs = 3000;
const parsed = new WeakMap<Resource, Pick<ServicePlatform, "settings" | "whyUnknown">>();

export function publishedSettings(
  cluster: Cluster | undefined,
  watches: WatchPool,
  namespace: string,
): Pick<ServicePlatform, "settings" | "whyUnknown"> {
  if (!cluster) return { whyUnknown: "no cluster is connected" };
  const watch = watches.of(cluster, {
    apiVersion: "v1",
    plural: "configmaps",
    namespace,
    fieldSelector: `metadata.name=${publishedSettingsName}`,
  });
  const configMap = watch.get(namespace, publishedSettingsName);
  if (!configMap)
    return {
      whyUnknown: `the portal ${watch.state() === "live" ? "finds no" : "cannot read the"} ConfigMap ${namespace}/${publishedSettingsName}`,
    };
  try {
    if (!parsed.has(configMap)) parsed.set(configMap, { settings: settingsInConfigMap(configMap) });
  } catch (error) {
    parsed.set(configMap, { whyUnknown: `this portal cannot read them (${explain(error)})` });
  }
  return parsed.get(configMap)!;
}

/** The fields of the Microservice that ships with Slipway which another copy of its CRD lacks. */
export function fieldsMissingFrom(crd: Crd): string[] {
  const specOf = ({ spec }: Crd): unknown =>
    valueAt(
      spec.versions.find(({ name }) => name === "v1alpha1"),
      ["schema", "openAPIV3Schema", "properties", "spec"],
    );
  const given = specOf(crd);
  if (!given || valueAt(given, ["x-kubernetes-preserve-unknown-fields"])) return [];
  return Object.keys(valueAt(specOf(builtInCrd()), ["properties"])!).filter((key) => !valueAt(given, ["properties", key]));
}

export function unservedFields(cluster: Cluster | undefined, watches: WatchPool): string[] {
  const found = cluster && kindInCluster(cluster, watches, { crd: microserviceCrdName, titles: {}, order: [], first: [], presets: [] });
  return typeof found === "object" && found.crd ? fieldsMissingFrom(found.crd) : [];
}

/** A quota's use changes with every pod, so it is read when it is needed and not watched. Resolves to the reason if it cannot be read. */
export function readNamespaceLimits(cluster: Cluster, namespace: string, name: string): Promise<NamespaceLimits | string> {
  async function read(): Promise<NamespaceLimits> {
    const [limitRanges, quotas] = await Promise.all([
      cluster.list<LimitRange>({ apiVersion: "v1", plural: "limitranges", namespace }),
      cluster.list<ResourceQuota>({ apiVersion: "v1", plural: "resourcequotas", namespace }),
    ]);
    const labelSelector = `${collections.Pod.labelSelector},${nameLabel}=${name}`;
    return {
      limitRanges,
      quotas,
      pods: quotas.length > 0 ? await cluster.list<Pod>({ ...collections.Pod, labelSelector, namespace }) : [],
    };
  }
  return withTimeout<NamespaceLimits | string>(limitsTimeoutMs, read().catch(explain), "the cluster does not answer");
}
