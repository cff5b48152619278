import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { packageFile } from "@/lib/config/package-root";
import { findNode, type FoundNode } from "@/lib/manifests/read-nodes";
import { readSimple, simpleFinder } from "@/lib/manifests/read-simple";
import { parseChunk } from "@/lib/manifests/read-syntax";
import { ValueReader } from "@/lib/manifests/read-values";
import type { Path } from "@/lib/model/resource";

function pathsIn(value: unknown): Path[] {
  const entries = Array.isArray(value) ? [...value.entries()] : typeof value === "object" ? Object.entries(value ?? {}) : [];
  return [[], ["absent"], ...entries.flatMap(([step, member]) => pathsIn(member).map((path) => [step, ...path]))];
}

const placeOf = ({ keyRange, scalar }: FoundNode) => [
  keyRange.slice(0, 2),
  scalar?.source ? [scalar.source, scalar.type, scalar.range.slice(0, 2)] : [],
];

/** Whether the quick reader took the text. When it does, the full parser must agree on its value and locations, and report nothing. */
function agreesOn(text: string) {
  const value = readSimple(text);
  if (value === undefined) return false;
  const documents = parseChunk(text);
  expect(documents.map((document) => new ValueReader(text.length).read(document))).toEqual([{ value, warnings: [] }]);
  // For a list at the root, the full parser locates the whole list and the quick reader its first item.
  const paths = pathsIn(value).filter(([step]) => !Array.isArray(value) || typeof step === "number");
  const find = simpleFinder(text);
  if (find) expect(paths.map(find).map(placeOf), text).toEqual(paths.map((path) => placeOf(findNode(documents[0], path))));
  return true;
}

test("the quick reader agrees with the full parser on any value that it takes", () => {
  const values = fc.string({ unit: fc.constantFrom(..."aay01 :#-'\"\\,[]{}.~/*&!|>%?_e+^"), maxLength: 6 });
  const taken = fc
    .sample(values, { seed: 11, numRuns: 6000 })
    .filter((value) => [`a: ${value}\n`, `- ${value}\n`].filter(agreesOn).length > 0);
  expect(taken.length).toBeGreaterThan(900);
});

test("the quick reader agrees with the full parser on brackets and on literal text", () => {
  const joined = (pieces: string[], maxLength: number) => fc.string({ unit: fc.constantFrom(...pieces), maxLength });
  const inBrackets = joined(
    ["a", "a", "b: ", "a: ", "1", "no", "-x", ", ", ",", " ", '"c"', "'", '"', ":", "?", "- ", "#", "[", "}", "*", "|"],
    4,
  );
  const lines = joined(
    ["  x\n", "  x: y \n", "    z\n", "  # a\n", "\n", " \n", "   \n", " w\n", "b: 1\n", "# b\n", "  \tx\n", "\tx\n", " # c\n"],
    4,
  );
  const texts = [
    ...fc.sample(inBrackets, { seed: 17, numRuns: 3000 }).flatMap((items) => [`a: [${items}]\n`, `- {${items}}\n`]),
    ...fc.sample(lines, { seed: 17, numRuns: 1000 }).flatMap((body) => [`a: |\n${body}`, `a: |-\n${body}`, `- a: |\n${body}`]),
  ];
  const taken = texts.filter(agreesOn);
  for (const sign of [/\[./, /\{a/, /\|\n/]) expect(taken.filter((text) => sign.test(text)).length).toBeGreaterThan(5);
});

test("the quick reader agrees with the full parser on any layout that it takes, mistaken ones included", () => {
  const { map } = fc.letrec((tie) => ({
    node: fc.oneof({ maxDepth: 4 }, fc.constantFrom("x", "a b", 1, null, true), tie("map"), fc.array(tie("node"), { maxLength: 2 })),
    map: fc.dictionary(fc.constantFrom("a", "b", "c", "constructor"), tie("node"), { minKeys: 1 }),
  }));
  const slips: ((line: string) => string)[] = [
    (line) => line,
    (line) => ` ${line}`,
    (line) => `  ${line}`,
    (line) => line.replace(/^ {1,2}/, ""),
    (line) => `${line}\n${line}`,
    (line) => `${line} # note\n\n     # more`,
    (line) => line.replace(/\w+: ?/, "- "),
    (line) => line.replace("- ", "-   "),
    () => "",
  ];
  const cases = fc.tuple(map, fc.boolean(), fc.integer({ min: 1, max: 4 }), fc.nat(), fc.constantFrom(...slips));
  const taken = fc.sample(cases, { seed: 13, numRuns: 2000 }).filter(([value, indentSeq, indent, at, slip]) => {
    const lines = stringify(value, { indentSeq, indent, nullStr: "", aliasDuplicateObjects: false }).trimEnd().split("\n");
    return agreesOn(`${lines.map((line, index) => (index === at % lines.length ? slip(line) : line)).join("\n")}\n`);
  });
  expect(taken.length).toBeGreaterThan(400);
});

// `slipway validate` reads it at every start, and the full parser would add half to that time.
test("the built-in CRD is simple enough for the quick reader", () => {
  expect(readSimple(readFileSync(packageFile("crd/microservice.yaml"), "utf8"))).toMatchObject({ kind: "CustomResourceDefinition" });
});
