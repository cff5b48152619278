// The steps of one item, as people read them.
import type { Change, Closure, LaterCommit, Review, TimelineEntry } from "@/lib/model/change";
import type { Syncing } from "@/lib/status/contract";
import { closureInBody } from "../record/format";
import type { ChangeItem } from "../record/record";
import { effectiveRecord, itemStageOf } from "../track/stage";
import type { ChangeState, ItemState } from "../track/state";
import { inWords } from "./items";
import { proofStatusOf } from "./proof";
import { requesterOf, shortCommit } from "./pull-request";
import { syncerObstacles } from "./syncer-obstacles";

export interface TimelineContext {
  /** For each item. */
  syncing: Syncing[];
  forgeIsStale: boolean;
  isProofCurrent: boolean;
  /** Finds another change, to refer to it. */
  findChange(isWanted: (other: ChangeState) => boolean): ChangeState | undefined;
}

type Step = Omit<TimelineEntry, "step">;

function checksStep({ pull, feedback }: ChangeState): Step {
  if (!feedback) return { state: pull.state === "open" ? "pending" : "skipped" };
  const { checks } = feedback;
  const [failed, running] = [checks.filter(({ state }) => state === "failed"), checks.filter(({ state }) => state === "pending")];
  const names = (some: typeof checks): string => inWords.format(some.map(({ name }) => name));
  if (failed[0]) return { state: "failed", detail: `${names(failed)} failed.`, url: failed[0].url };
  if (running[0] && pull.state === "open") return { state: "current", detail: `Waiting for ${names(running)}.`, url: running[0].url };
  if (running[0]) return { state: "skipped", detail: `${names(running)} had not finished.` };
  const [passed, unknown] = [checks.filter(({ state }) => state === "passed"), checks.filter(({ state }) => state === "unknown")];
  const details = [passed[0] && `${names(passed)} passed.`, unknown[0] && `${names(unknown)} cannot be read by the portal.`];
  return { state: passed[0] && !unknown[0] ? "done" : "skipped", detail: details.filter(Boolean).join(" ") || "No pipeline has reported." };
}

function reviewsStep({ pull, record, feedback }: ChangeState): Step {
  const open = pull.state === "open";
  if (!feedback) return open ? { state: "current", detail: "Waiting for a review." } : { state: "skipped" };
  const withState = (wanted: Review["state"]): Review[] => feedback.reviews.filter(({ state }) => state === wanted);
  const [objecting, approving, awaited] = [withState("changes-requested"), withState("approved"), withState("awaited")];
  const names = (some: Review[]): string => inWords.format(some.map(({ reviewer }) => reviewer));
  const latest = (some: Review[]): string | undefined =>
    some
      .flatMap(({ at }) => at ?? [])
      .sort((one, other) => Date.parse(one) - Date.parse(other))
      .at(-1);
  if (objecting.length > 0)
    return { state: "failed", at: latest(objecting), detail: `${names(objecting)} asked for changes.`, url: pull.url };
  const requester = (record.requester.login ?? record.requester.name).toLowerCase();
  const alone = approving.length > 0 && approving.every(({ reviewer }) => reviewer.toLowerCase() === requester);
  const approval = alone
    ? `Approved only by the requester, ${names(approving)}.`
    : approving.length > 0
      ? `Approved by ${names(approving)}.`
      : "";
  if (open && awaited.length > 0) return { state: "current", detail: `${approval} Waiting for ${names(awaited)} to review.`.trim() };
  if (approval) return { state: open && alone ? "current" : "done", at: latest(approving), detail: approval };
  return open ? { state: "current", detail: "Waiting for a review." } : { state: "skipped", detail: "Nobody approved it." };
}

export function closureOf({ pull, record, comments }: ChangeState, { findChange }: TimelineContext): Closure | undefined {
  if (pull.state !== "closed") return undefined;
  const recorded = record.isExternal ? undefined : closureInBody(pull.body);
  if (!recorded) return comments?.closure;
  const { reason, by, successor } = recorded;
  return { reason, by, replacedBy: successor ? findChange(({ record }) => record.id === successor)?.pull.number : undefined };
}

function describeClosure(closure: Closure | undefined): string {
  if (!closure?.by) return "The pull request was closed without merging.";
  const { reason, by, comment, replacedBy } = closure;
  if (reason === "replaced") return `${by} replaced it with ${replacedBy ? `change #${replacedBy}` : "a newer change"}.`;
  return reason === "withdrawn" ? `${by} withdrew it.` : `${by} declined it${comment ? `: “${comment}”` : "."}`;
}

export function laterCommitOf({ items }: ChangeState, position: number, { findChange }: TimelineContext): LaterCommit | undefined {
  const { effect, outcome } = items[position]!;
  if (!effect?.overtakenBy || outcome?.stage === "ready") return undefined;
  const { commit, undoes = false } = effect.overtakenBy;
  return { commit, undoes, change: findChange(({ pull }) => pull.mergeCommit === commit)?.pull.number };
}

