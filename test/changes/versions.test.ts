import { expect, test } from "vitest";
import { statusOfVersion } from "@/lib/changes/versions";
import { thing } from "./histories";

const image = [["spec", "image"]];
const [v1, v2, v3] = ["v1", "v2", "v3"].map((image) => thing({ image }));
const noon = "2026-01-01T12:00:00.000Z";

const runs = (object, health = "ready") => ({ connection: "live", object, health, observed: true, cause: "The live cause." });
const isEmpty = { connection: "live", health: "missing", observed: false };
const isLost = (object?) => ({ connection: "unreachable", object, health: "ready", observed: true });
const byHand = (resource) => ({ at: noon, resource });
const merged = (resource, stage?, more = {}) => ({
  at: noon,
  resource,
  change: { id: 7, paths: image, outcome: stage && { stage, mergeCommit: "a", reached: "observed", cause: "The old cause.", ...more } },
});
const statusOf = (resource, live, history, paths = [["spec"]]) =>
  statusOfVersion({ resource, paths }, { environment: "dev", live, history });

test.each([
  ["runs and is ready", runs(v2), [byHand(v2)], "ready"],
  ["runs and fails, although it was once ready", runs(v2, "failed"), [merged(v2, "ready")], "failed"],
  ["runs and is ready, although it once failed", runs(v2), [merged(v2, "failed")], "ready"],
  ["is starting", runs(v2, "progressing"), [merged(v2)], "progressing"],
  ["is restarting after it failed", runs(v2, "progressing"), [merged(v2, "failed")], "failed"],
  ["runs with no controller", runs(v2, "unknown"), [merged(v2)], "unknown"],
  ["is merged, beside an earlier one that is ready", runs(v1), [merged(v2), byHand(v1)], "never-run"],
  ["was pushed, beside an earlier one that is ready", runs(v1), [byHand(v2), byHand(v1)], "never-run"],
  ["is merged, and the cluster has nothing", isEmpty, [merged(v2)], "never-run"],
  ["was pushed, and the cluster has nothing", isEmpty, [byHand(v2)], "unknown"],
  ["failed, was undone, and is merged again", runs(v1), [merged(v2), merged(v1, "ready"), merged(v2, "failed")], "failed"],
  ["failed at first, and was ready the last time", runs(v3), [byHand(v3), merged(v2, "ready"), byHand(v1), merged(v2, "failed")], "ready"],
  ["was ready before one that fails", runs(v3, "failed"), [merged(v3, "failed"), merged(v2, "ready")], "ready"],
  ["was overtaken before the sync", runs(v3), [byHand(v3), merged(v2, "superseded", { reached: "merged" })], "never-run"],
  ["was overtaken while it started", runs(v3), [byHand(v3), merged(v2, "superseded")], "unknown"],
  ["never reached main", runs(v3), [byHand(v3), merged(v2, "failed", { reached: "merged" })], "unknown"],
  ["came and went with no change", runs(v3), [byHand(v3), byHand(v2)], "unknown"],
  ["may have run before it was undone and pushed again", runs(v1), [byHand(v2), byHand(v1), byHand(v2)], "unknown"],
  ["was edited in the cluster", runs(v3), [byHand(v2), byHand(v1)], "unknown"],
  ["was last seen ready in a cluster that is lost", isLost(v2), [byHand(v2)], "unknown"],
  ["may have reached a cluster that is lost", isLost(v1), [merged(v2), byHand(v1)], "unknown"],
  ["is recorded as failed in a cluster that is lost", isLost(), [merged(v2, "failed")], "failed"],
])("a version that %s", (_, live, history, state) => {
  expect(statusOf(v2, live, history).state).toBe(state);
});

test("says where it failed and why, and gives no cause for a ready one", () => {
  const history = [byHand(v3), merged(v2, "failed")];
  expect(statusOf(v2, runs(v3), history).detail).toBe("This version failed in dev, with change #7. The old cause.");
  expect(statusOf(v3, runs(v3), history).detail).toBe("This version became ready in dev.");
});

test("a webhook's field is no other version, but a field that Git has since removed is", () => {
  const scaled = thing({ image: "v1", replicas: 3 });
  expect(statusOf(v1, runs(scaled), [byHand(v1)]).state).toBe("ready");
  expect(statusOf(v1, runs(scaled), [byHand(v1), byHand(scaled)]).state).toBe("never-run");
  expect(statusOf(v1, runs(scaled), [byHand(v1), byHand(scaled)], image).state).toBe("ready");
});

test("a change that became ready only with a later commit's help does not vouch for its own version", () => {
  const mended = thing({ image: "v2", port: 80 });
  const stateIf = (at) => statusOf(v2, runs(mended), [byHand(mended), merged(v2, "ready", { at })]).state;
  expect(["2026-01-01T11:59:00Z", "2026-01-01T12:01:00Z", undefined].map(stateIf)).toEqual(["ready", "unknown", "unknown"]);
});
