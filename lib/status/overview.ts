import { LRUCache } from "lru-cache";
import { healths, type Overview, type ResourceFilter, type ServiceRow } from "@/lib/model/status";
import { entryTest, type StatusEntry } from "./entry";
import type { Row, Table } from "./table";
import type { View } from "./view";

const pageSize = 50;
const mostShared = 256;

/** What an overview says apart from its rows. */
type Frame = Pick<Overview, "environments" | "loading" | "indexing">;

interface Selection {
  counts: Overview["counts"];
  /** Worst first, then by name. */
  rows: Row[];
  concerns(entry: StatusEntry): boolean;
}

/** One pass, and no sort: the table is in order of name, and there are few healths. */
function select(table: Table, view: View, filter: ResourceFilter): Selection {
  const passes = entryTest({ ...filter, health: undefined });
  const concerns = (entry: StatusEntry): boolean => passes(entry) && view.sees(entry);
  const counts = healths.map(() => 0);
  const byWorst = healths.map((): Row[] => []);
  for (const row of table.rowsFor(filter.q)) {
    let worst: number = healths.length;
    for (const cell of row.cells) {
      if (!concerns(cell)) continue;
      const { rank } = cell;
      counts[rank]!++;
      if (rank < worst && (filter.health === undefined || filter.health === healths[rank])) worst = rank;
    }
    byWorst[worst]?.push(row);
  }
  const named = Object.fromEntries(healths.map((health, rank) => [health, counts[rank]])) as Overview["counts"];
  return { counts: named, rows: ([] as Row[]).concat(...byWorst), concerns };
}

/** A row that matches in one environment shows the others too, since a blank cell would read as "not deployed". */
function present(row: Row, view: View, environments: string[]): ServiceRow {
  const visible = row.cells
    .filter(view.sees)
    .sort((a, b) => environments.indexOf(a.item.environment) - environments.indexOf(b.item.environment));
  const cells = visible.map(({ item: { conditions, ...cell } }) => cell);
  // Nothing comes from the row itself, which may be named after a cell that this user may not see.
  return { key: visible[0]!.key, kind: cells[0]!.kind, name: cells[0]!.name, owner: cells.find(({ owner }) => owner)?.owner, cells };
}

/** Pages of the dashboard. Viewers with the same filter and rights share one selection, and one frozen page, until those change. */
export function createOverviews(table: Table): (view: View, filter: ResourceFilter, page: number, frame: Frame) => Overview {
  const selections = new LRUCache<string, Selection>({ max: mostShared });
  const pages = new Map<string, Overview>();

  table.subscribe(({ changes }) => {
    pages.clear();
    for (const [key, { concerns }] of [...selections.entries()]) {
      if (changes.some(({ before, after }) => (before && concerns(before)) || (after && concerns(after)))) selections.delete(key);
    }
  });

  return (view, filter, wantedPage, frame) => {
    const key = JSON.stringify([filter.namespace, filter.owner, filter.health, filter.q]) + view.signature;
    const pageKey = JSON.stringify([wantedPage, frame]) + key;
    const known = pages.get(pageKey);
    if (known) return known;

    if (!selections.has(key)) selections.set(key, select(table, view, filter));
    const { counts, rows } = selections.get(key)!;
    // The last page can empty while someone is looking at it.
    const page = Math.max(1, Math.min(wantedPage, Math.ceil(rows.length / pageSize)));
    const environments = frame.environments.map(({ name }) => name);
    const shown = rows.slice((page - 1) * pageSize, page * pageSize).map((row) => present(row, view, environments));
    const overview = Object.freeze({ counts, rows: shown, totalRows: rows.length, page, pageSize, ...frame });
    if (pages.size < mostShared) pages.set(pageKey, overview);
    return overview;
  };
}
