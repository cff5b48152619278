// The differential test holds the verdicts to the API server's. These tests hold what Slipway adds: the place and the mend.
import { expect, test } from "vitest";
import { formatPath } from "@/lib/model/resource";
import { validateCrd } from "@/lib/validation/crd";
import { databaseCrd, microserviceCrd } from "@/test/support/control-plane";
import { crdWith, withSpec } from "../differential/crds";

const text = { type: "string" };
const properties = { min: { type: "integer" }, "retry-after": { type: "integer" }, hosts: { type: "array", items: text }, owner: text };
const withRule = (rule, more = {}) => crdWith(withSpec({ type: "object", properties, "x-kubernetes-validations": [{ rule, ...more }] }));
const lines = (errors) => errors.map(({ path, plain }) => `${formatPath(path).replace(/.*openAPIV3Schema\.properties\./, "")}: ${plain}`);
const errorsOf = async (crd, previous?) => lines((await validateCrd(crd, previous)).errors);

test("the shipped CRDs are accepted", async () => {
  for (const crd of [microserviceCrd, databaseCrd])
    expect(await validateCrd(crd, crd)).toEqual({ errors: [], warnings: [], unchecked: [] });
});

test.each([
  ["self.mim > 0", 'There is no field "mim" in spec. Did you mean "min"?'],
  ["self.spec.min > 0", "Here, self is already spec."],
  ["self.retry-after > 0", "is written as retry__dash__after."],
  ["min > 0", "Write self.min for a field"],
  ["self.owner.length() > 0", "Did you mean size()?"],
  ["self.owner.startsWith(1)", "Use it as string.startsWith(string)."],
  ["self.min = 1", 'It goes wrong at "= 1". Compare with ==.'],
  ["(self.min > 1", "It ends too early."],
  ["self.owner != null", "Test whether a field is set with has()."],
  ["self.min", "Must give true or false, but this gives a value of type int."],
  ["self.hosts.all(host, host.matches('^[a-z]+$'))", "Add maxLength to spec.hosts[*] and maxItems to spec.hosts."],
  ["size(self.owner) > 0 && self.hosts.all(a, self.hosts.exists(b, true))", "accepts. Add maxItems to spec.hosts."],
  ["string(self.min).contains('1')", "cannot tell how large"],
])("the rule %s gets a mend at its line", async (rule, mend) => {
  const errors = await errorsOf(withRule(rule));
  expect(errors).toEqual([expect.stringContaining(mend)]);
  expect(errors[0]).toMatch(/^spec.+x-kubernetes-validations.*\[0\]\.rule: /);
});

test("a limit that is too high is named, also on a list around the rule", async () => {
  const item = { ...text, maxLength: 4000, "x-kubernetes-validations": [{ rule: "self.contains('a')" }] };
  expect(await errorsOf(crdWith(withSpec({ type: "array", maxItems: 10_000, items: item })))).toEqual([
    expect.stringContaining("1.6 times what Kubernetes accepts. Lower maxItems of spec or maxLength of spec[*], or simplify it."),
  ]);
});

test("rules that are too costly only together are reported once, at the costliest", async () => {
  const field = (maxLength) => ({ ...text, maxLength, "x-kubernetes-validations": [{ rule: "self.contains('a')" }] });
  const fields = Object.fromEntries([..."abcdefghijkl"].map((name) => [name, field(name === "c" ? 24e6 : 22e6)]));
  expect(await errorsOf(crdWith(withSpec({ type: "object", properties: fields })))).toEqual([
    expect.stringMatching(/^spec\.properties\.c.*Together.*Lower maxLength of spec\.c,/),
  ]);
});

test("an error has the server's name for its field, and the document's path", async () => {
  const [error] = (await validateCrd(crdWith(withSpec({ type: "object", properties: { a: { type: "integer", default: "1" } } })))).errors;
  expect(error.field).toBe("spec.validation.openAPIV3Schema.properties[spec].properties[a].default");
  expect(formatPath(error.path)).toBe("spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.a.default");
});

test("a misspelt keyword is an error, but only a warning under items, where the server drops it", async () => {
  const misspelt = { ...text, maxLenght: 5 };
  expect(await errorsOf(crdWith(withSpec(misspelt)))).toEqual([expect.stringContaining('Did you mean "maxLength"?')]);
  const { errors, warnings } = await validateCrd(crdWith(withSpec({ type: "array", items: misspelt })));
  expect([errors, lines(warnings)]).toEqual([[], [expect.stringMatching(/Did you mean "maxLength"\? Kubernetes ignores it/)]]);
});

test("syntax that only Kubernetes reads is unchecked, not refused", async () => {
  const { errors, unchecked } = await validateCrd(withRule("google.protobuf.Duration{seconds: 5} > duration('1s')"));
  expect([errors.length, unchecked.length]).toEqual([0, 1]);
});

test("mending a CRD that no cluster could have held is not an update", async () => {
  const [crd, before] = [withRule("true"), withRule("true")];
  before.spec.scope = "Cluster";
  expect(await errorsOf(crd, before)).toEqual([expect.stringContaining('Keep "Cluster"')]);
  before.spec.scope = "Namespace";
  expect(await errorsOf(crd, before)).toEqual([]);
});

test("what the server lets an existing CRD keep is a warning for as long as it was there before", async () => {
  const legacy = crdWith(withSpec({ type: "array", "x-kubernetes-list-type": "set", items: { type: "object" } }));
  expect(await errorsOf(legacy, withRule("true"))).toHaveLength(1);
  const { errors, warnings } = await validateCrd(legacy, legacy);
  expect([errors, lines(warnings)]).toEqual([[], [expect.stringContaining("Only a cluster that already has this CRD")]]);
});

test("a schema or a rule of any depth gets an answer", async () => {
  const deep = Array.from({ length: 5000 }).reduce((inner) => ({ type: "array", items: inner }), text);
  expect(await errorsOf(crdWith(withSpec(deep)))).toEqual([expect.stringContaining("nested more deeply")]);
  for (const rule of [`self.?min${".optMap(a, a)".repeat(60)}.hasValue()`, `[1]${".map(a, {a: a})".repeat(60)} == []`]) {
    expect((await validateCrd(withRule(rule))).unchecked).toHaveLength(1);
  }
});
