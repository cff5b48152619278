import { deepEqual, shallowEqual } from "fast-equals";
import { createEmitter, type Unsubscribe } from "@/lib/model/runtime";
import type { StatusEntry } from "./status-entry";
import { createSearch } from "./search";

/** The same service across environments. */
export interface Row {
  key: string;
  cells: StatusEntry[];
}

/** At least one of `before` and `after` is present. */
export interface EntryChange {
  key: string;
  before?: StatusEntry;
  after?: StatusEntry;
}

export interface TableUpdate {
  changes: EntryChange[];
  /** Whether a connection's state, or the kinds and environments on offer, changed as well. */
  stateChanged: boolean;
}

/** Every entry, kept in order as it changes, so that no request has to sort. */
export interface Table {
  get(key: string): StatusEntry | undefined;
  /** Ordered by name. */
  entries: readonly StatusEntry[];
  /** Includes every entry that matches the query, ordered by name. It may include others, so callers still apply the filter. */
  entriesFor(query?: string): readonly StatusEntry[];
  /** The rows of `entriesFor`, ordered by name. */
  rowsFor(query?: string): readonly Row[];
  /** The namespaces in which an environment has resources of a kind. The same array is returned until that set changes. */
  namespacesIn(envKindId: string): readonly string[];
  /** Entries with the same `rowId` share a row. */
  put(entry: StatusEntry, rowId: string): void;
  remove(key: string): void;
  /** Notifies subscribers of what was put and removed since the last call, even if that is nothing. */
  publish(stateChanged: boolean): void;
  subscribe(listener: (update: TableUpdate) => void): Unsubscribe;
}

const none: readonly string[] = [];

function sourcesOf({ envKind, object, declared, release }: StatusEntry): unknown[] {
  return [envKind, object, declared, release?.application, ...(release?.workloads ?? [])];
}

/** Where the key is, or would be inserted. */
function positionOf(sorted: readonly { key: string }[], key: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle]!.key < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function createTable(): Table {
  const entries: StatusEntry[] = [];
  const rows: Row[] = [];
  const byKey = new Map<string, { entry: StatusEntry; rowId: string; row: Row }>();
  const rowsById = new Map<string, Row>();
  const namespaces = new Map<string, { counts: Map<string, number>; names?: string[] }>();
  const changed = createEmitter<TableUpdate>();
  let pending: EntryChange[] = [];
  let search: ReturnType<typeof createSearch> | undefined;

  const candidates = (query?: string): StatusEntry[] | undefined => (query ? (search ??= createSearch(entries))(query) : undefined);

  function count({ envKind, item }: StatusEntry, step: 1 | -1): void {
    const known = namespaces.get(envKind.id) ?? { counts: new Map<string, number>() };
    namespaces.set(envKind.id, known);
    const before = known.counts.get(item.namespace) ?? 0;
    if (before + step === 0) known.counts.delete(item.namespace);
    else known.counts.set(item.namespace, before + step);
    if (before === 0 || before + step === 0) known.names = undefined;
  }

  function joinRow(entry: StatusEntry, rowId: string): Row {
    let row = rowsById.get(rowId);
    if (!row) {
      row = { key: `${entry.item.name} ${rowId}`, cells: [] };
      rows.splice(positionOf(rows, row.key), 0, row);
      rowsById.set(rowId, row);
    }
    row.cells.push(entry);
    return row;
  }

  function leaveRow({ entry, rowId, row }: { entry: StatusEntry; rowId: string; row: Row }): void {
    row.cells = row.cells.filter((cell) => cell !== entry);
    if (row.cells.length > 0) return;
    rows.splice(positionOf(rows, row.key), 1);
    rowsById.delete(rowId);
  }

  return {
    entries,
    entriesFor: (query) => candidates(query) ?? entries,
    rowsFor(query) {
      const found = candidates(query)?.map(({ key }) => byKey.get(key)!.row);
      return found ? [...new Set(found)].sort((a, b) => (a.key < b.key ? -1 : 1)) : rows;
    },
    get: (key) => byKey.get(key)?.entry,
    subscribe: changed.subscribe,

    namespacesIn(envKindId) {
      const known = namespaces.get(envKindId);
      return known ? (known.names ??= [...known.counts.keys()].sort()) : none;
    },

    put(entry, rowId) {
      const { key } = entry;
      const old = byKey.get(key);
      const before = old?.entry;
      const sameSources = before && shallowEqual(sourcesOf(before), sourcesOf(entry));
      if (sameSources && old.rowId === rowId && deepEqual(before.item, entry.item) && deepEqual(before.drift, entry.drift)) return;
      entries.splice(positionOf(entries, key), old ? 1 : 0, entry);
      if (!old) count(entry, 1);
      if (before?.searchText !== entry.searchText) search = undefined;
      if (old?.rowId === rowId) {
        old.row.cells[old.row.cells.indexOf(old.entry)] = entry;
        old.entry = entry;
      } else {
        if (old) leaveRow(old);
        byKey.set(key, { entry, rowId, row: joinRow(entry, rowId) });
      }
      pending.push({ key, before, after: entry });
    },

    remove(key) {
      const old = byKey.get(key);
      if (!old) return;
      byKey.delete(key);
      search = undefined;
      entries.splice(positionOf(entries, key), 1);
      count(old.entry, -1);
      leaveRow(old);
      pending.push({ key, before: old.entry });
    },

    publish(stateChanged) {
      const changes = pending;
      pending = [];
      changed.emit({ changes, stateChanged });
    },
  };
}
