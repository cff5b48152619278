// What a requester is told about an open change to the same resources.
import type { Change } from "@/lib/model/change";
import { PortalError } from "@/lib/model/errors";
import { itemKey, type ChangeItem, type ChangeRecord } from "../record/record";
import { inWords, someOf } from "./items";

export interface Blocked {
  /** What was asked for. */
  record: ChangeRecord;
  /** The ids of further open changes that are in the way. */
  others: number[];
  canReplace: boolean;
  canCombine: boolean;
}

/** Names only the resources that were asked for, since the requester may have no right to see the open change's others. */
export function namesIn(asked: ChangeItem[], open: { items: Pick<ChangeItem, "environment" | "target">[] }): string {
  const keys = new Set(open.items.map(itemKey));
  return someOf(asked.filter((item) => keys.has(itemKey(item))).map(({ target }) => target.name));
}

export function blockedBy(change: Change, { record, others, canReplace, canCombine }: Blocked): PortalError {
  const further = others.length > 0 ? ` So ${others.length > 1 ? "are" : "is"} ${inWords.format(others.map((id) => `#${id}`))}.` : "";
  const remedy = canReplace
    ? `Wait until it is merged, or ${canCombine ? "combine the two" : "replace it with yours"}.`
    : others.length > 0
      ? "Wait until they are merged or withdrawn, or leave their resources out."
      : "Wait until it is merged or withdrawn. You cannot replace it, since it has items that you may not propose.";
  return new PortalError("change-open", {
    message: `Change #${change.id} to ${namesIn(record.items, change)}, by ${change.requester}, is still open.${further}`,
    remedy,
    extensions: { change, others, canReplace, canCombine },
  });
}
