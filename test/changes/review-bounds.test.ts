import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { bounded } from "@/lib/changes/external/bounds";
import { createPublisher } from "@/lib/changes/external/publish";
import { createForeground } from "@/lib/changes/foreground";
import type { Parts } from "@/lib/changes/parts";
import { runRenderer } from "@/lib/render/program";
import { forgeFor, githubSite } from "@/test/forge/sites";

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"], shouldAdvanceTime: true }));
afterEach(() => void vi.useRealTimers());

const endless = () => runRenderer(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { timeoutMs: 3_600_000 }, "apps/web") as never;

test("a review's programs are ended after a minute, and it is tried again later", async () => {
  const review = bounded(new AbortController().signal, endless).catch((error) => error);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(await review).toMatchObject({ code: "too-large", message: expect.stringContaining("60 s"), facts: { retryAfterSeconds: 900 } });
});

test("a shutdown ends a review without blaming its pull request", async () => {
  const shutdown = new AbortController();
  const review = bounded(shutdown.signal, endless);
  shutdown.abort();
  await expect(review).rejects.toMatchObject({ code: "unavailable" });
});

test("reviews stand back until submissions end, or for ten seconds", async () => {
  const foreground = createForeground();
  let finish = (): void => {};
  void foreground.run(new Promise<void>((resolve) => (finish = resolve)));
  const [patient, later] = [vi.fn(), vi.fn()];
  void foreground.whenIdle().then(patient);
  await vi.advanceTimersByTimeAsync(5_000);
  void foreground.whenIdle().then(later);
  expect(patient).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(5_000);
  expect([patient.mock.calls.length, later.mock.calls.length]).toEqual([1, 0]);
  finish();
  await vi.advanceTimersByTimeAsync(0);
  expect(later).toHaveBeenCalled();
});

test("reviews leave most of the forge's hourly writes to submissions", async () => {
  const site = await githubSite("token");
  onTestFinished(site.stop);
  const commit = await site.push("edit");
  const { number } = await site.asStranger("/pulls", { head: "edit", base: "main", title: "Edit" });
  const publisher = createPublisher({ forge: { ...forgeFor(site.variables), writesPerHour: 5 } } as Parts);
  expect(publisher.waitMs()).toBe(0);
  await publisher.publish(number, { commit, body: "A review", isQuiet: false, check: { name: "slipway/proof", state: "passed" } });
  expect(publisher.waitMs()).toBeGreaterThan(50 * 60_000);
  vi.setSystemTime(Date.now() + 60 * 60_000);
  expect(publisher.waitMs()).toBe(0);
});
