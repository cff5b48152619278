import { expect, test } from "vitest";
import { lastChange } from "@/components/resource/last-change";

const at = (hour: number) => `2026-01-01T0${hour}:00:00Z`;
const merged = (id: number, hour: number) => ({
  id,
  stage: "ready",
  mergeCommit: `c${hour}`,
  createdAt: at(0),
  timeline: [{ step: "merged", at: at(hour) }],
});
const open = (id: number, hour: number, external: boolean) => ({ id, external, stage: "in-review", createdAt: at(hour), timeline: [] });
const commits = (...hours: number[]) => hours.map((hour) => ({ commit: `c${hour}`, at: at(hour) }));

test.each([
  ["a commit pushed after the last merge", [merged(1, 1)], commits(2, 1), "c2"],
  ["a merge after a pushed commit", [merged(1, 2)], commits(2, 1), 1],
  ["an old pull request that was merged last", [merged(9, 1), merged(2, 2)], commits(2, 1), 2],
  ["a merge that the history has yet to show", [merged(1, 3)], commits(2), 1],
  ["a commit after a merge that changed nothing of it", [merged(1, 1)], commits(2), "c2"],
  ["a release, and not a bot's pull request from before it", [open(1, 1, true)], commits(2), "c2"],
  ["a bot's pull request from after it", [open(1, 3, true)], commits(2), 1],
  ["the portal's own open change, however old", [open(1, 1, false)], commits(2), 1],
  ["nothing", [], [], undefined],
])("the last change is %s", (_case, changes, revisions, expected) => {
  const last = lastChange(changes, revisions);
  expect(last?.change?.id ?? last?.commit?.commit).toBe(expected);
});
