// Checks a native kind against the cluster's OpenAPI, in the way that Go decodes JSON into its types.
// The API server has further rules for these kinds in Go code, which OpenAPI does not describe.
import type { OpenApiKindSchema } from "@/lib/model/kind-schema";
import { isJsonObject, type Json, type JsonObject, type Resource } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { fieldError, required, badRequest, unsupported } from "../errors";
import { childPath, formatField, type FieldPath } from "../field-path";
import { plainEnum, explainWrongType, plainUnknownField } from "../plain-messages";
import { fieldSchema } from "../schema-tree";
import type { ValidateSchema } from "../validator";
import { referenceOf, requiredIn, type OpenApiSchema } from "@/lib/model/openapi";

const quantity = /^\s*[-+]?(\d+\.?\d*|\.\d*)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?\s*$/;

function hasType(value: Json, type: string): boolean {
  if (type === "array") return Array.isArray(value);
  if (type === "object") return isJsonObject(value);
  return type === "integer" ? Number.isInteger(value) : typeof value === type;
}

function isBase64(text: string): boolean {
  const joined = text.replace(/[\r\n]/g, "");
  return joined.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(joined);
}

function scalarError(value: Json, schema: OpenApiSchema, at: FieldPath, name = ""): FieldError | undefined {
  if (name.endsWith(".Quantity") && typeof value === "string" && !quantity.test(value)) {
    return badRequest(
      at,
      "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'",
      "Must be a quantity, such as 500m, 2 or 256Mi.",
    );
  }
  if (schema.format === "byte" && !isBase64(String(value)))
    return badRequest(at, "illegal base64 data", "Must be base64. A Secret takes plain text under stringData.");
  if (schema.format === "int32" && value !== (Number(value) | 0))
    return badRequest(at, "cannot unmarshal number into a field of type int32", "Must be 2147483647 or less in size.");
  // Go cannot tell an empty string from an absent one, so it gets the default.
  if (schema.enum && value !== "" && !schema.enum.includes(value))
    return unsupported(at, value, schema.enum, plainEnum(value, schema.enum));
  return undefined;
}

export function compileNativeValidator({ definitions, definitionName }: OpenApiKindSchema["openApi"]): ValidateSchema {
  const resolve = (schema: OpenApiSchema): OpenApiSchema => definitions[referenceOf(schema) ?? ""] ?? schema;

  function checkObject(
    errors: FieldError[],
    object: JsonObject,
    schema: OpenApiSchema,
    at: FieldPath,
    name?: string,
    parent?: OpenApiSchema,
  ): void {
    for (const [key, member] of Object.entries(object)) {
      const field = fieldSchema(schema, key);
      const keyPath = childPath(at, key);
      if (field) check(errors, member ?? null, field, keyPath, schema);
      else if (schema.properties && !schema["x-kubernetes-preserve-unknown-fields"]) {
        const properties = Object.fromEntries(Object.entries(schema.properties).map(([known, node]) => [known, resolve(node)]));
        errors.push(
          fieldError(
            keyPath,
            "UnknownField",
            `unknown field ${JSON.stringify(formatField(keyPath))}`,
            plainUnknownField(key, { properties }, parent),
          ),
        );
      }
    }
    for (const key of requiredIn(schema, name)) {
      // Only a default that is not empty fills in a required field. OpenAPI gives native fields Go's zero value as their default.
      if ((object[key] ?? null) === null && !isFilled(schema.properties?.[key]?.default)) errors.push(required(childPath(at, key)));
    }
  }

  function check(errors: FieldError[], value: Json, node: OpenApiSchema, at: FieldPath, parent?: OpenApiSchema): void {
    if (value === null) return;
    const [name, schema] = [referenceOf(node), resolve(node)];
    const types = schema.type ? [schema.type] : (schema.oneOf ?? schema.anyOf ?? []).flatMap(({ type }) => type ?? []);
    if (types.length > 0 && !types.some((type) => hasType(value, type))) {
      const wanted = types.length > 1 ? "integer,string" : types[0]!;
      errors.push(
        badRequest(
          at,
          `cannot unmarshal ${Array.isArray(value) ? "array" : typeof value} into a field of type ${types.join(" or ")}`,
          explainWrongType(wanted, value),
        ),
      );
    } else if (Array.isArray(value)) value.forEach((item, index) => check(errors, item, schema.items ?? {}, childPath(at, index)));
    else if (isJsonObject(value)) checkObject(errors, value, schema, at, name, parent);
    else {
      const error = scalarError(value, schema, at, name);
      if (error) errors.push(error);
    }
  }

  return (resource, previous) => {
    const errors: FieldError[] = [];
    check(errors, resource as Json, { $ref: definitionName }, undefined);
    const { name, generateName } = ((resource as JsonObject).metadata ?? {}) as JsonObject;
    if ((name ?? generateName ?? "") === "")
      errors.push(required(childPath(childPath(undefined, "metadata"), "name"), "name or generateName is required"));
    const request = { resource: resource as Resource, previous: previous as Resource | undefined };
    return { verdict: { errors, warnings: [], unchecked: [], object: request.resource }, request };
  };
}

function isFilled(fallback: Json | undefined): boolean {
  return typeof fallback === "object" ? Object.keys(fallback ?? {}).length > 0 : Boolean(fallback);
}
