import { createEmitter, nextEvent } from "./runtime";

/** Workers take from each lane in turn, so a flood in one lane delays the others by a few runs at most. */
const lanes = ["high", "normal", "low"] as const;
export type Lane = (typeof lanes)[number];

export interface WorkQueue {
  add(key: string, lane: Lane): void;
  /** Adds the key after a delay, unless it is already due by then. */
  addAfter(key: string, delayMs: number, lane: Lane): void;
  /** Whether the key is waiting for a delay to pass, its own or a retry's. */
  isDelayed(key: string): boolean;
  /** Resolves when the key is neither waiting nor running. A delayed key counts as done. */
  whenDone(key: string): Promise<void>;
  depth(): number;
  /** Drops what waits, and lets running work finish. */
  stop(): Promise<void>;
}

export interface WorkQueueOptions {
  workers: number;
  /** Resolves to true when the key should be retried, with exponential backoff. It must not reject. */
  work(key: string): Promise<boolean>;
  backoff?: { firstMs: number; longestMs: number };
}

/** A key waits once however often it is added, and is never worked on twice at a time. */
export function createWorkQueue({ workers, work, backoff = { firstMs: 100, longestMs: 30_000 } }: WorkQueueOptions): WorkQueue {
  const waiting = lanes.map(() => new Set<string>());
  const running = new Map<string, Promise<void>>();
  const delayed = new Map<string, { dueAt: number; timer: ReturnType<typeof setTimeout> }>();
  const failures = new Map<string, number>();
  const finished = createEmitter();
  let turn = 0;
  let stopped = false;

  const isBusy = (key: string): boolean => !stopped && (running.has(key) || waiting.some((keys) => keys.has(key)));

  function take(): [key: string, lane: Lane] | undefined {
    for (let tried = 0; tried < lanes.length; tried++) {
      turn = (turn + 1) % lanes.length;
      for (const key of waiting[turn]!) if (!running.has(key) && waiting[turn]!.delete(key)) return [key, lanes[turn]!];
    }
    return undefined;
  }

  function cancelDelay(key: string): void {
    clearTimeout(delayed.get(key)?.timer);
    delayed.delete(key);
  }

  async function run(key: string, lane: Lane): Promise<void> {
    const shouldRetry = await Promise.resolve(key).then(work);
    const count = failures.get(key) ?? 0;
    running.delete(key);
    failures.delete(key);
    if (shouldRetry) {
      failures.set(key, count + 1);
      addAfter(key, Math.min(backoff.firstMs * 2 ** count, backoff.longestMs) * (0.75 + Math.random() / 4), count === 0 ? lane : "low");
    }
    fill();
    finished.emit();
  }

  function fill(): void {
    while (!stopped && running.size < workers) {
      const next = take();
      if (!next) return;
      cancelDelay(next[0]);
      running.set(next[0], run(...next));
    }
  }

  function add(key: string, lane: Lane): void {
    const index = lanes.indexOf(lane);
    if (waiting.slice(0, index + 1).some((keys) => keys.has(key))) return;
    for (const keys of waiting) keys.delete(key);
    waiting[index]!.add(key);
    fill();
  }

  function addAfter(key: string, delayMs: number, lane: Lane): void {
    const dueAt = Date.now() + delayMs;
    if (stopped || (delayed.get(key)?.dueAt ?? Infinity) <= dueAt) return;
    cancelDelay(key);
    const timer = setTimeout(() => {
      delayed.delete(key);
      add(key, lane);
    }, delayMs);
    delayed.set(key, { dueAt, timer });
  }

  return {
    add,
    addAfter,
    isDelayed: (key) => delayed.has(key),
    async whenDone(key) {
      while (isBusy(key)) await nextEvent(finished);
    },
    depth: () => waiting.reduce((sum, keys) => sum + keys.size, 0),
    async stop() {
      stopped = true;
      for (const key of [...delayed.keys()]) cancelDelay(key);
      await Promise.all(running.values());
      finished.emit();
    },
  };
}
