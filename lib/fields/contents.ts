// Edits of a list, a map or a group as a whole. Text that is not part of the value yet moves with its row.
import { isJsonObject, type Json, type Path } from "@/lib/model/resource";
import type { Field } from "./field";
import type { FormValues } from "./form-values";
import { isWithin } from "./values";

export type Unreadable = FormValues["unreadable"];

/** A field's value, and the unreadable text inside it, with paths that start at the field. */
export interface Contents {
  value: Json | undefined;
  unreadable: Unreadable;
}

export const noContents: Contents = { value: undefined, unreadable: [] };

/** A list or a map goes with its last row, unless it is itself a row. */
export function unlessEmpty({ isItem }: Field, contents: Contents): Contents {
  return isItem || Object.keys(contents.value ?? {}).length > 0 ? contents : noContents;
}

export function unreadableWithin(all: Unreadable, path: Path): Unreadable {
  return all.filter((entry) => isInside(entry, path)).map((entry) => ({ ...entry, path: entry.path.slice(path.length) }));
}

export function withUnreadableWithin(all: Unreadable, path: Path, inside: Unreadable): Unreadable {
  return [...all.filter((entry) => !isInside(entry, path)), ...inside.map((entry) => ({ ...entry, path: [...path, ...entry.path] }))];
}

/** A key belongs to its map, not to the value beside it. */
function isInside(entry: Unreadable[number], path: Path): boolean {
  return isWithin(entry.isKey ? entry.path.slice(0, -1) : entry.path, path);
}

function moved(unreadable: Unreadable, steps: Map<Path[number], Path[number]>): Unreadable {
  return unreadable.flatMap((entry) => {
    const step = steps.get(entry.path[0]!);
    return step === undefined ? [] : [{ ...entry, path: entry.path.with(0, step) }];
  });
}

/** A list with the items at these indexes, in this order. */
export function arranged({ value, unreadable }: Contents, order: number[]): Contents {
  const items = Array.isArray(value) ? value : [];
  return { value: order.map((index) => items[index]!), unreadable: moved(unreadable, new Map(order.map((from, to) => [from, to]))) };
}

/** A map's row. `text` is what its key's box shows. It differs from `key` only while `problem` says why it cannot be the key. */
export interface MapRow {
  key: string;
  text: string;
  problem?: string;
  value: Json | undefined;
}

/** A key that has a field of its own, with what to tell someone who types it. */
export type Reserved = ReadonlyMap<string, string>;

export type MapContents = Contents & {
  /** Each row's new key, by its old one. */
  keys: Map<string, string>;
};

export function mapRowsOf({ value, unreadable }: Contents): MapRow[] {
  return Object.entries(isJsonObject(value) ? value : {}).map(([key, entry]) => {
    const pending = unreadable.find(({ path, isKey }) => isKey && path.length === 1 && path[0] === key);
    return { key, text: pending?.text ?? key, problem: pending?.problem, value: entry };
  });
}

/**
 * Works out every key again from what the boxes show, so that the result does not depend on the order of the edits. A row whose text
 * is another's key gets a stand-in key, and an error that keeps the form from being sent.
 */
function withRows({ unreadable }: Contents, rows: MapRow[], reserved: Reserved): MapContents {
  const holders = new Map(rows.filter(({ key, text }) => text === key).map((row) => [row.key, row]));
  const keys = new Map([...holders.keys()].map((key) => [key, key]));
  const claim = (key: string, row: MapRow): boolean => {
    if (holders.has(key) || reserved.has(key)) return false;
    holders.set(key, row);
    keys.set(row.key, key);
    return true;
  };
  const clashing = rows.filter((row) => row.text !== row.key && !claim(row.text.trim(), row));
  const pending = clashing.map((row) => {
    const wanted = row.text.trim();
    let copy = 2;
    while (!claim(`${wanted || "key"}-${copy}`, row)) copy++;
    const problem = reserved.get(wanted) ?? (wanted ? "Another entry has this key." : "Give this entry a key.");
    return { path: [keys.get(row.key)!], text: row.text, problem, isKey: true };
  });
  const inValues = unreadable.filter(({ path, isKey }) => !isKey || path.length > 1);
  const value = Object.fromEntries(rows.map((row) => [keys.get(row.key)!, row.value]));
  return { value, unreadable: [...moved(inValues, keys), ...pending], keys };
}

export function withKeyTyped(contents: Contents, key: string, text: string, reserved: Reserved): MapContents {
  const rows = mapRowsOf(contents).map((row) => (row.key === key ? { ...row, text } : row));
  return withRows(contents, rows, reserved);
}

export function withoutRow(contents: Contents, key: string, reserved: Reserved): MapContents {
  const rows = mapRowsOf(contents).filter((row) => row.key !== key);
  return withRows(contents, rows, reserved);
}

/** A map has at most one row without a key. */
export function withBlankRow(contents: Contents, value: Json, reserved: Reserved): MapContents {
  const rows = mapRowsOf(contents);
  return withRows(contents, rows.some(({ key }) => key === "") ? rows : [...rows, { key: "", text: "", value }], reserved);
}

/** A map with these entries too. They replace the rows that have their keys, and a row that has neither a key nor a value. */
export function withRowsAdded(contents: Contents, entries: ReadonlyMap<string, Json>): MapContents {
  const isUnused = ({ key, value }: MapRow): boolean => key === "" && Object.keys(value ?? {}).length === 0;
  const rows = mapRowsOf(contents).filter((row) => !isUnused(row));
  const kept = rows.map((row) => (entries.has(row.key) ? { key: row.key, text: row.key, value: entries.get(row.key) } : row));
  const added = [...entries].filter(([key]) => !rows.some((row) => row.key === key)).map(([key, value]) => ({ key, text: key, value }));
  return withRows(contents, [...kept, ...added], new Map());
}
