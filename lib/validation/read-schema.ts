// A CRD from a pull request has not been through the API server, so its keywords may be of any type.
import type { Schema } from "@/lib/model/crd";
import { formatPath, isJsonObject, type Path } from "@/lib/model/resource";

type Requirement = [wanted: string, holds: (value: unknown) => boolean];

const maxDepth = 200;
const isText = (value: unknown): boolean => typeof value === "string";
const listOf = (holds: Requirement[1]) => (value: unknown) => Array.isArray(value) && value.every(holds);
const isRule = (rule: unknown): boolean => {
  return (
    isJsonObject(rule) && isText(rule.rule) && [rule.message, rule.messageExpression, rule.fieldPath].every((part) => isText(part ?? ""))
  );
};

const groups: [keywords: string, ...Requirement][] = [
  ["type format pattern", "text", isText],
  ["minimum maximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties", "a number", Number.isFinite],
  ["required x-kubernetes-list-map-keys", "a list of field names", listOf(isText)],
  ["enum allOf anyOf oneOf", "a list", Array.isArray],
  ["properties", "a map of schemas", isJsonObject],
  ["x-kubernetes-validations", "a list of entries that each have a rule", listOf(isRule)],
];
const requirements = new Map(groups.flatMap(([keywords, ...requirement]) => keywords.split(" ").map((keyword) => [keyword, requirement])));

/**
 * Copies a schema without its null keywords, which the API server reads as absent. The copy shares no node, even if YAML aliases did.
 * Throws an Error that names the first keyword of the wrong type.
 */
export function readSchema(schema: unknown, path: Path = ["openAPIV3Schema"]): Schema {
  if (path.length > maxDepth * 2) throw new Error("the schema is nested too deeply");
  if (schema !== null && !isJsonObject(schema)) throw new Error(`${formatPath(path)} must be a schema`);
  const keywords = Object.entries(schema ?? {}).filter(([, value]) => value !== null && value !== undefined);
  for (const [keyword, value] of keywords) {
    const requirement = requirements.get(keyword);
    if (requirement && !requirement[1](value)) throw new Error(`${formatPath([...path, keyword])} must be ${requirement[0]}`);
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
