import type { Resource } from "@/lib/model/resource";
import { createEmitter } from "@/lib/model/runtime";
import type { WithMetadata } from "./collection";
import type { Cluster, Collection, WatchDelta, Watched, WatchState } from "./contract";

export interface NamespacesWatch<Item> extends Watched<Item> {
  /** Returns `forbidden` for a namespace that no watch covers. */
  stateIn(namespace: string): WatchState;
  /** Returns a string that changes whenever the state in any namespace does. */
  states(): string;
  /** Returns false while only some namespaces are watched. */
  isComplete(): boolean;
  setNamespaces(namespaces: string[]): void;
}

const namespaceName = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
/** The combined state is the first of these that any watch has, so one forbidden namespace does not hide the others. */
const precedence: WatchState[] = ["stale", "loading", "live", "absent"];

/**
 * Watches a collection in the whole cluster. While that is forbidden, it falls back to one watch for each of the given namespaces, ignoring
 * any that are globs.
 */
export function watchNamespaces<Item extends WithMetadata = Resource>(
  cluster: Cluster,
  collection: Collection,
  namespaces: string[] = [],
): NamespacesWatch<Item> {
  const clusterWide = cluster.watch<Item>(collection);
  const perNamespace = new Map<string, Watched<Item>>();
  const changed = createEmitter<WatchDelta<Item>>();
  const stopping = new Set<Promise<void>>();
  let isFallback = false;

  const watchOf = (namespace: string): Watched<Item> | undefined => (isFallback ? perNamespace.get(namespace) : clusterWide);
  const get = (namespace: string, name: string): Item | undefined => watchOf(namespace)?.get(namespace, name);

  /** Starts and stops the per-namespace watches as needed, and returns the objects that are no longer watched. */
  function updateWatches(): Item[] {
    const wanted = new Set(isFallback ? namespaces.filter((name) => namespaceName.test(name)) : []);
    const dropped = [...perNamespace].filter(([name]) => !wanted.has(name));
    for (const [name, watch] of dropped) {
      perNamespace.delete(name);
      const stopped = watch.stop().then(() => void stopping.delete(stopped));
      stopping.add(stopped);
    }
    for (const namespace of wanted) {
      if (perNamespace.has(namespace)) continue;
      const watch = cluster.watch<Item>({ ...collection, namespace });
      perNamespace.set(namespace, watch);
      watch.subscribe(changed.emit);
      watch.start();
    }
    return dropped.flatMap(([, watch]) => [...watch.all()]).filter(({ metadata }) => !get(metadata.namespace ?? "", metadata.name));
  }

  clusterWide.subscribe(({ upserts, removals }) => {
    if (clusterWide.state() === "forbidden") isFallback = true;
    else if (clusterWide.state() === "live") isFallback = false;
    changed.emit({ upserts, removals: [...removals, ...updateWatches()] });
  });

  return {
    get,
    all: () => (isFallback ? [...perNamespace.values()].flatMap((watch) => [...watch.all()]) : clusterWide.all()),
    state() {
      if (!isFallback) return clusterWide.state();
      const states = new Set([...perNamespace.values()].map((watch) => watch.state()));
      return precedence.find((state) => states.has(state)) ?? "forbidden";
    },
    stateIn: (namespace) => watchOf(namespace)?.state() ?? "forbidden",
    states: () =>
      isFallback ? [...perNamespace].map(([namespace, watch]) => `${namespace}:${watch.state()}`).join() : clusterWide.state(),
    isComplete: () => !isFallback,
    setNamespaces(names) {
      const before = [...perNamespace.keys()].join();
      namespaces = names;
      const removals = updateWatches();
      if ([...perNamespace.keys()].join() !== before) changed.emit({ upserts: [], removals });
    },
    subscribe: changed.subscribe,
    start: () => clusterWide.start(),
    async stop() {
      const wideStopped = clusterWide.stop();
      isFallback = false;
      updateWatches();
      await Promise.all([wideStopped, ...stopping]);
    },
  };
}
