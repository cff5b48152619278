// What has to be read or written for a change. This is pure, and the tracker queues whatever it lists.
import { deepEqual } from "fast-equals";
import type { Pull } from "@/lib/forge/contract";
import type { Snapshot } from "@/lib/git/mirror";
import { closureInBody } from "../record/format";
import { proofCheckOf } from "../text/proof";
import { outranks, unwatchedFailure } from "./outcome";
import { isFinal, isItemFinal } from "./reducer";
import type { ChangeState, ItemState } from "./state";

export type Task = "comments" | "main" | "report" | "interim-report" | "branch" | "feedback" | "publish";

/** The state of the world that decides whether a change's own state is current. */
export interface World {
  /** The commit of main that the index has reached. */
  indexedCommit?: string;
  /** Absent while the repository cannot be fetched. */
  refs?: Snapshot;
  /** Changes with the settings and the kinds on offer. Absent while they are being loaded. */
  catalogVersion?: string;
  forgeAnswers: boolean;
  /** The forge lets the portal write commit statuses, as far as is known. */
  mayPublish: boolean;
  /** `slipway.yaml` lets the portal comment on external changes. */
  publishesReviews?: boolean;
}

/** Changes whenever the branch needs another check. Undefined while the mirror does not have the branch. */
export function branchVersion({ branch, headCommit, body }: Pull, { refs, catalogVersion }: World): string | undefined {
  const tip = refs?.branches.get(branch);
  return tip && catalogVersion && [refs!.head, catalogVersion, tip, headCommit, body].join(" ");
}

export function needsReport(change: ChangeState): boolean {
  const { items, comments } = change;
  if (comments && !comments.hasMergeReview && items.some((_, position) => unwatchedFailure(change, position))) return true;
  const [first, second] = comments?.reports ?? [];
  return second !== undefined || items.some(({ outcome }, position) => outranks(outcome, first?.[position]));
}

function needsFeedback({ pull: { state, updatedAt, headCommit }, feedback }: ChangeState): boolean {
  // An approval may have come just before the merge, so a change that was open is read once more.
  return state === "open" ? !deepEqual(feedback?.of, { state, updatedAt, headCommit }) : feedback?.of.state === "open";
}

function needsComments(change: ChangeState): boolean {
  const { pull, comments, record } = change;
  if (pull.state === "merged")
    return comments?.readAtUpdate === undefined || (!isFinal(change) && comments.readAtUpdate !== pull.updatedAt);
  return pull.state === "closed" && comments?.readAtUpdate !== pull.updatedAt && (record.isExternal || !closureInBody(pull.body));
}

function needsPublishing(change: ChangeState): boolean {
  const { pull, branch, feedback } = change;
  if (pull.state !== "open" || branch?.tip !== pull.headCommit || feedback?.of.headCommit !== pull.headCommit) return false;
  const wanted = proofCheckOf(branch);
  return wanted.state !== feedback.published?.state || wanted.description !== feedback.published.description;
}

/** Turning comments on must not put one on every pull request that was merged before. */
function mayReport({ record, review, comments }: ChangeState, { publishesReviews = false }: World): boolean {
  return !record.isExternal || (publishesReviews && Boolean(comments?.hasReview || review?.merge?.isRecent));
}

export function tasksDue(change: ChangeState, world: World): Task[] {
  const { indexedCommit, refs, forgeAnswers, mayPublish } = world;
  const { pull, record, items, comments, branch, review } = change;
  const isMerged = pull.state === "merged";
  // What an external change did is known only once its merge has been reviewed.
  if (record.isExternal && isMerged && !review?.merge) return [];
  const isBehindMain = (item: ItemState): boolean =>
    !item.isUnwatched && !isItemFinal(pull, item) && (!item.goal || (isMerged && item.effect?.asOf !== indexedCommit));
  // The portal never pushes to an external change, or edits it.
  const version = pull.state === "open" && !record.isExternal ? branchVersion(pull, world) : undefined;
  const isReportDue = forgeAnswers && mayReport(change, world) && needsReport(change);
  const hasEnded = items.every(({ outcome, isUnwatched }) => outcome ?? isUnwatched);
  const due: Record<Task, boolean> = {
    comments: forgeAnswers && needsComments(change),
    // Most merged changes have their outcome in a comment, which spares the work on Git.
    main: (!isMerged || comments !== undefined) && items.some(isBehindMain),
    report: isReportDue && hasEnded,
    "interim-report": isReportDue && !hasEnded,
    // Planning again needs the index, and a worker must not wait for it.
    branch:
      forgeAnswers &&
      items.every(({ goal }) => goal) &&
      version !== undefined &&
      version !== branch?.version &&
      indexedCommit === refs?.head,
    feedback: forgeAnswers && needsFeedback(change),
    publish: forgeAnswers && mayPublish && !record.isExternal && version === branch?.version && needsPublishing(change),
  };
  return (Object.keys(due) as Task[]).filter((task) => due[task]);
}
