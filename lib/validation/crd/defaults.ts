// A default must pass the schema that it stands in, as it is written: the defaults of its own fields are not filled in first.
import { regexes } from "@/lib/cel/check";
import type { Schema } from "@/lib/model/crd";
import { formatPath, valueAt, type Json, type JsonObject, type Resource } from "@/lib/model/resource";
import { noFindings, type FieldError, type Verdict } from "@/lib/model/verdict";
import { decode } from "../decode";
import { checkEmbeddedResources } from "../embedded-resource";
import { invalid } from "../errors";
import { childPath, formatField, toPath } from "../field-path";
import { compileRules } from "../rules";
import { allSchemas, fieldSchema } from "../schema-tree";
import { checkStructure } from "../structure";
import type { CrdError } from "./contract";
import { isResourceMeta, lineageOf, type SchemaNode } from "./schema-nodes";

/** The checks for resources start at an object, so a default is checked as this field of one. */
const holder = "default";
const holding = (schema: Schema): Schema => ({ type: "object", properties: { [holder]: schema } });

function moved(error: FieldError, { at }: SchemaNode): FieldError {
  const inner = error.path.slice(1);
  const subject = inner.length > 0 ? `The default's ${formatPath(inner)}` : "The default";
  return {
    ...error,
    field: `${formatField(at)}.${error.field.startsWith(holder) ? error.field : holder}`,
    message: error.message.replace(/(: )default\.?(\S* in body)/, "$1$2"),
    path: [...toPath(at), holder, ...inner],
    plain: `${subject} does not fit its own schema. ${error.plain}`,
  };
}

function wholeDefaultError({ at, schema }: SchemaNode, detail: string, cause: FieldError, inner = cause.path.slice(1)): FieldError {
  const error = invalid(childPath(at, holder), schema.default, detail, `The default is not valid. ${cause.plain}`);
  return { ...error, path: [...error.path, ...inner] };
}

/** What is wrong with the embedded resources in a value, and the fields of it that would be pruned. */
function decodeErrors(value: Json, schema: Schema): { unknown: FieldError[]; errors: FieldError[] } {
  const { object, unknownFields, malformed: errors } = decode({ [holder]: value }, holding(schema), { appliesDefaults: false });
  if (errors.length === 0) checkEmbeddedResources(errors, object, holding(schema));
  // Unknown fields in an embedded resource's metadata are dropped without complaint.
  const embeds = allSchemas(schema).some((part) => part["x-kubernetes-embedded-resource"]);
  return { unknown: unknownFields.filter(({ path }) => !embeds || !path.slice(0, -1).includes("metadata")), errors };
}

/** A default within apiVersion, kind or metadata is tried in a resource that has nothing else. */
function metadataErrors(node: SchemaNode, steps: SchemaNode[]): FieldError[] {
  const part = steps.reduce<Json>((inner, { name }) => (name === undefined ? [inner] : { [name]: inner }), node.schema.default!);
  const resource = { apiVersion: "validation/v1", kind: "Validation", ...(part as JsonObject) };
  const [cause] = decodeErrors(resource, { "x-kubernetes-embedded-resource": true }).errors;
  return cause ? [wholeDefaultError(node, `must result in valid metadata: ${cause.message}`, cause, [])] : [];
}

const label = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const nameFormats = new Map<string | undefined, Schema>([
  ["k8s-short-name", { pattern: `^${label}$`, maxLength: 63 }],
  ["k8s-long-name", { pattern: `^${label}(\\.${label})*$`, maxLength: 253 }],
]);

/** For a default, the server does not hold x-kubernetes-int-or-string to its two types, and it knows two more formats. */
function schemaForDefault(schema: Schema): Schema {
  const copy = structuredClone(schema);
  for (const part of allSchemas(copy)) {
    Object.assign(part, { ...nameFormats.get(part.format), ...part, "x-kubernetes-int-or-string": false });
  }
  return copy;
}

/** In a default, any format lets text and lists through the check of the type, even a format that the server does not know. */
function isExcusedByFormat({ expectedType, path }: FieldError, object: JsonObject, root: Schema): boolean {
  const schema = path.reduce<Schema | undefined>(
    (outer, step) => outer && (typeof step === "number" ? outer.items : fieldSchema(outer, step)),
    root,
  );
  const value = valueAt(object, path);
  return (
    Boolean(schema?.format) &&
    /^(string|boolean|array|object)$/.test(expectedType ?? "") &&
    (typeof value === "string" || Array.isArray(value))
  );
}

function structureErrors(object: JsonObject, schema: Schema): FieldError[] {
  const [errors, root] = [[] as FieldError[], holding(schemaForDefault(schema))];
  checkStructure(errors, object, undefined, root, regexes);
  return errors.filter((error) => !isExcusedByFormat(error, object, root));
}

/** Rules see the default once as an unchanged value, and once as a new one. */
async function ruleErrors(object: JsonObject, schema: Schema): Promise<FieldError[]> {
  const checkRules = await compileRules(holding(schema));
  const verdict: Verdict = { ...noFindings(), object: object as Resource };
  checkRules?.(verdict, object, object);
  // What ratcheting would excuse in a resource is an error here.
  const errors = [...verdict.errors, ...verdict.warnings];
  if (errors.length > 0) return errors;
  checkRules?.(verdict, object, undefined);
  return verdict.errors;
}

export async function defaultErrors(node: SchemaNode, runsRules: boolean): Promise<CrdError[]> {
  const value = node.schema.default;
  if (value === undefined) return [];
  const lineage = lineageOf(node);
  // The server does not look at the defaults below additionalProperties.
  if (lineage.some(({ via }) => via === "additionalProperties")) return [];
  const schema: Schema = node.parent ? node.schema : { ...node.schema, "x-kubernetes-embedded-resource": true };
  const depth = lineage.findIndex(isResourceMeta);
  const inMetadata = depth < 0 ? undefined : metadataErrors(node, lineage.slice(0, depth + 1));
  if (inMetadata?.length) return inMetadata;

  const { unknown, errors } = inMetadata ? { unknown: [], errors: [] } : decodeErrors(value, schema);
  const object = { [holder]: value };
  if (errors.length === 0) errors.push(...structureErrors(object, schema));
  if (errors.length === 0 && runsRules) errors.push(...(await ruleErrors(object, schema)));
  const pruned = unknown.map((cause) => ({ ...wholeDefaultError(node, "must not have unknown fields", cause), waiver: "pruned default" }));
  return [...pruned, ...errors.map((error) => moved(error, node))];
}
