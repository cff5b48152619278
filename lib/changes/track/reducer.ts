// The life of a change, as a pure function of what has been observed.
import { deepEqual } from "fast-equals";
import type { Pull } from "@/lib/forge/contract";
import { itemKey, type ChangeRecord } from "../record/record";
import { currentOutcome, outranks } from "./outcome";
import { advance, unwatched } from "./progress";
import type { ChangeObservation, ChangeState, CommentsState, ItemState } from "./state";

export function initialState(pull: Pull, record: ChangeRecord): ChangeState {
  return { pull, record, items: record.items.map((item) => ({ progress: unwatched, ...(item.unwatched && { isUnwatched: true }) })) };
}

/** Nothing that happens later can change the item's stage, unless the pull request is reopened. */
export function isItemFinal({ state }: Pull, { outcome, effect, isUnwatched }: ItemState): boolean {
  if (state !== "merged") return state === "closed";
  if (isUnwatched) return true;
  return outcome !== undefined && (outcome.stage !== "failed" || effect?.overtakenBy !== undefined);
}

export function isFinal({ pull, items }: ChangeState): boolean {
  return items.every((item) => isItemFinal(pull, item));
}

function withItem(change: ChangeState, position: number, update: (item: ItemState) => ItemState): ChangeState {
  const item = change.items[position]!;
  return isItemFinal(change.pull, item) ? change : { ...change, items: change.items.with(position, update(item)) };
}

/** A recorded outcome stands, unless this replica knows a later one. Of equal outcomes, the oldest comment's stands. */
function withRecordedOutcomes(change: ChangeState, comments: CommentsState): ChangeState {
  const items = change.items.map((item, position) => {
    const recorded = comments.reports.map((outcomes) => outcomes[position]);
    return { ...item, outcome: recorded.reduceRight((known, outcome) => (outranks(known, outcome) ? known : outcome), item.outcome) };
  });
  return { ...change, items, comments };
}

function withEffect(change: ChangeState, { item: position, effect, goal }: Extract<ChangeObservation, { type: "main" }>): ChangeState {
  // Another replica may have seen the item ready before the commit that overtook it, and said so in a comment.
  const isNewlyOvertaken = effect.overtakenBy && !change.items[position]!.effect?.overtakenBy;
  const comments = isNewlyOvertaken && change.comments ? { ...change.comments, readAtUpdate: undefined } : change.comments;
  return withItem({ ...change, comments }, position, (item) => ({ ...item, effect, ...(goal && { goal, progress: unwatched }) }));
}

/** An item that a new review leaves as it was keeps what has been seen of it in the cluster. */
function withReview(change: ChangeState, { record, review, findings }: Extract<ChangeObservation, { type: "review" }>): ChangeState {
  const known = new Map(change.record.items.map((item, position) => [itemKey(item), { item, state: change.items[position]! }]));
  const items = initialState(change.pull, record).items.map((fresh, position) => {
    const earlier = known.get(itemKey(record.items[position]!));
    return { ...(earlier && deepEqual(earlier.item, record.items[position]) ? earlier.state : fresh), findings: findings[position] };
  });
  // Recorded outcomes go by position, so they are read again for other items.
  return { ...change, record, review, items, comments: record.digest === change.record.digest ? change.comments : undefined };
}

function apply(change: ChangeState, observation: ChangeObservation): ChangeState {
  switch (observation.type) {
    case "pull":
      // What was read about a closed pull request says nothing once it is reopened, or merged after all.
      return { ...change, pull: observation.pull, comments: observation.pull.state === change.pull.state ? change.comments : undefined };
    case "record":
      return { ...change, ...initialState(change.pull, observation.record) };
    case "review":
      return withReview(change, observation);
    case "feedback":
      return { ...change, feedback: observation.feedback };
    case "branch":
      return { ...change, branch: observation.branch };
    case "comments":
      return withRecordedOutcomes(change, observation.comments);
    case "goal":
      return withItem(change, observation.item, (item) => ({ ...item, goal: observation.goal }));
    case "main":
      return withEffect(change, observation);
    case "cluster": {
      // An open change is followed too, because the cluster can be done with it before the portal notices the merge.
      const times = { now: observation.now, mergedAt: change.pull.closedAt };
      return withItem(change, observation.item, (item) =>
        item.goal ? { ...item, progress: advance(item.progress, observation.live, item.goal, times) } : item,
      );
    }
  }
}

function decideOutcomes(change: ChangeState): ChangeState {
  if (change.comments?.readAtUpdate === undefined) return change;
  const items = change.items.map((item) => {
    const outcome = currentOutcome(change.pull, item);
    // Only the cluster can show that the item became ready first, so it is not superseded for good until the cluster answers.
    const isDecided = outranks(outcome, item.outcome) && (outcome.stage !== "superseded" || item.progress.live);
    return isDecided && !isItemFinal(change.pull, item) ? { ...item, outcome } : item;
  });
  return { ...change, items };
}

/** Returns the same object when the observation changes nothing. */
export function reduce(change: ChangeState, observation: ChangeObservation): ChangeState {
  const next = decideOutcomes(apply(change, observation));
  return deepEqual(next, change) ? change : next;
}
