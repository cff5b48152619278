import type { StatusEntry } from "./entry";

/** Past this many matches, looking at every entry is as quick. */
const mostCandidates = 500;

export function termsOf(query = ""): string[] {
  return query.toLowerCase().split(/\s+/).filter(Boolean);
}

/**
 * Finds the few entries that may match a query, or gives up. It searches one text of them all,
 * which is much quicker than visiting ten thousand objects, and is good until an entry comes, goes or changes its words.
 */
export function createSearch(entries: readonly StatusEntry[]): (query: string) => StatusEntry[] | undefined {
  const text = entries.map(({ words }) => words).join("\n");
  let offset = 0;
  const ends = Uint32Array.from(entries, ({ words }) => (offset += words.length + 1));

  function holding(term: string): StatusEntry[] | undefined {
    const found: StatusEntry[] = [];
    let index = 0;
    for (let at = text.indexOf(term); at >= 0; at = text.indexOf(term, ends[index])) {
      while (ends[index]! <= at) index++;
      if (found.push(entries[index]!) > mostCandidates) return undefined;
    }
    return found;
  }

  return (query) => termsOf(query).reduce<StatusEntry[] | undefined>((found, term) => found ?? holding(term), undefined);
}
