import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster, Collection, Watched } from "@/lib/cluster/contract";
import { discoverPlural } from "@/lib/cluster/discovery";
import type { Resource } from "@/lib/model/resource";

export interface WatchPool {
  /** Starts the watch the first time that it is asked for. */
  of(cluster: Cluster, collection: Collection): Watched<Resource>;
  /** Starts asking the cluster the first time, and is undefined until the cluster serves the kind. */
  pluralOf(cluster: Cluster, apiVersion: string, kind: string): string | undefined;
  /** Starts asking the first time that the key is given, and is undefined until the first attempt has ended. */
  lookUp<Answer>(key: unknown[], ask: () => Promise<Answer | undefined>): { answer?: Answer } | undefined;
  loading(): boolean;
  stop(): Promise<void>;
}

const discoveryRetryMs = 5_000;

/** Watches the few small collections that the catalog reads. No watch ends before shutdown, since the configuration bounds their number. */
export function createWatchPool(onChange: () => void): WatchPool {
  const watches = new Map<string, Watched<Resource>>();
  const discoveries = new Map<string, { answer?: unknown } | undefined>();
  const shutdown = new AbortController();
  const { signal } = shutdown;

  /** Keeps asking, because the cluster may be down or the kind's CRD may be installed later. */
  async function discover(key: string, ask: () => Promise<unknown>): Promise<void> {
    discoveries.set(key, undefined);
    for (let attempt = 0; !signal.aborted; attempt++) {
      const answer = await ask().catch(() => undefined);
      discoveries.set(key, { answer });
      if ((answer || attempt === 0) && !signal.aborted) onChange();
      if (answer) return;
      await sleep(discoveryRetryMs, undefined, { signal }).catch(() => undefined);
    }
  }

  function lookUp<Answer>(parts: unknown[], ask: () => Promise<Answer | undefined>): { answer?: Answer } | undefined {
    const key = JSON.stringify(parts);
    if (!discoveries.has(key)) void discover(key, ask);
    return discoveries.get(key) as { answer?: Answer } | undefined;
  }

  return {
    lookUp,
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
    pluralOf: (cluster, apiVersion, kind) =>
      lookUp(["plural", cluster.name, apiVersion, kind], () => discoverPlural(cluster, apiVersion, kind))?.answer,
    loading: () => [...watches.values()].some((watch) => watch.state() === "loading") || [...discoveries.values()].includes(undefined),
    async stop() {
      shutdown.abort();
      await Promise.all([...watches.values()].map((watch) => watch.stop()));
    },
  };
}
