// Decodes a CRD strictly, as the API server does before it validates one.
import { formatNamed } from "@/lib/cel/formats";
import { goTypeOf, isInt64 } from "@/lib/cel/go/print";
import { isJsonObject, type Json, type JsonObject } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { decode } from "../decode";
import { badRequest, fieldError } from "../errors";
import { childPath, formatField, toFieldPath, toPath, type FieldPath } from "../field-path";
import { explainWrongType, plainUnknownField, preview } from "../plain-messages";
import type { CrdVerdict, DecodedCrd } from "./contract";
import { crdType, schemaFields, type GoType } from "./go-types";

const maxDepth = 400;

interface Decoding {
  verdict: CrdVerdict;
  /** Under `items` and `additionalProperties`, the server drops an unknown keyword without a word. */
  isLenient: boolean;
  depth: number;
}

const mendsByField = new Map([
  ["type", "Name one type. For a value that may be null, add nullable: true."],
  ["required", "List the names of the required fields under `required` of the object that holds them."],
  ["exclusiveMinimum", "Must be true or false. Put the number in minimum."],
  ["exclusiveMaximum", "Must be true or false. Put the number in maximum."],
]);

const replacements = new Map([
  ["const", "Use enum with one value."],
  ["examples", "Use example with one value."],
  ["version", "List it under versions."],
  ...["validation", "subresources", "additionalPrinterColumns"].map((key) => [key, "It belongs in each item of versions."] as const),
]);

function mismatch({ verdict }: Decoding, at: FieldPath, type: string, value: Json): undefined {
  const explanation = explainWrongType(type, value);
  const mend = at?.parent?.step !== "additionalPrinterColumns" && mendsByField.get(String(at?.step));
  verdict.errors.push(badRequest(at, `cannot unmarshal ${goTypeOf(value)} into a field of type ${type}`, mend || explanation));
}

function unknownField(at: FieldPath, key: string, fields: Record<string, GoType>, value: Json | undefined): FieldError {
  // An error from decoding writes a map's key after a dot, not in brackets.
  const keyPath = toFieldPath([...toPath(at), key]);
  const looksLikeSchema = fields === schemaFields && isJsonObject(value) && typeof value.type === "string";
  const mend = looksLikeSchema ? 'It belongs under "properties": check its indentation.' : replacements.get(key);
  const properties = Object.fromEntries(Object.keys(fields).map((name) => [name, {}]));
  const plain = mend ? `There is no field ${preview(key)} here. ${mend}` : plainUnknownField(key, { properties }, undefined);
  return fieldError(keyPath, "UnknownField", `unknown field "${formatField(keyPath)}"`, plain);
}

function isZero(value: Json, type: GoType): boolean {
  if (typeof type === "string") return /^(string|boolean|integer|bytes)$/.test(type) && !value;
  return !("fields" in type) && Object.keys(value as object).length === 0;
}

function decodeStruct(state: Decoding, value: Json, fields: Record<string, GoType>, at: FieldPath): Json | undefined {
  if (!isJsonObject(value)) return mismatch(state, at, "object", value);
  const struct: JsonObject = {};
  for (const [key, member] of Object.entries(value)) {
    if (!Object.hasOwn(fields, key)) {
      const error = unknownField(at, key, fields, member);
      if (state.isLenient) state.verdict.warnings.push({ ...error, plain: `${error.plain} Kubernetes ignores it.` });
      else state.verdict.errors.push(error);
    } else if (member !== null && member !== undefined) {
      const decoded = decodeValue(state, member, fields[key]!, childPath(at, key));
      if (decoded === undefined) continue;
      if (!isZero(decoded, fields[key]!)) struct[key] = decoded;
      // An empty list or map means nothing, but it does count as written where a keyword is not allowed at the root.
      else if (typeof decoded === "object") struct[key] = undefined;
    }
  }
  return struct;
}

/** In a list or map, null becomes the zero value of the type. */
function decodeMember(state: Decoding, value: Json | undefined, type: GoType, at: FieldPath): Json {
  const zero = type === "any" ? null : type === "string" ? "" : {};
  return (value === null || value === undefined ? zero : decodeValue(state, value, type, at)) ?? zero;
}

function decodeValue(outer: Decoding, value: Json, type: GoType, at: FieldPath): Json | undefined {
  const state = { ...outer, depth: outer.depth + 1 };
  if (state.depth > maxDepth && typeof value === "object") {
    state.verdict.errors.push(badRequest(at, "the schema is nested too deeply", "This is nested more deeply than can be checked."));
    return undefined;
  }
  if (typeof type === "object") {
    if ("fields" in type) return decodeStruct(state, value, type.fields, at);
    if ("list" in type) {
      if (!Array.isArray(value)) return mismatch(state, at, "array", value);
      return value.map((item, index) => decodeMember(state, item, type.list, childPath(at, index)));
    }
    if (!isJsonObject(value)) return mismatch(state, at, "object", value);
    const decodeEntry = ([key, member]: [string, Json | undefined]) => [
      key,
      decodeMember(state, member, type.map, childPath(at, key, true)),
    ];
    return Object.fromEntries(Object.entries(value).map(decodeEntry)) as JsonObject;
  }
  switch (type) {
    case "any":
      return value;
    case "schema":
      return decodeStruct(state, value, schemaFields, at);
    case "schema or boolean":
      return typeof value === "boolean" ? value : decodeStruct({ ...state, isLenient: true }, value, schemaFields, at);
    case "schema or list":
      if (typeof value !== "object" || (Array.isArray(value) && value.length === 0)) return undefined;
      return decodeValue({ ...state, isLenient: true }, value, Array.isArray(value) ? { list: "schema" } : "schema", at);
    case "bytes":
      if (typeof value !== "string") return mismatch(state, at, "string", value);
      if (!value || formatNamed("byte")!.accepts(value.replace(/[\r\n]/g, ""))) return value;
      state.verdict.errors.push(badRequest(at, "illegal base64 data", "Must be a PEM certificate in base64."));
      return undefined;
    default: {
      const name = type.replace("*", "");
      return (name === "integer" ? isInt64(value) : typeof value === name) ? value : mismatch(state, at, name, value);
    }
  }
}

/** Adds to the verdict what the server would refuse the request for, or drop from it. */
export function decodeCrd(verdict: CrdVerdict, resource: JsonObject): DecodedCrd {
  const { object, unknownFields, malformed } = decode({ metadata: resource.metadata ?? {} }, {});
  verdict.errors.push(...malformed, ...unknownFields);
  const { spec = {} } = decodeValue({ verdict, isLenient: false, depth: 0 }, resource, crdType, undefined) as JsonObject;
  return { metadata: object.metadata ?? {}, spec } as DecodedCrd;
}
