import type { Catalog } from "@/lib/catalog/contract";
import { createAccessReviewCache } from "@/lib/auth/access-review-cache";
import type { User } from "@/lib/model/user";
import { addressKey, addressOf, type ChangeRecord } from "./record/record";
import { maySee } from "./rights";

type VisibleOf = <Item extends { record: ChangeRecord }>(
  user: User,
  candidates: Item[],
) => Promise<{ visible: Item[]; undecided: boolean }>;

/** Picks the changes that a user may see. A cluster that cannot be asked hides its own changes and no others. */
export function createVisibleOf(catalog: Catalog): VisibleOf {
  const sweep = createAccessReviewCache();
  return async (user, candidates) => {
    // A kind whose CRD has yet to arrive must not be remembered as a refusal.
    const items = candidates.filter(({ record: { target } }) => catalog.findKind(target.kind, target.group));
    const places = items.map(({ record }) => `${addressKey({ ...addressOf(record), name: "" })} ${record.requester.name === user.name}`);
    const samples = new Map(items.map(({ record }, index) => [places[index]!, record]));
    let undecided = false;
    const ask = (place: string): Promise<boolean | undefined> =>
      maySee(catalog, user, samples.get(place)!).catch(() => void (undecided = true));
    const allowed = new Set(await sweep(JSON.stringify([user.name, user.groups]), [...samples.keys()], ask));
    return { visible: items.filter((_, index) => allowed.has(places[index]!)), undecided };
  };
}
