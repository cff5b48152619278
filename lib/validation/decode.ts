// What the server does to a request's body before it validates: prune unknown fields, drop nulls and apply defaults.
import { formatNamed } from "@/lib/cel/formats";
import { goTypeOf, wellFormed } from "@/lib/cel/go/print";
import { parseRfc3339, printRfc3339, second, wholeSeconds } from "@/lib/cel/go/time";
import type { Schema } from "@/lib/model/crd";
import { isJsonObject, type Json, type JsonObject } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { fieldError, badRequest } from "./errors";
import { childPath, formatField, toPath, toFieldPath, type FieldPath } from "./field-path";
import { metadataSchema } from "./metadata-schema";
import { explainWrongType, plainUnknownField } from "./plain-messages";
import { fieldSchema, propertySchema } from "./schema-tree";

const limits = { depth: 200, values: 500_000, errors: 1000 };

export interface Decoded {
  /** A copy: the input is never modified. */
  object: JsonObject;
  unknownFields: FieldError[];
  /** Why the server would refuse the request without validating it. */
  malformed: FieldError[];
}

interface Decoding extends Omit<Decoded, "object"> {
  values: number;
  appliesDefaults: boolean;
}

class OverLimit extends Error {}

const anything: Schema = { "x-kubernetes-preserve-unknown-fields": true };
const nothing: Schema = { nullable: true };
const resourceKeys = new Set(["apiVersion", "kind", "metadata"]);

function put(object: JsonObject, key: string, value: Json): void {
  if (key === "__proto__") Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
  else object[wellFormed(key)] = value;
}

const wantsUnknown = ({ unknownFields }: Decoding): boolean => unknownFields.length < limits.errors;

/** The server puts quotes round the name, but escapes nothing in it. */
function reportUnknown(state: Decoding, place: FieldPath, key: string, schema: Schema, parent?: Schema): void {
  if (!wantsUnknown(state)) return;
  const at = childPath(place, wellFormed(key));
  state.unknownFields.push(fieldError(at, "UnknownField", `unknown field "${formatField(at)}"`, plainUnknownField(key, schema, parent)));
}

function reportMalformed(state: Decoding, place: FieldPath, type: string, value: unknown): void {
  if (state.malformed.length >= limits.errors) return;
  state.malformed.push(
    badRequest(place, `cannot unmarshal ${goTypeOf(value)} into a field of type ${type}`, explainWrongType(type, value)),
  );
}

function hasType(value: unknown, type: string | undefined): boolean {
  if (type === "array") return Array.isArray(value);
  if (type === "object") return isJsonObject(value);
  return type === "integer" ? Number.isInteger(value) : typeof value === type;
}

function isEmpty(value: Json): boolean {
  return typeof value === "object" ? Object.keys(value ?? {}).length === 0 : !value;
}

function decodeScalar(value: unknown): Json {
  return typeof value === "string" ? wellFormed(value) : (value as Json);
}

function decodeTime(state: Decoding, text: string, place: FieldPath): Json {
  try {
    return printRfc3339({ sinceEpoch: wholeSeconds(parseRfc3339(text).sinceEpoch) * second, offset: 0 });
  } catch (error) {
    state.malformed.push(badRequest(place, (error as Error).message, `Must be ${formatNamed("date-time")!.description}.`));
    return null;
  }
}

/** Metadata passes through a Go struct: wrong types are fatal, a null is a zero value, and most zero values vanish. */
function decodeStruct(state: Decoding, value: unknown, schema: Schema, place: FieldPath, depth: number, parent?: Schema): Json {
  if (schema.type === undefined) return decodeValue(state, value, anything, place, depth);
  if (value === null || value === undefined) return schema.type === "string" ? "" : decodeStruct(state, {}, schema, place, depth);
  if (!hasType(value, schema.type)) {
    reportMalformed(state, place, schema.type, value);
    return null;
  }
  if (Array.isArray(value)) return value.map((item, index) => decodeStruct(state, item, schema.items!, childPath(place, index), depth + 1));
  if (schema.format) return decodeTime(state, value as string, place);
  if (!isJsonObject(value)) return decodeScalar(value);

  const copy: JsonObject = {};
  for (const key of schema.required ?? []) copy[key] = "";
  for (const key of Object.keys(value)) {
    const [member, field] = [value[key], fieldSchema(schema, key)];
    if (member === undefined) continue;
    if (!field) reportUnknown(state, place, key, schema, parent);
    else if (member !== null || !schema.properties) {
      const decoded = decodeStruct(state, member, field, childPath(place, key), depth + 1);
      if (!schema.properties || field.nullable || !isEmpty(decoded)) put(copy, key, decoded);
    }
  }
  return copy;
}

function isDroppedNull(value: unknown, schema: Schema | undefined): boolean {
  return value === null && schema !== undefined && !schema.nullable && schema.default === undefined;
}

/** A null that the schema of embedded metadata covers is gone before the struct could make it an empty string. */
function withoutNulls(value: unknown, schema: Schema | undefined): unknown {
  if (!isJsonObject(value) || !(schema?.properties ?? schema?.additionalProperties)) return value;
  const kept = Object.entries(value).filter(([key, member]) => !isDroppedNull(member, fieldSchema(schema!, key)));
  return Object.fromEntries(kept.map(([key, member]) => [key, withoutNulls(member, fieldSchema(schema!, key))]));
}

