// A change as the API gives it to one viewer.
import type { Change, TrackedItem } from "@/lib/model/change";
import { summaryOf } from "../record/record";
import { effectiveRecord, itemStageOf, stageOf } from "../track/stage";
import type { ChangeState } from "../track/state";
import { about } from "./items";
import { proofStatusOf } from "./proof";
import { requesterOf } from "./pull-request";
import { closureOf, laterCommitOf, timelineOf, type TimelineContext } from "./timeline";
import { titleFor } from "./title";

/** The cause of the item that decides the change's stage. */
function causeOf({ pull }: ChangeState, items: TrackedItem[], stage: Change["stage"]): string | undefined {
  const deciding = items.filter((item) => item.stage === stage);
  // A failure that a later commit has dealt with matters less than one that stands.
  const item = deciding.find(({ overtakenBy }) => !overtakenBy) ?? deciding[0];
  if (!item) return stage === "ready" ? undefined : `An item that you may not see ${stage === "failed" ? "has failed" : "is not ready"}.`;
  return item.cause && pull.state === "merged" ? about(item, items, item.cause) : item.cause;
}

/** `change` has the items that the viewer may see, and `whole` has them all. */
export function changeOf(change: ChangeState, context: TimelineContext, whole = change): Change {
  const { pull, feedback, comments, branch } = change;
  const record = effectiveRecord(change);
  const items = record.items.map((item, position): TrackedItem => ({
    ...summaryOf(item),
    stage: itemStageOf(change, position).name,
    ...timelineOf(change, position, context),
    overtakenBy: laterCommitOf(change, position, context),
    findings: pull.state === "open" ? change.items[position]!.findings : undefined,
    unwatched: change.items[position]!.isUnwatched,
  }));
  const stage = stageOf(whole);
  const awaitingCluster = pull.state === "merged" ? whole.items.filter(({ outcome, isUnwatched }) => !outcome && !isUnwatched) : [];
  // A merged change's comments are read within moments, so their absence matters only while the forge does not answer.
  const awaitsForge = pull.state === "open" || (!comments && awaitingCluster.length > 0);
  return {
    id: pull.number,
    title: titleFor(change, whole),
    ...items[0]!,
    stage,
    cause: causeOf(change, items, stage),
    items,
    hiddenItems: whole.items.length - items.length,
    external: record.isExternal === true,
    notes: pull.state === "open" && change === whole ? change.review?.findings : undefined,
    reverts: record.reverts,
    requester: requesterOf(record),
    reason: record.reason,
    createdAt: pull.createdAt,
    pullRequest: { number: pull.number, url: pull.url },
    mergeCommit: pull.mergeCommit,
    proof: pull.state === "open" ? proofStatusOf(context.isProofCurrent || branch?.obstacle ? branch : undefined) : undefined,
    closure: closureOf(change, context),
    amended: record !== change.record || undefined,
    reviews: feedback?.reviews ?? [],
    checks: feedback?.checks ?? [],
    stale: (context.forgeIsStale && awaitsForge) || awaitingCluster.some(({ progress }) => !progress.live),
  };
}
