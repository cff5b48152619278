// A change as people read it. Pure.
import type { Syncing } from "@/lib/status/contract";
import type { Change, Review, Stage, TimelineEntry } from "@/lib/model/change";
import type { Followed } from "../track/state";
import { outcomeNow } from "../track/outcome";
import { hasReached } from "../track/progress";
import { requesterOf, shortCommit, titleOf } from "./pull-request";
import { fieldsOf, type Outcome } from "../record/record";
import { syncerObstacles } from "../submit/warnings";

export interface Surroundings {
  syncing: Syncing;
  forgeIsStale: boolean;
}

type Entry = Omit<TimelineEntry, "step">;

const inWords = new Intl.ListFormat("en-GB");

function outcomeOf(followed: Followed): Outcome | undefined {
  const now = followed.outcome ? undefined : outcomeNow(followed);
  // While the cluster is out of reach, a later commit is shown as the end but not recorded as such.
  return followed.outcome ?? (now?.stage === "superseded" ? now : undefined);
}

export function stageOf(followed: Followed): Stage {
  const { pull, effect, progress } = followed;
  if (pull.state !== "merged") return pull.state === "open" ? "in-review" : "declined";
  return outcomeOf(followed)?.stage ?? (effect && hasReached(progress, "synced") ? "synced" : "merged");
}

function checksEntry({ pull, feedback }: Followed): Entry {
  if (!feedback) return { state: pull.state === "open" ? "pending" : "skipped" };
  const { checks } = feedback;
  const [failed, pending] = [checks.filter(({ state }) => state === "failed"), checks.filter(({ state }) => state === "pending")];
  const names = (some: typeof checks): string => inWords.format(some.map(({ name }) => name));
  if (failed[0]) return { state: "failed", detail: `${names(failed)} failed.`, url: failed[0].url };
  if (pending[0] && pull.state === "open") return { state: "current", detail: `Waiting for ${names(pending)}.`, url: pending[0].url };
  if (pending[0]) return { state: "skipped", detail: `${names(pending)} had not finished.` };
  return checks.length > 0
    ? { state: "done", detail: `${names(checks)} passed.` }
    : { state: "skipped", detail: "No pipeline has reported." };
}

function reviewsEntry({ pull, record, feedback }: Followed): Entry {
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

function mergedEntry({ pull, branch, effect }: Followed, reviews: Entry): Entry {
  if (pull.state === "closed") return { state: "failed", at: pull.closedAt, detail: "The pull request was closed without merging." };
  if (pull.state === "merged") {
    const amended = effect?.amended ? " Its values were edited in review, and the steps below follow the merged ones." : "";
    return { state: "done", at: pull.closedAt, detail: `As commit ${shortCommit(pull.mergeCommit ?? "")}.${amended}` };
  }
  if (branch?.obstacle) return { state: "failed", detail: branch.obstacle };
  const state = reviews.state === "done" ? "current" : "pending";
  if (branch?.editedByHand)
    return { state, detail: "Someone added commits to it, so the pull request may differ from the diff here.", url: pull.url };
  return { state, detail: state === "current" ? "Waiting for someone to merge it." : undefined };
}

function awaitingSync({ record, effect, progress }: Followed, syncing: Syncing): Entry {
  const { syncer } = syncing;
  const deletes = !record.after;
  if (!progress.live)
    return { state: "current", detail: "The portal cannot see the cluster, so it cannot tell whether the change has arrived." };
  const obstacles = effect ? syncerObstacles(syncing, record.root, deletes) : [];
  if (obstacles.length > 0)
    return { state: syncer?.state === "failed" ? "failed" : "current", detail: obstacles.join(" "), url: syncer?.url };
  const detail = deletes
    ? `${record.target.name} is deleted from Git but still in the cluster. It stays there until ${syncer?.tool ?? "a syncer"} prunes it.`
    : `Waiting for ${syncer ? `${syncer.tool} to apply it to` : "it to reach"} the cluster, which can take a few minutes.`;
  return { state: "current", detail, url: syncer?.url };
}

/** The steps synced, observed and ready. */
function clusterEntries(followed: Followed, syncing: Syncing): Entry[] {
  const { pull, record, progress } = followed;
  const pending: Entry = { state: "pending" };
  const skipped: Entry = { state: "skipped" };
  if (pull.state !== "merged") return Array<Entry>(3).fill(pull.state === "open" ? pending : skipped);
  const outcome = outcomeOf(followed);
  const { syncedAt, observedAt } = outcome ?? progress;
  const done = (at?: string): Entry => ({ state: "done", at: at && Date.parse(at) >= Date.parse(pull.closedAt ?? "") ? at : undefined });
  const synced = { ...done(syncedAt), url: syncing.syncer?.url };
  const observed = record.after ? done(observedAt) : skipped;
  if (outcome) {
    const cause =
      outcome.stage === "failed" && progress.level === "failed" && !followed.effect?.lost
        ? (progress.cause ?? outcome.cause)
        : outcome.cause;
    const end: Entry = {
      state: ({ ready: "done", failed: "failed", superseded: "skipped" } as const)[outcome.stage],
      at: outcome.at,
      detail: cause,
    };
    return [outcome.reached === "merged" ? skipped : synced, outcome.reached === "observed" ? observed : skipped, end];
  }
  if (stageOf(followed) === "merged") return [awaitingSync(followed, syncing), record.after ? pending : skipped, pending];
  const current = (otherwise: string): Entry => ({ state: "current", detail: progress.cause ?? otherwise });
  if (!record.after) return [synced, skipped, current("It is being removed.")];
  if (progress.level === "synced")
    return [synced, current("The cluster has the change. Waiting for its controller to pick it up."), pending];
  return [synced, observed, current("It is rolling out.")];
}

export function changeOf(followed: Followed, { syncing, forgeIsStale }: Surroundings): Change {
  const { pull, record, feedback, progress, branch } = followed;
  const stage = stageOf(followed);
  const [checks, reviews] = [checksEntry(followed), reviewsEntry(followed)];
  const merged = mergedEntry(followed, reviews);
  const [synced, observed, ready] = clusterEntries(followed, syncing) as [Entry, Entry, Entry];
  const proposed: Entry = { state: "done", at: pull.createdAt, detail: `By ${requesterOf(record)}.`, url: pull.url };
  const entries = { proposed, checks, reviews, merged, synced, observed, ready };
  const holdingUp =
    pull.state === "merged" ? [synced, observed, ready] : stage === "declined" || branch?.obstacle ? [merged] : [checks, reviews, merged];
  const worst = holdingUp.find(({ state }) => state === "failed") ?? holdingUp.find(({ state }) => state === "current");
  const dependsOnCluster = pull.state === "merged" && !followed.outcome;
  return {
    id: pull.number,
    title: titleOf(record),
    action: record.action,
    environment: record.environment,
    target: record.target,
    requester: requesterOf(record),
    reason: record.reason,
    createdAt: pull.createdAt,
    stage,
    cause: stage === "superseded" ? ready.detail : worst?.detail,
    pullRequest: { number: pull.number, url: pull.url },
    mergeCommit: pull.mergeCommit,
    timeline: Object.entries(entries).map(([step, entry]) => ({ step: step as TimelineEntry["step"], ...entry })),
    fields: fieldsOf(record),
    reviews: feedback?.reviews ?? [],
    checks: feedback?.checks ?? [],
    stale: dependsOnCluster ? !progress.live || followed.commentsOfUpdate === undefined : stage === "in-review" && forgeIsStale,
  };
}
