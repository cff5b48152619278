import type { Cluster, Clusters, WatchDelta, WatchState } from "@/lib/cluster/contract";
import { watchWithin, type WatchedWithin } from "@/lib/cluster/watch-within";
import type { Environment } from "@/lib/config/platform-config";
import type { HealthRule } from "@/lib/health/health";
import { compileHealthRule } from "@/lib/health/health-rule";
import type { Resource } from "@/lib/model/resource";
import type { ResourceFilter, ResourceItem } from "@/lib/model/status";
import type { OfferedKind, Catalog } from "@/lib/catalog/contract";
import { columnReader } from "./printer-columns";

/** One kind in one environment. */
export interface Scope {
  id: string;
  environment: Environment;
  kind: OfferedKind;
  cluster?: Cluster;
  /** Shared with the other environments of the cluster. Absent without one. */
  watch?: WatchedWithin<Resource>;
  healthRule?: HealthRule;
  columnsOf(object: Resource): ResourceItem["columns"];
}

export interface Scopes {
  all(): Scope[];
  find(place: { environment: string; group: string; kind: string }): Scope | undefined;
  /** Follows the platform's kinds and environments, and answers whether they changed. */
  refresh(): boolean;
  /** Tells the watches that lack a cluster-wide right which namespaces there are now. */
  refreshNamespaces(): void;
  stop(): Promise<void>;
}

export function isStale(state: WatchState | undefined): boolean {
  return state === "stale" || state === "loading";
}

export function passesScope({ environment, kind }: Scope, filter: ResourceFilter): boolean {
  if (filter.environment !== undefined && filter.environment !== environment.name) return false;
  return filter.kind === undefined || filter.kind === kind.kind || filter.kind === `${kind.kind}.${kind.group}`;
}

const idOf = (environment: string, { group, kind }: { group: string; kind: string }): string => `${environment}/${group}/${kind}`;

/** `sharing` are the scopes of the watch. `stateChanged` says that it became live, or stopped being so, in some namespace. */
type OnDelta = (sharing: Scope[], delta: WatchDelta<Resource>, stateChanged: boolean) => void;

/** Keeps one watch for each kind and cluster. */
export function createScopes(catalog: Catalog, clusters: Clusters, onDelta: OnDelta): Scopes {
  let scopes = new Map<string, Scope>();
  let watches = new Map<string, WatchedWithin<Resource>>();
  let basis: unknown[] = [];

  const sharing = (watch: WatchedWithin<Resource>): Scope[] => [...scopes.values()].filter((scope) => scope.watch === watch);

  function nameNamespaces(watch: WatchedWithin<Resource>): void {
    if (watch.isComplete()) return;
    const environments = sharing(watch).flatMap(({ kind, environment }) => (kind.namespaced ? [environment] : []));
    watch.setNamespaces(environments.flatMap((environment) => catalog.namespaces(environment).map(({ name }) => name)));
  }

  function open(cluster: Cluster, { group, version, plural }: OfferedKind): WatchedWithin<Resource> {
    const watch = watchWithin(cluster, { apiVersion: `${group}/${version.name}`, plural });
    let complete = true;
    let states = watch.states();
    watch.subscribe((delta) => {
      if (complete !== watch.isComplete()) {
        complete = watch.isComplete();
        nameNamespaces(watch);
      }
      const stateChanged = states !== watch.states();
      states = watch.states();
      onDelta(sharing(watch), delta, stateChanged);
    });
    watch.start();
    return watch;
  }

  return {
    all: () => [...scopes.values()],
    find: (place) => scopes.get(idOf(place.environment, place)),
    refreshNamespaces: () => watches.forEach(nameNamespaces),

    refresh() {
      const { environments } = catalog.config();
      const current = [environments, ...catalog.kinds()];
      if (current.length === basis.length && current.every((part, index) => part === basis[index])) return false;
      basis = current;
      const before = watches;
      [scopes, watches] = [new Map(), new Map()];
      for (const kind of catalog.kinds()) {
        const readers = {
          columnsOf: columnReader(kind.version),
          healthRule: kind.hints.health ? compileHealthRule(kind.hints.health) : undefined,
        };
        for (const environment of environments) {
          const cluster = clusters.get(environment.cluster);
          const key = JSON.stringify([cluster?.name, kind.group, kind.version.name, kind.plural]);
          if (cluster && !watches.has(key)) watches.set(key, before.get(key) ?? open(cluster, kind));
          const id = idOf(environment.name, kind);
          scopes.set(id, { id, environment, kind, cluster, watch: watches.get(key), ...readers });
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
