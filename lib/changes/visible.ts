// Rights are held item by item, so two viewers can see different parts of one change.
import { createAccessReviewCache } from "@/lib/auth/access-review-cache";
import type { Catalog } from "@/lib/catalog/contract";
import type { User } from "@/lib/model/user";
import { addressKey, addressOf, type ChangeItem, type ChangeRecord } from "./record/record";
import { maySee } from "./rights";
import type { ChangeState } from "./track/state";

/** A change, and the positions of the items that one viewer may see. */
export interface Visible {
  change: ChangeState;
  positions: number[];
}

type VisibleOf = (user: User, candidates: ChangeState[]) => Promise<{ visible: Visible[]; undecided: boolean }>;

const hiddenObstacle = "Its proof does not hold. The cause is in the pull request, and may be about an item that you may not see.";

/** The change as if it had only those items. The diff and the proof are about all of them, so nothing of either is kept. */
export function visiblePartOf({ change, positions }: Visible): ChangeState {
  const { record, items, branch, review } = change;
  if (positions.length === items.length) return change;
  const pick = <Each>(all: Each[]): Each[] => positions.map((position) => all[position]!);
  return {
    ...change,
    record: { ...record, items: pick(record.items), patch: "" },
    items: pick(items),
    review: review && { ...review, findings: [] },
    branch: branch && {
      ...branch,
      summary: branch.summary && "Its review has found no error.",
      obstacle: branch.obstacle && hiddenObstacle,
      amendments: branch.amendments && pick(branch.amendments),
    },
  };
}

/** A cluster that cannot be asked hides its own items. Where that leaves none, its failure is thrown. */
export async function visibleTo(catalog: Catalog, user: User, change: ChangeState): Promise<Visible> {
  const answers = await Promise.allSettled(change.record.items.map((item) => maySee(catalog, user, change.record, item)));
  const positions = answers.flatMap((answer, position) => (answer.status === "fulfilled" && answer.value ? [position] : []));
  const failure = answers.find((answer) => answer.status === "rejected");
  if (failure && positions.length === 0) throw failure.reason;
  return { change, positions };
}

/** Picks the changes of which a user may see an item. A cluster that cannot be asked hides its own items and no others. */
export function createVisibleOf(catalog: Catalog): VisibleOf {
  const reviewAll = createAccessReviewCache();
  return async (user, candidates) => {
    // Items with the same key need the same rights.
    const accessKey = ({ requester }: ChangeRecord, item: ChangeItem): string =>
      `${addressKey({ ...addressOf(item), name: "" })} ${requester.name === user.name}`;
    const all = candidates.flatMap(({ record }) => record.items.map((item) => ({ record, item })));
    // A kind whose CRD has yet to arrive must not be remembered as a refusal.
    const offered = all.filter(({ item: { target, unwatched } }) => unwatched ?? catalog.findKind(target.kind, target.group));
    const samples = new Map(offered.map((each) => [accessKey(each.record, each.item), each]));
    let undecided = offered.length < all.length && !catalog.isComplete();
    const ask = (key: string): Promise<boolean | undefined> =>
      maySee(catalog, user, samples.get(key)!.record, samples.get(key)!.item).catch(() => void (undecided = true));
    const allowed = new Set(await reviewAll(JSON.stringify([user.name, user.groups]), [...samples.keys()], ask));
    const visible = candidates.map((change) => ({
      change,
      positions: change.record.items.flatMap((item, position) => (allowed.has(accessKey(change.record, item)) ? [position] : [])),
    }));
    return { visible: visible.filter(({ positions }) => positions.length > 0), undecided };
  };
}
