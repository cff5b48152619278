import { isJsonObject, type Json, type Path } from "./resource";

/** Each value that is neither a map nor a list, with its path. */
export function leavesOf(value: unknown, path: Path = []): [Path, Json][] {
  if (Array.isArray(value)) return value.flatMap((item, index) => leavesOf(item, [...path, index]));
  if (isJsonObject(value)) return Object.entries(value).flatMap(([key, field]) => leavesOf(field, [...path, key]));
  return value === undefined ? [] : [[path, value as Json]];
}

/** A copy in which each text value has been through `change`. Keys stay as they are. */
export function mapStrings<Value>(value: Value, change: (text: string) => string): Value {
  if (typeof value === "string") return change(value) as Value;
  if (Array.isArray(value)) return value.map((item: unknown) => mapStrings(item, change)) as Value;
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, mapStrings(field, change)])) as Value;
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.length <= path.length && prefix.every((step, index) => String(step) === String(path[index]));
}
