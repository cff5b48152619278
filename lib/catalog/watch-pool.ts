import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster, Collection, Watched } from "@/lib/cluster/contract";
import { discoverPlural } from "@/lib/cluster/discovery";
import type { Resource } from "@/lib/model/resource";

export interface WatchPool {
  /** Starts the watch the first time that it is asked for. */
  of(cluster: Cluster, collection: Collection): Watched<Resource>;
  /** Starts asking the cluster the first time, and is undefined until the cluster serves the kind. */
  pluralOf(cluster: Cluster, apiVersion: string, kind: string): string | undefined;
  loading(): boolean;
  stop(): Promise<void>;
}

const discoveryRetryMs = 5_000;

/** Watches the few small collections that the catalog reads. No watch ends before shutdown, since the configuration bounds their number. */
export function createWatchPool(onChange: () => void): WatchPool {
  const watches = new Map<string, Watched<Resource>>();
  const discoveries = new Map<string, { asked: boolean; plural?: string }>();
  const shutdown = new AbortController();
  const { signal } = shutdown;

  /** Keeps asking, because the cluster may be down or the kind's CRD may be installed later. */
  async function discover(key: string, ask: () => Promise<string | undefined>): Promise<void> {
    discoveries.set(key, { asked: false });
    for (let attempt = 0; !signal.aborted; attempt++) {
      const plural = await ask().catch(() => undefined);
      discoveries.set(key, { asked: true, plural });
      if ((plural || attempt === 0) && !signal.aborted) onChange();
      if (plural) return;
      await sleep(discoveryRetryMs, undefined, { signal }).catch(() => undefined);
    }
  }

  return {
    of(cluster, collection) {
      const key = JSON.stringify([cluster.name, collection]);
      let watch = watches.get(key);
      if (!watch) {
        watch = cluster.watch(collection);
        watches.set(key, watch);
        watch.subscribe(onChange);
        if (!signal.aborted) watch.start();
      }
      return watch;
    },
    pluralOf(cluster, apiVersion, kind) {
      const key = JSON.stringify([cluster.name, apiVersion, kind]);
      if (!discoveries.has(key)) void discover(key, () => discoverPlural(cluster, apiVersion, kind));
      return discoveries.get(key)?.plural;
    },
    loading: () =>
      [...watches.values()].some((watch) => watch.state() === "loading") || [...discoveries.values()].some(({ asked }) => !asked),
    async stop() {
      shutdown.abort();
      await Promise.all([...watches.values()].map((watch) => watch.stop()));
    },
  };
}
