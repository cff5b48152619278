import { setImmediate } from "node:timers/promises";

const longestTurnMs = 15;
let turnStartedAt = 0;

/** Lets the server answer requests during long work. Awaiting a cached value does not, since that never leaves the microtask queue. */
export async function yieldToEventLoop(): Promise<void> {
  while (performance.now() - turnStartedAt > longestTurnMs) {
    const waitedFrom = turnStartedAt;
    await setImmediate();
    // When many callers wait together, the first one starts the new turn and the others share it.
    if (turnStartedAt === waitedFrom) turnStartedAt = performance.now();
  }
}
