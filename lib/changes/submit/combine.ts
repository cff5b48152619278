import { overlaps } from "@/lib/manifests/value-changes";
import { PortalError } from "@/lib/model/errors";
import { applyMergePatch, mergePatchBetween } from "@/lib/model/merge-patch";
import type { PlanItem, ResolvedItem } from "@/lib/plan/contract";
import { addressKey, addressOf, fieldsOf } from "../record/record";
import type { ChangeState } from "../track/state";
import { conflictsOf } from "./conflicts";

/** Whether two changes edit one resource in different fields, so that one change can do both. */
export function canCombine(one: PlanItem, other: PlanItem): boolean {
  const overlap = fieldsOf(one).some(({ path }) => fieldsOf(other).some((field) => overlaps(path, field.path)));
  return [one, other].every(({ before, after }) => before && after) && !overlap;
}

/** The item, with the fields that the open change asks for as well. */
export function combinedWith(item: ResolvedItem, { pull, record }: ChangeState): ResolvedItem {
  const other = record.items.find((each) => addressKey(addressOf(each)) === addressKey(addressOf(item)));
  const refuse = (cause: string): PortalError =>
    new PortalError("conflict", {
      message: `This cannot be combined with change #${pull.number}: ${cause}.`,
      remedy: "Replace that change, or wait until it is merged.",
    });
  if (!other || !canCombine(item, other)) throw refuse("they must update different fields of one resource");
  const after = applyMergePatch(item.after!, mergePatchBetween(other.before, other.after));
  const [conflict] = conflictsOf(other.before, {
    ...item,
    after: applyMergePatch(item.before!, mergePatchBetween(other.before, other.after)),
  });
  if (conflict) throw refuse(`someone has changed its ${conflict.field} since`);
  return { ...item, after };
}
