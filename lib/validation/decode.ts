// Decodes a request's body as the API server does before it validates: it prunes unknown fields, drops nulls and applies defaults.
import { formatNamed } from "@/lib/cel/formats";
import { goTypeOf, wellFormed } from "@/lib/cel/go/print";
import { parseRfc3339, printRfc3339, second, wholeSeconds } from "@/lib/cel/go/time";
import type { Schema } from "@/lib/model/crd";
import { isJsonObject, setField, type Json, type JsonObject } from "@/lib/model/resource";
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

const put = (object: JsonObject, key: string, value: Json): void => setField(object, wellFormed(key), value);

const canReportMore = ({ unknownFields }: Decoding): boolean => unknownFields.length < limits.errors;

/** The API server puts the field in quotes, but escapes nothing in it. */
function reportUnknown(state: Decoding, at: FieldPath, key: string, schema: Schema, parent?: Schema): void {
  if (!canReportMore(state)) return;
  const keyPath = childPath(at, wellFormed(key));
  state.unknownFields.push(
    fieldError(keyPath, "UnknownField", `unknown field "${formatField(keyPath)}"`, plainUnknownField(key, schema, parent)),
  );
}

function reportMalformed(state: Decoding, at: FieldPath, type: string, value: unknown): void {
  if (state.malformed.length >= limits.errors) return;
  state.malformed.push(badRequest(at, `cannot unmarshal ${goTypeOf(value)} into a field of type ${type}`, explainWrongType(type, value)));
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

function decodeTime(state: Decoding, text: string, at: FieldPath): Json {
  try {
    return printRfc3339({ sinceEpoch: wholeSeconds(parseRfc3339(text).sinceEpoch) * second, offset: 0 });
  } catch (error) {
    state.malformed.push(badRequest(at, (error as Error).message, `Must be ${formatNamed("date-time")!.description}.`));
    return null;
  }
}

/**
 * The API server decodes metadata into a Go struct.
 * A wrong type fails the request, null becomes a zero value, and most zero values are dropped.
 */
function decodeStruct(state: Decoding, value: unknown, schema: Schema, at: FieldPath, depth: number, parent?: Schema): Json {
  if (schema.type === undefined) return decodeValue(state, value, anything, at, depth);
  if (value === null || value === undefined) return schema.type === "string" ? "" : decodeStruct(state, {}, schema, at, depth);
  if (!hasType(value, schema.type)) {
    reportMalformed(state, at, schema.type, value);
    return null;
  }
  if (Array.isArray(value)) return value.map((item, index) => decodeStruct(state, item, schema.items!, childPath(at, index), depth + 1));
  if (schema.format) return decodeTime(state, value as string, at);
  if (!isJsonObject(value)) return decodeScalar(value);

  const copy: JsonObject = {};
  for (const key of schema.required ?? []) copy[key] = "";
  for (const key of Object.keys(value)) {
    const [member, field] = [value[key], fieldSchema(schema, key)];
    if (member === undefined) continue;
    if (!field) reportUnknown(state, at, key, schema, parent);
    else if (member !== null || !schema.properties) {
      const decoded = decodeStruct(state, member, field, childPath(at, key), depth + 1);
      if (!schema.properties || field.nullable || !isEmpty(decoded)) put(copy, key, decoded);
    }
  }
  return copy;
}

function isDroppedNull(value: unknown, schema: Schema | undefined): boolean {
  return value === null && schema !== undefined && !schema.nullable && schema.default === undefined;
}

/** In embedded metadata, a null that has a schema is dropped first. Otherwise the Go struct would turn it into an empty string. */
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
  at: FieldPath,
  depth: number,
  preservesUnknown: boolean,
  parent?: Schema,
): JsonObject {
  const copy: JsonObject = {};
  const isResource = !at || schema["x-kubernetes-embedded-resource"];
  const prunes = !preservesUnknown && schema.additionalProperties === undefined;
  for (const key of Object.keys(value)) {
    const field = fieldSchema(schema, key);
    // Reading a member of a huge object is slow, so a member that will be neither kept nor reported is skipped.
    if (!field && prunes && !canReportMore(state) && !(isResource && resourceKeys.has(key))) continue;
    const member = value[key];
    if (member === undefined) continue;
    if (isDroppedNull(member, field)) continue;
    const keyPath = childPath(at, key, !schema.properties && field !== undefined);
    if (isResource && key === "metadata") {
      copy[key] = decodeStruct(state, at ? withoutNulls(member, field) : member, metadataSchema, keyPath, depth + 1, schema);
    } else if (isResource && (key === "apiVersion" || key === "kind")) {
      if (typeof member === "string") copy[key] = member;
      else if (member !== null || field?.default === undefined) reportMalformed(state, keyPath, "string", member);
    } else if (field) put(copy, key, decodeValue(state, member, field, keyPath, depth + 1, false, schema));
    // `additionalProperties: true` keeps a key, but has no schema for what is under it.
    else if (schema.additionalProperties !== undefined) put(copy, key, decodeValue(state, member, nothing, keyPath, depth + 1));
    else if (preservesUnknown) put(copy, key, decodeValue(state, member, anything, keyPath, depth + 1));
    // An error from pruning writes a map's key after a dot, not in brackets, so the path is rebuilt without that distinction.
    else reportUnknown(state, toFieldPath(toPath(at)), key, schema, parent);
  }
  if (!state.appliesDefaults) return copy;
  for (const [key, field] of defaultedProperties(schema)) {
    if (Object.hasOwn(copy, key)) continue;
    put(copy, key, isResource && key === "metadata" ? structuredClone(field.default!) : defaultOf(field, childPath(at, key), depth + 1));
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

function defaultOf(schema: Schema, at: FieldPath, depth: number): Json {
  return decodeValue({ unknownFields: [], malformed: [], values: 0, appliesDefaults: true }, schema.default, schema, at, depth);
}

function decodeValue(
  state: Decoding,
  value: unknown,
  schema: Schema,
  at: FieldPath,
  depth: number,
  inheritsPreserve = false,
  parent?: Schema,
): Json {
  if (depth > limits.depth) throw new OverLimit(`is nested more than ${limits.depth} levels deep`);
  if (++state.values > limits.values) throw new OverLimit(`holds more than ${limits.values.toLocaleString("en")} values`);
  if (value === null || value === undefined) {
    return schema.nullable || schema.default === undefined || !state.appliesDefaults ? null : defaultOf(schema, at, depth);
  }
  if (typeof value === "number" && !Number.isFinite(value)) {
    state.malformed.push(badRequest(at, `unsupported value: ${value}`, "Must be a finite number, or text in quotes."));
  }
  if (typeof value !== "object") return decodeScalar(value);
  // A list passes x-kubernetes-preserve-unknown-fields on to its items, but an object does not pass it on to its properties.
  const preservesUnknown = inheritsPreserve || schema["x-kubernetes-preserve-unknown-fields"] === true;
  if (!Array.isArray(value)) return decodeObject(state, value as JsonObject, schema, at, depth, preservesUnknown, parent);
  return value.map((item, index) => decodeValue(state, item, schema.items ?? nothing, childPath(at, index), depth + 1, preservesUnknown));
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

/** The API server applies defaults when it reads from storage, so a status that it dropped comes back as the default status. */
export function withDefaultStatus(object: JsonObject, schema: Schema): JsonObject {
  const status = propertySchema(schema, "status");
  if (object.status !== undefined || status?.default === undefined) return object;
  return { ...object, status: defaultOf(status, toFieldPath(["status"]), 1) };
}
