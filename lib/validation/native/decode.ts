// Reads a native resource as Go decodes JSON into its types. OpenAPI gives the names and types of the fields.
import { succeeds } from "@/lib/cel/formats";
import { isInt64 } from "@/lib/cel/go/print";
import { parseRfc3339 } from "@/lib/cel/go/time";
import type { OpenApiKindSchema } from "@/lib/model/kind-schema";
import { referenceOf, requiredIn, type OpenApiSchema } from "@/lib/model/openapi";
import { isJsonObject, type Json, type JsonObject } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { badRequest, fieldError, required, unsupported } from "../errors";
import { childPath, formatField, type FieldPath } from "../field-path";
import { explainWrongType, plainEnum, plainUnknownField } from "../plain-messages";
import { isPointer } from "./pointers";
import { canonicalQuantity, quantityProblem } from "./quantity";

export interface Decoded {
  /** A copy without nulls and without the zero values that Go leaves out, and with those that it always writes. */
  object: JsonObject;
  /** The API server refuses these before it applies any rule. */
  malformed: FieldError[];
  unknownFields: FieldError[];
  /** Breaches of OpenAPI's `required` and `enum`. They only approximate a kind's own rules, and stand in where Slipway lacks those. */
  approximate: FieldError[];
}

/** A schema node with its reference followed. */
interface Shape {
  schema: OpenApiSchema;
  typeName: string;
  types: string[];
  members: Map<string, { shape: Shape; keepsZero: boolean }>;
  /** The fields that have a value even when they are not written. */
  filled: [key: string, value: Json][];
  required: string[];
  /** The items of a list, or the values of a map. */
  element?: Shape;
}

const zeros: Record<string, Json> = { string: "", integer: 0, number: 0, boolean: false };
const isTime = succeeds(parseRfc3339);

function hasType(value: Json, type: string): boolean {
  if (type === "array") return Array.isArray(value);
  if (type === "object") return isJsonObject(value);
  return type === "integer" ? isInt64(value) : typeof value === type;
}

function isBase64(text: string): boolean {
  const joined = text.replace(/[\r\n]/g, "");
  return joined.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(joined);
}

function isFilled(fallback: Json | undefined): boolean {
  return typeof fallback === "object" ? Object.keys(fallback ?? {}).length > 0 : Boolean(fallback);
}

function scalarError(value: Json, { schema: { format }, typeName }: Shape, at: FieldPath): FieldError | undefined {
  const problem = typeName === "Quantity" && quantityProblem(String(value));
  if (problem) return badRequest(at, problem, "Must be a quantity, such as 500m, 2 or 256Mi.");
  if (format === "byte" && !isBase64(String(value)))
    return badRequest(at, "illegal base64 data", "Must be base64. A Secret takes plain text under stringData.");
  if ((format === "int32" || format === "int-or-string") && typeof value === "number" && value !== (value | 0))
    return badRequest(at, "cannot unmarshal number into a field of type int32", "Must be 2147483647 or less in size.");
  if (format === "date-time" && !isTime(String(value)))
    return badRequest(at, "cannot parse the time", "Must be a date and time, such as 2025-01-31T09:00:00Z.");
  return undefined;
}

function wrongType(value: Json, types: string[], at: FieldPath): FieldError {
  const message = `cannot unmarshal ${Array.isArray(value) ? "array" : typeof value} into a field of type ${types.join(" or ")}`;
  return badRequest(at, message, explainWrongType(types.length > 1 ? "integer,string" : types[0]!, value));
}

