import { expect, test, vi } from "vitest";
import { createPoller } from "@/lib/model/poller";

test("callers that arrive during a pass share the next one, and a failure does not end the routine", async () => {
  let passes = 0;
  const onFailure = vi.fn();
  const routine = createPoller(async () => (++passes === 3 ? Promise.reject(new Error("Third.")) : passes), 1_000, onFailure);
  const first = routine.run();
  await Promise.resolve();
  expect(await Promise.all([first, routine.run(), routine.run()])).toEqual([1, 2, 2]);
  await expect(routine.run()).rejects.toThrow("Third.");
  expect([await routine.run(), onFailure.mock.calls.length]).toEqual([4, 1]);
});
