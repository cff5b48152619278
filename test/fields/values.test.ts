import fc from "fast-check";
import { expect, test } from "vitest";
import { fieldAt, fits, type Field } from "@/lib/fields/field";
import { blankResource } from "@/lib/fields/form";
import { choicesOf, textOf, valueOf } from "@/lib/fields/text";
import { withValue } from "@/lib/fields/values";
import type { Json, JsonObject, Path } from "@/lib/model/resource";
import { everyShape, formWith, object, string } from "./forms";
import { retype } from "./retype";

const form = formWith(object({ ...everyShape.properties, image: string }));
const at = (...path: Path) => fieldAt(form.root, ["spec", ...path])!;
const specAfter = (...edits: [Path, Json | undefined][]) =>
  edits.reduce((resource, [path, value]) => withValue(form.root, resource, ["spec", ...path], value), blankResource(form)).spec;

test.each([
  ["title", "  web ", "web"],
  ["title", "", undefined],
  ["title", '""', ""],
  ["title", '"Bearer "', "Bearer "],
  ["title", '"quoted"', '"quoted"'],
  ["title", "80", "80"],
  ["title", "null", "null"],
  ["title", "two\nlines\n", "two\nlines\n"],
  ["note", "null", null],
  ["note", '"null"', "null"],
  ["ratio", " 1.50 ", 1.5],
  ["ratio", "0443", 443],
  ["ratio", "1,5", "1,5"],
  ["ratio", "0x10", "0x10"],
  ["ratio", "9007199254740993", "9007199254740993"],
  ["maxUnavailable", "25", 25],
  ["maxUnavailable", "25%", "25%"],
  ["maxUnavailable", '"25"', "25"],
  ["enabled", "false", false],
  ["enabled", "", undefined],
  ["image", " docker pull nginx:1.27 ", "nginx:1.27"],
])("in %s, the text %j means %j", (key, text, value) => {
  expect(valueOf(at(key), text)).toBe(value);
});

test("a key with nothing after it leaves its field empty and ready to type in", () => {
  expect([fits(at("title"), null), textOf(at("title"), null)]).toEqual([true, ""]);
  expect(withValue(form.root, { spec: null }, ["spec", "title"], "t")).toEqual({ spec: { title: "t" } });
});

test("a choice keeps offering a value that the schema no longer lists", () => {
  expect(choicesOf(at("mode"), "legacy")).toEqual(["fast", "safe", "legacy"]);
});

test("an optional object is added with its first value and removed with its last", () => {
  const seconds = ["retry", "backoff", "seconds"];
  expect(specAfter([seconds, 5])).toEqual({ retry: { backoff: { seconds: 5 } } });
  expect(specAfter([seconds, 5], [seconds, undefined])).toEqual({});
});

test("an empty object that was asked for is kept when a value inside it is set and cleared", () => {
  const resource = { spec: { automated: { prune: true } } };
  expect(withValue(form.root, resource, ["spec", "automated", "prune"], undefined, (path) => path.at(-1) === "automated")).toEqual({
    spec: { automated: {} },
  });
  expect(resource.spec.automated.prune).toBe(true);
});

test("a cleared item keeps its row", () => {
  expect(specAfter([["routes", 0, "name"], "a"], [["routes", 0, "name"], undefined], [["hosts", 0], valueOf(at("hosts", 0), "")])).toEqual({
    routes: [{}],
    hosts: [""],
  });
});

test("keys are written in the form's order, whichever was filled first", () => {
  expect(Object.keys(specAfter([["hosts", 0], "a"], [["title"], "t"], [["mode"], "fast"])!)).toEqual(["title", "mode", "hosts"]);
});

test("a map takes any key as a key", () => {
  const keys = ["example.com/team", "__proto__", "constructor", "a[0]"];
  const spec = specAfter(...keys.map((key): [Path, Json] => [["selector", key], "x"])) as JsonObject;
  expect(Object.keys(spec.selector!)).toEqual(keys);
});

const awkward = fc.oneof(
  fc.string({ unit: "binary", maxLength: 6 }),
  fc.string({ unit: fc.constantFrom('"', "\\", " ", "\n", "\r", "null", "1", "true", "no", "#", ":", "-", "docker pull "), maxLength: 5 }),
);

function valuesOf(field: Field): fc.Arbitrary<unknown> {
  const { schema } = field;
  const plain = { maxKeys: 3, noNullPrototype: true };
  const json = fc.dictionary(
    awkward.map((key) => `k${key}`),
    fc.oneof(awkward, fc.integer(), fc.constant(null), fc.array(awkward, { maxLength: 2 })),
    plain,
  );
  const own = (): fc.Arbitrary<unknown> => {
    if (field.shape === "list") return fc.array(valuesOf(field.item), { maxLength: 3 });
    if (field.shape === "map") return fc.dictionary(awkward, valuesOf(field.item), plain);
    if (field.shape === "free-form") return json;
    if (field.shape !== "group") {
      if (schema.enum) return fc.constantFrom(...schema.enum);
      const number = fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value || 0);
      return (
        { string: awkward, boolean: fc.boolean(), integer: fc.maxSafeInteger(), number }[schema.type ?? ""] ??
        fc.oneof(awkward, fc.integer())
      );
    }
    const model = Object.fromEntries(field.fields.map((child) => [child.key, valuesOf(child)]));
    const named = fc.record(model, { requiredKeys: schema.required ?? [], noNullPrototype: true });
    return field.open ? fc.tuple(named, json).map(([known, others]) => ({ ...known, ...others })) : named;
  };
  return schema.nullable ? fc.option(own()) : own();
}

test("whatever the fields show, typed into an empty form, gives the same resource", () => {
  const property = fc.property(valuesOf(at()), (spec) => {
    const resource = { ...blankResource(form), spec } as JsonObject;
    expect(retype(form, resource)).toEqual({ resource, carried: [] });
  });
  fc.assert(property, { seed: 5, numRuns: 400 });
});

test("a single-line control is never asked to show a carriage return or outer spaces", () => {
  fc.assert(
    fc.property(awkward, (value) => !/\r|^\s|\s$/.test(textOf(at("title"), value.replaceAll("\n", "")))),
    { seed: 5 },
  );
});
