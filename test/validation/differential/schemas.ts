// Random structural schemas, and objects that mostly fit them.
import type { CelRule, Schema } from "@/lib/model/crd";
import { isJsonObject, type Json, type JsonObject } from "@/lib/model/resource";
import type { Random } from "./random";
import { formats, patterns, texts } from "./texts";

const keys = ["a", "b", "port", "x-y", "if", "a.b"];
const numbers = [0, 1, 2, 3, 4, 6, 10, -1, 97, 2.5, 0.3, 1e7, 2 ** 31, 1e19];
const junk: Json[] = [null, "", "a", "80", 0, 7, 1.5, true, [], ["a"], [null], {}, { a: 1 }, { extra: { deep: true } }];

function rules(random: Random, expressions: string[], canTransition: boolean, fieldPath?: string): Schema {
  const rule = (): CelRule => {
    const optional = canTransition && random.chance(0.15);
    const transition = optional
      ? random.pick(["!oldSelf.hasValue() || oldSelf.value() == self", "self == oldSelf.orValue(self)"])
      : "self == oldSelf";
    return {
      rule: optional || (canTransition && random.chance(0.25)) ? transition : random.pick(expressions),
      ...(optional && { optionalOldSelf: true }),
      ...random.maybe(0.3, { message: "is not allowed" }),
      ...random.maybe(0.2, { messageExpression: random.pick(["'computed'", "''", "'got ' + ['a'][1]"]) }),
      ...random.maybe(0.25, { reason: random.pick(["FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate"]) }),
      ...random.maybe(0.4, { fieldPath }),
    };
  };
  const distinct = new Map(random.times(1, 2, rule).map((each) => [each.rule, each]));
  return random.maybe(0.35, { "x-kubernetes-validations": [...distinct.values()] });
}

function combinations(random: Random, alternative: () => Schema): Schema {
  const keyword = random.pick(["anyOf", "oneOf", "allOf", "not"]);
  return random.maybe(0.15, { [keyword]: keyword === "not" ? alternative() : random.times(2, 3, alternative) });
}

function scalar(random: Random, correlated: boolean): Schema {
  const { maybe, pick, between } = random;
  const textLimits = () => ({ ...maybe(0.3, { minLength: between(1, 2) }), ...maybe(0.3, { pattern: pick(patterns) }) });
  const bounds = () => ({
    ...maybe(0.4, { minimum: pick([0, 1, 0.5, -1.5]), ...maybe(0.3, { exclusiveMinimum: true }) }),
    ...maybe(0.4, { maximum: pick([10, 6.5, 1e7]), ...maybe(0.3, { exclusiveMaximum: true }) }),
    ...maybe(0.15, { multipleOf: pick([2, 0.1, 2.5]) }),
  });
  const numeric = (type: string, limit: string): Schema => ({
    type,
    ...bounds(),
    ...maybe(0.2, { format: pick(["int32", "int64", "float", "double"]) }),
    ...maybe(0.1, { enum: [1, 2, 4] }),
    ...combinations(random, bounds),
    ...rules(random, [`self < ${limit}`], correlated),
  });
  return pick<() => Schema>([
    () => ({
      type: "string",
      maxLength: pick([1, 8, 40, 40]),
      ...textLimits(),
      ...maybe(0.15, { enum: ["a", "ab", "web-1"] }),
      ...combinations(random, () => ({ ...textLimits(), ...maybe(0.3, { format: "date" }) })),
      ...rules(random, ["self != 'a'", "size(self) < 4"], correlated),
    }),
    () => ({ type: "string", maxLength: 80, format: pick(formats), ...rules(random, ["self == self"], correlated) }),
    () => numeric("integer", "7"),
    () => numeric("number", "6.5"),
    () => ({ type: "boolean", ...rules(random, ["self"], correlated) }),
    () => ({ "x-kubernetes-int-or-string": true, ...maybe(0.5, { anyOf: [{ type: "integer" }, { type: "string" }] }), ...textLimits() }),
    () => ({ "x-kubernetes-preserve-unknown-fields": true }),
    () =>
      pick([
        { type: "string", maxLength: 9, default: "ab" },
        { type: "integer", default: 2, ...rules(random, ["self < 7"], correlated) },
      ]),
  ])();
}

function list(random: Random, depth: number, correlated: boolean): Schema {
  const limits = {
    type: "array",
    maxItems: random.pick([2, 4]),
    ...random.maybe(0.2, { minItems: 1 }),
    ...rules(random, ["size(self) != 1"], correlated),
  };
  if (random.chance(0.3))
    return { ...limits, "x-kubernetes-list-type": "set", items: { type: random.pick(["string", "integer"]), maxLength: 5 } };
  if (random.chance(0.5))
    return {
      ...limits,
      items: schemaFor(random, depth - 1, false),
      ...random.maybe(0.1, { "x-kubernetes-preserve-unknown-fields": true }),
    };
  const items = object(random, depth - 1, correlated);
  const properties = { ...items.properties, name: { type: "string", maxLength: 20 }, id: { type: "integer", default: 0 } };
  const mapKeys = random.pick([["name"], ["name", "id"]]);
  return {
    ...limits,
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": mapKeys,
    items: { ...items, properties, required: ["name"] },
  };
}

