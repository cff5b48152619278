import { LRUCache } from "lru-cache";
import { isHelmValues } from "@/lib/model/helm-values";
import { healths, type Overview, type ResourceFilter, type ServiceRow } from "@/lib/model/status";
import { stemOf } from "@/lib/render/index/counterparts";
import { entryMatcher } from "./filter";
import type { StatusEntry } from "./status-entry";
import type { Row, Table } from "./table";
import type { AccessView } from "./access-view";

const pageSize = 50;
const maxCached = 256;

/** The members of an overview that do not depend on its rows. */
type OverviewMetadata = Pick<Overview, "environments" | "loading" | "indexing">;

interface Selection {
  counts: Overview["counts"];
  /** Worst first, then by name. */
  rows: Row[];
  includes(entry: StatusEntry): boolean;
}

/** Needs one pass and no sort, because the table is already ordered by name and rows only have to be grouped by health. */
function select(table: Table, view: AccessView, filter: ResourceFilter): Selection {
  const passes = entryMatcher({ ...filter, health: undefined });
  const includes = (entry: StatusEntry): boolean => passes(entry) && view.sees(entry);
  const counts = healths.map(() => 0);
  const byWorst = healths.map((): Row[] => []);
  for (const row of table.rowsFor(filter.q)) {
    let worst: number = healths.length;
    for (const cell of row.cells) {
      if (!includes(cell)) continue;
      const { rank } = cell;
      counts[rank]!++;
      if (rank < worst && (filter.health === undefined || filter.health === healths[rank])) worst = rank;
    }
    byWorst[worst]?.push(row);
  }
  const named = Object.fromEntries(healths.map((health, rank) => [health, counts[rank]])) as Overview["counts"];
  return { counts: named, rows: ([] as Row[]).concat(...byWorst), includes };
}

/** A row that matches in one environment shows the others too, since a blank cell would read as "not deployed". */
function toServiceRow(row: Row, view: AccessView, environments: string[]): ServiceRow {
  const visible = row.cells
    .filter(view.sees)
    .sort((a, b) => environments.indexOf(a.item.environment) - environments.indexOf(b.item.environment));
  const cells = visible.map(({ item: { conditions, ...cell } }) => cell);
  // An Application's name often ends in its environment's, which would be wrong for the row.
  const [name, ...others] = cells.map((cell) => (isHelmValues(cell) ? stemOf(cell.name, cell.environment) : cell.name));
  const isShared = others.length > 0 && others.every((other) => other === name);
  // The key and name come from a visible cell, because the row may be named after a cell that this user may not see.
  return {
    key: visible[0]!.key,
    kind: cells[0]!.kind,
    name: (isShared && name) || cells[0]!.name,
    owner: cells.find(({ owner }) => owner)?.owner,
    cells,
  };
}

function ownersIn(table: Table, view: AccessView): string[] {
  const owners = new Set<string>();
  for (const entry of table.entries) if (entry.item.owner && view.sees(entry)) owners.add(entry.item.owner);
  return [...owners].sort();
}

/** Builds pages of the dashboard. Viewers with the same filter and rights share a cached selection and page until the entries change. */
export function createOverviews(
  table: Table,
): (view: AccessView, filter: ResourceFilter, page: number, metadata: OverviewMetadata) => Overview {
  const selections = new LRUCache<string, Selection>({ max: maxCached });
  const ownersByView = new LRUCache<string, string[]>({ max: maxCached });
  const pages = new Map<string, Overview>();

  table.subscribe(({ changes }) => {
    pages.clear();
    if (changes.some(({ before, after }) => before?.item.owner !== after?.item.owner)) ownersByView.clear();
    for (const [key, { includes }] of [...selections.entries()]) {
      if (changes.some(({ before, after }) => (before && includes(before)) || (after && includes(after)))) selections.delete(key);
    }
  });

  return (view, filter, wantedPage, metadata) => {
    const key = JSON.stringify([filter.kind, filter.namespace, filter.owner, filter.health, filter.q]) + view.signature;
    const pageKey = JSON.stringify([wantedPage, metadata]) + key;
    const known = pages.get(pageKey);
    if (known) return known;

    if (!selections.has(key)) selections.set(key, select(table, view, filter));
    const { counts, rows } = selections.get(key)!;
    // The last page can empty while someone is looking at it.
    const page = Math.max(1, Math.min(wantedPage, Math.ceil(rows.length / pageSize)));
    const environments = metadata.environments.map(({ name }) => name);
    const shown = rows.slice((page - 1) * pageSize, page * pageSize).map((row) => toServiceRow(row, view, environments));
    if (!ownersByView.has(view.signature)) ownersByView.set(view.signature, ownersIn(table, view));
    const owners = ownersByView.get(view.signature)!;
    const overview = Object.freeze({ counts, rows: shown, owners, totalRows: rows.length, page, pageSize, ...metadata });
    if (pages.size < maxCached) pages.set(pageKey, overview);
    return overview;
  };
}
