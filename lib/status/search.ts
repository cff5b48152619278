import type { StatusEntry } from "./status-entry";

/** With more matches than this, testing every entry is just as quick. */
const maxCandidates = 500;

export function termsOf(query = ""): string[] {
  return query.toLowerCase().split(/\s+/).filter(Boolean);
}

/**
 * Returns the entries that may match a query, or undefined if there are too many. It searches one string that joins the text of all
 * entries, which is much quicker than visiting ten thousand objects. It must be rebuilt when an entry is added or removed, or its text
 * changes.
 */
export function createSearch(entries: readonly StatusEntry[]): (query: string) => StatusEntry[] | undefined {
  const text = entries.map(({ searchText }) => searchText).join("\n");
  let offset = 0;
  const ends = Uint32Array.from(entries, ({ searchText }) => (offset += searchText.length + 1));

  function containing(term: string): StatusEntry[] | undefined {
    const found: StatusEntry[] = [];
    let index = 0;
    for (let at = text.indexOf(term); at >= 0; at = text.indexOf(term, ends[index])) {
      while (ends[index]! <= at) index++;
      if (found.push(entries[index]!) > maxCandidates) return undefined;
    }
    return found;
  }

  return (query) => termsOf(query).reduce<StatusEntry[] | undefined>((found, term) => found ?? containing(term), undefined);
}
