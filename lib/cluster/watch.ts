import { setTimeout as sleep } from "node:timers/promises";
import type { V1Status } from "@kubernetes/client-node";
import { explain } from "@/lib/model/errors";
import { createEmitter, type Log } from "@/lib/model/runtime";
import { ApiError, isApiError } from "./api-error";
import { listAll, pathOf, toKeep, type Stored } from "./collection";
import type { Collection, WatchDelta, Watched, WatchState } from "./contract";
import type { Send } from "./transport";

type WatchEvent<Item> = { type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; object: Item } | { type: "ERROR"; object: V1Status };

/** The API server sends no heartbeat, so it is asked to end each watch this soon: a connection that outlives that has frozen. */
const watchSeconds = 15;
const silenceLimitMs = (watchSeconds + 8) * 1000;
const longestPauseMs = { failure: 5_000, refusal: 30_000 };
/** A starting API server refuses for a moment, until it has read its roles and CRDs. That must not empty the copy. */
const refusalsToBelieve = 4;

const keyFor = ({ metadata }: Stored): string => `${metadata.namespace ?? ""}/${metadata.name}`;

export function createWatch<Item extends Stored>(send: Send, collection: Collection, log: Log): Watched<Item> {
  const path = pathOf(collection);
  const changed = createEmitter<WatchDelta<Item>>();
  let items = new Map<string, Item>();
  let state: WatchState = "loading";
  let running: { stop: AbortController; done: Promise<void> } | undefined;
  let setbacks = { failure: 0, refusal: 0 };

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

  /** Applies the events that arrived together as one delta, and answers the version they reach. */
  function apply(lines: string[]): string | undefined {
    const touched = new Map<string, Item>();
    let version: string | undefined;
    try {
      for (const line of lines) {
        const event = JSON.parse(line) as WatchEvent<Item>;
        if (event.type === "ERROR") throw new ApiError(event.object.code ?? 500, event.object);
        version = event.object.metadata.resourceVersion;
        if (event.type === "BOOKMARK") continue;
        const item = toKeep(event.object, collection);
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
  async function follow(signal: AbortSignal): Promise<never> {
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
      const chunks = await send({ path, query, timeoutMs: silenceLimitMs }, signal);
      if (listed) replaceAll("live", listed.items);
      listed = undefined;
      let partial = "";
      for await (const chunk of chunks) {
        const lines = (partial + chunk).split("\n");
        partial = lines.pop()!;
        resourceVersion = apply(lines.filter(Boolean)) ?? resourceVersion;
      }
      // A server that ends every watch at once must not be asked in a tight loop.
      if (Date.now() - openedAt < 1000) await sleep(1000, undefined, { signal });
      else setbacks = { failure: 0, refusal: 0 };
    }
  }

  /** Answers how long to wait before the next list. */
  function recordSetback(error: unknown): number {
    const refused = isApiError(error, 403, 404);
    const kind = refused ? "refusal" : "failure";
    const count = ++setbacks[kind];
    const before = state;
    // The first list of a custom resource is put off while the server fills its cache, and that is no outage.
    const warmingUp = state === "loading" && isApiError(error, 429) && count < refusalsToBelieve;
    if (refused && (items.size === 0 || count >= refusalsToBelieve)) replaceAll(error.status === 403 ? "forbidden" : "absent", []);
    else if (!warmingUp) publish("stale");
    if (state !== before)
      log[refused || isApiError(error, 410) ? "debug" : "warn"]({ path, state, cause: explain(error) }, "A watch is not live");
    const backoffMs = Math.min(250 * 2 ** (count - 1), longestPauseMs[kind]) * (0.75 + Math.random() / 4);
    const askedMs = isApiError(error) ? (error.retryAfterSeconds ?? 0) * 1000 : 0;
    return Math.max(backoffMs, Math.min(askedMs, longestPauseMs.refusal));
  }

  // Every setback leads to a new list rather than a resumed watch: after a restore from backup, old versions mean nothing.
  async function run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const error = await follow(signal).catch((cause: unknown) => cause);
      if (!signal.aborted) await sleep(recordSetback(error), undefined, { signal }).catch(() => undefined);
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
