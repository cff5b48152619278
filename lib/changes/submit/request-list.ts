// A single request, a batch and the undoing of a change all become one list, so that nothing after this tells them apart.
import { maxBatchItems, requestsOf, type ChangeOrBatch, type ChangeRequest, type RevertRequest } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import type { ResourceAddress } from "@/lib/model/links";
import { fieldsOf, requestFor } from "../record/record";
import { labelOf } from "../text/items";
import { effectiveRecord } from "../track/stage";
import type { ChangeState } from "../track/state";

/** What one pull request is asked to do. */
export interface RequestList extends Pick<ChangeRequest, "reason" | "replaces" | "combine"> {
  /** Each has the `baseCommit` that applies to it. */
  requests: ChangeRequest[];
  /** The id of the change that it undoes. */
  reverts?: number;
}

export interface AuthorisedList extends RequestList {
  /** For each request, the resource as it names it. */
  named: ResourceAddress[];
}

export function requestListOf(given: ChangeOrBatch): RequestList {
  const requests = requestsOf(given);
  const all = [given, ...requests];
  const [replaces, another] = new Set(all.flatMap((each) => each.replaces ?? []));
  if (another !== undefined) {
    const message = `One change can replace only one other, and this names #${replaces} and #${another}.`;
    throw new PortalError("invalid", { field: "replaces", message, remedy: "Withdraw the others first." });
  }
  return {
    requests: requests.map((request) => ({ ...request, baseCommit: request.baseCommit ?? given.baseCommit })),
    reason: [...new Set(all.flatMap(({ reason }) => reason || []))].join("\n\n") || undefined,
    replaces,
    combine: all.some(({ combine }) => combine),
  };
}

/** An external change may be to any kind, have more items than a batch, or only break a directory. */
export function canUndo({ record: { isExternal, items }, review }: ChangeState): boolean {
  const own = items.filter(({ isDerived }) => !isDerived);
  if (!isExternal) return true;
  const fits = own.length > 0 && own.length <= maxBatchItems;
  return review?.merge !== undefined && fits && own.every((item) => !item.unwatched && fieldsOf(item).length > 0);
}

/** Puts back the fields that a change set, and no others. By default, it is refused if someone has changed one of them since. */
export function requestListToUndo(change: ChangeState, { reason, replaces, baseCommit }: RevertRequest): RequestList {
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
  const requests = items
    .filter(({ isDerived }) => !isDerived)
    .map((item) => ({
      ...requestFor({ ...item, before: item.after, after: item.before }),
      baseCommit: baseCommit ?? mergeCommit,
    }));
  return { requests, reason, replaces, reverts: number };
}
