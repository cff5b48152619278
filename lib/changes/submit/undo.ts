// The requests that undo a merged change.
import { deepEqual } from "fast-equals";
import { withValue } from "@/lib/manifests/edit";
import { changesBetween, upToList } from "@/lib/manifests/value-changes";
import { maxBatchItems, type ChangeRequest, type RevertRequest } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import { isJsonObject, valueAt, type Json, type Path, type Resource } from "@/lib/model/resource";
import type { PlanItem } from "@/lib/plan/contract";
import { pathInOther } from "@/lib/plan/resolve/copy-fields";
import type { Parts } from "../parts";
import { fieldsOf, requestFor } from "../record/record";
import { labelOf } from "../text/items";
import { effectiveRecord } from "../track/stage";
import type { ChangeState } from "../track/state";
import type { RequestList } from "./request-list";

/** An external change may be to any kind, have more items than a batch, or only break a directory. */
export function canUndo({ record: { isExternal, items }, review }: ChangeState): boolean {
  const own = items.filter(({ isDerived }) => !isDerived);
  if (!isExternal) return true;
  const fits = own.length > 0 && own.length <= maxBatchItems;
  return review?.merge !== undefined && fits && own.every((item) => !item.unwatched && fieldsOf(item).length > 0);
}

/** An item with no name can be found again only if it is as it was. A plain value, such as an argument, needs its whole list to be. */
function placeIn(current: Resource, merged: Resource, path: Path): Path | undefined {
  const place = pathInOther(path, merged, current);
  function isLost(step: Path[number], depth: number): boolean {
    const item = valueAt(merged, path.slice(0, depth + 1));
    if (typeof step !== "number" || valueAt(item, ["name"]) !== undefined) return false;
    const end = isJsonObject(item) ? depth + 1 : depth;
    return !deepEqual(valueAt(current, place!.slice(0, end)), valueAt(merged, path.slice(0, end)));
  }
  return place && !path.some(isLost) ? place : undefined;
}

/**
 * A patch replaces a list whole, so a field within one, such as a container's image, is put back in the list that main has now.
 * Undefined where there is no such field, or its item is gone.
 */
async function undoneInLists(
  { declarations }: Parts,
  { environment, target, before, after }: PlanItem,
  head: string,
): Promise<{ current: Resource; undone: Resource; isUntouched: boolean } | undefined> {
  const changes = changesBetween(before as Json, after as Json);
  if (!changes.some(({ path }) => upToList(path) !== path)) return undefined;
  const current = (await declarations.find(environment, target, head))?.resource;
  if (!current) return undefined;
  const fields = changes.map((field) => ({ ...field, place: placeIn(current, after!, field.path) }));
  if (fields.some(({ place }) => !place)) return undefined;
  return {
    current,
    undone: fields.reduce((resource, field) => withValue(resource, field.place!, field.before)!, current as Json) as Resource,
    isUntouched: fields.every((field) => deepEqual(valueAt(current, field.place!), field.after)),
  };
}

/** Puts back the fields that a change set, and no others. By default, it is refused if someone has changed one of them since. */
export async function requestListToUndo(
  parts: Parts,
  change: ChangeState,
  { reason, replaces, baseCommit }: RevertRequest,
): Promise<RequestList> {
  const { number, mergeCommit, state } = change.pull;
  if (!mergeCommit) {
    const remedy = state === "open" ? "Withdraw it instead." : undefined;
    throw new PortalError("conflict", { message: `Change #${number} is not merged, so there is nothing to roll back.`, remedy });
  }
  const { items } = effectiveRecord(change);
  const unwatched = items.find((item) => item.unwatched && !item.isDerived);
  if (!canUndo(change)) {
    const cause = unwatched
      ? `it changes ${labelOf(unwatched)}, which the portal cannot change`
      : `it is not made of up to ${maxBatchItems} resources whose fields the portal can put back`;
    const remedy = "Revert its pull request, or roll back each resource from its page.";
    throw new PortalError("refused", { message: `Change #${number} cannot be rolled back here, since ${cause}.`, remedy });
  }
  const head = parts.mirror.head() ?? mergeCommit;
  const requests: ChangeRequest[] = [];
  for (const item of items.filter(({ isDerived }) => !isDerived)) {
    const inLists = await undoneInLists(parts, item, head);
    const values = inLists ? { before: inLists.current, after: inLists.undone } : { before: item.after, after: item.before };
    requests.push({ ...requestFor({ ...item, ...values }), baseCommit: baseCommit ?? (inLists?.isUntouched ? head : mergeCommit) });
  }
  return { requests, reason, replaces, reverts: number };
}
