// What the differential test cannot see: the sentences for people, the limits, and input that never reaches a server.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Schema } from "@/lib/model/crd";
import { compile, isRulesSkippedNotice } from "@/lib/validation";
import { microserviceCrd } from "@/test/support/control-plane";
import { seeded } from "./differential/random";
import { object, valueFor } from "./differential/schemas";
import { widget, widgetCrd } from "./widget";

const microservice = await compile(microserviceCrd);
const spec = { image: "registry.example.com/todo/web:1", port: 80 };
const service = { apiVersion: "platform.example.io/v1alpha1", kind: "Microservice", metadata: { name: "web" }, spec };
const open: Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const ruled = (rule: string, more?: Schema): Schema => ({ type: "integer", ...more, "x-kubernetes-validations": [{ rule }] });

describe("the sentence beside a field", () => {
  test.each([
    [{ spec: { ...spec, port: 65536 } }, ["spec", "port"], "Must be 65535 or less."],
    [{ spec: { ...spec, port: "80" } }, ["spec", "port"], 'Must be a whole number, but quotes make "80" text: remove them.'],
    [{ spec: { ...spec, port: "http" } }, ["spec", "port"], 'Must be a whole number, not the text "http".'],
    [{ spec: { ...spec, image: "" } }, ["spec", "image"], "Must not be empty."],
    [{ spec: { ...spec, image: 1.5 } }, ["spec", "image"], "Must be text, but 1.5 is read as a number: put it in quotes."],
    [{ spec: { port: 80, image: null } }, ["spec", "image"], "This field is required."],
    [{ spec: { ...spec, prot: 1 } }, ["spec", "prot"], 'There is no field "prot" here. Did you mean "port"?'],
    [
      { spec: { ...spec, replicas: 1 } },
      ["spec", "replicas"],
      'There is no field "replicas" here. The fields are image, port, env, secretEnv, size, healthPath and host.',
    ],
    [{ port: 80 }, ["port"], 'There is no field "port" here. It belongs under "spec": check its indentation.'],
    [
      { metadata: { name: "web", spec } },
      ["metadata", "spec"],
      'There is no field "spec" here. It belongs one level up: check its indentation.',
    ],
    [
      { metadata: { name: "1web" } },
      ["metadata", "name"],
      "Use only lowercase letters, digits and hyphens, start with a letter, and end with a letter or digit.",
    ],
    [
      { metadata: { name: false } },
      ["metadata", "name"],
      "Must be text, but without quotes no, off and false are read as false: put it in quotes.",
    ],
    [{ metadata: { name: "web", labels: { team: "a".repeat(64) } } }, ["metadata", "labels", "team"], "Must be 63 characters or fewer."],
    [
      { metadata: { name: "web", creationTimestamp: "today" } },
      ["metadata", "creationTimestamp"],
      expect.stringContaining("Must be a date and time"),
    ],
    [{ apiVersion: "platform.example.io/v1" }, ["apiVersion"], 'Must be "platform.example.io/v1alpha1".'],
    [{ kind: "MicroService" }, ["kind"], 'Must be "Microservice".'],
  ])("for %j", (change, path, plain) => {
    expect(microservice({ ...service, ...change }).errors).toMatchObject([{ path, plain }]);
  });

  test.each<[Schema, unknown, string]>([
    [{ type: "string", enum: ["Always", "Never"] }, "always", 'Must be "Always" or "Never". Did you mean "Always"?'],
    [{ type: "string", pattern: "^[a-z0-9_]+$" }, "A", "Use only lowercase letters, digits and underscores."],
    [{ type: "string", pattern: "^v\\d+$" }, "A", "This is not in the expected form."],
    [{ type: "string", pattern: "^v\\d+$", example: "v2" }, "A", 'This is not in the expected form, such as "v2".'],
    [
      { type: "string", pattern: "^[a-z][a-z0-9_]*$" },
      "A",
      "Use only lowercase letters, digits and underscores, and start with one of the lowercase letters.",
    ],
    [{ type: "string", pattern: "^([0-9]+(\\.[0-9]+)?(ms|s|m|h))+$" }, "5", "Must be a duration with a unit, such as 30s or 5m."],
    [{ type: "string", format: "duration" }, "5", "Must be a duration with a unit, such as 30s, 5m or 1h30m."],
    [{ type: "array", items: { type: "string" } }, "a", "Must be a list, even for one item: start each item with a dash."],
    [{ type: "array", items: { type: "string" }, "x-kubernetes-list-type": "set" }, ["a", "a"], '"a" is already in the list.'],
    [{ ...open, oneOf: [{ required: ["a"] }, { required: ["b"] }] }, { a: 1, b: 1 }, "Set exactly one of a or b."],
    [{ type: "integer", "x-kubernetes-validations": [{ rule: "self % 2 == 0", message: "must be even" }] }, 1, "Must be even."],
    [ruled("self.a > 0", { type: "object", properties: { a: { type: "integer" } } }), {}, 'Set "a", which this rule needs: self.a > 0'],
  ])("for %j", async (schema, value, plain) => {
    expect((await compile(widgetCrd(schema)))(widget(value)).errors).toMatchObject([{ plain }]);
  });

  test("calls an immutable field that", async () => {
    const validate = await compile(widgetCrd(ruled("self == oldSelf")));
    expect(validate(widget(1), widget(2)).errors).toMatchObject([{ path: ["spec"], plain: "Cannot be changed once it is set." }]);
  });
});

