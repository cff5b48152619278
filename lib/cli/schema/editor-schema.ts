import type { Schema } from "@/lib/model/crd";
import { groupOf, versionOf } from "@/lib/model/resource";
import { metadataSchema } from "@/lib/validation/metadata-schema";
import { referenceOf, requiredIn, type OpenApiDefinitions, type OpenApiSchema } from "@/lib/model/openapi";

type JsonSchema = Record<string, unknown>;

const sharedKeywords = [
  "title",
  "description",
  "default",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "minProperties",
  "maxProperties",
  "multipleOf",
] as const;

/** Editors run patterns as JavaScript, where a pattern with RE2's own syntax would flag valid values. */
function isPortablePattern(pattern: string): boolean {
  if (/\\[AzQCpP]|\[:\w+:\]|\(\?[^:]/.test(pattern)) return false;
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

function mapValues<From, To>(record: Record<string, From>, change: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}

interface Context {
  /** Collects the definitions that are referred to. Present for native kinds, where any field may be null. */
  used?: Set<string>;
  /** An alternative of `anyOf`, `oneOf`, `allOf` or `not` names only some of the fields, so it must not forbid the rest. */
  partial?: boolean;
}

function convert(schema: OpenApiSchema, context: Context, definitionName?: string): JsonSchema {
  const reference = referenceOf(schema);
  if (reference) {
    context.used?.add(reference);
    return { description: schema.description, allOf: [{ $ref: `#/definitions/${reference}` }] };
  }
  const { type, properties, additionalProperties, items, pattern } = schema;
  const nullable = schema.nullable || context.used !== undefined;
  const types = schema["x-kubernetes-int-or-string"] ? ["integer", "string"] : type && [type];
  const open = context.partial || schema["x-kubernetes-preserve-unknown-fields"] || !properties;
  const alternative = (choice: Schema): JsonSchema => convert(choice, { partial: true });
  const embedded = schema["x-kubernetes-embedded-resource"] && {
    apiVersion: { type: "string" },
    kind: { type: "string" },
    metadata: { type: "object" },
  };
  return {
    ...Object.fromEntries(sharedKeywords.map((keyword) => [keyword, schema[keyword]])),
    type: types && (nullable ? [...types, "null"] : types.length === 1 ? types[0] : types),
    enum: schema.enum && (nullable ? [...new Set([...schema.enum, null])] : schema.enum),
    examples: schema.example === undefined ? undefined : [schema.example],
    pattern: pattern && isPortablePattern(pattern) ? pattern : undefined,
    [schema.exclusiveMinimum ? "exclusiveMinimum" : "minimum"]: schema.minimum,
    [schema.exclusiveMaximum ? "exclusiveMaximum" : "maximum"]: schema.maximum,
    items: items && convert(items, context),
    uniqueItems: schema["x-kubernetes-list-type"] === "set" || undefined,
    properties: properties && { ...mapValues(properties, (field) => convert(field, context)), ...embedded },
    additionalProperties:
      typeof additionalProperties === "object"
        ? convert(additionalProperties, context)
        : (additionalProperties ?? (open ? undefined : false)),
    // The server fills in a CRD's defaults before it looks for what is required.
    required:
      schema.required && requiredIn(schema, definitionName).filter((field) => context.used || properties?.[field]?.default === undefined),
    allOf: schema.allOf?.map(alternative),
    anyOf: schema.anyOf?.map(alternative),
    oneOf: schema.oneOf?.map(alternative),
    not: schema.not && alternative(schema.not),
  };
}

function asDocument(apiVersion: string, kind: string, body: JsonSchema): JsonSchema {
  const properties = { ...(body.properties as JsonSchema), apiVersion: { const: apiVersion }, kind: { const: kind } };
  const required = [...new Set(["apiVersion", "kind", "metadata", ...((body.required as string[] | undefined) ?? [])])];
  return { $schema: "http://json-schema.org/draft-07/schema#", ...body, title: kind, type: "object", properties, required };
}

export function editorFile(apiVersion: string, kind: string): string {
  // A CRD in a checkout has not been through the API server, so its names may be anything.
  const safe = (name: string): string => name.toLowerCase().replace(/[^a-z\d.-]|^\./g, "_");
  return `${safe(groupOf(apiVersion) || "core")}/${safe(kind)}_${safe(versionOf(apiVersion))}.json`;
}

/** JSON Schema draft 7, as yaml-language-server reads it. CEL rules have no counterpart there. */
export function customEditorSchema(apiVersion: string, kind: string, schema: Schema): JsonSchema {
  const body = convert(schema, {});
  const metadata = convert(metadataSchema, { used: new Set() });
  const narrowed = mapValues(schema.properties?.metadata?.properties ?? {}, (field) => convert(field, {}));
  const properties = {
    ...(body.properties as JsonSchema),
    metadata: { ...metadata, properties: { ...(metadata.properties as JsonSchema), ...narrowed } },
  };
  return asDocument(apiVersion, kind, { ...body, properties });
}

export function nativeEditorSchema(apiVersion: string, kind: string, name: string, all: OpenApiDefinitions): JsonSchema {
  const used = new Set<string>();
  const body = convert(all[name]!, { used }, name);
  const definitions: JsonSchema = {};
  // The set grows while it is walked.
  for (const reference of used) definitions[reference] = convert(all[reference] ?? {}, { used }, reference);
  return asDocument(apiVersion, kind, { ...body, definitions });
}
