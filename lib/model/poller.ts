import { isPortalError } from "./errors";
import type { Runnable } from "./runtime";

export interface Poller<Result> extends Runnable {
  /** Answers with a pass that began after this call. Callers that arrive during one pass share the next. */
  run(): Promise<Result>;
  /** Asks for a pass without waiting for it. Does nothing unless the routine is started. */
  wake(): void;
}

/** Work that never overlaps itself. Once started, it repeats after each rest, or after the wait that its failure asks for. */
export function createPoller<Result>(pass: () => Promise<Result>, restMs: number, onFailure: (error: unknown) => void): Poller<Result> {
  let settled: Promise<unknown> = Promise.resolve();
  let next: Promise<Result> | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let started = false;

  function rest(ms: number): void {
    if (started) timer = setTimeout(wake, ms);
  }

  function begin(): Promise<Result> {
    next = undefined;
    clearTimeout(timer);
    return pass();
  }

  function run(): Promise<Result> {
    if (next) return next;
    next = settled.then(begin);
    settled = next.then(
      () => rest(restMs),
      (error: unknown) => {
        onFailure(error);
        rest(Math.max(restMs, isPortalError(error) ? (error.facts.retryAfterSeconds ?? 0) * 1000 : 0));
      },
    );
    return next;
  }

  function wake(): void {
    if (started) void run();
  }

  return {
    run,
    wake,
    start() {
      started = true;
      wake();
    },
    async stop() {
      started = false;
      clearTimeout(timer);
      await settled;
    },
  };
}