test("gives the server's words beside the sentence", () => {
  const message = "Invalid value: 65536: spec.port in body should be less than or equal to 65535";
  expect(microservice({ ...service, spec: { ...spec, port: 65536 } }).errors).toMatchObject([
    { field: "spec.port", reason: "FieldValueInvalid", message },
  ]);
});

test("lets a form tell the notice about skipped rules from the error that caused it", async () => {
  const { errors } = (await compile(widgetCrd(ruled("self > 0"))))(widget("one"));
  expect(errors.map(isRulesSkippedNotice)).toEqual([false, true]);
});

test.each(["self.fromTheFuture()", "self >", "elsewhere == 1"])("reports the rule %s as unchecked, and not as passed", async (rule) => {
  const { errors, unchecked } = (await compile(widgetCrd(ruled(rule))))(widget(1));
  expect(errors).toEqual([]);
  expect(unchecked).toEqual([{ field: "spec", rule, why: expect.stringContaining("not understood") }]);
});

test("warns of a deprecated version", async () => {
  const { warnings } = (await compile(widgetCrd(open, { deprecated: true })))(widget({}));
  expect(warnings).toMatchObject([{ path: ["apiVersion"], message: "example.com/v1 Widget is deprecated" }]);
});

describe("limits", () => {
  const numbers: Schema = { type: "array", items: { type: "integer" } };
  const upTo = (length: number) => Array.from({ length }, (_, index) => index);

  test.each([
    "self.all(a, self.all(b, self.all(c, a + b + c >= 0))) || true",
    `['ab']${".map(s, s + s)".repeat(40)}[0] != ''`,
    `[1]${".map(l, [l, l])".repeat(60)}.all(l, l == l)`,
    "quantity('1e999999999').isGreaterThan(quantity('1'))",
    "size(lists.range(9000000000)) > 0",
  ])("stop the runaway rule %s", async (rule) => {
    const { errors } = (await compile(widgetCrd(ruled(rule, numbers))))(widget(upTo(1000)));
    expect(errors).toMatchObject([{ message: expect.stringContaining("actual cost limit exceeded") }]);
  });

  test.each([
    ["self.all(a, self.exists_one(b, a == b))", 540],
    ["self.all(a, self.all(b, b in [1, 2, 3, 4, 5, 6, 7, 8] || true))", 420],
  ])("let %s finish on %i items, as the server does", async (rule, length) => {
    expect((await compile(widgetCrd(ruled(rule, numbers))))(widget(upTo(length))).errors).toEqual([]);
  });

  test("report a flood of unknown fields only in part, and still decode what follows it", () => {
    const flood = Object.fromEntries(upTo(100_000).map((index) => [`field${index}`, index]));
    const { errors, object } = microservice({ ...flood, ...service });
    expect(errors).toHaveLength(1000);
    expect(object).toEqual(microservice(service).object);
  });

  test("stop many affordable rules once the request's budget is spent", async () => {
    const items = ruled("!self.contains('b')", { type: "string" });
    const { errors } = (await compile(widgetCrd({ type: "array", items })))(widget(Array(200).fill("a".repeat(1_000_000))));
    expect(errors).toMatchObject([{ path: ["spec", 99], message: expect.stringContaining("running out of cost budget") }]);
  });

  test.each([
    ["deep nesting", upTo(100_000).reduce<object>((inner) => ({ inner }), {}), "nested more than 200 levels"],
    ["a value shared until it is huge", { bomb: upTo(40).reduce<object>((inner) => [inner, inner], []) }, "more than 500,000 values"],
  ])("refuse %s", async (_what, value, message) => {
    expect((await compile(widgetCrd(open)))(widget(value)).errors).toMatchObject([
      { reason: "BadRequest", message: expect.stringContaining(message) },
    ]);
  });
});

