// A single request, a batch and the undoing of a change all become one list, so that nothing after this tells them apart.
import { requestsOf, type ChangeOrBatch, type ChangeRequest } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import type { ResourceAddress } from "@/lib/model/links";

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
