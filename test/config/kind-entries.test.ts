import { expect, test } from "vitest";
import { builtInIndex } from "@/lib/config/built-in-kinds";
import { isEntryFor, resourceOfEntry } from "@/lib/config/kind-entries";
import { helmValuesKind } from "@/lib/model/helm-values";
import { withGroup } from "@/lib/model/resource";

const release = { group: "helm.toolkit.fluxcd.io", kind: "HelmRelease", plural: "helmreleases" };

test.each([
  [{ kind: "HelmRelease.helm.toolkit.fluxcd.io" }, true],
  [{ crd: "helmreleases.helm.toolkit.fluxcd.io" }, true],
  [{ kind: "HelmRelease" }, false],
  [{ kind: "HelmRelease.helm.fluxcd.io" }, false],
])("the entry %j names Flux's HelmRelease: %s", (entry, expected) => {
  expect(isEntryFor(entry, release)).toBe(expected);
});

test("HelmValues needs no group", () => {
  expect(isEntryFor({ kind: "HelmValues" }, { ...helmValuesKind, plural: "" })).toBe(true);
});

test("the guess at a plural is right for every built-in kind", () => {
  const kinds = builtInIndex().kinds.filter(({ plural }) => plural);
  expect(kinds.length).toBeGreaterThan(40);
  expect(kinds.map(({ kind, group }) => resourceOfEntry({ kind: withGroup(kind, group) }, []))).toEqual(
    kinds.map(({ plural, group }) => withGroup(plural, group)),
  );
});