describe("a CRD", () => {
  test.each([
    [{ type: "string", required: true }, "openAPIV3Schema.properties.spec.required must be a list of field names"],
    [{ type: "array", items: [{ type: "string" }] }, "openAPIV3Schema.properties.spec.items must be a schema"],
    [{ type: "string", pattern: "^(?!a)" }, "invalid or unsupported Perl syntax"],
    [{ "x-kubernetes-validations": [{ message: "no rule" }] }, "entries that each have a rule"],
  ])("is refused by name for %j", async (schema, cause) => {
    await expect(compile(widgetCrd(schema as Schema))).rejects.toMatchObject({ code: "invalid", message: expect.stringContaining(cause) });
  });

  test("may spell an absent keyword as null", async () => {
    const validate = await compile(widgetCrd({ type: "integer", anyOf: null, maximum: null } as unknown as Schema));
    expect(validate(widget(1)).errors).toEqual([]);
  });
});

test("treats __proto__ and constructor as plain keys", async () => {
  const value = JSON.parse('{"__proto__": {"polluted": true}, "constructor": 1}');
  const kept = (await compile(widgetCrd(open)))(widget(value)).object.spec;
  expect(JSON.stringify(kept)).toBe(JSON.stringify(value));
  const { errors } = (await compile(widgetCrd({ type: "object", properties: {} })))(widget(value));
  expect(errors.map(({ field }) => field)).toEqual(["spec.__proto__", "spec.constructor"]);
});

test("answers any JSON with a verdict, modifies none of it, and accepts what it would store", async () => {
  const random = seeded(7);
  for (let index = 0; index < 20; index++) {
    const schema = object(random, 3, true);
    const validate = await compile(widgetCrd(schema));
    const fitting = fc.nat().map((seed) => widget(valueFor(seeded(seed), schema, 0.02)));
    const resources = fc.oneof(
      fitting,
      fc.jsonValue().map((value) => widget(value)),
      fc.jsonValue().map((metadata) => ({ ...widget({}), metadata })),
      fc.jsonValue(),
    );
    const property = fc.property(resources, fc.option(resources, { nil: undefined }), (resource, previous) => {
      const before = JSON.stringify([resource, previous]);
      const { errors, object: stored } = validate(resource, previous);
      expect(JSON.stringify([resource, previous])).toBe(before);
      expect(errors.filter(({ plain }) => !plain)).toEqual([]);
      if (errors.length === 0) expect(validate(stored, previous)).toMatchObject({ errors: [], object: stored });
    });
    fc.assert(property, { seed: index, numRuns: 40 });
  }
});

describe("rare refusals, in the words of a 1.34 server on x86-64", () => {
  const messagesOf = async (schema: Schema, value: unknown) =>
    (await compile(widgetCrd(schema)))(widget(value)).errors.map(({ message }) => message);

  test("a bound past the greatest int64 overflows against a whole number only", async () => {
    expect(await messagesOf({ type: "integer", maximum: 2 ** 63 }, 1)).toEqual([
      "Invalid value: 1: spec in body should be less than or equal to -9223372036854775808",
    ]);
    expect(await messagesOf({ type: "number", maximum: 1e21 }, 1.5)).toEqual([]);
    expect(await messagesOf({ type: "number", minimum: 1e21 }, 1)).toEqual([]);
  });

  test("an embedded resource's managed fields have limits", async () => {
    const metadata = { managedFields: [{ operation: "Apply", manager: "é\t", subresource: "s".repeat(257) }] };
    expect(await messagesOf({ ...open, "x-kubernetes-embedded-resource": true }, { apiVersion: "v1", kind: "A", metadata })).toEqual([
      "Too long: may not be more than 256 bytes",
      'Invalid value: "é\\t": invalid character U+0009 (at position 2)',
    ]);
  });
});