/** The schema of an embedded resource's metadata prunes nothing, but its defaults apply. */
function fillDefaults(value: Json | undefined, schema: Schema | undefined): void {
  if (!schema || typeof value !== "object" || value === null) return;
  if (Array.isArray(value)) return value.forEach((item) => fillDefaults(item, schema.items));
  for (const [key, field] of defaultedProperties(schema)) if (!Object.hasOwn(value, key)) put(value, key, structuredClone(field.default!));
  for (const key of Object.keys(value)) fillDefaults(value[key], fieldSchema(schema, key));
}

function decodeObject(
  state: Decoding,
  value: JsonObject,
  schema: Schema,
  place: FieldPath,
  depth: number,
  keeps: boolean,
  parent?: Schema,
): JsonObject {
  const copy: JsonObject = {};
  const isResource = !place || schema["x-kubernetes-embedded-resource"];
  const prunes = !keeps && schema.additionalProperties === undefined;
  for (const key of Object.keys(value)) {
    const field = fieldSchema(schema, key);
    // Reading a member of a huge object is slow, so one that is neither kept nor reported is not read.
    if (!field && prunes && !wantsUnknown(state) && !(isResource && resourceKeys.has(key))) continue;
    const member = value[key];
    if (member === undefined) continue;
    if (isDroppedNull(member, field)) continue;
    const at = childPath(place, key, !schema.properties && field !== undefined);
    if (isResource && key === "metadata") {
      copy[key] = decodeStruct(state, place ? withoutNulls(member, field) : member, metadataSchema, at, depth + 1, schema);
    } else if (isResource && (key === "apiVersion" || key === "kind")) {
      if (typeof member === "string") copy[key] = member;
      else if (member !== null || field?.default === undefined) reportMalformed(state, at, "string", member);
    } else if (field) put(copy, key, decodeValue(state, member, field, at, depth + 1, false, schema));
    // `additionalProperties: true` keeps a key, but has no schema for what is under it.
    else if (schema.additionalProperties !== undefined) put(copy, key, decodeValue(state, member, nothing, at, depth + 1));
    else if (keeps) put(copy, key, decodeValue(state, member, anything, at, depth + 1));
    // Pruning writes the key of a map after a dot, where the decoding of metadata writes it in brackets.
    else reportUnknown(state, toFieldPath(toPath(place)), key, schema, parent);
  }
  if (!state.appliesDefaults) return copy;
  for (const [key, field] of defaultedProperties(schema)) {
    if (Object.hasOwn(copy, key)) continue;
    put(copy, key, isResource && key === "metadata" ? structuredClone(field.default!) : defaultOf(field, childPath(place, key), depth + 1));
  }
  if (isResource) fillDefaults(copy.metadata, propertySchema(schema, "metadata"));
  return copy;
}

const defaulted = new WeakMap<Schema, [string, Schema][]>();

function defaultedProperties(schema: Schema): [string, Schema][] {
  let properties = defaulted.get(schema);
  if (!properties) {
    properties = Object.entries(schema.properties ?? {}).filter(([, field]) => field.default !== undefined);
    defaulted.set(schema, properties);
  }
  return properties;
}

function defaultOf(schema: Schema, place: FieldPath, depth: number): Json {
  return decodeValue({ unknownFields: [], malformed: [], values: 0, appliesDefaults: true }, schema.default, schema, place, depth);
}

function decodeValue(
  state: Decoding,
  value: unknown,
  schema: Schema,
  place: FieldPath,
  depth: number,
  inherits = false,
  parent?: Schema,
): Json {
  if (depth > limits.depth) throw new OverLimit(`is nested more than ${limits.depth} levels deep`);
  if (++state.values > limits.values) throw new OverLimit(`holds more than ${limits.values.toLocaleString("en")} values`);
  if (value === null || value === undefined) {
    return schema.nullable || schema.default === undefined || !state.appliesDefaults ? null : defaultOf(schema, place, depth);
  }
  if (typeof value === "number" && !Number.isFinite(value)) {
    state.malformed.push(badRequest(place, `unsupported value: ${value}`, "Must be a finite number, or text in quotes."));
  }
  if (typeof value !== "object") return decodeScalar(value);
  // A list that preserves unknown fields passes that on to its items, but an object does not to its properties.
  const keeps = inherits || schema["x-kubernetes-preserve-unknown-fields"] === true;
  if (!Array.isArray(value)) return decodeObject(state, value as JsonObject, schema, place, depth, keeps, parent);
  return value.map((item, index) => decodeValue(state, item, schema.items ?? nothing, childPath(place, index), depth + 1, keeps));
}

export function decode(resource: JsonObject, schema: Schema, { appliesDefaults = true } = {}): Decoded {
  const state: Decoding = { unknownFields: [], malformed: [], values: 0, appliesDefaults };
  try {
    const object = decodeValue(state, resource, schema, undefined, 0) as JsonObject;
    return { object, unknownFields: state.unknownFields, malformed: state.malformed };
  } catch (error) {
    if (!(error instanceof OverLimit)) throw error;
    const refusal = badRequest(
      undefined,
      `the resource ${error.message}`,
      `The resource ${error.message}, which is more than can be checked.`,
    );
    return { object: {}, unknownFields: [], malformed: [refusal] };
  }
}

/** The server defaults what it reads back from storage, so a status that it dropped returns as the default status. */
export function withDefaultStatus(object: JsonObject, schema: Schema): JsonObject {
  const status = propertySchema(schema, "status");
  if (object.status !== undefined || status?.default === undefined) return object;
  return { ...object, status: defaultOf(status, toFieldPath(["status"]), 1) };
}
