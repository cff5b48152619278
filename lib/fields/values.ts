import { deepEqual } from "fast-equals";
import { isJsonObject, valueAt, type Json, type JsonObject, type Path } from "@/lib/model/resource";
import { childOf, type Field } from "./field";

export function pathKey(path: Path): string {
  return JSON.stringify(path);
}

export function isWithin(path: Path, ancestor: Path): boolean {
  return ancestor.length <= path.length && ancestor.every((step, index) => step === path[index]);
}

/** The value of a field that has just been added. It includes required objects, so that their missing fields are reported one by one. */
export function blankOf(field: Field): Json {
  if (field.shape === "list") return [];
  if (field.shape === "map" || field.shape === "free-form") return {};
  if (field.shape !== "group") return "";
  return Object.fromEntries(
    field.fields.filter(({ required, shape }) => required && shape === "group").map((child) => [child.key, blankOf(child)]),
  );
}

export function isBlank(field: Field, value: Json | undefined): boolean {
  return value === undefined || deepEqual(value, blankOf(field)) || (isJsonObject(value) && Object.keys(value).length === 0);
}

/** A new key goes where the form has it, so the YAML reads in the same order whichever field was filled first. */
function withEntry(field: Field | undefined, object: JsonObject, key: string, value: Json | undefined): JsonObject {
  const entries = Object.entries(object);
  const present = entries.findIndex(([other]) => other === key);
  const order = field?.shape === "group" ? field.fields.map((child) => child.key) : [];
  const later = order.includes(key) ? entries.findIndex(([other]) => order.indexOf(other) > order.indexOf(key)) : -1;
  const added: [string, Json][] = value === undefined ? [] : [[key, value]];
  if (present >= 0) entries.splice(present, 1, ...added);
  else entries.splice(later < 0 ? entries.length : later, 0, ...added);
  return Object.fromEntries(entries);
}

/**
 * The resource with one value set, or removed when it is undefined. Neither argument is modified.
 * An optional object or list that a removal leaves empty is removed too, unless `keeps` returns true for its path.
 */
export function withValue(
  root: Field,
  resource: JsonObject,
  path: Path,
  value: Json | undefined,
  keeps = (_path: Path): boolean => false,
): JsonObject {
  function write(field: Field | undefined, current: Json | undefined, depth: number): Json | undefined {
    const step = path[depth];
    if (step === undefined) return value;
    const start = current ?? (field && blankOf(field));
    const child = write(childOf(field, step), valueAt(start, [step]), depth + 1);
    const written =
      typeof step === "number"
        ? (Array.isArray(start) ? start : []).toSpliced(step, 1, ...(child === undefined ? [] : [child]))
        : withEntry(field, isJsonObject(start) ? start : {}, step, child);
    const stays = !field || field.isItem || (field.shape === "group" && (field.required || keeps(path.slice(0, depth))));
    return value === undefined && !stays && isBlank(field, written) ? undefined : written;
  }
  return write(root, resource, 0) as JsonObject;
}

/** Merges values into a resource. Objects are merged and lists are replaced. Unlike in a merge patch, null is an ordinary value. */
export function withValues(root: Field, resource: JsonObject, values: Json, path: Path = []): JsonObject {
  const entries = isJsonObject(values) ? (Object.entries(values) as [string, Json][]) : [];
  if (entries.length > 0) return entries.reduce((merged, [key, value]) => withValues(root, merged, value, [...path, key]), resource);
  return isJsonObject(values) && isJsonObject(valueAt(resource, path)) ? resource : withValue(root, resource, path, values);
}

/** A short summary that identifies an item or a folded group: the item's keys in a keyed list, or else its first values. */
export function summariseValue(value: Json | undefined, keys: string[] = []): string {
  const words: string[] = [];
  function gather(node: Json | undefined): void {
    if (words.length >= 4 || node === undefined || node === "") return;
    if (typeof node !== "object" || node === null) words.push(String(node).slice(0, 60));
    else for (const [key, child] of Object.entries(node)) gather(typeof child === "boolean" ? `${key}: ${child}` : child);
  }
  if (keys.length > 0) keys.forEach((key) => gather(valueAt(value, [key])));
  else gather(value);
  return words.join(" · ");
}
