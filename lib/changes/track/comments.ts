// Outcomes are stored in one comment on the pull request, for other replicas and for later starts.
import type { Parts } from "../parts";
import { outcomesInComment } from "../record/format";
import { commentOf } from "../text/pull-request";
import type { ChangeHandle } from "./state";
import { needsReport } from "./tasks";

/** Anyone can write the marker, so only the portal's own comments count. Resolves to their ids, oldest first. */
export async function readComments({ forge }: Parts, change: ChangeHandle): Promise<number[]> {
  const { number, updatedAt, mergeCommit } = change.current().pull;
  const found = (await forge.comments(number))
    .toSorted((one, other) => one.id - other.id)
    .flatMap(({ id, body, ours }) => {
      const outcomes = ours ? outcomesInComment(body) : undefined;
      return outcomes?.some((outcome) => outcome?.mergeCommit === mergeCommit) ? [{ id, outcomes }] : [];
    });
  change.observe({ type: "comments", comments: { readAtUpdate: updatedAt, reports: found.map(({ outcomes }) => outcomes) } });
  return found.map(({ id }) => id);
}

/** A forge cannot add a comment only if there is none. When two replicas both add one, each keeps the older and removes the other. */
export async function reportOutcomes(parts: Parts, change: ChangeHandle): Promise<void> {
  const { forge, settings } = parts;
  const [kept, ...surplus] = await readComments(parts, change);
  if (!needsReport(change.current())) return;
  const { pull, record, items } = change.current();
  const outcomes = items.map(({ outcome }) => outcome);
  await forge.putComment(pull.number, commentOf(pull.number, record, outcomes, settings.publicUrl), kept);
  for (const id of surplus) await forge.removeComment(id);
  await readComments(parts, change);
}
