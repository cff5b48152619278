import type { Catalog, OfferedKind } from "@/lib/catalog/contract";
import type { Cluster, Clusters, Collection, WatchDelta, WatchState } from "@/lib/cluster/contract";
import { watchNamespaces, type NamespacesWatch } from "@/lib/cluster/watch-namespaces";
import { coversNamespace, type Environment } from "@/lib/config/platform-config";
import type { HealthRule } from "@/lib/health/health";
import { compileHealthRule } from "@/lib/health/health-rule";
import { isFluxRelease, isHelmValues, workloadKinds } from "@/lib/model/helm-values";
import { apiVersionOf, type Resource } from "@/lib/model/resource";
import type { ResourceItem } from "@/lib/model/status";
import { columnReader } from "./printer-columns";

/** One kind in one environment. */
export interface EnvironmentKind {
  id: string;
  environment: Environment;
  kind: OfferedKind;
  cluster?: Cluster;
  /** The watch is shared with the cluster's other environments. It is absent when the environment has no cluster. */
  watch?: NamespacesWatch<Resource>;
  /** For a kind of Helm release, the watch of each kind of workload. */
  workloadWatches?: Map<string, NamespacesWatch<Resource>>;
  healthRule?: HealthRule;
  columnsOf(object: Resource): ResourceItem["columns"];
}

export interface ResourceLocation {
  envKind: EnvironmentKind;
  namespace: string;
  name: string;
}

export interface EnvironmentKinds {
  all(): EnvironmentKind[];
  find(address: { environment: string; group: string; kind: string }): EnvironmentKind | undefined;
  /** Takes up the catalog's current kinds and environments, and returns whether they changed. */
  refresh(): boolean;
  /** Gives the current namespaces to the watches that may not list across the whole cluster. */
  refreshNamespaces(): void;
  stop(): Promise<void>;
}

export function isStale(state: WatchState | undefined): boolean {
  return state === "stale" || state === "loading";
}

/** The state of the kind's watch, in one namespace or in all. No cluster has HelmValues, so there it is that of the workloads' watches. */
export function stateOf({ watch, workloadWatches }: EnvironmentKind, namespace?: string): WatchState | undefined {
  const stateIn = (each: NamespacesWatch<Resource>): WatchState => (namespace === undefined ? each.state() : each.stateIn(namespace));
  if (watch || !workloadWatches) return watch && stateIn(watch);
  return Array.from(workloadWatches.values(), stateIn).find((state) => state !== "live") ?? "live";
}

/** A release's kind, with the watch of one of its workloads in place of its own. */
export function watchingWorkload(envKind: EnvironmentKind, { kind }: Resource): EnvironmentKind {
  return { ...envKind, watch: envKind.workloadWatches?.get(kind) ?? envKind.watch };
}

/** Why a cluster that answers does not let the portal watch the kind. Its resources may exist all the same. */
export function whyUnwatched({ kind }: EnvironmentKind, state: WatchState | undefined): string | undefined {
  if (isHelmValues(kind))
    return state === "forbidden" ? "The portal may not list and watch the workloads of Helm releases here." : undefined;
  if (state === "absent") return `The cluster does not serve ${kind.kind} in ${apiVersionOf({ ...kind, version: kind.version.name })}.`;
  return state === "forbidden" ? `The portal may not list and watch ${kind.plural} here.` : undefined;
}

/** Where Git leaves the namespace to the syncer, only a cluster can tell it. Without one, the resource is shown with none. */
export function covers({ kind, environment, watch }: EnvironmentKind, namespace: string): boolean {
  return namespace === "" ? !kind.namespaced || !watch : kind.namespaced && coversNamespace(environment, namespace);
}

const idOf = (environment: string, { group, kind }: { group: string; kind: string }): string => `${environment}/${group}/${kind}`;

