// Outcomes are stored in one comment on the pull request, for other replicas and for later starts.
import type { Comment, Forge } from "@/lib/forge/contract";
import type { Closure } from "@/lib/model/change";
import { isPortalError } from "@/lib/model/errors";
import type { Parts } from "../parts";
import { closureInComment, outcomesInComment, reviewMarkInComment } from "../record/format";
import { shortened } from "../text/escape";
import { mergedCommentOf } from "../text/external";
import { commentOf } from "../text/pull-request";
import type { ChangeHandle } from "./state";
import { needsReport } from "./tasks";

async function closureOf(forge: Forge, number: number, comments: Comment[]): Promise<Closure> {
  const by = await forge
    .closedBy(number)
    .catch((error: unknown) => (isPortalError(error, "misconfigured") ? undefined : Promise.reject(error)));
  if (!by) return comments.flatMap(({ ours, body }) => (ours && closureInComment(body)) || []).at(-1) ?? { reason: "declined" };
  const comment = comments.findLast(({ author }) => author === by)?.body.trim();
  return { reason: "declined", by, comment: comment && shortened(comment, 500) };
}

/** Anyone can write the marker, so only the portal's own comments count. Resolves to their ids, oldest first. */
export async function readComments({ forge }: Parts, change: ChangeHandle): Promise<number[]> {
  const { number, updatedAt, mergeCommit, state } = change.current().pull;
  const all = await forge.comments(number);
  const closure = state === "closed" ? await closureOf(forge, number, all) : undefined;
  const { isExternal, digest } = change.current().record;
  const found = all
    .filter(({ ours }) => ours)
    .sort((one, other) => one.id - other.id)
    .flatMap(({ id, body }) => {
      const [outcomes, mark] = [outcomesInComment(body), reviewMarkInComment(body)];
      // An external change's items depend on slipway.yaml, which may have been another when its outcomes were written.
      const counts = outcomes?.some((outcome) => outcome?.mergeCommit === mergeCommit) && (!isExternal || mark?.items === digest);
      return (isExternal ? mark : counts) ? [{ id, outcomes: counts ? outcomes! : [], isOfMerge: mark?.items === digest }] : [];
    });
  const comments = { readAtUpdate: updatedAt, reports: found.map(({ outcomes }) => outcomes), closure };
  const ofReview = { hasReview: found.length > 0, hasMergeReview: found[0]?.isOfMerge };
  change.observe({ type: "comments", comments: isExternal ? { ...comments, ...ofReview } : comments });
  return found.map(({ id }) => id);
}

/** A forge cannot add a comment only if there is none. When two replicas both add one, each keeps the older and removes the other. */
export async function reportOutcomes(parts: Parts, change: ChangeHandle): Promise<void> {
  const { forge, settings } = parts;
  const [kept, ...surplus] = await readComments(parts, change);
  if (!needsReport(change.current())) return;
  const { pull, record, items } = change.current();
  const outcomes = items.map(({ outcome }) => outcome);
  const body = record.isExternal
    ? mergedCommentOf(change.current(), settings.publicUrl)
    : commentOf(pull.number, record, outcomes, settings.publicUrl);
  await forge.putComment(pull.number, body, kept);
  for (const id of surplus) await forge.removeComment(id);
  await readComments(parts, change);
}
