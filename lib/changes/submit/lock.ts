// A resource's newest branch is its lock. docs/changes.md explains the protocol.
import type { BranchUpdate, Snapshot } from "@/lib/git/mirror";
import type { ResourceAddress } from "@/lib/model/links";
import type { Parts } from "../parts";
import { attemptOf, branchFor, branchPrefixOf } from "../record/branch-name";
import { recordInCommit } from "../record/format";
import type { ChangeRecord } from "../record/record";
import type { ChangeState } from "../track/state";
import type { Tracker } from "../track/tracker";

/** Who has the resource's newest branch. */
export type Holder =
  | { is: "nobody"; attempt: number; leftover?: BranchUpdate }
  | { is: "change"; attempt: number; change: ChangeState; leftover?: BranchUpdate }
  /** Pushed by the portal, with no pull request so far. */
  | { is: "push"; attempt: number; record: ChangeRecord; committedAt: number; leftover: Required<Omit<BranchUpdate, "to">> }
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
  if (change) return { is: "change", attempt, change, leftover: change.pull.branch === branch ? leftover : undefined };
  if (pulls.openOn(branch)) return { is: "nobody", attempt };
  const justMerged = mergedOnBranch().sort((one, other) => other.pull.number - one.pull.number)[0]?.pull.mergeCommit;
  if (justMerged && !(await mirror.isAncestor(justMerged, head)) && (await mirror.refresh()).head !== head) return { is: "merge" };
  if (!record || tracker.all().some((each) => each.record.id === record.id)) return { is: "nobody", attempt, leftover };
  return { is: "push", attempt, record, committedAt: commit!.committedAt, leftover: { branch, from } };
}
