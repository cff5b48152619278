import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { createAccessReviewCache } from "@/lib/auth/access-review-cache";

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => void vi.useRealTimers());

/** Viewers who may each list one namespace, and whose streams ask every 3 seconds. */
function company(size: number) {
  const sweep = createAccessReviewCache();
  const namespaces = Array.from({ length: size }, (_, index) => `team-${index}`);
  const rights = new Set(namespaces.map((namespace, viewer) => `${viewer} ${namespace}`));
  const cluster = { refusals: 0 };
  const seenBy = (viewer: number) =>
    sweep(String(viewer), namespaces, async (namespace) => {
      const allowed = rights.has(`${viewer} ${namespace}`);
      if (!allowed) cluster.refusals++;
      return allowed;
    });
  async function watchFor(seconds: number) {
    for (let second = 0; second < seconds; second += 3) {
      for (let viewer = 0; viewer < size; viewer++) await seenBy(viewer);
      vi.advanceTimersByTime(3000);
    }
  }
  return { namespaces, rights, cluster, seenBy, watchFor };
}

test("many viewers among many namespaces cost the cluster 20 refusals a second", async () => {
  const { cluster, watchFor } = company(60);
  await watchFor(3);
  cluster.refusals = 0;
  await watchFor(60);
  expect(cluster.refusals / 60).toBeCloseTo(20, -1);
});

test("a revoked right and a new namespace do not wait for the viewer's turn", async () => {
  const { namespaces, rights, seenBy, watchFor } = company(100);
  await watchFor(3);
  rights.delete("99 team-99");
  namespaces.push("new");
  rights.add("99 new");
  expect(await seenBy(99)).toEqual(["new"]);
});

test("what the cluster could not answer is not taken for a refusal", async () => {
  const sweep = createAccessReviewCache();
  expect(await sweep("owner", ["other", "todo"], async (place) => (place === "todo" ? undefined : false))).toEqual([]);
  expect(await sweep("owner", ["other", "todo"], async () => true)).toEqual(["todo"]);
});

test.each([
  [5, 3],
  [200, 300],
])("among %i viewers, the last sees a new right within %i seconds", async (size, seconds) => {
  const { rights, seenBy, watchFor } = company(size);
  await watchFor(3);
  rights.add(`${size - 1} team-0`);
  await watchFor(seconds);
  expect(await seenBy(size - 1)).toEqual(["team-0", `team-${size - 1}`]);
});
