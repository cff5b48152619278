import { compareText, printFloat } from "@/lib/cel/go/print";
import { isJsonObject, type Json } from "@/lib/model/resource";
import { checkLength, fail, maxNesting } from "../limits";

/** A number is a float64, as every number from JSON is, and a bigint is an int. Undefined is a missing value, and null is nil. */
export type Value = undefined | null | boolean | number | bigint | string | Value[] | GoMap;

/** Marks a `map[string]string`, in which an absent key gives empty text. */
export const holdsOnlyText = Symbol("holdsOnlyText");
/** Marks a map of a cluster's labels or annotations, which has more keys than Git shows. */
export const isIncomplete = Symbol("isIncomplete");

export interface GoMap {
  [key: string]: Value;
  [holdsOnlyText]?: boolean;
  [isIncomplete]?: boolean;
}

export function isMap(value: unknown): value is GoMap {
  return isJsonObject(value);
}

export function failOnClusterMetadata(): never {
  return fail("it reads a cluster's labels or annotations, which are not in Git");
}

export function entryOf(map: GoMap, key: string): Value {
  if (Object.hasOwn(map, key)) return map[key];
  return map[isIncomplete] ? failOnClusterMetadata() : undefined;
}

export function sortedEntries(map: GoMap): [string, Value][] {
  if (map[isIncomplete]) failOnClusterMetadata();
  return Object.entries(map).sort(([left], [right]) => compareText(left, right));
}

export function isTrue(value: Value): boolean {
  if (Array.isArray(value)) return value.length > 0;
  return isMap(value) ? Object.keys(value).length > 0 || sortedEntries(value).length > 0 : Boolean(value);
}

/** The verb `%v`. Unlike the API server's numbers, a whole number from JSON is a float here, so a million is 1e+06. */
export function printed(value: Value): string {
  if (value === undefined || value === null) return "<nil>";
  if (Array.isArray(value)) return `[${value.map(printed).join(" ")}]`;
  if (!isMap(value)) return typeof value === "number" ? printFloat(value) : String(value);
  const fields = sortedEntries(value).map(([key, field]) => `${key}:${printed(field)}`);
  return `map[${fields.join(" ")}]`;
}

export function jsonOf(value: Value): Json {
  if (Array.isArray(value)) return value.map(jsonOf);
  if (isMap(value)) return Object.fromEntries(sortedEntries(value).map(([key, field]) => [key, jsonOf(field)]));
  return typeof value === "bigint" ? Number(value) : (value ?? null);
}

/** Roughly the length of the value as text. It stops early, since a list that holds itself twice over doubles at each level. */
export function sizeOf(value: Value, depth = 0): number {
  if (typeof value !== "object" || value === null) return typeof value === "string" ? value.length : 1;
  if (depth > maxNesting) fail(`a value is nested more than ${maxNesting} deep, which is the most that Slipway reads`);
  let size = 1;
  for (const member of Array.isArray(value) ? value : Object.entries(value).flat()) checkLength((size += 2 + sizeOf(member, depth + 1)));
  return size;
}

function wrongType(value: Value, wanted: string): never {
  const kind = Array.isArray(value) ? "a list" : isMap(value) ? "a map" : typeof value === "string" ? "text" : printed(value);
  return fail(`a template has ${value === undefined ? "a missing value" : kind} where it needs ${wanted}`);
}

export const asText = (value: Value): string => (typeof value === "string" ? value : wrongType(value, "text"));
export const asInt = (value: Value): number => (typeof value === "bigint" ? Number(value) : wrongType(value, "an int"));
export const asBoolean = (value: Value): boolean => (typeof value === "boolean" ? value : wrongType(value, "true or false"));
export const asList = (value: Value): Value[] => (Array.isArray(value) ? value : wrongType(value, "a list"));
export const asMap = (value: Value): GoMap => (isMap(value) ? value : value === undefined ? {} : wrongType(value, "a map"));
