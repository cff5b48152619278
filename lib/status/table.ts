import { deepEqual } from "fast-equals";
import { createEmitter, type Unsubscribe } from "@/lib/model/runtime";
import type { StatusEntry } from "./entry";
import { createSearch } from "./search";

/** The same service across environments. */
export interface Row {
  key: string;
  cells: StatusEntry[];
}

/** At least one side is present. */
export interface EntryChange {
  key: string;
  before?: StatusEntry;
  after?: StatusEntry;
}

export interface TableNews {
  changes: EntryChange[];
  /** A connection, or what is on offer, changed too. */
  stateChanged: boolean;
}

/** Every entry, kept in order as it changes, so that no request has to sort. */
export interface Table {
  get(key: string): StatusEntry | undefined;
  /** By name. */
  entries: readonly StatusEntry[];
  /** By name: at least those that match the query, and often no others. */
  entriesFor(query?: string): readonly StatusEntry[];
  /** By name: the rows of those entries. */
  rowsFor(query?: string): readonly Row[];
  /** Those that hold an entry of the scope. The list keeps its identity until one comes or goes. */
  namespacesIn(scopeId: string): readonly string[];
  /** Entries with the same lineage share a row. */
  put(entry: StatusEntry, lineage: string): void;
  remove(key: string): void;
  /** Tells subscribers what was put and removed since the last time. They hear of it even if that is nothing. */
  publish(stateChanged: boolean): void;
  subscribe(listener: (news: TableNews) => void): Unsubscribe;
}

const none: readonly string[] = [];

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
  const placed = new Map<string, { entry: StatusEntry; lineage: string; row: Row }>();
  const rowsByLineage = new Map<string, Row>();
  const namespaces = new Map<string, { counts: Map<string, number>; names?: string[] }>();
  const changed = createEmitter<TableNews>();
  let pending: EntryChange[] = [];
  let search: ReturnType<typeof createSearch> | undefined;

  const candidates = (query?: string): StatusEntry[] | undefined => (query ? (search ??= createSearch(entries))(query) : undefined);

  function count({ scope, item }: StatusEntry, step: 1 | -1): void {
    const known = namespaces.get(scope.id) ?? { counts: new Map<string, number>() };
    namespaces.set(scope.id, known);
    const before = known.counts.get(item.namespace) ?? 0;
    if (before + step === 0) known.counts.delete(item.namespace);
    else known.counts.set(item.namespace, before + step);
    if (before === 0 || before + step === 0) known.names = undefined;
  }

  function joinRow(entry: StatusEntry, lineage: string): Row {
    let row = rowsByLineage.get(lineage);
    if (!row) {
      row = { key: `${entry.item.name} ${lineage}`, cells: [] };
      rows.splice(positionOf(rows, row.key), 0, row);
      rowsByLineage.set(lineage, row);
    }
    row.cells.push(entry);
    return row;
  }

  function leaveRow({ entry, lineage, row }: { entry: StatusEntry; lineage: string; row: Row }): void {
    row.cells = row.cells.filter((cell) => cell !== entry);
    if (row.cells.length > 0) return;
    rows.splice(positionOf(rows, row.key), 1);
    rowsByLineage.delete(lineage);
  }

  return {
    entries,
    entriesFor: (query) => candidates(query) ?? entries,
    rowsFor(query) {
      const found = candidates(query)?.map(({ key }) => placed.get(key)!.row);
      return found ? [...new Set(found)].sort((a, b) => (a.key < b.key ? -1 : 1)) : rows;
    },
    get: (key) => placed.get(key)?.entry,
    subscribe: changed.subscribe,

    namespacesIn(scopeId) {
      const known = namespaces.get(scopeId);
      return known ? (known.names ??= [...known.counts.keys()].sort()) : none;
    },

    put(entry, lineage) {
      const { key } = entry;
      const old = placed.get(key);
      const before = old?.entry;
      const sameSources = before && before.scope === entry.scope && before.object === entry.object && before.declared === entry.declared;
      if (sameSources && old.lineage === lineage && deepEqual(before.item, entry.item)) return;
      entries.splice(positionOf(entries, key), old ? 1 : 0, entry);
      if (!old) count(entry, 1);
      if (before?.words !== entry.words) search = undefined;
      if (old?.lineage === lineage) {
        old.row.cells[old.row.cells.indexOf(old.entry)] = entry;
        old.entry = entry;
      } else {
        if (old) leaveRow(old);
        placed.set(key, { entry, lineage, row: joinRow(entry, lineage) });
      }
      pending.push({ key, before, after: entry });
    },

    remove(key) {
      const old = placed.get(key);
      if (!old) return;
      placed.delete(key);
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
