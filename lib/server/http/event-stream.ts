import type { Unsubscribe } from "@/lib/model/runtime";
import type { User } from "@/lib/model/user";
import { portal } from "../current";
import { callerOf } from "./handler";
import { problemOf } from "./problem";

/** The pages treat a stream that is silent for much longer than this as lost. */
const heartbeatMs = 8_000;

/**
 * An event's data is one line of text. Large data comes in pieces, each of which is produced only when the viewer has read the previous
 * one.
 */
type Data = string | Iterable<string>;

type Frame = Iterator<string>;

function* dataFrame(data: Data, lead = ""): Frame {
  let held: string | undefined;
  for (const piece of typeof data === "string" ? [data] : data) {
    if (held !== undefined) yield held;
    held = held === undefined ? `${lead}data: ${piece}` : piece;
  }
  yield `${held}\n\n`;
}

export interface StreamSource {
  /** Calls `wake` whenever there may be something to send. */
  subscribe(wake: () => void): Unsubscribe;
  /**
   * Returns the next event's `data`, or undefined for none. Streams have backpressure: this is called only after the viewer has read the
   * last event, so a slow viewer skips to the latest state. It is also called at each heartbeat, which is when revoked rights take effect.
   */
  next(): Promise<Data | undefined>;
  /** The data to send in place of a `ping` event when a heartbeat is due and nothing has changed. */
  idle?(): string;
  /** The least time between two events. */
  spacingMs: number;
}

/**
 * Answers with server-sent events. If producing the first event fails, the error is thrown, and the caller gets an ordinary error
 * response.
 */
export async function eventStream(request: Request, user: User, source: StreamSource): Promise<Response> {
  const releaseSlot = portal().streams.take(user);
  const ended = new AbortController();
  const end = (): void => ended.abort();
  let woken = false;
  let resume = (): void => {};
  const wake = (): void => {
    woken = true;
    resume();
  };
  const subscriptions = [source.subscribe(wake), portal().auth.subscribeToSignOuts((name) => name === user.name && wake())];
  ended.signal.addEventListener("abort", () => {
    releaseSlot();
    for (const unsubscribe of subscriptions) unsubscribe();
    resume();
  });
  for (const signal of [request.signal, portal().closing]) {
    if (signal.aborted) end();
    signal.addEventListener("abort", end, { signal: ended.signal });
  }

  const pause = (ms: number, { untilWoken }: { untilWoken: boolean }): Promise<void> =>
    new Promise((resolve) => {
      const timer = setTimeout(resolve, ms);
      if (untilWoken) resume = () => resolve(clearTimeout(timer));
    });

  async function* laterFrames(): AsyncGenerator<Frame> {
    let sentAt = Date.now();
    let askedAt = sentAt;
    while (!ended.signal.aborted) {
      if (!woken) await pause(sentAt + heartbeatMs - Date.now(), { untilWoken: true });
      const early = askedAt + source.spacingMs - Date.now();
      if (early > 0) await pause(early, { untilWoken: false });
      if (ended.signal.aborted) return;
      woken = false;
      askedAt = Date.now();
      let data;
      try {
        // The session or token may have expired, or been revoked, since the stream began.
        await callerOf(request);
        data = await source.next();
      } catch (error) {
        yield dataFrame(JSON.stringify(problemOf(error)), "event: problem\n");
        return end();
      }
      if (data === undefined && Date.now() < sentAt + heartbeatMs) continue;
      data ??= source.idle?.();
      yield data === undefined ? dataFrame("{}", "event: ping\n") : dataFrame(data);
      sentAt = Date.now();
    }
  }

  const first = await source.next().catch((error: unknown) => {
    end();
    throw error;
  });
  // Only the current frame is referred to. The first has every resource, and would otherwise stay in memory as long as the stream.
  let frame = first === undefined ? ["retry: 1000\n\n"].values() : dataFrame(first, "retry: 1000\n");
  const frames = laterFrames();
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        let piece = frame.next();
        if (piece.done) {
          const next = await frames.next();
          if (next.done) return controller.close();
          piece = (frame = next.value).next();
        }
        controller.enqueue(Buffer.from(piece.value as string));
      },
      cancel: end,
    },
    { highWaterMark: 0 },
  );
  // Without these headers, compression (no-transform) and nginx (x-accel-buffering) would buffer the events.
  return new Response(body, {
    headers: { "content-type": "text/event-stream", "cache-control": "no-store, no-transform", "x-accel-buffering": "no" },
  });
}

const sharedTexts = new WeakMap<object, string>();

/** Values that many viewers share are frozen, so their JSON can be cached. */
function textOf(value: unknown): string {
  if (typeof value !== "object" || value === null || !Object.isFrozen(value)) return JSON.stringify(value);
  if (!sharedTexts.has(value)) sharedTexts.set(value, JSON.stringify(value));
  return sharedTexts.get(value)!;
}

/** Sends a value whole, and again whenever it differs. */
export function snapshotStream(
  request: Request,
  user: User,
  { subscribe, read, spacingMs = 200 }: { subscribe: StreamSource["subscribe"]; read(): Promise<unknown>; spacingMs?: number },
): Promise<Response> {
  let last: string | undefined;
  async function next(): Promise<string | undefined> {
    const current = textOf(await read());
    return current === last ? undefined : (last = current);
  }
  return eventStream(request, user, { subscribe, next, spacingMs });
}
