import type { Stage } from "@/lib/model/change";
import { amended, type ChangeRecord, type Outcome } from "../record/record";
import { currentOutcome, unwatchedFailure } from "./outcome";
import { hasReached, type Progress } from "./progress";
import type { ChangeState } from "./state";

/** Where one item of a change stands, with the facts that exist at that stage. */
export type ItemStage =
  | { name: "in-review" | "declined" }
  | { name: "merged"; commit: string }
  | { name: "synced"; commit: string; progress: Progress }
  | { name: "ready" | "failed" | "superseded"; commit: string; outcome: Outcome };

export function itemStageOf(change: ChangeState, position: number): ItemStage {
  const { pull, items, comments } = change;
  if (pull.state !== "merged") return { name: pull.state === "open" ? "in-review" : "declined" };
  const item = items[position]!;
  const commit = pull.mergeCommit ?? "";
  // While the cluster does not answer, an overtaken item is shown as superseded, although that is not recorded yet.
  const provisional = comments?.readAtUpdate === undefined ? undefined : currentOutcome(pull, item);
  const outcome = item.outcome ?? unwatchedFailure(change, position) ?? (provisional?.stage === "superseded" ? provisional : undefined);
  if (outcome) return { name: outcome.stage, commit, outcome };
  return item.effect && hasReached(item.progress, "synced")
    ? { name: "synced", commit, progress: item.progress }
    : { name: "merged", commit };
}

const worstFirst: Stage[] = ["failed", "in-review", "declined", "merged", "synced", "superseded", "ready"];

/** A change has failed if any item has. Otherwise it is as far as its least advanced item, among those that can advance. */
export function stageOf(change: ChangeState): Stage {
  const watched = [...change.items.keys()].filter((position) => !change.items[position]!.isUnwatched || unwatchedFailure(change, position));
  const stages = (watched.length > 0 ? watched : [0]).map((position) => itemStageOf(change, position).name);
  return worstFirst.find((stage) => stages.includes(stage))!;
}

/** The record with the values and the diff that were merged or, in review, that would be. */
export function effectiveRecord({ pull, record, items, branch }: ChangeState): ChangeRecord {
  const amendments =
    pull.state === "merged" ? items.map(({ effect, outcome }) => effect?.amendment ?? outcome?.amendment) : (branch?.amendments ?? []);
  if (!amendments.some(Boolean)) return record;
  // Each amendment has the diff of the whole change.
  const patch = amendments.find((amendment) => amendment?.patch)?.patch ?? "";
  return { ...record, patch, items: record.items.map((item, position) => amended(item, amendments[position])) };
}