function mergedStep(change: ChangeState, reviews: Step, context: TimelineContext): Step {
  const { pull, branch, record } = change;
  if (pull.state === "closed") return { state: "failed", at: pull.closedAt, detail: describeClosure(closureOf(change, context)) };
  if (pull.state === "merged") {
    const amended =
      effectiveRecord(change) !== record
        ? " It was not merged as it was asked for: the values were edited in review, or by what main had by then. This page shows the merged ones."
        : "";
    return { state: "done", at: pull.closedAt, detail: `As commit ${shortCommit(pull.mergeCommit ?? "")}.${amended}` };
  }
  if (branch?.obstacle) return { state: "failed", detail: branch.obstacle };
  const state = reviews.state === "done" ? "current" : "pending";
  if (branch?.editedByHand) return { state, detail: `Someone added commits to it. ${proofStatusOf(branch).detail}`, url: pull.url };
  return { state, detail: state === "current" ? "Waiting for someone to merge it." : undefined };
}

function awaitingSync(item: ChangeItem, { effect, progress }: ItemState, syncing: Syncing): Step {
  const { syncer } = syncing;
  const deletes = !item.after;
  if (!progress.live || progress.unwatchedBecause) {
    const why = progress.unwatchedBecause ? `${progress.unwatchedBecause} So the portal` : "The portal cannot see the cluster, so it";
    return { state: "current", detail: `${why} cannot tell whether the change has arrived.` };
  }
  const obstacles = effect ? syncerObstacles(syncing, item.root, deletes) : [];
  if (obstacles.length > 0)
    return { state: syncer?.state === "failed" ? "failed" : "current", detail: obstacles.join(" "), url: syncer?.url };
  const detail = deletes
    ? `${item.target.name} is deleted from Git but still in the cluster. It stays there until ${syncer?.tool ?? "a syncer"} prunes it.`
    : `Waiting for ${syncer ? `${syncer.tool} to apply it to` : "it to reach"} the cluster, which can take a few minutes.`;
  return { state: "current", detail, url: syncer?.url };
}

const pending: Step = { state: "pending" };
const skipped: Step = { state: "skipped" };

function clusterSteps(change: ChangeState, position: number, syncing: Syncing): [synced: Step, observed: Step, ready: Step] {
  const [item, state, stage] = [change.record.items[position]!, change.items[position]!, itemStageOf(change, position)];
  const done = (at?: string): Step => ({
    state: "done",
    at: at && Date.parse(at) >= Date.parse(change.pull.closedAt ?? "") ? at : undefined,
  });
  const synced = (at?: string): Step => ({ ...done(at), url: syncing.syncer?.url });
  switch (stage.name) {
    case "in-review":
      return [pending, pending, pending];
    case "declined":
      return [skipped, skipped, skipped];
    case "merged":
      if (item.unwatched)
        return [{ state: "skipped", detail: `${item.unwatched.why}, so it cannot tell whether this has arrived.` }, skipped, skipped];
      return [awaitingSync(item, state, syncing), item.after ? pending : skipped, pending];
    case "synced": {
      const { level, cause, syncedAt, observedAt } = stage.progress;
      const current = (otherwise: string): Step => ({ state: "current", detail: cause ?? otherwise });
      if (!item.after) return [synced(syncedAt), skipped, current("It is being removed.")];
      if (level === "synced")
        return [synced(syncedAt), current("The cluster has the change. Waiting for its controller to pick it up."), pending];
      return [synced(syncedAt), done(observedAt), current("It is rolling out.")];
    }
    case "ready":
    case "failed":
    case "superseded": {
      const { reached, cause, at, syncedAt, observedAt } = stage.outcome;
      const isStillFailing = stage.name === "failed" && state.progress.level === "failed" && !state.effect?.lost;
      const end = ({ ready: "done", failed: "failed", superseded: "skipped" } as const)[stage.name];
      return [
        reached === "merged" ? skipped : synced(syncedAt),
        reached === "observed" && item.after ? done(observedAt) : skipped,
        { state: end, at, detail: (isStillFailing && state.progress.cause) || cause },
      ];
    }
  }
}

/** The timeline of one item, and why it failed or what it is waiting for. */
export function timelineOf(change: ChangeState, position: number, context: TimelineContext): Pick<Change, "timeline" | "cause"> {
  const { pull, record, branch } = change;
  const proposed: Step = { state: "done", at: pull.createdAt, detail: `By ${requesterOf(record)}.`, url: pull.url };
  const [checks, reviews] = [checksStep(change), reviewsStep(change)];
  const merged = mergedStep(change, reviews, context);
  const [synced, observed, ready] = clusterSteps(change, position, context.syncing[position]!);
  const blocking =
    pull.state === "merged"
      ? [synced, observed, ready]
      : pull.state === "closed" || branch?.obstacle
        ? [merged]
        : [checks, reviews, merged];
  const worst = blocking.find(({ state }) => state === "failed") ?? blocking.find(({ state }) => state === "current");
  const steps = Object.entries({ proposed, checks, reviews, merged, synced, observed, ready });
  return {
    timeline: steps.map(([step, entry]) => ({ step: step as TimelineEntry["step"], ...entry })),
    cause:
      itemStageOf(change, position).name === "superseded"
        ? ready.detail
        : (worst ?? (pull.mergeCommit && record.items[position]!.unwatched ? synced : undefined))?.detail,
  };
}