export function object(random: Random, depth: number, correlated: boolean): Schema {
  const names = [...new Set(random.times(2, 4, () => random.pick(keys)))];
  const properties = Object.fromEntries(names.map((name) => [name, schemaFor(random, depth - 1, correlated)]));
  const typed = names.filter((name) => properties[name]!.type && !properties[name]!.items && !properties[name]!.additionalProperties);
  const escaped = typed.map((name) => `self.${name.replace("-", "__dash__").replace(".", "__dot__").replace("if", "__if__")}`);
  return {
    type: "object",
    properties,
    required: random.some(names, 0.2),
    ...random.maybe(0.1, { minProperties: 2 }),
    ...random.maybe(0.1, { maxProperties: 2 }),
    ...random.maybe(0.12, { "x-kubernetes-preserve-unknown-fields": true }),
    ...combinations(random, () => ({
      required: [random.pick(names)],
      ...random.maybe(0.4, { properties: { [names[0]!]: { maxLength: 2, minimum: 2 } } }),
    })),
    ...rules(random, ["true", ...escaped.flatMap((field) => [`has(${field})`, `${field} == ${field}`])], correlated, `['${names[0]}']`),
  };
}

/** The server refuses rules on a list or map of untyped values. */
function hasCelType({ type, items, additionalProperties, ...rest }: Schema): boolean {
  const member = items ?? additionalProperties;
  return typeof member === "object" ? hasCelType(member) : Boolean(type ?? rest["x-kubernetes-int-or-string"]);
}

function schemaFor(random: Random, depth: number, correlated: boolean): Schema {
  const map = (): Schema => ({
    type: "object",
    maxProperties: 3,
    ...(random.chance(0.15)
      ? { additionalProperties: random.chance(0.5) }
      : { additionalProperties: schemaFor(random, depth - 1, correlated), ...rules(random, ["'a' in self"], correlated, "['a']") }),
  });
  const embedded = (): Schema => ({ type: "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true });
  const nested = [
    () => list(random, depth, correlated),
    () => list(random, depth, correlated),
    () => object(random, depth, correlated),
    map,
    embedded,
  ];
  const schema = depth > 0 && random.chance(0.6) ? random.pick(nested)() : scalar(random, correlated);
  if (!hasCelType(schema)) delete schema["x-kubernetes-validations"];
  return { ...schema, ...random.maybe(0.12, { nullable: true }) };
}

export function metadataFor(random: Random, mistakeRate: number): JsonObject {
  const word = () => (random.chance(mistakeRate) ? random.pick([...texts.word, "a".repeat(64), "a/b/c"]) : "abc");
  const owner = () => ({
    apiVersion: random.pick(["v1", "apps/v1"]),
    kind: "Thing",
    name: word(),
    uid: word(),
    controller: random.chance(mistakeRate),
  });
  return {
    ...random.maybe(0.3, { labels: { [word()]: random.chance(0.1) ? null : word() } }),
    ...random.maybe(0.2, { annotations: { [word()]: word() } }),
    ...random.maybe(0.1, { finalizers: random.times(0, 2, word) }),
    ...random.maybe(0.1, { ownerReferences: random.times(1, 2, owner) }),
    ...random.maybe(mistakeRate / 10, { lables: {} }),
  };
}

/** `mistakeRate` is the chance of a mistake in each value. */
export function valueFor(random: Random, schema: Schema, mistakeRate: number): Json {
  const { chance, pick, times } = random;
  if (schema["x-kubernetes-embedded-resource"]) {
    const metadata = { name: chance(mistakeRate) ? "a/b" : "A b", ...metadataFor(random, mistakeRate) };
    return {
      apiVersion: chance(mistakeRate) ? "a/b/c" : "v1",
      ...random.maybe(1 - mistakeRate, { kind: chance(mistakeRate) ? "a_b" : "Thing" }),
      metadata,
      data: pick(junk),
    };
  }
  if (chance(mistakeRate / 2) || (schema["x-kubernetes-preserve-unknown-fields"] && !schema.type)) return pick(junk);
  if (schema.enum && !chance(mistakeRate)) return pick(schema.enum);
  if (schema.type === "array")
    return times(schema.minItems ?? 0, chance(mistakeRate) ? 5 : 2, () => valueFor(random, schema.items!, mistakeRate));
  if (schema.properties) {
    const present = Object.entries(schema.properties).filter(([key]) =>
      schema.required?.includes(key) ? !chance(mistakeRate) : chance(0.6),
    );
    const unknown = random.maybe(schema["x-kubernetes-preserve-unknown-fields"] ? 0.4 : mistakeRate / 6, { extra: pick(junk) });
    return { ...Object.fromEntries(present.map(([key, field]) => [key, valueFor(random, field, mistakeRate)])), ...unknown };
  }
  if (schema.type === "object") {
    const values = typeof schema.additionalProperties === "object" ? schema.additionalProperties : { type: "string" };
    return Object.fromEntries(times(0, chance(mistakeRate) ? 5 : 2, () => [pick(keys), valueFor(random, values, mistakeRate)]));
  }
  if (schema.type === "boolean") return chance(0.8);
  if (schema.type === "integer" || schema.type === "number" || (!schema.type && chance(0.5)))
    return pick(chance(mistakeRate * 3) ? numbers : [2, 4, 6]);
  const text = pick(texts[schema.format as keyof typeof texts] ?? (chance(mistakeRate * 3) ? texts.word : ["ab", "abc", "b"]));
  return chance(mistakeRate) ? random.typo(text) : text;
}

/** Most of the value as it was, so that ratcheting has something to keep. */
export function edited(random: Random, value: Json, schema: Schema | undefined): Json {
  if (!schema || random.chance(0.25)) return value;
  if (random.chance(0.15) || schema["x-kubernetes-embedded-resource"]) return valueFor(random, schema, 0.05);
  if (Array.isArray(value)) return (random.chance(0.4) ? value.toReversed() : value).map((item) => edited(random, item, schema.items));
  if (!isJsonObject(value)) return value;
  const fieldOf = (key: string) =>
    schema.properties?.[key] ?? (typeof schema.additionalProperties === "object" ? schema.additionalProperties : undefined);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, edited(random, member!, fieldOf(key))]));
}
