import { describe, expect, test } from "vitest";
import { reduce } from "@/lib/changes/track/reducer";
import { stageOf } from "@/lib/changes/track/stage";
import type { ChangeObservation } from "@/lib/changes/track/state";
import { tasksDue, type Task, type World } from "@/lib/changes/track/tasks";
import type { Stage } from "@/lib/model/change";
import { changeAfter, clusterHas, clusterIsLost, commentsSay, items, laterCommit, mainHas, mergeCommit, pullIs, thing } from "./histories";

const running = (image: string, phase: string, observedGeneration = 2) => clusterHas(thing({ image }, { phase, observedGeneration }));
const merged = [pullIs("merged"), commentsSay(), mainHas()];
const overtaken = mainHas({ asOf: laterCommit, overtakenBy: { commit: laterCommit, subject: "Release v3" } });

test.each<[string, ChangeObservation[], Stage]>([
  ["waits while its review is open", [running("v1", "Ready")], "in-review"],
  ["stays in review even if the cluster has its values", [running("v2", "Ready")], "in-review"],
  ["is declined when it is closed", [pullIs("closed")], "declined"],
  ["is in review again when it is reopened", [pullIs("closed"), pullIs("open")], "in-review"],
  ["is not ready merely by merging", [...merged, running("v1", "Ready")], "merged"],
  ["waits for the index to include its merge", [pullIs("merged"), commentsSay(), running("v2", "Ready")], "merged"],
  ["ignores an older generation's health", [...merged, running("v2", "Ready", 1)], "synced"],
  ["is synced while it rolls out", [...merged, running("v2", "Progressing")], "synced"],
  ["is ready when its own generation is", [...merged, running("v2", "Ready")], "ready"],
  ["is ready when the cluster was done before the merge was noticed", [running("v2", "Ready"), ...merged], "ready"],
  ["stays ready when the service fails later", [...merged, running("v2", "Ready"), running("v2", "Failed")], "ready"],
  ["fails with its controller", [...merged, running("v2", "Failed")], "failed"],
  ["recovers from a failure", [...merged, running("v2", "Failed"), running("v2", "Ready")], "ready"],
  ["fails when the merge did not reach the resource", [pullIs("merged"), commentsSay(), mainHas({ lost: "It was undone." })], "failed"],
  ["is superseded by a later commit", [...merged, running("v1", "Ready"), overtaken, commentsSay()], "superseded"],
  ["is not superseded before its comments are read again", [...merged, running("v1", "Ready"), overtaken], "merged"],
  ["takes another replica's word that it was ready first", [...merged, running("v1", "Ready"), overtaken, commentsSay("ready")], "ready"],
  ["stays failed when it is overtaken", [...merged, running("v2", "Failed"), overtaken, commentsSay(), running("v2", "Ready")], "failed"],
  ["is shown as superseded while the cluster is lost", [...merged, clusterIsLost, overtaken, commentsSay()], "superseded"],
  ["can then still turn out ready", [...merged, clusterIsLost, overtaken, commentsSay(), running("v2", "Ready")], "ready"],
  [
    "is not ready by values that a still later commit restored",
    [...merged, mainHas({ ...overtaken.effect, restored: true }), commentsSay(), running("v2", "Ready")],
    "superseded",
  ],
  ["takes its outcome from a comment after a restart", [pullIs("merged"), commentsSay("ready")], "ready"],
  ["does not fall back to an outcome that a comment still has", [...merged, running("v2", "Ready"), commentsSay("failed")], "ready"],
])("a change %s", (_behaviour, observations, stage) => {
  expect(stageOf(changeAfter(observations))).toBe(stage);
});

test("a deletion is merged while the object runs, synced while it terminates, and ready when it is gone", () => {
  const live = thing({ image: "v1" });
  const terminating = { ...live, metadata: { ...live.metadata, deletionTimestamp: "2026-01-01T10:01:00Z" } };
  const stages = [live, terminating, undefined].map((object) => stageOf(changeAfter([...merged, clusterHas(object)], [items.deletion])));
  expect(stages).toEqual(["merged", "synced", "ready"]);
});

test.each([
  ["Ready", "Progressing", "synced"],
  ["Failed", "Progressing", "failed"],
  ["Ready", "Ready", "ready"],
])("a change with one item %s and one %s is %s", (first, second, stage) => {
  const live = [first, second].map((phase, item) => clusterHas(thing({ image: "v2" }, { phase, observedGeneration: 2 }), item));
  expect(stageOf(changeAfter([...merged, mainHas({}, 1), ...live], [items.update, items.update]))).toBe(stage);
});

test("an observation that brings nothing new gives the same state, so nobody is notified", () => {
  const change = changeAfter([...merged, running("v2", "Progressing")]);
  expect(reduce(change, running("v2", "Progressing"))).toBe(change);
});

describe("the tasks that are due", () => {
  const refs = { branch: "main", head: mergeCommit, branches: new Map([["slipway/dev/thing/1", "c"]]) };
  const world = { indexedCommit: mergeCommit, refs, catalogVersion: "1", forgeAnswers: true, mayPublish: true };

  test.each<[string, ChangeObservation[], Partial<World>, Task[]]>([
    ["a new change", [], {}, ["branch", "feedback"]],
    ["a new change while the index is behind", [], { indexedCommit: laterCommit }, ["feedback"]],
    ["a new change while the forge is down", [], { forgeAnswers: false }, []],
    ["a merge", [pullIs("merged")], {}, ["comments"]],
    ["a merge with no recorded outcome", [pullIs("merged"), commentsSay()], {}, ["main"]],
    ["a merge with a recorded outcome", [pullIs("merged"), commentsSay("ready")], {}, []],
    ["a merge that two replicas reported", [pullIs("merged"), commentsSay("ready", "ready")], {}, ["report"]],
    ["a change that waits for the cluster", merged, {}, []],
    ["the same after another commit", merged, { indexedCommit: laterCommit }, ["main"]],
    ["an outcome that no comment has", [...merged, running("v2", "Ready")], {}, ["report"]],
    ["a declined change", [pullIs("closed")], {}, ["comments"]],
  ])("for %s", (_case, observations, differences, tasks) => {
    expect(tasksDue(changeAfter(observations), { ...world, ...differences })).toEqual(tasks);
  });

  test("a batch's outcome is reported at once only when all of its items have ended", () => {
    const ready = (item: number) => clusterHas(thing({ image: "v2" }, { phase: "Ready", observedGeneration: 2 }), item);
    const dueAfter = (...live: ChangeObservation[]) =>
      tasksDue(changeAfter([...merged, mainHas({}, 1), ...live], [items.update, items.update]), world);
    expect([dueAfter(ready(0)), dueAfter(ready(0), ready(1))]).toEqual([["interim-report"], ["report"]]);
  });
});
