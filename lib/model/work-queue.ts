/** Most pressing first. Workers take from each in turn, so a flood in one lane delays another by a few passes at most. */
const lanes = ["edited", "new", "routine"] as const;
export type Lane = (typeof lanes)[number];

export interface Queue {
  add(key: string, lane: Lane): void;
  depth(): number;
  /** Drops what waits, and lets running work finish. */
  stop(): Promise<void>;
}

export interface QueueOptions {
  workers: number;
  /** Answers whether to try the key again later. It must not reject. */
  work(key: string): Promise<boolean>;
}

const firstRetryMs = 100;
const longestRetryMs = 30_000;

/** A key waits once however often it is added, and is never worked on twice at a time. */
export function createQueue({ workers, work }: QueueOptions): Queue {
  const waiting = lanes.map(() => new Set<string>());
  const running = new Map<string, Promise<void>>();
  const retries = new Map<string, { count: number; timer: NodeJS.Timeout }>();
  let turn = 0;
  let stopped = false;

  function take(): [key: string, lane: Lane] | undefined {
    for (let tried = 0; tried < lanes.length; tried++) {
      turn = (turn + 1) % lanes.length;
      for (const key of waiting[turn]!) if (!running.has(key) && waiting[turn]!.delete(key)) return [key, lanes[turn]!];
    }
    return undefined;
  }

  function finish(key: string, lane: Lane, again: boolean): void {
    const { count = 0, timer } = retries.get(key) ?? {};
    clearTimeout(timer);
    retries.delete(key);
    running.delete(key);
    const delay = Math.min(firstRetryMs * 2 ** count, longestRetryMs) * (0.75 + Math.random() / 4);
    if (again && !stopped) retries.set(key, { count: count + 1, timer: setTimeout(add, delay, key, count === 0 ? lane : "routine") });
    fill();
  }

  function fill(): void {
    while (!stopped && running.size < workers) {
      const next = take();
      if (!next) return;
      running.set(
        next[0],
        Promise.resolve(next[0])
          .then(work)
          .then((again) => finish(...next, again)),
      );
    }
  }

  function add(key: string, lane: Lane): void {
    const index = lanes.indexOf(lane);
    if (waiting.slice(0, index + 1).some((keys) => keys.has(key))) return;
    for (const keys of waiting) keys.delete(key);
    waiting[index]!.add(key);
    fill();
  }

  return {
    add,
    depth: () => waiting.reduce((sum, keys) => sum + keys.size, 0),
    async stop() {
      stopped = true;
      for (const { timer } of retries.values()) clearTimeout(timer);
      await Promise.all(running.values());
    },
  };
}
