import type { Change, HistoryEntry } from "@/lib/model/change";

/** A change, or a commit that no known change made, such as one that was pushed straight to main. */
export type LastChange = { change: Change; commit?: undefined } | { change?: undefined; commit: HistoryEntry };

/** A pull request that was opened long ago may be the last to be merged, so its number says nothing. */
function timeOf({ timeline, createdAt }: Change): number {
  return Date.parse(timeline.find(({ step }) => step === "merged")?.at ?? createdAt);
}

const newestOf = (changes: Change[]): Change | undefined => changes.toSorted((one, other) => timeOf(other) - timeOf(one))[0];

/** What gave the resource its values on main. `revisions` are newest first, and may lag a merge by a moment. */
export function lastMerged(changes: Change[], revisions: HistoryEntry[]): LastChange | undefined {
  const [latest] = revisions;
  const madeIt = (change: Change, { commit, change: made }: HistoryEntry): boolean =>
    change.mergeCommit === commit || change.id === made?.id;
  const merged = changes.filter(({ mergeCommit }) => mergeCommit);
  const unlisted = newestOf(merged.filter((change) => !revisions.some((revision) => madeIt(change, revision))));
  if (!latest || (unlisted && timeOf(unlisted) >= Date.parse(latest.at))) return unlisted && { change: unlisted };
  const change = merged.find((each) => madeIt(each, latest));
  return change ? { change } : { commit: latest };
}

/** The same, unless a change was proposed after that. */
export function lastChange(changes: Change[], revisions: HistoryEntry[]): LastChange | undefined {
  const [merged, open] = [lastMerged(changes, revisions), newestOf(changes.filter(({ stage }) => stage === "in-review"))];
  if (!open || !merged) return merged ?? (open && { change: open });
  // The portal's own change locks the resource, so it matters however old it is.
  const isNewer = !open.external || timeOf(open) >= (merged.change ? timeOf(merged.change) : Date.parse(merged.commit.at));
  return isNewer ? { change: open } : merged;
}
