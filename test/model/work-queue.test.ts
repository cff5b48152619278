import fc from "fast-check";
import { expect, test } from "vitest";
import { createWorkQueue, type Lane } from "@/lib/model/work-queue";

test("an edit waits for a few passes at most, even from the back of a flood", async () => {
  const order: string[] = [];
  const queue = createWorkQueue({ workers: 1, work: async (key) => !order.push(key) });
  for (let index = 0; index < 1000; index++) for (const lane of ["normal", "low"] as const) queue.add(`${lane}-${index}`, lane);
  queue.add("normal-999", "high");
  await expect.poll(() => order.length).toBe(2000);
  expect(order.indexOf("normal-999")).toBeLessThan(4);
});

test("work that asks to be repeated is, until it stops asking", async () => {
  let passes = 0;
  const queue = createWorkQueue({ workers: 1, work: async () => ++passes < 3 });
  queue.add("a", "normal");
  await expect.poll(() => passes).toBe(3);
});

test("every key gets a pass after its last change, and never two at a time", async () => {
  const step = fc.record({
    key: fc.constantFrom("a", "b", "c"),
    lane: fc.constantFrom<Lane>("high", "normal", "low"),
    pause: fc.boolean(),
  });
  const turn = () => new Promise(setImmediate);
  const property = fc.asyncProperty(fc.array(step, { maxLength: 30 }), async (steps) => {
    const [unseen, busy] = [new Set<string>(), new Set<string>()];
    let overlapped = false;
    async function work(key: string) {
      overlapped ||= busy.has(key) || busy.size >= 2;
      unseen.delete(key);
      busy.add(key);
      await turn().then(turn);
      return !busy.delete(key);
    }
    const queue = createWorkQueue({ workers: 2, work });
    for (const { key, lane, pause } of steps) {
      unseen.add(key);
      queue.add(key, lane);
      if (pause) await turn();
    }
    for (let turns = 0; turns < 20; turns++) await turn();
    expect([overlapped, ...unseen]).toEqual([false]);
  });
  await fc.assert(property, { seed: 1 });
});
