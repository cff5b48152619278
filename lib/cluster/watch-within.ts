import type { Resource } from "@/lib/model/resource";
import { createEmitter } from "@/lib/model/runtime";
import type { Stored } from "./collection";
import type { Cluster, Collection, WatchDelta, Watched, WatchState } from "./contract";

export interface WatchedWithin<Item> extends Watched<Item> {
  /** `forbidden` for a namespace that no watch covers. */
  stateIn(namespace: string): WatchState;
  /** A text that changes whenever the state in any namespace does. */
  states(): string;
  /** False while only some namespaces are watched. */
  isComplete(): boolean;
  setNamespaces(namespaces: string[]): void;
}

const namespaceName = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
/** The state of several watches is the first of these that any has: one refused namespace does not spoil the others. */
const precedence: WatchState[] = ["stale", "loading", "live", "absent"];

/**
 * One watch across the cluster or, for as long as that is forbidden, one in each of the namespaces.
 * Globs among them are ignored. With the cluster-wide right, it holds the objects of every namespace.
 */
export function watchWithin<Item extends Stored = Resource>(
  cluster: Cluster,
  collection: Collection,
  namespaces: string[] = [],
): WatchedWithin<Item> {
  const wide = cluster.watch<Item>(collection);
  const narrow = new Map<string, Watched<Item>>();
  const changed = createEmitter<WatchDelta<Item>>();
  const stopping = new Set<Promise<void>>();
  let confined = false;

  const watchOf = (namespace: string): Watched<Item> | undefined => (confined ? narrow.get(namespace) : wide);
  const get = (namespace: string, name: string): Item | undefined => watchOf(namespace)?.get(namespace, name);

  /** Starts and stops the narrow watches, and answers the objects that are no longer seen. */
  function arrange(): Item[] {
    const wanted = new Set(confined ? namespaces.filter((name) => namespaceName.test(name)) : []);
    const dropped = [...narrow].filter(([name]) => !wanted.has(name));
    for (const [name, watch] of dropped) {
      narrow.delete(name);
      const stopped = watch.stop().then(() => void stopping.delete(stopped));
      stopping.add(stopped);
    }
    for (const namespace of wanted) {
      if (narrow.has(namespace)) continue;
      const watch = cluster.watch<Item>({ ...collection, namespace });
      narrow.set(namespace, watch);
      watch.subscribe(changed.emit);
      watch.start();
    }
    return dropped.flatMap(([, watch]) => [...watch.all()]).filter(({ metadata }) => !get(metadata.namespace ?? "", metadata.name));
  }

  wide.subscribe(({ upserts, removals }) => {
    if (wide.state() === "forbidden") confined = true;
    else if (wide.state() === "live") confined = false;
    changed.emit({ upserts, removals: [...removals, ...arrange()] });
  });

  return {
    get,
    all: () => (confined ? [...narrow.values()].flatMap((watch) => [...watch.all()]) : wide.all()),
    state() {
      if (!confined) return wide.state();
      const states = new Set([...narrow.values()].map((watch) => watch.state()));
      return precedence.find((state) => states.has(state)) ?? "forbidden";
    },
    stateIn: (namespace) => watchOf(namespace)?.state() ?? "forbidden",
    states: () => (confined ? [...narrow].map(([namespace, watch]) => `${namespace}:${watch.state()}`).join() : wide.state()),
    isComplete: () => !confined,
    setNamespaces(names) {
      const before = [...narrow.keys()].join();
      namespaces = names;
      const removals = arrange();
      if ([...narrow.keys()].join() !== before) changed.emit({ upserts: [], removals });
    },
    subscribe: changed.subscribe,
    start: () => wide.start(),
    async stop() {
      const wideStopped = wide.stop();
      confined = false;
      arrange();
      await Promise.all([wideStopped, ...stopping]);
    },
  };
}
