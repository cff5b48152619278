import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { solveSubstitution } from "@/lib/syncers/flux/variables-solve";
import { hasUnresolvedVariable, substitute } from "@/lib/syncers/flux/variables-substitute";

const values = { PORT: "8080", TAG: "1.5", REGISTRY: "ghcr.io/acme", QUOTE: '"', PAIR: "a: b", EMPTY: "" };
const resourceWith = (spec, metadata = {}) => ({ apiVersion: "v1", kind: "Sample", metadata: { name: "web", ...metadata }, spec });
const field = (text, others = "none", given = values) => substitute(resourceWith({ text }), { values: given, others }).spec.text;

describe("substitute", () => {
  test.each([
    ["makes a number of a whole value", "${PORT}", 8080],
    ["keeps text that YAML had to quote", "*:${PORT}", "*:8080"],
    ["keeps text between quotes from a variable", "${QUOTE}${PORT}${QUOTE}", "8080"],
    ["gives null for a variable that is not set", "${UNSET}", null],
    ["takes the default of an empty variable", "${EMPTY:=${PORT}}", 8080],
    ["unescapes dollars, and needs braces", "$${PORT} $$ $PORT", "${PORT} $ $PORT"],
    ["leaves a script's YAML syntax alone", "echo ${PAIR}\n", "echo a: b\n"],
    ["does not mistake an object's members for variables", "a${constructor}", "a"],
  ])("%s", (_behaviour, text, expected) => expect(field(text)).toEqual(expected));

  test.each([
    ["unknown", "${HOST}:${PORT}", "${HOST}:8080"],
    ["unknown", "${HOST:=localhost}", "${HOST:=localhost}"],
    ["unknown", "${PORT:=${HOST}}", 8080],
    ["unknown", "${TAG/1/${HOST}}", "${TAG/1/${HOST}}"],
    ["unknown", "'${HOST:=it's}'", "'${HOST:=it's}'"],
    ["unknown", "${QUOTE}${HOST}", "${QUOTE}${HOST}"],
    ["optional", "${HOST:=localhost}", "localhost"],
    ["optional", "${HOST^^}:${PORT}", "${HOST^^}:8080"],
  ])("with %s others, %s gives %s", (others, text, expected) => expect(field(text, others)).toEqual(expected));

  test("runs without any value only when a source outside Git is required", () => {
    expect(["none", "optional", "unknown"].map((others) => field("$$ ${A:=b}", others, {}))).toEqual([
      "$$ ${A:=b}",
      "$$ ${A:=b}",
      "$ ${A:=b}",
    ]);
  });

  test("returns the same object when there is nothing to replace, and never modifies its input", () => {
    const variables = { values, others: "none" };
    const plain = resourceWith({ command: "echo $HOME $(POD)" });
    const optedOut = resourceWith({ port: "${PORT}" }, { labels: { "kustomize.toolkit.fluxcd.io/substitute": "disabled" } });
    for (const resource of [plain, optedOut]) expect(substitute(resource, variables)).toBe(resource);
    const resource = resourceWith({ "port-${PORT}": ["${PORT}"] });
    expect(substitute(resource, variables).spec).toEqual({ "port-8080": [8080] });
    expect(resource.spec).toEqual({ "port-${PORT}": ["${PORT}"] });
  });

  test.each([
    ["${1 + 2}", 'spec.text of Sample "web". ${1 + 2} is not a variable'],
    ["${PORT", "${PORT is not a variable"],
    ["${PAIR}", "not valid YAML"],
    ["${A:=".repeat(30), "nested more than 20 deep"],
    ["${TAG//${EMPTY}/".repeat(15) + "x" + "}".repeat(15), "larger than 4 MiB"],
  ])("refuses %s", (text, cause) => {
    expect(() => field(text)).toThrow(expect.objectContaining({ code: "refused", message: expect.stringContaining(cause) }));
  });

  test("refuses an offset that cuts a character in two", () => {
    expect(() => field("${A:1}", "none", { A: "é" })).toThrow("not valid YAML");
  });

  test("refuses a name that comes out empty, which Flux drops without a word", () => {
    expect(() => substitute(resourceWith({}, { name: "${UNSET}" }), { values, others: "none" })).toThrow("metadata.name");
  });
});

describe("solveSubstitution", () => {
  const variable = (name, value) => ({ variable: { name, value } });

  test.each([
    ["${PORT}", 9090, variable("PORT", "9090")],
    ["${PORT}", 808080, variable("PORT", "808080")],
    ["${TAG}", "1.10", variable("TAG", '"1.10"')],
    ["${UNSET:=1}", [1, "on"], variable("UNSET", '[1, "on"]')],
    ["${UNSET:=${PORT}}", 1, variable("PORT", "1")],
    ["${REGISTRY}/web:1", "ghcr.io/acme/web:2", { template: "${REGISTRY}/web:2" }],
    ["${REGISTRY}/web:${TAG}", "ghcr.io/acme/web:1.5.1", variable("TAG", "1.5.1")],
    ["${REGISTRY}/web:${TAG}-a", "ghcr.io/acme/api:1.5-b", { template: "${REGISTRY}/api:${TAG}-b" }],
    ["${REGISTRY}/web:${TAG}", "quay.io/web:2", {}],
    ["${TAG}-${TAG}", "2-2", variable("TAG", "2")],
    ["${TAG}-${TAG}", "2-3", {}],
    ["${REGISTRY^^}", "lower", {}],
    ["http://${REGISTRY}", "http://ghcr.io/acme/x", { ...variable("REGISTRY", "ghcr.io/acme/x"), template: "http://${REGISTRY}/x" }],
    ["echo $$A", "echo ${B} $$", { template: "echo $${B} $$$" }],
    ["${", "mended", { template: "mended" }],
  ])("%s as %j", (template, wanted, expected) => {
    expect(solveSubstitution(template, { values, others: "none" }, wanted)).toEqual(expected);
  });

  test("keeps a variable whose value is not known", () => {
    const solve = (wanted) => solveSubstitution("${SECRET}/web:1", { values, others: "unknown" }, wanted);
    expect(solve("${SECRET}/web:2")).toEqual({ template: "${SECRET}/web:2" });
    expect(solve("${SECRET}/team/web:1")).toEqual({ template: "${SECRET}/team/web:1" });
  });

  test("escapes nothing where no substitution runs", () => {
    expect(solveSubstitution("a", { values: {}, others: "none" }, "${B}")).toEqual({ template: "${B}" });
  });

  test("finds a changed variable again, and every answer gives what was wanted", () => {
    const part = fc.constantFrom("${TAG}", "${PORT:=1}", "${REGISTRY}", "web", ":v", "/", "-", "$$");
    fc.assert(
      fc.property(fc.array(part, { maxLength: 4 }), fc.stringMatching(/^v[a-z\d.]{1,5}$/), (parts, tag) => {
        const template = `${parts.join("")}_\${TAG}`;
        const wanted = field(template, "none", { ...values, TAG: tag });
        const solution = solveSubstitution(template, { values, others: "none" }, wanted);
        expect(field(template, "none", { ...values, [solution.variable.name]: solution.variable.value })).toBe(wanted);
        if (solution.template) expect(field(solution.template)).toBe(wanted);
      }),
      { seed: 12 },
    );
  });
});

test("only a string with ${…} has an unresolved variable", () => {
  expect(["a${B}", "}${B", "$B", 1, undefined, { a: "${B}" }].map(hasUnresolvedVariable)).toEqual([
    true,
    false,
    false,
    false,
    false,
    false,
  ]);
});
