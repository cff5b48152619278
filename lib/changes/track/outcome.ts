import type { Pull } from "@/lib/forge/contract";
import type { Outcome } from "../record/record";
import { shortened } from "../text/escape";
import { shortCommit } from "../text/pull-request";
import { hasReached } from "./progress";
import type { ChangeState, ItemState } from "./state";

const ranks = [undefined, "superseded", "failed", "ready"];

/** An outcome is only ever replaced by a higher one, so replicas can write them in any order. */
export function outranks(outcome: Outcome | undefined, other: Outcome | undefined): outcome is Outcome {
  return ranks.indexOf(outcome?.stage) > ranks.indexOf(other?.stage);
}

export function unreached(environment: string, why: string): string {
  return `It was merged, but does not reach ${environment}: ${why}`;
}

/** An item that is not watched has no outcome, unless the merge left its directory broken. That needs no record, since Git keeps it. */
export function unwatchedFailure({ pull: { mergeCommit }, record, review }: ChangeState, position: number): Outcome | undefined {
  const { environment, root, unwatched } = record.items[position]!;
  if (!mergeCommit || !review?.merge || !unwatched?.isBroken) return undefined;
  return { stage: "failed", mergeCommit, reached: "merged", cause: unreached(environment, `${root} did not render after the merge.`) };
}

/** The outcome that Git and the cluster show at this moment, if any. */
export function currentOutcome({ mergeCommit, closedAt = "" }: Pull, { effect, progress }: ItemState): Outcome | undefined {
  if (!mergeCommit || !effect) return undefined;
  if (effect.lost) return { stage: "failed", mergeCommit, reached: "merged", cause: effect.lost };
  const { level, live, cause, syncedAt, observedAt, reachedAt } = progress;
  // Times from before the merge are dropped, since this change did not cause those steps.
  const [at, ...times] = [reachedAt, syncedAt, observedAt].map((time) =>
    time && Date.parse(time) >= Date.parse(closedAt) ? time : undefined,
  );
  const reached = effect.restored || level === "absent" ? "merged" : hasReached(progress, "observed") ? "observed" : "synced";
  const steps = { mergeCommit, reached, syncedAt: times[0], observedAt: times[1], amendment: effect.amendment } as const;
  if (live && !effect.restored && (level === "ready" || level === "failed")) {
    return {
      ...steps,
      stage: level,
      at,
      cause: level === "failed" ? shortened(cause ?? "Its controller reports a failure.", 2_000) : undefined,
    };
  }
  if (!effect.overtakenBy) return undefined;
  const { commit, subject } = effect.overtakenBy;
  return {
    ...steps,
    stage: "superseded",
    cause: `Commit ${shortCommit(commit)} changed the same fields first: ${shortened(subject, 200)}`,
  };
}
