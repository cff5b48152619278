import type { Pull } from "@/lib/forge/contract";
import type { Check, Closure, Finding, Review } from "@/lib/model/change";
import type { Resource } from "@/lib/model/resource";
import type { Revision } from "@/lib/model/status";
import type { Observation } from "@/lib/status/contract";
import type { Amendment, ChangeRecord, ItemOutcomes, Outcome } from "../record/record";
import type { Goal } from "./goal";
import type { Progress } from "./progress";

/** What a merged item did to main, and whether main still says so. */
export interface Effect {
  /** The commit of main that all this is true of. */
  asOf: string;
  /** The resource as the merge left it. */
  merged?: Resource;
  amendment?: Amendment;
  /** Main was force-pushed, and no longer has the merge commit. */
  isRewritten?: boolean;
  /** Why the merge did not change the resource at all. */
  lost?: string;
  /** The first later commit that changed one of the same fields. */
  overtakenBy?: Pick<Revision, "commit" | "subject"> & { undoes?: boolean };
  /** A still later commit brought the same values back, so the cluster having them says nothing about this change. */
  restored?: boolean;
}

export interface ItemState {
  /** Absent while the item's kind or environment is not on offer. */
  goal?: Goal;
  /** Absent until the index includes the merge. */
  effect?: Effect;
  progress: Progress;
  outcome?: Outcome;
  isUnwatched?: boolean;
  findings?: Finding[];
}

/** The review of an external change, besides what it says of each item. */
export interface ReviewState {
  /** The tip of its branch or, once that has been reviewed too, its merge commit. */
  commit: string;
  findings: Finding[];
  /** Present once the merge is reviewed. */
  merge?: {
    /** All that it put on main, which is several commits after a rebase. */
    commits: string[];
    /** What it changed, as Markdown. */
    diff: string;
    /** It was merged a moment ago, so its outcome is news even where it has no comment yet. */
    isRecent: boolean;
  };
}

export interface Feedback {
  reviews: Review[];
  /** Those of pipelines. */
  checks: Check[];
  /** The commit status in which the portal publishes its proof. */
  published?: Check;
  readAt: number;
  /** The pull request as it was when they were read. */
  of: Pick<Pull, "state" | "updatedAt" | "headCommit">;
}

/** What the last check of an open change's branch found. */
export interface BranchState {
  /** The `branchVersion` that was checked. Absent when the branch has to be checked again. */
  version?: string;
  /** The commits that were checked: the branch's, and main's. */
  tip: string;
  head?: string;
  editedByHand: boolean;
  /** A digest of everything that the proof read. While it stays the same, so does the result. */
  proofInputs?: string;
  /** Why it must not be merged as it is. */
  obstacle?: string;
  /** For an external change, what merging it would do. */
  summary?: string;
  /** Its proof failed, and a commit that takes its place is about to be pushed. */
  isReplanned?: boolean;
  /** For each item, where a reviewer's commits changed it. */
  amendments?: (Amendment | undefined)[];
}

export interface CommentsState {
  /** The pull request's `updatedAt` when they were read. Absent when they must be read again before any outcome is decided. */
  readAtUpdate?: string;
  /** The portal's outcome comments, oldest first. */
  reports: ItemOutcomes[];
  /** An external change has the portal's comment. */
  hasReview?: boolean;
  /** That comment is about its merge, and no longer about its branch. */
  hasMergeReview?: boolean;
  /** For a pull request that was closed without merging, and whose description does not say why. */
  closure?: Closure;
}

/** Everything that is known of one change. All of it can be read again from Git, the forge and the cluster. */
export interface ChangeState {
  pull: Pull;
  record: ChangeRecord;
  /** In the order of the record's items. */
  items: ItemState[];
  /** Each of these is absent until it has been read. */
  feedback?: Feedback;
  branch?: BranchState;
  comments?: CommentsState;
  review?: ReviewState;
}

/** Something that was read from the forge, Git or a cluster. `item` is a position in the record's items. */
export type ChangeObservation =
  | { type: "pull"; pull: Pull }
  | { type: "record"; record: ChangeRecord }
  /** `findings` are in the order of the record's items. */
  | { type: "review"; record: ChangeRecord; review: ReviewState; findings: Finding[][] }
  | { type: "feedback"; feedback: Feedback }
  | { type: "branch"; branch: BranchState }
  | { type: "comments"; comments: CommentsState }
  | { type: "goal"; item: number; goal: Goal }
  /** `goal` is that of the merged values, where they differ from those asked for. */
  | { type: "main"; item: number; effect: Effect; goal?: Goal }
  | { type: "cluster"; item: number; live: Observation; now: string };

/** How a task reads its change, and reports what it finds. */
export interface ChangeHandle {
  current(): ChangeState;
  observe(observation: ChangeObservation): void;
}
