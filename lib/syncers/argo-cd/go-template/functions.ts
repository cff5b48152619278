// Go's built-in functions, and those of Sprig that work on numbers, lists and maps.
import { deepEqual } from "fast-equals";
import { compareText, utf8 } from "@/lib/cel/go/print";
import { distinctBy } from "@/lib/model/grouped-by";
import { checkLength, fail } from "../limits";
import { textFunctions } from "./text-functions";
import {
  asBoolean,
  asInt,
  asList,
  asMap,
  asText,
  entryOf,
  holdsOnlyText,
  isMap,
  isTrue,
  printed,
  sortedEntries,
  type GoMap,
  type Value,
} from "./values";

/** It takes as many arguments as it declares, or more if it is listed in `variadic`. */
export type TemplateFunction = (...values: Value[]) => Value;

function equals(left: Value, right: Value): boolean {
  if ((left ?? null) === null || (right ?? null) === null) return (left ?? null) === (right ?? null);
  if (typeof left !== typeof right || typeof left === "object") fail("a template compares values of different types");
  return left === right;
}

function compare(left: Value, right: Value): number {
  if (typeof left === "string") return compareText(left, asText(right));
  if (typeof left !== typeof right || !["number", "bigint"].includes(typeof left)) fail("a template compares values of different types");
  return Number(left) - Number(right);
}

function indexed(holder: Value, key: Value): Value {
  if (isMap(holder)) return entryOf(holder, asText(key)) ?? (holder[holdsOnlyText] ? "" : undefined);
  const [list, index] = [asList(holder), asInt(key)];
  return index >= 0 && index < list.length ? list[index] : fail(`a template reads item ${index} of a list of ${list.length}`);
}

/** Sprig takes what is not a number as zero. */
function toInt(value: Value): bigint {
  if (typeof value === "number") return BigInt(Math.trunc(value));
  if (typeof value !== "string") return typeof value === "object" || value === undefined ? 0n : BigInt(value);
  if (/^[-+]?0[\dxob_]|\d_/i.test(value))
    fail("a template converts a number with a leading zero or an underscore, which Slipway does not do");
  return /^[-+]?\d{1,18}(\.0+)?$/.test(value) ? BigInt(value.split(".")[0]!) : 0n;
}

function fold(values: Value[], step: (total: bigint, next: bigint) => bigint): bigint {
  return values.map(toInt).reduce((total, next) => BigInt.asIntN(64, step(total, next)));
}

const divisor = (value: Value): bigint => toInt(value) || fail("a template divides by zero");

function dig(values: Value[]): Value {
  const [fallback, root] = values.slice(-2);
  let found = root;
  for (const key of values.slice(0, -2)) {
    found = entryOf(asMap(found ?? null), asText(key));
    if (found === undefined) return fallback;
  }
  return found;
}

function kindOf(value: Value): string {
  if (value === undefined || value === null) return "invalid";
  if (typeof value === "object") return Array.isArray(value) ? "slice" : "map";
  return { boolean: "bool", number: "float64", bigint: "int" }[typeof value as string] ?? "string";
}

function sliced(list: Value[], [start = 0n, end = BigInt(list.length)]: bigint[]): Value {
  if (list.length === 0) return null;
  return 0n <= start && start <= end && end <= list.length
    ? list.slice(Number(start), Number(end))
    : fail("a template slices past a list's end");
}

/** Mergo's WithOverride: maps are merged, and anything else is replaced. */
export function mergeMaps(base: GoMap, override: GoMap): GoMap {
  const merged = { ...base, ...override };
  for (const [key, under] of Object.entries(base)) {
    const over = merged[key];
    if (over !== under && isMap(under) && isMap(over)) merged[key] = mergeMaps(under, over);
  }
  return merged;
}

const fieldsOf = (map: Value, keep: (key: string) => boolean): GoMap =>
  Object.fromEntries(sortedEntries(asMap(map)).filter(([key]) => keep(key)));
const has = (item: Value, list: Value): boolean => asList(list ?? []).some((each) => deepEqual(each, item));

