import { expect, test } from "vitest";
import { contains, mismatches } from "@/lib/health/contains";
import type { Json } from "@/lib/model/resource";

test.each<[string, Json | undefined, Json | undefined, boolean, boolean]>([
  ["an equal value", { port: 80 }, { port: 80 }, true, true],
  ["an added key", { port: 80, size: "small" }, { port: 80 }, true, true],
  ["a key added to a list's item", [{ name: "a", access: "read" }], [{ name: "a" }], true, true],
  ["an absent field that is wanted absent", {}, { port: null }, true, true],
  ["an absent map that is wanted empty", undefined, { limits: {} }, true, true],
  ["an added item", ["a", "b"], ["a"], false, true],
  ["items in another order", ["b", "a"], ["a", "b"], false, true],
  ["an absent list that is wanted empty", undefined, [], false, true],
  ["a missing item", ["a"], ["a", "b"], false, false],
  ["another value", { port: 81 }, { port: 80 }, false, false],
  ["another type", "80", 80, false, false],
  ["a scalar in place of a map", "none", {}, false, false],
  ["a field that is wanted absent", 80, undefined, false, false],
  ["an absent zero", {}, { replicas: 0 }, false, false],
  ["an inherited key", {}, { constructor: "a" }, false, false],
])("a live value with %s is compared by position, and with extra items allowed", (_, live, wanted, byPosition, withExtraItems) => {
  expect([contains(live, wanted), contains(live, wanted, { allowExtraItems: true })]).toEqual([byPosition, withExtraItems]);
});

test("a caller's own matches apply at every depth", () => {
  const alsoMatches = (live: unknown, wanted: unknown) => live === undefined && wanted === 0;
  expect(contains({ ports: [{}] }, { ports: [{ port: 0 }] }, { alsoMatches })).toBe(true);
  expect(contains({ ports: [{}] }, { ports: [{ port: 1 }] }, { alsoMatches })).toBe(false);
});

test("each mismatch is named with both values", () => {
  expect(mismatches({ users: [{ name: "b" }] }, { users: [{ name: "a" }], port: 80 }, {})).toEqual([
    { path: ["users", 0, "name"], before: "a", after: "b" },
    { path: ["port"], before: 80 },
  ]);
});
