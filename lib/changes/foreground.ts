import { createEmitter, nextEvent } from "@/lib/model/runtime";
import { withTimeout } from "@/lib/model/with-timeout";

/** A portal that is never idle still has to review pull requests. */
const longestWaitMs = 10_000;

/** Counts the work that a person is waiting for, so that reviews can stand back. */
export interface Foreground {
  run<Result>(work: Promise<Result>): Promise<Result>;
  whenIdle(): Promise<void>;
}

export function createForeground(): Foreground {
  const idle = createEmitter();
  let running = 0;
  return {
    run(work) {
      running++;
      return work.finally(() => void (--running === 0 && idle.emit()));
    },
    whenIdle: async () => void (running > 0 && (await withTimeout<unknown>(longestWaitMs, nextEvent(idle), undefined))),
  };
}
