// A resource's newest branch is its lock. docs/changes.md explains the protocol.
import type { BranchUpdate, Snapshot } from "@/lib/git/mirror";
import type { ResourceAddress } from "@/lib/model/links";
import type { Parts } from "../parts";
import { attemptOf, branchFor, branchPrefixOf } from "../record/branch-name";
import { recordInCommit } from "../record/format";
import type { ChangeRecord } from "../record/record";
import type { ChangeState } from "../track/state";
import type { Tracker } from "../track/tracker";

/** A branch that the portal pushed, and that has no pull request so far. */
export interface Push {
  record: ChangeRecord;
  committedAt: number;
  leftover: Required<Omit<BranchUpdate, "to">>;
}

/** Who has the resource's newest branch. */
export type Holder =
  | { is: "nobody"; attempt: number; leftover?: BranchUpdate }
  | { is: "change"; attempt: number; change: ChangeState; replacement?: Push }
  | ({ is: "push"; attempt: number } & Push)
  /** Its change was merged after the fetch, so the plan is outdated. */
  | { is: "merge" };

export async function holderOf(
  { mirror }: Parts,
  tracker: Tracker,
  { branches, head }: Snapshot,
  address: ResourceAddress,
): Promise<Holder> {
  const { pulls } = tracker;
  const prefix = branchPrefixOf(address);
  const attempts = [...branches.keys()].filter((name) => name.startsWith(prefix)).flatMap((name) => attemptOf(name, address) ?? []);
  if (attempts.length === 0) return { is: "nobody", attempt: 0 };
  const attempt = Math.max(...attempts);
  const branch = branchFor(address, attempt);
  const from = branches.get(branch)!;
  const commit = await mirror.readCommit(from);
  const record = commit?.intact ? recordInCommit(commit.message, branch) : undefined;
  // A branch that holds a person's commit is never deleted.
  const leftover = record && { branch, from };
  const mergedOnBranch = (): ChangeState[] => tracker.all().filter(({ pull }) => pull.branch === branch && pull.state === "merged");
  if (attempts.length > 1 || !mergedOnBranch().some((each) => each.record.id === record?.id)) await pulls.refresh();
  const change = tracker.all().find(({ pull }) => pull.state === "open" && pull.branch.startsWith(prefix));
  const isUnclaimed = record && !pulls.openOn(branch) && !tracker.all().some((each) => each.record.id === record.id);
  const push = isUnclaimed ? { record, committedAt: commit!.committedAt, leftover: { branch, from } } : undefined;
  if (change) return { is: "change", attempt, change, replacement: push };
  if (pulls.openOn(branch)) return { is: "nobody", attempt };
  const justMerged = mergedOnBranch().sort((one, other) => other.pull.number - one.pull.number)[0]?.pull.mergeCommit;
  if (justMerged && !(await mirror.isAncestor(justMerged, head)) && (await mirror.refresh()).head !== head) return { is: "merge" };
  return push ? { is: "push", attempt, ...push } : { is: "nobody", attempt, leftover };
}
