// A CRD from a pull request has not been through the API server, so its keywords may be of any type.
import type { Schema } from "@/lib/model/crd";
import { formatPath, isJsonObject, type Path } from "@/lib/model/resource";

type Demand = [wanted: string, holds: (value: unknown) => boolean];

const mostDepth = 200;
const isText = (value: unknown): boolean => typeof value === "string";
const listOf = (holds: Demand[1]) => (value: unknown) => Array.isArray(value) && value.every(holds);
const isRule = (rule: unknown): boolean => {
  return (
    isJsonObject(rule) && isText(rule.rule) && [rule.message, rule.messageExpression, rule.fieldPath].every((part) => isText(part ?? ""))
  );
};

const groups: [keywords: string, ...Demand][] = [
  ["type format pattern", "text", isText],
  ["minimum maximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties", "a number", Number.isFinite],
  ["required x-kubernetes-list-map-keys", "a list of field names", listOf(isText)],
  ["enum allOf anyOf oneOf", "a list", Array.isArray],
  ["properties", "a map of schemas", isJsonObject],
  ["x-kubernetes-validations", "a list of entries that each have a rule", listOf(isRule)],
];
const demands = new Map(groups.flatMap(([keywords, ...demand]) => keywords.split(" ").map((keyword) => [keyword, demand])));

/**
 * A copy without the keywords that are null, which the server reads as absent. No two of its nodes are the same object.
 * Throws an Error that names the first keyword of the wrong type.
 */
export function readSchema(schema: unknown, path: Path = ["openAPIV3Schema"]): Schema {
  if (path.length > mostDepth * 2) throw new Error("the schema is nested too deeply");
  if (schema !== null && !isJsonObject(schema)) throw new Error(`${formatPath(path)} must be a schema`);
  const keywords = Object.entries(schema ?? {}).filter(([, value]) => value !== null && value !== undefined);
  for (const [keyword, value] of keywords) {
    const demand = demands.get(keyword);
    if (demand && !demand[1](value)) throw new Error(`${formatPath([...path, keyword])} must be ${demand[0]}`);
  }
  const copy: Schema = Object.fromEntries(keywords);
  const child = (node: unknown, ...steps: Path): Schema => readSchema(node, [...path, ...steps]);
  copy.properties &&= Object.fromEntries(Object.entries(copy.properties).map(([key, field]) => [key, child(field, "properties", key)]));
  if (typeof copy.additionalProperties === "object") copy.additionalProperties = child(copy.additionalProperties, "additionalProperties");
  for (const keyword of ["items", "not"] as const) copy[keyword] &&= child(copy[keyword], keyword);
  for (const keyword of ["allOf", "anyOf", "oneOf"] as const)
    copy[keyword] &&= copy[keyword].map((node, index) => child(node, keyword, index));
  return copy;
}
