import { spend } from "../cost";
import { binaryOperators, contains } from "../operators";
import { CelList, Optional, compare, equals, fail, isOrdered, read, typeOf, noSuchOverload, type Slot, type Value } from "../values";
import type { Library } from "./overloads";

function itemsOf(list: CelList): Value[] {
  spend(list.slots.length);
  return list.items;
}

/** The API server picks the overload by the first item, so an unordered first item gives a different error from a later one. */
function orderedItems(list: CelList, name: string): Value[] {
  const items = itemsOf(list);
  const unordered = items.findIndex((item) => !isOrdered(item));
  return unordered < 0 ? items : noSuchOverload(unordered === 0 ? `${name}(list)` : undefined);
}

/** The server skips a pair that it cannot order. */
function orderOf(left: Value, right: Value): number {
  const kindOf = (value: Value): string => typeOf(value).replace(/^(u?int|double)$/, "number");
  return kindOf(left) === kindOf(right) && !Number.isNaN(left) && !Number.isNaN(right) ? compare(left, right) : 0;
}

function extreme(name: string, sign: number): (list: CelList) => Value {
  return (list) => {
    const items = orderedItems(list, name);
    return items.length > 0
      ? items.reduce((best, item) => (orderOf(item, best) === sign ? item : best))
      : fail(`${name} called on empty list`);
  };
}

function sum(list: CelList): Value {
  const items = itemsOf(list);
  if (items.length === 0) return list.zero;
  return /^(u?int|double|.*Duration)$/.test(typeOf(items[0]!))
    ? items.reduce((total, item) => binaryOperators["+"](total, item))
    : noSuchOverload("sum(list)");
}

/** Takes pairs of a key and an item. */
export function sortedBy(pairs: [Value, Value][]): CelList {
  spend(pairs.length * Math.log2(pairs.length + 1));
  if (pairs.some(([key]) => typeOf(key) !== typeOf(pairs[0]![0]))) fail("list elements must have the same type");
  return new CelList(pairs.toSorted(([left], [right]) => compare(left, right)).map(([, item]) => item));
}

function flatten(list: CelList, depth = 1n): CelList {
  if (depth < 0n) fail("level must be non-negative");
  return new CelList(itemsOf(list).flatMap((item) => (item instanceof CelList && depth > 0n ? flatten(item, depth - 1n).slots : [item])));
}

function slice({ slots }: CelList, from: bigint, to: bigint): CelList {
  const refuse = (problem: string): never => fail(`cannot slice(${from}, ${to}), ${problem}`);
  if (from < 0n || to < 0n) refuse("negative indexes not supported");
  if (from > to) refuse("start index must be less than or equal to end index");
  if (to > slots.length) refuse(`list is length ${slots.length}`);
  spend(Number(to - from));
  return new CelList(slots.slice(Number(from), Number(to)));
}

function distinct(list: CelList): CelList {
  const kept = new CelList([]);
  for (const item of list.items) if (!contains(kept, item)) kept.slots.push(item);
  return kept;
}

function range(count: bigint): CelList {
  const length = Math.max(Number(count), 0);
  spend(length);
  return new CelList(Array.from({ length }, (_, index) => BigInt(index)));
}

const optionalOf = (slot: Slot | undefined): Optional => (slot === undefined ? Optional.none : new Optional(read(slot)));
const containsAll = (list: CelList, wanted: CelList): boolean => wanted.items.every((item) => contains(list, item));

export const lists: Library = {
  "list isSorted()": (list: CelList) =>
    orderedItems(list, "isSorted").every((item, at, items) => at === 0 || orderOf(items[at - 1]!, item) <= 0),
  "list sum()": sum,
  "list min()": extreme("min", -1),
  "list max()": extreme("max", 1),
  "list indexOf(dyn)": (list: CelList, wanted: Value) => BigInt(itemsOf(list).findIndex((item) => equals(item, wanted))),
  "list lastIndexOf(dyn)": (list: CelList, wanted: Value) => BigInt(itemsOf(list).findLastIndex((item) => equals(item, wanted))),
  "list first()": ({ slots }: CelList) => optionalOf(slots[0]),
  "list last()": ({ slots }: CelList) => optionalOf(slots.at(-1)),
  "list sort()": (list: CelList) => sortedBy(orderedItems(list, "sort").map((item) => [item, item])),
  "list reverse()": (list: CelList) => new CelList(itemsOf(list).reverse()),
  "list distinct()": distinct,
  "list flatten()": flatten,
  "list flatten(int)": flatten,
  "list slice(int, int)": slice,
  "lists.range(int)": range,
  "sets.contains(list, list)": containsAll,
  "sets.equivalent(list, list)": (left: CelList, right: CelList) => containsAll(left, right) && containsAll(right, left),
  "sets.intersects(list, list)": (left: CelList, right: CelList) => left.items.some((item) => contains(right, item)),
};
