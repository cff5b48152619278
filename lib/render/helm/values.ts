// How Helm combines a release's layers of values.
import { withValue } from "@/lib/manifests/edit";
import { isJsonObject, valueAt, type Json, type JsonObject, type Path } from "@/lib/model/resource";

/** Helm refuses a larger index in a parameter's name. */
const mostIndex = 65_536;

/** Maps are merged, and anything else is replaced. A null stays, to remove the chart's default later. */
export function mergeValues(lower: JsonObject, upper: JsonObject): JsonObject {
  const merged = Object.entries(upper).map(([key, value]) => {
    const below = valueAt(lower, [key]);
    return [key, isJsonObject(value) && isJsonObject(below) ? mergeValues(below, value) : value];
  });
  return { ...lower, ...Object.fromEntries(merged) };
}

/** A null removes a key that the chart has, and is otherwise kept. */
export function withDefaults(defaults: JsonObject, given: JsonObject): JsonObject {
  const entries = Object.keys({ ...defaults, ...given }).flatMap((key) => {
    const [fallback, value] = [valueAt(defaults, [key]), valueAt(given, [key])];
    if (value === null ? fallback !== undefined : value === undefined && fallback === null) return [];
    const merges = isJsonObject(fallback) && (value === undefined || isJsonObject(value));
    return [[key, merges ? withDefaults(fallback, (value ?? {}) as JsonObject) : value === undefined ? fallback : value]];
  });
  return Object.fromEntries(entries);
}

/** Reads a parameter's name, such as `ingress.hosts[0]` or `annotations.example\.io/team`. */
export function parameterPath(name: string): Path {
  return [...name.matchAll(/\[(\d+)\]|((?:\\.|[^.[\\])+)/g)].map(([, index, key]) =>
    index === undefined ? key!.replace(/\\(.)/g, "$1") : Math.min(Number(index), mostIndex),
  );
}

/** A parameter's value as `--set` types it, or with `isText` as `--set-string` does. */
export function parameterValue(text: string, isText: boolean): Json {
  if (/^\{.*\}$/s.test(text))
    return text
      .slice(1, -1)
      .split(/(?<!\\),/)
      .map((item) => parameterValue(item, isText));
  const value = text.replace(/\\(.)/gs, "$1");
  if (isText) return value;
  if (/^(true|false|null)$/i.test(value)) return JSON.parse(value.toLowerCase()) as Json;
  return /^(0|[1-9]\d{0,14}|[-+]\d{1,15})$/.test(value) ? Number(value) : value;
}

/** Sets a value as `--set` does, which makes the maps and lists on the way. */
export function withParameter(root: Json | undefined, [step, ...rest]: Path, value: Json): Json {
  if (step === undefined) return value;
  if (typeof step === "string")
    return withValue(isJsonObject(root) ? root : {}, [step], withParameter(valueAt(root, [step]), rest, value))!;
  const list = Array.isArray(root) ? root : [];
  const items = Array.from({ length: Math.max(list.length, step + 1) }, (_, index) => list[index] ?? null);
  return items.with(step, withParameter(list[step], rest, value));
}
