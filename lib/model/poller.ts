import { coalesce } from "./coalesce";
import { isPortalError } from "./errors";
import type { Runnable } from "./runtime";

export interface Poller<Result> extends Runnable {
  /** Polls now. The answer is from a poll that began after this call. */
  run(): Promise<Result>;
}

/** The wait before the next poll: the usual interval, or longer if the failure asks for that. */
export function intervalAfter(error: unknown, intervalMs: number): number {
  return Math.max(intervalMs, isPortalError(error) ? (error.facts.retryAfterSeconds ?? 0) * 1000 : 0);
}

/** Repeats work at an interval once it is started, and never runs it twice at a time. */
export function createPoller<Result>(
  poll: () => Promise<Result>,
  interval: number | (() => number),
  onFailure: (error: unknown) => void,
): Poller<Result> {
  let finished: Promise<unknown> = Promise.resolve();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let started = false;

  const intervalMs = (): number => (typeof interval === "number" ? interval : interval());
  const schedule = (ms: number): void => void (started && (timer = setTimeout(run, ms)));
  const pollAndSchedule = coalesce(async () => {
    clearTimeout(timer);
    try {
      const result = await poll();
      schedule(intervalMs());
      return result;
    } catch (error) {
      onFailure(error);
      schedule(intervalAfter(error, intervalMs()));
      throw error;
    }
  });

  function run(): Promise<Result> {
    const result = pollAndSchedule();
    finished = result.catch(() => {});
    return result;
  }

  return {
    run,
    start() {
      started = true;
      void run();
    },
    async stop() {
      started = false;
      clearTimeout(timer);
      await finished;
    },
  };
}
