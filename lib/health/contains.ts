import type { FieldChange } from "@/lib/model/merge-patch";
import { isJsonObject, valueAt, type Json, type Path } from "@/lib/model/resource";

export interface ContainsOptions {
  /** Lets the live list have more items, in any order. By default, lists have the same length and are compared by position. */
  allowExtraItems?: boolean;
  /** Names further pairs of values that count as a match. It is asked at every depth. */
  alsoMatches?(live: Json | undefined, wanted: Json | undefined, path: Path): boolean;
}

/** The fields that stop `live` from containing `wanted`. In each, `before` is the wanted value and `after` is the live one. */
export function mismatches(live: Json | undefined, wanted: Json | undefined, options: ContainsOptions, path: Path = []): FieldChange[] {
  if ((live ?? null) === (wanted ?? null) || options.alsoMatches?.(live, wanted, path)) return [];
  if (isJsonObject(wanted) && (live === undefined || isJsonObject(live))) {
    return Object.entries(wanted).flatMap(([key, value]) => mismatches(valueAt(live, [key]), value, options, [...path, key]));
  }
  if (Array.isArray(wanted) && options.allowExtraItems) {
    const items = Array.isArray(live) ? live : [];
    if (wanted.every((item) => items.some((candidate) => contains(candidate, item, options)))) return [];
  } else if (Array.isArray(wanted) && Array.isArray(live) && wanted.length === live.length) {
    return wanted.flatMap((item, index) => mismatches(live[index], item, options, [...path, index]));
  }
  return [{ path, before: wanted, after: live }];
}

/**
 * Whether a live value has everything that was asked for. It may have further keys, because defaults, webhooks and syncers
 * all add some. A wanted value of `null` or `undefined` asks for the field to be absent.
 */
export function contains(live: Json | undefined, wanted: Json | undefined, options: ContainsOptions = {}): boolean {
  return mismatches(live, wanted, options).length === 0;
}
