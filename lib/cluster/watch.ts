import { setTimeout as sleep } from "node:timers/promises";
import type { V1Status } from "@kubernetes/client-node";
import { explain } from "@/lib/model/errors";
import { createEmitter, type Log } from "@/lib/model/runtime";
import { ApiError, isApiError } from "./api-error";
import { listAll, pathOf, trimForCache, type WithMetadata } from "./collection";
import type { Collection, WatchDelta, Watched, WatchState } from "./contract";
import type { Send } from "./transport";

type WatchEvent<Item> = { type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; object: Item } | { type: "ERROR"; object: V1Status };

/** The API server sends no heartbeat, so we ask it to end each watch after this long. A connection that stays open longer has frozen. */
const watchSeconds = 15;
const idleTimeoutMs = (watchSeconds + 8) * 1000;
const maxBackoffMs = { failure: 5_000, refusal: 30_000 };
/** An API server that is starting returns 403 or 404 until it has loaded its roles and CRDs. Only this many in a row empty the copy. */
const refusalThreshold = 4;

const keyFor = ({ metadata }: WithMetadata): string => `${metadata.namespace ?? ""}/${metadata.name}`;

export function createWatch<Item extends WithMetadata>(send: Send, collection: Collection, log: Log): Watched<Item> {
  const path = pathOf(collection);
  const changed = createEmitter<WatchDelta<Item>>();
  let items = new Map<string, Item>();
  let state: WatchState = "loading";
  let running: { stop: AbortController; done: Promise<void> } | undefined;
  let errorCounts = { failure: 0, refusal: 0 };

  function publish(next: WatchState, delta: WatchDelta<Item> = { upserts: [], removals: [] }): void {
    if (next === state && delta.upserts.length + delta.removals.length === 0) return;
    state = next;
    changed.emit(delta);
  }

  function replaceAll(next: WatchState, listed: Item[]): void {
    const before = items;
    const upserts: Item[] = [];
    items = new Map();
    for (const item of listed) {
      const known = before.get(keyFor(item));
      const same = known?.metadata.resourceVersion === item.metadata.resourceVersion && known?.metadata.uid === item.metadata.uid;
      items.set(keyFor(item), same && known ? known : item);
      if (!same) upserts.push(item);
    }
    publish(next, { upserts, removals: [...before.values()].filter((item) => !items.has(keyFor(item))) });
  }

  /** Applies a batch of events as one delta, and returns the last resource version in it. */
  function apply(lines: string[]): string | undefined {
    const touched = new Map<string, Item>();
    let version: string | undefined;
    try {
      for (const line of lines) {
        const event = JSON.parse(line) as WatchEvent<Item>;
        if (event.type === "ERROR") throw new ApiError(event.object.code ?? 500, event.object);
        version = event.object.metadata.resourceVersion;
        if (event.type === "BOOKMARK") continue;
        const item = trimForCache(event.object, collection);
        touched.set(keyFor(item), item);
        if (event.type === "DELETED") items.delete(keyFor(item));
        else items.set(keyFor(item), item);
      }
      return version;
    } finally {
      const all = [...touched.values()];
      publish(state, { upserts: all.filter((item) => items.has(keyFor(item))), removals: all.filter((item) => !items.has(keyFor(item))) });
    }
  }

  /** Lists, then watches until something goes wrong. */
  async function listAndWatch(signal: AbortSignal): Promise<never> {
    const { labelSelector, fieldSelector } = collection;
    let listed: { items: Item[]; resourceVersion: string } | undefined = await listAll<Item>(send, collection, signal);
    let { resourceVersion } = listed;
    for (;;) {
      const openedAt = Date.now();
      const query = {
        labelSelector,
        fieldSelector,
        resourceVersion,
        watch: "true",
        allowWatchBookmarks: "true",
        timeoutSeconds: `${watchSeconds}`,
      };
      const chunks = await send({ path, query, timeoutMs: idleTimeoutMs }, signal);
      if (listed) replaceAll("live", listed.items);
      listed = undefined;
      let partial = "";
      for await (const chunk of chunks) {
        const lines = (partial + chunk).split("\n");
        partial = lines.pop()!;
        resourceVersion = apply(lines.filter(Boolean)) ?? resourceVersion;
      }
      // Avoid a tight loop if the server ends every watch at once.
      if (Date.now() - openedAt < 1000) await sleep(1000, undefined, { signal });
      else errorCounts = { failure: 0, refusal: 0 };
    }
  }

  /** Updates the state after an error, and returns how long to wait before listing again. */
  function handleError(error: unknown): number {
    const refused = isApiError(error, 403, 404);
    const kind = refused ? "refusal" : "failure";
    const count = ++errorCounts[kind];
    const before = state;
    // The server returns 429 for the first lists of a custom resource while it fills its cache. That is not an outage.
    const warmingUp = state === "loading" && isApiError(error, 429) && count < refusalThreshold;
    if (refused && (items.size === 0 || count >= refusalThreshold)) replaceAll(error.status === 403 ? "forbidden" : "absent", []);
    else if (!warmingUp) publish("stale");
    if (state !== before)
      log[refused || isApiError(error, 410) ? "debug" : "warn"]({ path, state, cause: explain(error) }, "A watch is not live");
    const backoffMs = Math.min(250 * 2 ** (count - 1), maxBackoffMs[kind]) * (0.75 + Math.random() / 4);
    const retryAfterMs = isApiError(error) ? (error.retryAfterSeconds ?? 0) * 1000 : 0;
    return Math.max(backoffMs, Math.min(retryAfterMs, maxBackoffMs.refusal));
  }

  // After any error, list again instead of resuming the watch. If the cluster was restored from a backup, old versions are meaningless.
  async function run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const error = await listAndWatch(signal).catch((cause: unknown) => cause);
      if (!signal.aborted) await sleep(handleError(error), undefined, { signal }).catch(() => undefined);
    }
  }

  return {
    get: (namespace, name) => items.get(`${namespace}/${name}`),
    all: () => items.values(),
    state: () => state,
    subscribe: (listener) =>
      changed.subscribe((delta) => {
        try {
          listener(delta);
        } catch (error) {
          log.error({ path, err: error }, "A watch's listener failed");
        }
      }),
    start() {
      const stop = new AbortController();
      running ??= { stop, done: run(stop.signal) };
    },
    async stop() {
      const last = running;
      running = undefined;
      last?.stop.abort();
      await last?.done;
    },
  };
}
