import { expect, test } from "vitest";
import { advance, unwatched, type Progress } from "@/lib/changes/track/progress";
import { fieldsOf } from "@/lib/changes/record/record";
import { assess } from "@/lib/health/health";
import type { JsonObject, Resource } from "@/lib/model/resource";

const mergedAt = "2026-01-01T10:00:00Z";
const now = "2026-01-01T10:05:00.000Z";
const resource = (spec: JsonObject, status?: JsonObject, generation = 2): Resource => {
  return { apiVersion: "example.com/v1", kind: "Thing", metadata: { name: "thing", generation }, spec, status };
};

/** The levels that a change passes as the cluster shows those objects in turn. */
function levelsOf(from: JsonObject, to: JsonObject, ...objects: Resource[]) {
  const [before, after] = [resource(from), resource(to)];
  const goal = { before, after, paths: fieldsOf({ before, after }).map(({ path }) => path) };
  let progress: Progress = unwatched;
  return objects.map(
    (object) => (progress = advance(progress, { connection: "live", object, ...assess(object) }, goal, { now, mergedAt })).level,
  );
}

const current = { observedGeneration: 2, phase: "Ready" };
const [v1, v2] = [{ image: "v1" }, { image: "v2" }];

test.each<[string, JsonObject, JsonObject, JsonObject, string]>([
  ["a removed field that is still live", { a: 1, b: 2 }, { a: 1 }, { a: 1, b: 2 }, "absent"],
  ["a removed field that is gone", { a: 1, b: 2 }, { a: 1 }, { a: 1 }, "ready"],
  [
    "a key removed from a list's item that is still live",
    { list: [{ a: 1, b: 2 }] },
    { list: [{ a: 1 }] },
    { list: [{ a: 1, b: 2 }] },
    "absent",
  ],
  ["a list to whose item a webhook added a key", { list: [{ a: 1 }] }, { list: [{ a: 2 }] }, { list: [{ a: 2, added: true }] }, "ready"],
  ["a list that is still longer", { list: [1, 2] }, { list: [1] }, { list: [1, 2] }, "absent"],
  ["one of two fields", { a: 1, b: 1 }, { a: 2, b: 2 }, { a: 2, b: 1 }, "absent"],
  ["drift in a field that was not asked for", { a: 1, b: 1 }, { a: 2, b: 1 }, { a: 2, b: 9 }, "ready"],
  ["a variable beside the field", { list: [{ a: 1, b: "${B}" }] }, { list: [{ a: 2, b: "${B}" }] }, { list: [{ a: 2, b: 9 }] }, "ready"],
  [
    "a variable beside the old field",
    { list: [{ a: 1, b: "${B}" }] },
    { list: [{ a: 2, b: "${B}" }] },
    { list: [{ a: 1, b: 9 }] },
    "absent",
  ],
  [
    "a variable beside a key that is still live",
    { list: [{ a: 1, b: "${B}" }] },
    { list: [{ b: "${B}" }] },
    { list: [{ a: 1, b: 9 }] },
    "absent",
  ],
  ["the new text around a variable", { a: "${HOST}/web:1" }, { a: "${HOST}/web:2" }, { a: "r.test/web:2" }, "ready"],
  ["the old text around a variable", { a: "${HOST}/web:1" }, { a: "${HOST}/web:2" }, { a: "r.test/web:1" }, "absent"],
  ["a new variable's value", { a: "old" }, { a: "${A}" }, { a: "new" }, "ready"],
  ["the value that a variable replaces", { a: "old" }, { a: "${A}" }, { a: "old" }, "absent"],
  ["a value that either of two variables may have", { a: "${A}" }, { a: "${B}" }, { a: "some" }, "absent"],
  ["a value in place of a variable", { list: [{ a: "${A}" }] }, { list: [{ a: "new" }] }, { list: [{ a: "new", added: true }] }, "ready"],
])("with %s", (_case, from, to, live, level) => {
  expect(levelsOf(from, to, resource(live, current))).toEqual([level]);
});