/** These return a part of an argument, or something small, so their results need no measuring. */
export const lookups: Record<string, TemplateFunction> = {
  not: (value) => !isTrue(value),
  eq: (left, right, ...more) => [right, ...more].some((each) => equals(left, each)),
  ne: (left, right) => !equals(left, right),
  lt: (left, right) => compare(left, right) < 0,
  le: (left, right) => compare(left, right) <= 0,
  gt: (left, right) => compare(left, right) > 0,
  ge: (left, right) => compare(left, right) >= 0,
  index: (holder, ...keys) => keys.reduce(indexed, holder),
  default: (fallback, ...given) => (isTrue(given[0]) ? given[0] : fallback),
  empty: (value) => !isTrue(value),
  coalesce: (...values) => values.find(isTrue),
  ternary: (yes, no, condition) => (asBoolean(condition) ? yes : no),
  kindIs: (kind, value) => kindOf(value) === asText(kind),
  get: (map, key) => (entryOf(asMap(map), asText(key)) === undefined ? "" : asMap(map)[asText(key)]),
  hasKey: (map, key) => entryOf(asMap(map), asText(key)) !== undefined,
  dig: (key, fallback, root, ...more) => dig([key, fallback, root, ...more]),
  first: (list) => asList(list)[0],
  last: (list) => asList(list).at(-1),
};

export const functions: Record<string, TemplateFunction> = {
  ...lookups,
  ...textFunctions,
  len: (value) => BigInt((typeof value === "string" ? utf8(value) : isMap(value) ? sortedEntries(value) : asList(value)).length),
  fail: (message) => fail(`its template fails with "${asText(message)}"`),

  int: toInt,
  int64: toInt,
  atoi: (text) => (/^[-+]?\d{1,18}$/.test(asText(text)) ? BigInt(asText(text)) : 0n),
  add: (...values) => fold([0n, ...values], (total, next) => total + next),
  add1: (value) => toInt(value) + 1n,
  sub: (left, right) => toInt(left) - toInt(right),
  mul: (first, ...values) => fold([first, ...values], (total, next) => total * next),
  div: (left, right) => toInt(left) / divisor(right),
  mod: (left, right) => toInt(left) % divisor(right),
  max: (first, ...values) => fold([first, ...values], (total, next) => (next > total ? next : total)),
  min: (first, ...values) => fold([first, ...values], (total, next) => (next < total ? next : total)),
  until(count) {
    const length = Math.abs(asInt(count));
    checkLength(length);
    return Array.from({ length }, (_, index) => BigInt(index * Math.sign(asInt(count))));
  },

  list: (...items) => items,
  rest: (list) => asList(list).slice(1),
  initial: (list) => asList(list).slice(0, -1),
  reverse: (list) => asList(list).toReversed(),
  append: (list, item) => [...asList(list), item],
  prepend: (list, item) => [item, ...asList(list)],
  concat: (...lists) => lists.flatMap(asList),
  slice: (list, ...bounds) => sliced(asList(list), bounds.map(toInt)),
  has,
  without: (list, ...items) => asList(list).filter((item) => !has(item, items)),
  compact: (list) => asList(list).filter(isTrue),
  uniq: (list) => distinctBy(asList(list), (item) => `${kindOf(item)} ${printed(item)}`),
  sortAlpha: (list) =>
    asList(list)
      .flatMap((item) => (item === null || item === undefined ? [] : printed(item)))
      .sort(compareText),

  dict: (...pairs) =>
    Object.fromEntries(pairs.flatMap((key, at) => (at % 2 ? [] : [[printed(key), at + 1 < pairs.length ? (pairs[at + 1] ?? null) : ""]]))),
  keys: (...maps) => maps.flatMap((map) => sortedEntries(asMap(map)).map(([key]) => key)),
  pick: (map, ...keys) => fieldsOf(map, (key) => keys.includes(key)),
  omit: (map, ...keys) => fieldsOf(map, (key) => !keys.includes(key)),
  deepCopy: (value) => value,
  mergeOverwrite: (map, ...maps) => [map, ...maps].map(asMap).reduce(mergeMaps),
};

export const variadic = new Set(
  `eq index default coalesce dig add mul max min list concat slice without dict keys pick omit mergeOverwrite
  print println printf cat quote squote slugify`.split(/\s+/),
);
