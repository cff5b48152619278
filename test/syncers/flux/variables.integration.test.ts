import { execa } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readManifests } from "@/lib/manifests/read";
import { isPortalError } from "@/lib/model/errors";
import { substitute } from "@/lib/syncers/flux/variables-substitute";
import { scratch } from "@/test/support/scratch";

const seed = Number(process.env.SEED ?? 12);

const values = {
  WORD: "web",
  MIXED: "Cart-Wébs",
  PORT: "8080",
  VERSION: "1.10",
  TAG: "v1.2.3-rc.1",
  OCTAL: "0755",
  YES: "yes",
  NULL: "~",
  DATE: "2024-01-02",
  EMPTY: "",
  PATH: "a/b/c.tar.gz",
  SPACED: " two  words ",
  LINES: "one\ntwo\n",
  QUOTE: '"',
  QUOTED: '"1.10"',
  APOSTROPHE: "it's",
  BACKSLASH: "a\\tb",
  COMMENT: "a #b",
  PAIR: "a: b",
  LIST: "[1, b]",
  MAP: "{a: on}",
  ITEM: "- a",
  STAR: "*.example.com",
  DOLLAR: "${WORD}$$",
};

const name = fc.constantFrom(...Object.keys(values), "UNSET");
const operator = fc.constantFrom(
  ...[",", ",,", "^", "^^", ",^", "=x", ":=", ":=7", ":-a b", ":+on", ":?it's", ':="q"', ":=${PORT}", ":=a${UNSET:=b}c$$"],
  ...[":1", ":2:3", ":99", ":x", ": -2", ":0:0", ":1::2", "#*/", "##*/", "#?", "#*", "##*", "#[a-v]", "#[^a]*.", "#[", "#${WORD}"],
  ...["%.*", "%%.*", "%[0-9]", "%b", "/b/X", "//./-", "//\\//_", "/o/", "/#a/X", "/#w/", "/%gz/$$", "//${EMPTY}/-", "/e/${PORT}", "/o w/_"],
);
const variable = fc.oneof(
  name.map((each) => `\${${each}}`),
  fc.tuple(name, operator).map(([each, operation]) => `\${${each}${operation}}`),
  { arbitrary: name.map((each) => `\${#${each}}`), weight: 1 },
);
const literal = fc.constantFrom(
  ...["a", "1", ".", "-", "/", ":", ": ", " ", " ", "  ", " #", "'", '"', "\\", "\n", "\n\n", "a\t", "é", "🚀", "{}", "[", "*"],
  ...["$$", "$${WORD}", "$WORD", "$(A)", "a sentence long enough to bring its line near the width"],
);
const text = fc.oneof(
  variable,
  fc.array(fc.oneof(variable, literal), { minLength: 1, maxLength: 8 }).map((parts) => parts.join("")),
);
const spec = fc.oneof(
  text.map((each) => ({ field: each })),
  text.map((each) => ({ list: [each, "last"] })),
  text.map((each) => ({ deep: [{ "a-rather-long-key-that-moves-the-value": each }] })),
  text.map((each) => ({ nested: [[each]] })),
  fc
    .constantFrom("WORD", "PORT", "YES", "VERSION", "QUOTED")
    .map((each) => ({ [`\${${each}}`]: "first", web: "second", [`x-\${${each}}`]: 1 })),
);

const resourceWith = (fields, index = 0, metadata = {}) => ({
  apiVersion: "example.com/v1",
  kind: "Sample",
  metadata: { name: `case-${index}`, labels: { team: "shop" }, ...metadata },
  spec: fields,
});

/** By name. Undefined when the build fails. */
async function fluxBuild(resources, variables) {
  const cwd = scratch({
    "app/resources.yaml": resources.map((resource) => `---\n${JSON.stringify(resource)}\n`).join(""),
    "syncer.yaml": JSON.stringify({
      apiVersion: "kustomize.toolkit.fluxcd.io/v1",
      kind: "Kustomization",
      metadata: { name: "app", namespace: "flux-system" },
      spec: { path: "./app", sourceRef: { kind: "GitRepository", name: "app" }, postBuild: { substitute: variables } },
    }),
  });
  const run = execa({ cwd, reject: false, stripFinalNewline: false });
  const { exitCode, stdout, message } = await run`flux build kustomization app --path app --kustomization-file syncer.yaml --dry-run`;
  if (exitCode === undefined) throw new Error(message);
  if (exitCode !== 0) return undefined;
  const built = readManifests(stdout).documents.map(({ value }) => value);
  for (const { metadata } of built) for (const key of ["name", "namespace"]) delete metadata.labels[`kustomize.toolkit.fluxcd.io/${key}`];
  return new Map(built.map((resource) => [resource.metadata.name, resource]));
}

function slipway(resource, variables) {
  try {
    return substitute(resource, { values: variables, others: "none" });
  } catch (error) {
    if (isPortalError(error, "refused")) return undefined;
    throw error;
  }
}

/** One bad resource fails a whole build, so a failed build is halved until that resource is found. */
async function expectSameAsFlux(resources, variables = values) {
  const built = await fluxBuild(resources, variables);
  if (!built && resources.length > 1) {
    await expectSameAsFlux(resources.slice(0, resources.length / 2), variables);
    return expectSameAsFlux(resources.slice(resources.length / 2), variables);
  }
  for (const resource of resources)
    expect.soft(slipway(resource, variables), JSON.stringify(resource.spec)).toEqual(built?.get(resource.metadata.name));
}

// A resource holds one case, and kustomize slows down with many resources in one build.
const samples = fc.sample(spec, { seed, numRuns: 600 }).map((each, index) => resourceWith(each, index));

test("generated fields come out as flux build gives them", async () => {
  const accepted = samples.filter((resource) => slipway(resource, values));
  expect(accepted.length).toBeGreaterThan(400);
  for (let at = 0; at < accepted.length; at += 150) await expectSameAsFlux(accepted.slice(at, at + 150));
});

test("what is refused fails in flux build too", async () => {
  const malformed = ["${}", "${WORD-x}", "${WORD.x}", "${WORD#}", "${WORD:}", "${#WORD:1}", "${WORD:2:-1}", "${WORD#a${PORT}}"];
  const refused = samples.filter((resource) => !slipway(resource, values)).slice(0, Number(process.env.REFUSALS ?? 8));
  for (const resource of [...refused, ...malformed.map((field) => resourceWith({ field }))]) await expectSameAsFlux([resource]);
});

test("metadata, the opt-out and the variables' own rules are as in flux build", async () => {
  const optOut = { "kustomize.toolkit.fluxcd.io/substitute": "disabled" };
  const typed = { port: "${PORT}", on: "${YES}", unset: "${UNSET}", list: "${LIST}" };
  const fields = { field: "${UNSET:=x} $$" };
  await expectSameAsFlux([
    resourceWith(fields, 1, { labels: optOut }),
    resourceWith(fields, 2, { annotations: optOut }),
    resourceWith(fields, 3, { namespace: "${WORD}", labels: typed, annotations: typed }),
  ]);
  await expectSameAsFlux([resourceWith(fields)], {});
  await expectSameAsFlux([resourceWith({})], { "not-a-name": "x" });
});
