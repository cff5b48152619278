import { deepEqual } from "fast-equals";
import { withChanges } from "@/lib/manifests/edit";
import { changesBetween, isSameResource } from "@/lib/manifests/value-changes";
import type { FieldChange } from "@/lib/model/merge-patch";
import { refOf, valueAt, type Json } from "@/lib/model/resource";
import type { PlanItem, ResolvedItem } from "./contract";

/** One item in one cluster. An environment that goes to several clusters renders a copy of a resource for each. */
export interface Goal extends ResolvedItem {
  item: ResolvedItem;
}

export function changesOf({ before, after }: PlanItem): FieldChange[] {
  return changesBetween(before as Json | undefined, after as Json | undefined);
}

/** Each copy gets the item's changes, and keeps whatever else is particular to its cluster. */
export function goalsOf(item: ResolvedItem): Goal[] {
  const copies = (item.copies ?? []).map(({ rendered, resource }) => ({
    ...item,
    item,
    target: refOf(resource),
    root: rendered.root,
    existing: rendered,
    before: resource,
    after: item.after && withChanges(resource, changesOf(item)),
  }));
  return [{ ...item, item }, ...copies].filter(({ before, after }, position) => position === 0 || !isSameResource(before, after));
}

/** The other goals that ask for all that this one does, so that one edit of a file that they share would serve them too. */
export function peersOf(goal: Goal, all: Goal[]): Goal[] {
  const asked = goal.before && goal.after ? changesOf(goal) : undefined;
  const nameOf = ({ existing, target }: Goal): string => existing?.writtenName ?? target.name;
  return all.filter((other) => {
    if (other === goal || other.target.kind !== goal.target.kind || !other.before !== !goal.before || !other.after !== !goal.after)
      return false;
    const asksToo = ({ path, after }: FieldChange): boolean =>
      deepEqual(valueAt(other.after, path), after) && !deepEqual(valueAt(other.before, path), after);
    return asked ? asked.every(asksToo) : nameOf(other) === nameOf(goal);
  });
}
