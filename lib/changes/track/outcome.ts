import type { Comment } from "@/lib/forge/contract";
import type { Followed } from "./state";
import { shortened } from "../text/escape";
import type { Parts } from "../parts";
import { hasReached } from "./progress";
import { commentOf, shortCommit } from "../text/pull-request";
import { outcomeInComment, type Outcome } from "../record/record";

const ranks = [undefined, "superseded", "failed", "ready"];

/** Outcomes only ever rise, which is what lets replicas write them in any order. */
export function outranks(outcome: Outcome | undefined, other: Outcome | undefined): outcome is Outcome {
  return ranks.indexOf(outcome?.stage) > ranks.indexOf(other?.stage);
}

/** The outcome that Git and the cluster show at this moment, if any. */
export function outcomeNow({ pull, effect, progress }: Followed): Outcome | undefined {
  const { mergeCommit, closedAt = "" } = pull;
  if (!mergeCommit || !effect) return undefined;
  if (effect.lost) return { stage: "failed", mergeCommit, reached: "merged", cause: effect.lost };
  const { level, live, cause, syncedAt, observedAt, settledAt } = progress;
  // What the cluster did before the merge was not this change's doing.
  const [at, ...times] = [settledAt, syncedAt, observedAt].map((time) =>
    time && Date.parse(time) >= Date.parse(closedAt) ? time : undefined,
  );
  const reached = effect.restored || level === "absent" ? "merged" : hasReached(progress, "observed") ? "observed" : "synced";
  const course = { mergeCommit, reached, syncedAt: times[0], observedAt: times[1] } as const;
  if (live && !effect.restored && (level === "ready" || level === "failed")) {
    return {
      ...course,
      stage: level,
      at,
      cause: level === "failed" ? shortened(cause ?? "Its controller reports a failure.", 2_000) : undefined,
    };
  }
  if (!effect.overtakenBy) return undefined;
  const { commit, subject } = effect.overtakenBy;
  return {
    ...course,
    stage: "superseded",
    cause: `Commit ${shortCommit(commit)} changed the same fields first: ${shortened(subject, 200)}`,
  };
}

interface Report {
  comment: Comment;
  outcome: Outcome;
}

/** Oldest first. Anyone can write the marker, so only the portal's own comments count. */
async function reportsOn({ forge }: Parts, { pull }: Followed): Promise<Report[]> {
  const reports = (await forge.comments(pull.number)).flatMap((comment) => {
    const outcome = comment.ours ? outcomeInComment(comment.body) : undefined;
    return outcome && outcome.mergeCommit === pull.mergeCommit ? [{ comment, outcome }] : [];
  });
  return reports.sort((one, other) => one.comment.id - other.comment.id);
}

/** Takes over what the comments record, unless this replica knows better. */
export async function readOutcome(parts: Parts, followed: Followed): Promise<Report[]> {
  const { updatedAt } = followed.pull;
  const reports = await reportsOn(parts, followed);
  for (const { outcome } of reports.toReversed()) if (!outranks(followed.outcome, outcome)) followed.outcome = outcome;
  followed.commentsOfUpdate = updatedAt;
  followed.unreported = reports.length > 1 || outranks(followed.outcome, reports[0]?.outcome);
  return reports;
}

/** A forge cannot add a comment only if there is none, so replicas that both did agree to keep the older. */
export async function reportOutcome(parts: Parts, followed: Followed): Promise<void> {
  const { forge, settings } = parts;
  const { number } = followed.pull;
  const text = (outcome: Outcome): string => commentOf(number, followed.record, outcome, settings.publicUrl);
  let reports = await readOutcome(parts, followed);
  if (reports.length === 0 && followed.outcome) {
    await forge.putComment(number, text(followed.outcome));
    reports = await readOutcome(parts, followed);
  }
  const [kept, ...surplus] = reports;
  const { outcome } = followed;
  if (kept && outranks(outcome, kept.outcome)) await forge.putComment(number, text(outcome), kept.comment.id);
  for (const { comment } of surplus) await forge.removeComment(comment.id);
  followed.unreported = followed.outcome !== outcome;
}
