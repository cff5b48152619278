import { overlaps } from "@/lib/manifests/value-changes";
import { PortalError } from "@/lib/model/errors";
import { applyMergePatch, mergePatchBetween } from "@/lib/model/merge-patch";
import type { PlanItem, ResolvedItem } from "@/lib/plan/contract";
import { fieldsOf, itemKey, type ChangeRecord } from "../record/record";
import type { ChangeState } from "../track/state";
import { conflictsOf } from "./conflicts";

/** Whether the open change edits only one of the items, and in other fields, so that one change can do both. */
export function canCombine(items: PlanItem[], { items: [other, ...rest] }: ChangeRecord): boolean {
  const own = items.find((item) => itemKey(item) === itemKey(other!));
  if (!own || rest.length > 0) return false;
  const overlap = fieldsOf(own).some(({ path }) => fieldsOf(other!).some((field) => overlaps(path, field.path)));
  return [own, other!].every(({ before, after }) => before && after) && !overlap;
}

/** The items, with the fields that the open change asks for as well. */
export function combinedWith(items: ResolvedItem[], { pull, record }: ChangeState): ResolvedItem[] {
  const refuse = (cause: string): PortalError =>
    new PortalError("conflict", {
      message: `This cannot be combined with change #${pull.number}: ${cause}.`,
      remedy: "Replace that change, or wait until it is merged.",
    });
  if (!canCombine(items, record)) throw refuse("they must update different fields of one resource");
  const other = record.items[0]!;
  const patch = mergePatchBetween(other.before, other.after);
  return items.map((item) => {
    if (itemKey(item) !== itemKey(other)) return item;
    const [conflict] = conflictsOf(other.before, { ...item, after: applyMergePatch(item.before!, patch) });
    if (conflict) throw refuse(`someone has changed its ${conflict.field} since`);
    return { ...item, after: applyMergePatch(item.after!, patch) };
  });
}
