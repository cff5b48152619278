import type { Cluster, Collection, Watched } from "@/lib/cluster/contract";
import type { Resource } from "@/lib/model/resource";

export interface WatchPool {
  /** Starts the watch the first time that it is asked for. */
  of(cluster: Cluster, collection: Collection): Watched<Resource>;
  loading(): boolean;
  stop(): Promise<void>;
}

/** The few small collections that describe a platform. They are kept until shutdown, since their number follows the configuration. */
export function createWatchPool(onChange: () => void): WatchPool {
  const watches = new Map<string, Watched<Resource>>();
  let stopped = false;
  return {
    of(cluster, collection) {
      const key = JSON.stringify([cluster.name, collection]);
      let watch = watches.get(key);
      if (!watch) {
        watch = cluster.watch(collection);
        watches.set(key, watch);
        watch.subscribe(onChange);
        if (!stopped) watch.start();
      }
      return watch;
    },
    loading: () => [...watches.values()].some((watch) => watch.state() === "loading"),
    async stop() {
      stopped = true;
      await Promise.all([...watches.values()].map((watch) => watch.stop()));
    },
  };
}
