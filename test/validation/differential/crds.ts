// Random CRDs, of which about half have a mistake.
import { checkExpression } from "@/lib/cel/check";
import { estimateCost } from "@/lib/cel/check/estimate";
import { CheckError } from "@/lib/cel/check/problems";
import { typeOfSchema } from "@/lib/cel/check/schema-types";
import type { CelRule, Schema } from "@/lib/model/crd";
import type { JsonObject } from "@/lib/model/resource";
import { allSchemas } from "@/lib/validation/schema-tree";
import { celInputSchema } from "./cel-input";
import { fieldEdits, keywordEdits, oddRules } from "./crd-edits";
import { expressionsFor } from "./expressions";
import type { Random } from "./random";
import { object, valueFor } from "./schemas";

export function crdWith(openAPIV3Schema: Schema, group = "example.com", more = {}) {
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `things.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind: "Thing", plural: "things" },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema }, ...more }],
    },
  } as JsonObject;
}

export const withSpec = (spec: Schema): Schema => ({ type: "object", properties: { spec } });

/** A valid schema in which some keywords are added or removed. */
export function crdWithEditedSchema(random: Random) {
  const root = structuredClone(withSpec(object(random, random.between(1, 3), true)));
  const nodes = allSchemas(root);
  random.times(1, 2, (edits) => {
    const node = random.pick(nodes);
    if (edits === 0 && node.type && random.chance(0.3)) node.default = valueFor(random, node, random.pick([0, 0.3]));
    else if (random.chance(0.15)) delete node[random.pick(Object.keys(node)) as keyof Schema];
    else Object.assign(node, structuredClone(random.pick(keywordEdits)));
  });
  return crdWith(root, undefined, random.maybe(0.3, { subresources: { status: {} } }));
}

/** Two versions, so that the edits can make them differ. */
export function plainCrd(group: string) {
  const spec = {
    type: "object",
    properties: {
      size: { type: "integer" },
      ratio: { type: "number" },
      tags: { type: "object", additionalProperties: { type: "string" } },
    },
  };
  const crd = crdWith(withSpec(spec), group);
  const { versions } = crd.spec as { versions: JsonObject[] };
  versions.push({ ...structuredClone(versions[0]), name: "v2", storage: false });
  return crd;
}

/** `versions.*` edits every version. */
export function withEditedFields(random: Random, original: JsonObject) {
  const crd = structuredClone(original);
  random.times(1, 2, () => {
    const [field, values] = random.pick(Object.entries(fieldEdits));
    const value = random.pick(values);
    for (const steps of (field.includes("*") ? random.pick([["0", "1"], ["1"]]) : [""]).map((index) =>
      field.replace("*", index).split("."),
    )) {
      const holder = steps.slice(0, -1).reduce((part, step) => (part?.[step] ?? {}) as JsonObject, crd);
      if (typeof holder === "object") holder[steps.at(-1)!] = structuredClone(value);
    }
  });
  return JSON.parse(JSON.stringify(crd)) as JsonObject;
}

const wordsOf = (expression: string) => [...expression.matchAll(/self\.\w+|\.\w+(?=\()|\b\d\b|[=!]=|&&|[-+<]/g)];
const shapeOf = (word: string) =>
  word
    .replace(/^self\..*/, "field")
    .replace(/^\..*/, "method")
    .replace(/^\d/, "field")
    .replace(/^\W+$/, "sign");

/** Swaps a field, a method or an operator for one of another expression, which mostly breaks the types. */
function mistyped(random: Random, expression: string, others: string[]) {
  const word = random.pick(wordsOf(expression));
  if (!word || random.chance(0.15)) return random.typo(expression);
  const replacement = random.pick(others.flatMap(wordsOf).filter(([other]) => shapeOf(other) === shapeOf(word[0])))[0];
  return expression.slice(0, word.index) + replacement + expression.slice(word.index + word[0].length);
}

function withOtherLimits(random: Random): Schema {
  const schema: Schema = JSON.parse(JSON.stringify(celInputSchema));
  const nested = {
    type: "object",
    properties: { a: schema.properties!.words, b: schema.properties!.ints, namespace: { type: "string", enum: ["a", "é"] } },
  };
  schema.properties!.groups = JSON.parse(JSON.stringify({ type: "array", maxItems: 3, items: nested }));
  const dropRate = random.pick([0, 0, 0.3]);
  for (const node of allSchemas(schema)) {
    for (const keyword of (["maxItems", "maxLength", "maxProperties"] as const).filter((each) => each in node)) {
      node[keyword] = random.chance(dropRate) ? undefined : random.pick([1, 3, 10, 25, 63]);
    }
  }
  return schema;
}

/**
 * The server tells a rule's cost only when it refuses the rule, and to seven digits only when it is just over the budget. So most rules are
 * put in a list that is just long enough for that, by Slipway's estimate. Any other estimate then shows as a different verdict or message.
 */
function crdWithRule(random: Random, rule: CelRule) {
  const spec = { ...withOtherLimits(random), "x-kubernetes-validations": [rule] };
  const self = typeOfSchema(spec, "spec")!;
  const checked = checkExpression(rule.rule, { self });
  if (checked instanceof CheckError || random.chance(0.3)) return crdWith(withSpec(spec));
  const maxItems = Math.ceil(10_000_001 / Math.max(estimateCost(checked, self), 1));
  return crdWith(withSpec({ type: "array", items: spec, ...random.maybe(0.9, { maxItems }) }));
}

export function crdsWithRules(random: Random) {
  const expressions = expressionsFor(random);
  const used = (expression: string) =>
    random.pick([`size([${expression}]) == 1`, `${expression} == ${expression}`, `dyn(${expression}) != 1`]);
  const rules: CelRule[] = [
    ...expressions.map((expression) => ({ rule: used(random.chance(0.35) ? mistyped(random, expression, expressions) : expression) })),
    ...oddRules.map((rule) => ({ rule })),
    ...random.times(20, 20, () => ({ rule: "true", messageExpression: random.pick(expressions) })),
  ];
  return rules.map((rule) => JSON.parse(JSON.stringify(crdWithRule(random, rule))) as JsonObject);
}
