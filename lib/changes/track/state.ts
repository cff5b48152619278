import type { Pull } from "@/lib/forge/contract";
import type { Check, Review } from "@/lib/model/change";
import type { Effect } from "./effect";
import type { Goal, Progress } from "./progress";
import type { ChangeRecord, Outcome } from "../record/record";

/** All that is known of one change. Every part of it can be read again from Git, the forge and the cluster. */
export interface Followed {
  pull: Pull;
  record: ChangeRecord;
  /** Absent until they are read. */
  feedback?: { reviews: Review[]; checks: Check[]; readAt: number; ofUpdate: string };
  viewedAt?: number;
  /** What the upkeep of its branch found, while it is open. */
  branch?: { editedByHand: boolean; obstacle?: string };
  goal?: Goal;
  effect?: Effect;
  progress: Progress;
  outcome?: Outcome;
  /** The pull request's `updatedAt` when its comments were last read. */
  commentsOfUpdate?: string;
  /** The outcome is not in a comment yet. */
  unreported?: boolean;
}

/** Nothing that happens later can change its stage, short of reopening it. */
export function isFinal({ pull, outcome, effect }: Followed): boolean {
  if (pull.state !== "merged") return pull.state === "closed";
  return outcome?.stage === "ready" || outcome?.stage === "superseded" || (outcome !== undefined && effect?.overtakenBy !== undefined);
}
