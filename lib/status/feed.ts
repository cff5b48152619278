import type { ResourceFilter } from "@/lib/model/status";
import type { Feed } from "./contract";
import { addressOfItem, type StatusEntry } from "./status-entry";
import { entryMatcher, matchesEnvironmentAndKind } from "./filter";
import type { Table } from "./table";
import type { AccessView } from "./access-view";

/** A viewer who falls behind by more resources than this gets a reset, so no backlog is kept for them. */
export const maxPending = 2_000;
const itemsPerPiece = 100;

/** Yields the event's JSON in pieces, so that a reset with thousands of items is never held as one string for each viewer. */
function* encode(reset: boolean, upserts: StatusEntry[], removals: StatusEntry[], stale: boolean): Generator<string> {
  let piece = `{"reset":${reset},"upserts":[`;
  for (const [index, entry] of upserts.entries()) {
    piece += (index ? "," : "") + (entry.json ??= JSON.stringify(entry.item));
    if (index % itemsPerPiece !== itemsPerPiece - 1) continue;
    yield piece;
    piece = "";
  }
  yield `${piece}],"removals":${JSON.stringify(removals.map(({ item }) => addressOfItem(item)))},"stale":${stale}}`;
}

/** One viewer's stream of changes. It remembers only which resources changed, so a burst on one resource is one upsert. */
export function createFeed(table: Table, filter: ResourceFilter, currentView: () => Promise<AccessView>): Feed {
  const passesRest = entryMatcher(filter);
  const passes = (entry?: StatusEntry): entry is StatusEntry =>
    entry !== undefined && passesRest(entry) && matchesEnvironmentAndKind(entry.envKind, filter);
  /** For each changed key, the entry that the viewer last received, if any. The map is undefined while a reset is due. */
  let pending: Map<string, StatusEntry | undefined> | undefined;
  let sent = { signature: "", stale: false };

  return {
    subscribe: (wake) =>
      table.subscribe(({ changes, stateChanged }) => {
        let affected = stateChanged;
        for (const { key, before, after } of changes) {
          if (!passes(before) && !passes(after)) continue;
          affected = true;
          if (!pending) break;
          if (!pending.has(key)) pending.set(key, passes(before) ? before : undefined);
          if (pending.size > maxPending) pending = undefined;
        }
        if (affected) wake();
      }),

    async next() {
      const view = await currentView();
      const shown = (entry?: StatusEntry): entry is StatusEntry => passes(entry) && view.sees(entry);
      const [changed, last] = [pending, sent];
      pending = new Map();
      sent = { signature: view.signature, stale: view.incomplete };
      if (!changed || last.signature !== sent.signature) return encode(true, table.entries.filter(shown), [], sent.stale);
      const upserts = [...changed.keys()].map(table.get).filter(shown);
      const removals = [...changed.values()].filter(shown).filter(({ key }) => !shown(table.get(key)));
      return upserts.length + removals.length > 0 || last.stale !== sent.stale ? encode(false, upserts, removals, sent.stale) : undefined;
    },

    idle: () => [...encode(false, [], [], sent.stale)].join(""),
  };
}
