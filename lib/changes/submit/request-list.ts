// A single request, a batch and the undoing of a change all become one list, so that nothing after this tells them apart.
import { requestsOf, type ChangeOrBatch, type ChangeRequest, type RevertRequest } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import type { ResourceAddress } from "@/lib/model/links";
import { requestFor } from "../record/record";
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

/** Puts back the fields that a change set, and no others. By default, it is refused if someone has changed one of them since. */
export function requestListToUndo(change: ChangeState, { reason, replaces, baseCommit }: RevertRequest): RequestList {
  const { number, mergeCommit, state } = change.pull;
  if (!mergeCommit) {
    const remedy = state === "open" ? "Withdraw it instead." : undefined;
    throw new PortalError("conflict", { message: `Change #${number} is not merged, so there is nothing to roll back.`, remedy });
  }
  const requests = effectiveRecord(change).items.map((item) => ({
    ...requestFor({ ...item, before: item.after, after: item.before }),
    baseCommit: baseCommit ?? mergeCommit,
  }));
  return { requests, reason, replaces, reverts: number };
}