export interface WatchEvent extends WatchDelta<Resource> {
  cluster: Cluster;
  /** The kinds whose own watch it is. */
  sharing: EnvironmentKind[];
  /** The kinds of Helm release whose workloads it watches. */
  releases: EnvironmentKind[];
  /** It became live, or stopped being live, in some namespace. */
  stateChanged: boolean;
}

/** Keeps one watch for each kind and cluster. */
export function createEnvironmentKinds(catalog: Catalog, clusters: Clusters, onEvent: (event: WatchEvent) => void): EnvironmentKinds {
  let envKinds = new Map<string, EnvironmentKind>();
  let watches = new Map<string, NamespacesWatch<Resource>>();
  let builtFrom: unknown[] = [];

  const sharing = (watch: NamespacesWatch<Resource>): EnvironmentKind[] =>
    [...envKinds.values()].filter((envKind) => envKind.watch === watch);
  const releasesOf = (watch: NamespacesWatch<Resource>): EnvironmentKind[] =>
    [...envKinds.values()].filter(({ workloadWatches }) => [...(workloadWatches?.values() ?? [])].includes(watch));

  function updateNamespaces(watch: NamespacesWatch<Resource>): void {
    if (watch.isComplete()) return;
    const environments = [...sharing(watch), ...releasesOf(watch)].flatMap(({ kind, environment }) =>
      kind.namespaced ? [environment] : [],
    );
    watch.setNamespaces(environments.flatMap((environment) => catalog.namespaces(environment).map(({ name }) => name)));
  }

  function open(cluster: Cluster, collection: Collection): NamespacesWatch<Resource> {
    const watch = watchNamespaces(cluster, collection);
    let complete = true;
    let states = watch.states();
    watch.subscribe((delta) => {
      if (complete !== watch.isComplete()) {
        complete = watch.isComplete();
        updateNamespaces(watch);
      }
      const stateChanged = states !== watch.states();
      states = watch.states();
      onEvent({ ...delta, cluster, sharing: sharing(watch), releases: releasesOf(watch), stateChanged });
    });
    watch.start();
    return watch;
  }

  return {
    all: () => [...envKinds.values()],
    find: (address) => envKinds.get(idOf(address.environment, address)),
    refreshNamespaces: () => watches.forEach(updateNamespaces),

    refresh() {
      const { environments } = catalog.config();
      const current = [environments, ...catalog.kinds()];
      if (current.length === builtFrom.length && current.every((part, index) => part === builtFrom[index])) return false;
      builtFrom = current;
      const before = watches;
      [envKinds, watches] = [new Map(), new Map()];
      const watchOf = (cluster: Cluster, apiVersion: string, plural: string): NamespacesWatch<Resource> => {
        const key = JSON.stringify([cluster.name, apiVersion, plural]);
        if (!watches.has(key)) watches.set(key, before.get(key) ?? open(cluster, { apiVersion, plural }));
        return watches.get(key)!;
      };
      for (const kind of catalog.kinds()) {
        const apiVersion = apiVersionOf({ ...kind, version: kind.version.name });
        const readers = {
          columnsOf: columnReader(kind.version),
          healthRule: kind.hints.health ? compileHealthRule(kind.hints.health) : undefined,
        };
        for (const environment of environments) {
          const cluster = clusters.get(environment.cluster);
          const watch = cluster && !isHelmValues(kind) ? watchOf(cluster, apiVersion, kind.plural) : undefined;
          const workloadWatches =
            cluster && (isHelmValues(kind) || isFluxRelease(kind))
              ? new Map([...workloadKinds].map(([name, plural]) => [name, watchOf(cluster, "apps/v1", plural)]))
              : undefined;
          const id = idOf(environment.name, kind);
          envKinds.set(id, { id, environment, kind, cluster, watch, workloadWatches, ...readers });
        }
      }
      for (const [key, watch] of before) if (!watches.has(key)) void watch.stop();
      return true;
    },

    async stop() {
      await Promise.all([...watches.values()].map((watch) => watch.stop()));
    },
  };
}
