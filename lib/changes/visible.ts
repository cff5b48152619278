import { createAccessReviewCache } from "@/lib/auth/access-review-cache";
import type { Catalog } from "@/lib/catalog/contract";
import type { User } from "@/lib/model/user";
import { addressKey, addressOf, type ChangeRecord } from "./record/record";
import { maySee } from "./rights";

type VisibleOf = <Item extends { record: ChangeRecord }>(
  user: User,
  candidates: Item[],
) => Promise<{ visible: Item[]; undecided: boolean }>;

/** Picks the changes that a user may see. A cluster that cannot be asked hides its own changes and no others. */
export function createVisibleOf(catalog: Catalog): VisibleOf {
  const reviewAll = createAccessReviewCache();
  return async (user, candidates) => {
    // A kind whose CRD has yet to arrive must not be remembered as a refusal.
    const items = candidates.filter(({ record }) => record.items.every(({ target }) => catalog.findKind(target.kind, target.group)));
    // Changes with the same key need the same rights.
    const accessKey = ({ items, requester }: ChangeRecord): string =>
      [...new Set(items.map((item) => addressKey({ ...addressOf(item), name: "" }))), requester.name === user.name].join(" ");
    const keys = items.map(({ record }) => accessKey(record));
    const samples = new Map(items.map(({ record }, index) => [keys[index]!, record]));
    let undecided = items.length < candidates.length && !catalog.isComplete();
    const ask = (key: string): Promise<boolean | undefined> =>
      maySee(catalog, user, samples.get(key)!).catch(() => void (undecided = true));
    const allowed = new Set(await reviewAll(JSON.stringify([user.name, user.groups]), [...samples.keys()], ask));
    return { visible: items.filter((_, index) => allowed.has(keys[index]!)), undecided };
  };
}
