// A list in memory stands for the forge here, since no real one makes thousands of pull requests in a test's time.
import { pino } from "pino";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import type { Parts } from "@/lib/changes/parts";
import { branchFor } from "@/lib/changes/record/branch-name";
import { recordForBody, recordForCommit, recordInBody } from "@/lib/changes/record/format";
import { addressOf, digestOf } from "@/lib/changes/record/record";
import { createTracker } from "@/lib/changes/track/tracker";
import type { Pull } from "@/lib/forge/contract";
import { PortalError } from "@/lib/model/errors";
import { createEmitter } from "@/lib/model/runtime";

const log = pino({ level: "silent" });
const hourMs = 3_600_000;

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const target = (number: number) => ({ group: "example.com", kind: "Thing", namespace: "", name: `thing-${number}` });

function pull(number: number, state: Pull["state"], updatedAt = new Date(number * 1000).toISOString()): Pull {
  const items = [{ action: "delete" as const, environment: "dev", root: "dev", target: target(number) }];
  const body = recordForBody({ id: String(number), requester: { name: "owner" }, patch: "", items, digest: digestOf(items) });
  const branch = branchFor([addressOf(items[0])], 1);
  return { number, state, updatedAt, createdAt: updatedAt, url: "", title: "", body, branch, headCommit: "", ours: true };
}

/** A tracker with nothing but a forge to follow. The first `open` pull requests are open, and the others are merged. */
function follow(count: number, { open = 3, readPullHead = async (_number: number): Promise<unknown> => undefined } = {}) {
  const held = new Map(Array.from({ length: count }, (_, index) => [index + 1, pull(index + 1, index < open ? "open" : "merged")]));
  const listPulls = vi.fn(async ({ page, state }: { page: number; state?: string }) => {
    const listed = [...held.values()]
      .filter((each) => state !== "open" || each.state === "open")
      .sort((a, b) => (a.updatedAt < b.updatedAt ? 1 : -1));
    return { pulls: listed.slice((page - 1) * 100, page * 100), more: listed.length > page * 100 };
  });
  const reviews = vi.fn(async () => []);
  const pollSlowly = vi.fn();
  const { subscribe } = createEmitter();
  const tracker = createTracker({
    forge: { listPulls, reviews, getPull: async (number: number) => held.get(number), checks: async () => [], comments: async () => [] },
    mirror: { subscribe, subscribeToFetches: subscribe, readPullHead, pollSlowly, trouble() {}, snapshot() {} },
    declarations: { subscribe, state: () => ({}) },
    catalog: { subscribe, findKind() {}, loading: () => true, config: () => ({ environments: [] }) },
    status: { subscribe, observe() {} },
    log,
  } as unknown as Parts);
  tracker.start();
  onTestFinished(tracker.stop);
  const seen = { get: (id: number) => tracker.get(id)?.pull.state, has: (id: number) => tracker.get(id) !== undefined };
  return { held, seen, listPulls, reviews, pollSlowly, tracker, pulls: tracker.pulls };
}

test("a start finds old open changes among thousands of closed ones in a few calls", async () => {
  const { seen, listPulls, pulls } = follow(5_000);
  await pulls.firstReading;
  expect([1, 2, 3, 5_000].map((number) => seen.get(number))).toEqual(["open", "open", "open", "merged"]);
  expect(listPulls).toHaveBeenCalledTimes(4);
  await pulls.lookUp(10);
  expect(seen.get(10)).toBe("merged");
});

test("an idle hour costs the same with 10 pull requests as with 2,000", async () => {
  const both = [follow(10), follow(2_000)];
  for (const { pulls, listPulls } of both) await pulls.firstReading.then(() => listPulls.mockClear());
  await vi.advanceTimersByTimeAsync(hourMs);
  expect(both.map(({ listPulls }) => listPulls.mock.calls.length)).toEqual([1_260, 1_260]);
});

test("a merge is noticed within five seconds, even under pages of other updates", async () => {
  const { held, seen, pulls } = follow(500);
  await pulls.firstReading;
  held.set(1, pull(1, "merged", new Date(600_000).toISOString()));
  for (let number = 1_000; number < 1_250; number++) held.set(number, { ...pull(number, "open"), ours: false, branch: "feature" });
  await vi.advanceTimersByTimeAsync(5_000);
  expect(seen.get(1)).toBe("merged");
  held.delete(2);
  await vi.advanceTimersByTimeAsync(65_000);
  expect(seen.has(2)).toBe(false);
});

test("after a webhook, an idle hour costs a tenth, until a change comes that no webhook announced", async () => {
  const { held, seen, listPulls, pollSlowly, tracker, pulls } = follow(10);
  await pulls.firstReading;
  held.set(1, pull(1, "merged", new Date(600_000).toISOString()));
  tracker.hint({ pull: { number: 1, hasChanged: true, hasReviews: false } });
  await vi.advanceTimersByTimeAsync(1);
  expect(seen.get(1)).toBe("merged");
  listPulls.mockClear();
  await vi.advanceTimersByTimeAsync(hourMs);
  expect(listPulls.mock.calls.length).toBeLessThanOrEqual(126);

  for (const [number, withinMs] of [
    [2, 30_000],
    [3, 3_000],
  ]) {
    held.set(number, pull(number, "merged", new Date(600_000 * number).toISOString()));
    await vi.advanceTimersByTimeAsync(withinMs);
    expect(seen.get(number)).toBe("merged");
  }
  expect(pollSlowly.mock.calls).toEqual([[true], [false]]);
});

test("polling waits out a rate limit, and says why", async () => {
  const { listPulls, pulls } = follow(10);
  await pulls.firstReading;
  listPulls.mockClear().mockRejectedValueOnce(new PortalError("rate-limited", { message: "Limited.", retryAfterSeconds: 600 }));
  await vi.advanceTimersByTimeAsync(590_000);
  expect([listPulls.mock.calls.length, pulls.trouble()]).toEqual([1, "Limited."]);
  await vi.advanceTimersByTimeAsync(20_000);
  expect(pulls.trouble()).toBeUndefined();
});

test("a pull request that cannot be taken in holds up no other, and is tried again", async () => {
  let failing = true;
  const original = pull(350, "merged");
  const message = recordForCommit(recordInBody(original.body, original.branch)!);
  const { held, seen, pulls } = follow(500, { readPullHead: async () => (failing ? Promise.reject(new Error("No.")) : { message }) });
  held.set(350, { ...original, body: "Rewritten." });
  await pulls.firstReading;
  expect([seen.has(350), seen.has(349), pulls.trouble()]).toEqual([false, true, undefined]);
  failing = false;
  await vi.advanceTimersByTimeAsync(65_000);
  expect(seen.has(350)).toBe(true);
});

test("reviews and checks have one budget, however many changes are open and watched", async () => {
  const { tracker, reviews } = follow(100, { open: 100 });
  await vi.advanceTimersByTimeAsync(120_000);
  reviews.mockClear();
  for (let second = 0; second < 600; second++) {
    await Promise.all(tracker.all().map(({ pull }) => tracker.view(pull.number)));
    await vi.advanceTimersByTimeAsync(1_000);
  }
  expect(reviews).toHaveBeenCalledTimes(120);
});
