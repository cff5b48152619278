// Reads a ConstraintTemplate: its code, and the defaults of its parameters.
import { z } from "zod";
import { compileAll } from "@/lib/cel/programs";
import { isJsonObject, valueAt, type Json, type Resource } from "@/lib/model/resource";
import { expressionsOf, type CompiledPolicy } from "../../admission-policy/evaluate";
import { inputNames } from "../../admission-policy/inputs";
import type { RegoProgram } from "../contract";
import { celRulesShape, readShape, texts, type Read } from "../shapes";

export type Code = { source: string } & ({ cel: CompiledPolicy; rego?: undefined } | { cel?: undefined; rego: RegoProgram });

const targetShape = z.object({
  rego: z.string().optional(),
  libs: texts.optional(),
  code: z.array(z.object({ engine: z.string(), source: z.unknown() })).default([]),
});
const regoShape = z.object({ rego: z.string().min(1), libs: texts.default([]), version: z.enum(["v0", "v1"]).catch("v0") });

/** Gatekeeper gives every CEL template these. `params` is the whole constraint. */
const addedVariables = [
  { name: "params", expression: "has(params.spec.parameters) ? params.spec.parameters : null" },
  { name: "anyObject", expression: "object != null ? object : oldObject" },
];

/** CEL outranks Rego in a template that has both. */
export async function compileTemplate(template: Resource): Promise<Read<Code>> {
  const place = ["spec", "targets", 0];
  const target = readShape(targetShape, valueAt(template, place), place);
  if (!target.value) return target;
  const { code, rego, libs } = target.value;
  const [celAt, regoAt] = ["K8sNativeValidation", "Rego"].map((wanted) => code.findIndex(({ engine }) => engine === wanted)) as [
    number,
    number,
  ];

  if (celAt >= 0) {
    const rules = readShape(celRulesShape, code[celAt]!.source, [...place, "code", celAt, "source"]);
    if (!rules.value) return rules;
    const policy = {
      ...rules.value,
      name: template.metadata.name,
      bindings: [],
      variables: [...addedVariables, ...(rules.value.variables ?? [])],
    };
    const expressions = expressionsOf(policy);
    return {
      value: { source: expressions.join("\n"), cel: { ...policy, programs: await compileAll(expressions, inputNames), paths: [] } },
    };
  }
  const program =
    regoAt >= 0 && !rego
      ? readShape(regoShape, code[regoAt]!.source, [...place, "code", regoAt, "source"])
      : readShape(regoShape, { rego, libs }, place);
  // A cluster copies `rego` into `code`, and only there can it have a version.
  const version = readShape(regoShape, code[regoAt]?.source, []).value?.version ?? "v0";
  if (!program.value) return program;
  return { value: { source: [program.value.rego, ...program.value.libs].join("\n"), rego: { ...program.value, version } } };
}

function withDefaults(value: Json | undefined, schema: Json | undefined): Json | undefined {
  const given = value ?? valueAt(schema, ["default"]);
  if (Array.isArray(given)) return given.map((item) => withDefaults(item, valueAt(schema, ["items"])) ?? null);
  if (!isJsonObject(given)) return given;
  const properties = valueAt(schema, ["properties"]);
  const keys = new Set([...Object.keys(given), ...Object.keys(properties ?? {})]);
  const schemaOf = (key: string): Json | undefined => valueAt(properties, [key]) ?? valueAt(schema, ["additionalProperties"]);
  const entries = [...keys].map((key) => [key, withDefaults(valueAt(given, [key]), schemaOf(key))] as const);
  return Object.fromEntries(entries.filter(([, each]) => each !== undefined));
}

export function parametersOf(constraint: Resource, template: Resource): Json | undefined {
  return withDefaults(constraint.spec?.parameters, valueAt(template, ["spec", "crd", "spec", "validation", "openAPIV3Schema"]));
}
