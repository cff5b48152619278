// The static type of a schema's values, with the sizes on which the API server bases its estimate of a rule's cost.
import type { Schema } from "@/lib/model/crd";
import { escapeProperty, isReachable } from "../field-names";
import { utf8 } from "../go/print";
import { asResourceSchema } from "../typed-json";
import type { Type } from "./types";

export const maxRequestBytes = 3 * 1024 * 1024;

export interface SchemaType extends Type {
  params: SchemaType[];
  fields?: Map<string, SchemaType>;
  /** Where such values are in a resource, as in `spec.hosts[*].name`. It is empty for the root. */
  location: string;
  /** The most items, entries or bytes that a value can have. It is 0 for anything else. */
  maxSize: number;
  /** The keyword that limits the size, and its value. Without a value, only the size of a request does. */
  limit?: { keyword: "maxItems" | "maxProperties" | "maxLength"; value: number | undefined };
  /** The length of the shortest value in JSON. */
  minBytes: number;
}

export const locationOfField = (parent: string, name: string): string => (parent ? `${parent}.${name}` : name);

function scalar(name: string, location: string, minBytes: number, maxSize = 0): SchemaType {
  return { name, params: [], location, minBytes, maxSize };
}

/** `bytesEach` is the least that one more item adds to a request, and `scale` the most that it counts for. */
function limited(
  type: SchemaType,
  schema: Schema,
  keyword: NonNullable<SchemaType["limit"]>["keyword"],
  bytesEach = 1,
  scale = 1,
): SchemaType {
  const value = schema[keyword];
  const maxSize = value === undefined ? Math.floor((maxRequestBytes - 2) / bytesEach) : Math.max(value, 0) * scale;
  return { ...type, maxSize, limit: { keyword, value } };
}

function typeOfString(schema: Schema, location: string): SchemaType {
  if (schema.format === "byte") return limited(scalar("bytes", location, 2), schema, "maxLength");
  if (schema.format === "duration") return scalar("duration", location, 3, 32);
  if (schema.format === "date") return scalar("timestamp", location, 12, 12);
  if (schema.format === "date-time") return scalar("timestamp", location, 21, 32);
  if (schema.maxLength !== undefined || !schema.enum?.length) return limited(scalar("string", location, 2), schema, "maxLength", 1, 4);
  const longest = schema.enum.reduce<number>((most, choice) => Math.max(most, typeof choice === "string" ? utf8(choice).length : 0), 0);
  return scalar("string", location, 2, longest);
}

function typeOfObject({ properties = {}, required = [] }: Schema, location: string): SchemaType {
  const fields = new Map<string, SchemaType>();
  let minBytes = 2;
  for (const [name, property] of Object.entries(properties)) {
    const type = typeOfSchema(property, locationOfField(location, name));
    if (!type) continue;
    if (isReachable(name)) fields.set(escapeProperty(name), type);
    if (required.includes(name) && property.default === undefined) minBytes += utf8(name).length + type.minBytes + 4;
  }
  // Two objects are of different types even if they have the same fields.
  return { ...scalar(`object ${location}`, location, minBytes), fields };
}

/** Undefined for a schema without a type, and for a list or map of such, which rules cannot see. */
export function typeOfSchema(written: Schema, location: string): SchemaType | undefined {
  if (written["x-kubernetes-int-or-string"]) return limited(scalar("dyn", location, 1), written, "maxLength", 1, 4);
  const schema = !location || written["x-kubernetes-embedded-resource"] ? asResourceSchema(written) : written;
  switch (schema.type) {
    case "array": {
      const item = schema.items && typeOfSchema(schema.items, `${location}[*]`);
      return item && limited({ ...scalar("list", location, 2), params: [item] }, schema, "maxItems", item.minBytes + 1);
    }
    case "object": {
      if (typeof schema.additionalProperties !== "object") return typeOfObject(schema, location);
      const [key, value] = [scalar("string", location, 2), typeOfSchema(schema.additionalProperties, `${location}[*]`)];
      return value && limited({ ...scalar("map", location, 2), params: [key, value] }, schema, "maxProperties", value.minBytes + 6);
    }
    case "string":
      return typeOfString(schema, location);
    case "boolean":
      return scalar("bool", location, 4);
    case "number":
      return scalar("double", location, 1);
    case "integer":
      return scalar("int", location, 1);
    default:
      return undefined;
  }
}