test("a health about the older generation counts neither as ready nor as failed", () => {
  expect(levelsOf(v1, v2, ...["Ready", "Failed"].map((phase) => resource(v2, { observedGeneration: 1, phase })))).toEqual([
    "synced",
    "synced",
  ]);
});

test("a status that names no generation counts only once it has changed", () => {
  const phases = ["Ready", "Pending", "Ready"].map((phase) => resource(v2, { phase }));
  expect(levelsOf(v1, v2, resource(v1, { phase: "Ready" }, 1), ...phases)).toEqual(["absent", "synced", "observed", "ready"]);
});

test("a status that names no generation counts if it turned after the merge, or the object is new", () => {
  const turned = (lastTransitionTime: string) => resource(v2, { conditions: [{ type: "Ready", status: "True", lastTransitionTime }] });
  const objects = [turned("2026-01-01T09:00:00Z"), turned("2026-01-01T10:01:00Z"), resource(v2, { phase: "Ready" }, 1)];
  expect(objects.flatMap((object) => levelsOf(v1, v2, object))).toEqual(["synced", "ready", "ready"]);
});

const readySince = (lastTransitionTime: string) => ({ type: "Ready", status: "True", lastTransitionTime });
const oldReady = readySince("2026-01-01T09:00:00Z");

test("a condition that turned after the merge, but before the change arrived, is about the earlier spec", () => {
  const status = { conditions: [readySince("2026-01-01T10:01:00Z")] };
  expect(levelsOf(v1, v2, resource(v1, status, 1), resource(v2, status))).toEqual(["absent", "synced"]);
});

test.each([
  ["Crossplane's", { type: "Synced", status: "False", reason: "ReconcileError" }, "failed"],
  ["an unknown", { type: "Applied", status: "False", reason: "ApplyFailed" }, "observed"],
])("an old Ready does not count beside %s new error, until that goes", (_convention, error, level) => {
  const [before, failing, mended] = [[], [error], [{ ...error, status: "True", reason: "Done" }]].map((more) => ({
    conditions: [oldReady, ...more],
  }));
  const objects = [resource(v1, before, 1), resource(v2, before), resource(v2, failing), resource(v2, mended)];
  expect(levelsOf(v1, v2, ...objects)).toEqual(["absent", "synced", level, "ready"]);
});

test("a generation on Synced, or on a route's parent, dates the status", () => {
  const synced = (observedGeneration: number) => ({ conditions: [oldReady, { type: "Synced", status: "True", observedGeneration }] });
  const routed = { parents: [{ conditions: [{ type: "Accepted", status: "True", observedGeneration: 2 }] }] };
  expect([synced(1), synced(2), routed].flatMap((status) => levelsOf(v1, v2, resource(v2, status)))).toEqual(["synced", "ready", "ready"]);
});

test("a Deployment's change arrives beside a sidecar and a variable that someone else added", () => {
  const [own, added] = [{ name: "MODE" }, { name: "STAKATER_WEB_CONFIGMAP" }];
  const workload = (...containers: JsonObject[]): Resource => ({ ...resource({ containers }), apiVersion: "apps/v1", kind: "Deployment" });
  const [before, after] = [workload({ name: "${APP}-web", image: "v1", env: [own] }), workload({ name: "${APP}-web", image: "v2" })];
  const goal = { before, after, paths: fieldsOf({ before, after }).map(({ path }) => path) };
  const hasArrived = (web: JsonObject) => {
    const object = workload({ name: "proxy" }, { name: "shop-web", ...web });
    return advance(unwatched, { connection: "live", object, ...assess(object) }, goal, { now, mergedAt }).level !== "absent";
  };
  expect(
    [
      { image: "v1", env: [own, added] },
      { image: "v2", env: [added] },
    ].map(hasArrived),
  ).toEqual([false, true]);
});
