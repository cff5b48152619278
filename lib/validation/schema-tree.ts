import type { Schema } from "@/lib/model/crd";
import type { Json, JsonObject } from "@/lib/model/resource";
import { childPath, type FieldPath } from "./field-path";

/** Reads own properties only, so a key such as `constructor` is just a key. */
export function propertySchema({ properties }: Schema, key: string): Schema | undefined {
  return properties && Object.hasOwn(properties, key) ? properties[key] : undefined;
}

export function mapValueSchema({ additionalProperties }: Schema): Schema | undefined {
  return typeof additionalProperties === "object" ? additionalProperties : undefined;
}

export function fieldSchema(schema: Schema, key: string): Schema | undefined {
  return propertySchema(schema, key) ?? mapValueSchema(schema);
}

export function childSchemas(schema: Schema): Schema[] {
  return [...Object.values(schema.properties ?? {}), mapValueSchema(schema), schema.items].filter((child) => child !== undefined);
}

/** Every node of a schema, including those under `allOf`, `anyOf`, `oneOf` and `not`. Parents come before their children. */
export function allSchemas(root: Schema): Schema[] {
  const found = [root];
  for (const schema of found) {
    const { allOf = [], anyOf = [], oneOf = [], not } = schema;
    found.push(...childSchemas(schema), ...allOf, ...anyOf, ...oneOf, ...(not ? [not] : []));
  }
  return found;
}

type Visit = (value: Json[] | JsonObject, schema: Schema, at: FieldPath) => void;

/** Visits each object and list in a value that the schema describes. */
export function walkContainers(value: Json | undefined, schema: Schema | undefined, at: FieldPath, visit: Visit): void {
  if (!schema || typeof value !== "object" || value === null) return;
  visit(value, schema, at);
  if (Array.isArray(value)) return value.forEach((item, index) => walkContainers(item, schema.items, childPath(at, index), visit));
  for (const key of Object.keys(value)) {
    if (typeof value[key] !== "object") continue;
    const property = propertySchema(schema, key);
    walkContainers(value[key], property ?? mapValueSchema(schema), childPath(at, key, !property), visit);
  }
}
