// Replays what differential.integration.test.ts recorded from a real API server. It needs no server and no installed program.
import { expect, test } from "vitest";
import { disagreementsIn } from "./differential/compare";
import { readRecording } from "./differential/recording";

const { kubernetes, suites } = readRecording();

test.each([
  ["schemas", 1200],
  ["formats", 200],
  ["CEL expressions", 150],
  ["policies", 630],
  ["edge cases", 40],
  ["versions", 10],
  ["finalizers", 2],
])(`gives the recorded answers of kube-apiserver ${kubernetes} on %s`, async (topic, leastCases) => {
  const chosen = suites.filter((suite) => suite.topic === topic);
  expect(chosen.flatMap(({ cases }) => cases).length).toBeGreaterThanOrEqual(leastCases);
  expect(await disagreementsIn(chosen)).toEqual([]);
});