export function compileDecoder({ definitions, definitionName }: OpenApiKindSchema["openApi"]): (resource: JsonObject) => Decoded {
  const resolve = (node: OpenApiSchema): OpenApiSchema => definitions[referenceOf(node) ?? ""] ?? node;
  const shapes = new Map<OpenApiSchema, Shape>();

  function shapeOf(node: OpenApiSchema): Shape {
    const [name, schema] = [referenceOf(node), resolve(node)];
    const known = shapes.get(schema);
    if (known) return known;
    const types = schema.type ? [schema.type] : (schema.oneOf ?? schema.anyOf ?? []).flatMap(({ type }) => type ?? []);
    const typeName = name?.slice(name.lastIndexOf(".") + 1) ?? "";
    // Only a default that is not empty fills in a required field. OpenAPI gives native fields Go's zero value as their default.
    const needed = requiredIn(schema, name).filter((key) => !isFilled(schema.properties?.[key]?.default));
    const shape: Shape = { schema, typeName, types, members: new Map(), filled: [], required: needed };
    shapes.set(schema, shape);
    return shape;
  }

  /** Most of a pod's types are never used, so a shape gets its parts when the first value reaches it. */
  function expand(shape: Shape): void {
    const { properties, required = [], items, additionalProperties } = shape.schema;
    const element = items ?? additionalProperties;
    if (typeof element === "object") shape.element = shapeOf(element);
    for (const [key, field] of Object.entries(properties ?? {})) {
      const [member, keepsZero] = [shapeOf(field), isPointer(shape.typeName, key)];
      shape.members.set(key, { shape: member, keepsZero });
      const isStruct = member.schema.properties !== undefined && field.default !== undefined;
      if (isStruct) shape.filled.push([key, {}]);
      else if (isFilled(field.default)) shape.filled.push([key, field.default!]);
      else if (required.includes(key) && !keepsZero && member.types[0]! in zeros) shape.filled.push([key, zeros[member.types[0]!]!]);
    }
  }

  function unknownField(key: string, { schema }: Shape, at: FieldPath, parent: Shape | undefined): FieldError {
    const properties = Object.fromEntries(Object.entries(schema.properties!).map(([known, node]) => [known, resolve(node)]));
    const plain = plainUnknownField(key, { properties }, parent?.schema);
    return fieldError(at, "UnknownField", `unknown field ${JSON.stringify(formatField(at))}`, plain);
  }

  function decodeStruct(found: Decoded, value: JsonObject, shape: Shape, at: FieldPath, parent?: Shape): JsonObject {
    const copy: JsonObject = {};
    for (const key of Object.keys(value)) {
      const [member, written] = [shape.members.get(key), value[key] ?? null];
      if (!member) {
        if (shape.element) decodeValue(found, written, shape.element, childPath(at, key));
        else if (!shape.schema["x-kubernetes-preserve-unknown-fields"])
          found.unknownFields.push(unknownField(key, shape, childPath(at, key), parent));
      } else if (written !== null) {
        const decoded = decodeValue(found, written, member.shape, childPath(at, key), shape);
        const isEmpty = typeof decoded === "object" ? !member.shape.schema.properties && !isFilled(decoded) : !decoded;
        if (!isEmpty || member.keepsZero) copy[key] = decoded;
      }
    }
    for (const key of shape.required) if ((value[key] ?? null) === null) found.approximate.push(required(childPath(at, key)));
    for (const [key, zero] of shape.filled) {
      // A struct that is not written is not there to be faulted, so what it would lack is not kept.
      copy[key] ??= decodeValue({ ...found, approximate: [] }, zero, shape.members.get(key)!.shape, childPath(at, key));
    }
    return copy;
  }

  function decodeValue(found: Decoded, value: Json, shape: Shape, at: FieldPath, parent?: Shape): Json {
    const { schema, types, typeName } = shape;
    // In a list or a map, a null is the zero value.
    if (value === null)
      return schema.properties ? decodeValue(found, {}, shape, at) : typeName === "Quantity" ? "0" : (zeros[types[0]!] ?? null);
    if (types.length > 0 && !types.some((type) => hasType(value, type))) {
      found.malformed.push(wrongType(value, types, at));
      return value;
    }
    if (typeof value !== "object") {
      const error = scalarError(value, shape, at);
      if (error) found.malformed.push(error);
      // Go cannot tell an empty string from an absent one, so it gets the default.
      if (schema.enum && value !== "" && !schema.enum.includes(value))
        found.approximate.push(unsupported(at, value, schema.enum, plainEnum(value, schema.enum)));
      return typeName === "Quantity" && !error ? canonicalQuantity(String(value)) : value;
    }
    if (shape.members.size === 0 && !shape.element) expand(shape);
    if (schema.properties && !Array.isArray(value)) return decodeStruct(found, value, shape, at, parent);
    const { element } = shape;
    if (!element) return value;
    if (Array.isArray(value)) return value.map((item, index) => decodeValue(found, item, element, childPath(at, index)));
    return Object.fromEntries(Object.keys(value).map((key) => [key, decodeValue(found, value[key] ?? null, element, childPath(at, key))]));
  }

  const root = shapeOf({ $ref: definitionName });
  return (resource) => {
    const found: Decoded = { object: {}, malformed: [], unknownFields: [], approximate: [] };
    found.object = decodeValue(found, resource, root, undefined) as JsonObject;
    return found;
  };
}
