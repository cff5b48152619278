import fc from "fast-check";
import { expect, test } from "vitest";
import { coversNamespace, parsePlatformConfig } from "@/lib/config/platform-config";

const clean = "crds: [crds]\nenvironments:\n  - name: dev\n    path: apps/*/overlays/dev\n    namespaces: [todo-*, shared]\n";

test.each([
  ["CRLF", clean.replaceAll("\n", "\r\n")],
  ["a byte order mark", `\uFEFF${clean}`],
  ["comments and a document marker", `# ours\n---\n${clean}# end`],
  ["a closing document marker", `${clean}---\n`],
  ["a path with ./ and a final slash", clean.replace("apps/*/overlays/dev", "./apps/*/overlays/dev/")],
])("slipway.yaml with %s reads as the clean one", (_variant, text) => {
  expect(parsePlatformConfig(text)).toEqual(parsePlatformConfig(clean));
});

test.each([
  ["a misspelt key", clean.replace("namespaces", "namespace"), /line 5: environments\[0\]: there is no key "namespace" here; correct/],
  ["a path out of the repository", clean.replace("apps/*", "../apps"), /line 4: environments\[0\]\.path: must stay inside/],
  ["no environments", "crds: [crds]\n", /environments: list at least one/],
  ["a repeated name", `${clean}  - { name: dev, path: other }\n`, /same name/],
  ["a tab", clean.replace("    path", "\tpath"), /line 4: .*Indent with spaces/],
  ["an unquoted glob", clean.replace("[todo-*, shared]", "*-dev"), /line 5: \*-dev is an alias.*in quotes/],
  ["an unquoted glob in a list", clean.replace("shared", "*-dev"), /line 5: \*-dev is an alias.*in quotes/],
  ["an alias of itself", `${clean}kinds:\n  - crd: a\n    presets: [{ name: a, values: &a { b: *a } }]\n`, /line 8: .*Remove the alias/],
  ["a merge of text", `${clean}    <<: text\n`, /line 6: << merges maps/],
  ["a duplicate key", `${clean}    path: other\n`, /line 6: Duplicate key "path"/],
  ["text for a list", clean.replace("[crds]", "crds"), /line 1: crds: must be a list, such as/],
  ["a key without a value", clean.replace(" [crds]", ""), /line 1: crds: has no value/],
  ["a missing key", clean.replace(/ +path.*\n/, ""), /line 3: environments\[0\]\.path: is missing/],
  ["a Secret on offer", `${clean}kinds: [{ kind: Secret }]\n`, /line 6: kinds\[0\]\.kind: Secret cannot be offered/],
  ["a plural for a kind", `${clean}kinds: [{ kind: secrets }]\n`, /Kind\.group/],
  ["an apiVersion for a group", `${clean}kinds: [{ kind: Deployment.apps/v1 }]\n`, /Kind\.group with no version/],
  ["a kind that is named twice", `${clean}kinds: [{ kind: A.b, crd: as.b }]\n`, /line 6: kinds\[0\]: needs either kind/],
  ["a kind that is not named", `${clean}kinds: [{ title: A }]\n`, /line 6: kinds\[0\]: needs either kind/],
  ["two documents", `${clean}---\n${clean}`, /line 7: .*one document/],
  ["a later format", `version: 2\n${clean}`, /upgrade Slipway/],
])("%s is refused with its cause", (_mistake, text, cause) => {
  expect(() => parsePlatformConfig(text)).toThrow(cause);
});

test("any slip of a few characters is either read or refused with a line", () => {
  const slip = fc.tuple(
    fc.nat(clean.length),
    fc.nat(3),
    fc.string({ unit: fc.constantFrom(..."*&!|>%@`[]{}:,-?#'\"\\<\n\t a"), maxLength: 3 }),
  );
  const property = fc.property(slip, ([at, removed, typed]) => {
    try {
      for (const environment of parsePlatformConfig(clean.slice(0, at) + typed + clean.slice(at + removed)).environments)
        coversNamespace(environment, "todo");
    } catch (error) {
      expect(error).toMatchObject({ code: "misconfigured", message: expect.stringMatching(/^slipway\.yaml: .*line \d+/) });
    }
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test("an environment covers the namespaces that its names and globs match", () => {
  const [dev] = parsePlatformConfig(clean).environments;
  expect(["todo-a", "shared", "shared-2", "kube-system"].filter((name) => coversNamespace(dev, name))).toEqual(["todo-a", "shared"]);
});
