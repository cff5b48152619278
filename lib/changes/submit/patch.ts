// A dry run in a local checkout, where there is no forge, no cluster and no open change to consider.
import type { Preview } from "@/lib/model/change";
import { requestsOf, type PortalRequest } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import type { User } from "@/lib/model/user";
import { planChange } from "@/lib/plan/plan";
import type { Parts } from "../parts";
import { summaryOf } from "../record/record";
import { authorise } from "../rights";
import { aboutEach } from "../text/items";
import { resolveInPortal, validateItems } from "./prepare";
import { remarksOf } from "./warnings";

export type PatchParts = Pick<Parts, "catalog" | "declarations">;

/** Its patch is the one for `git apply`, with all of its context: whoever asks has the files anyway. */
export async function previewPatch(parts: PatchParts, user: User, request: PortalRequest): Promise<Preview> {
  if (request.action === "revert")
    throw new PortalError("not-found", { message: "A local checkout has no changes to undo.", remedy: "Use git revert." });
  const { commit } = parts.declarations.state();
  if (!commit)
    throw new PortalError("unavailable", {
      message: "The checkout is still being read.",
      remedy: "Try again in a moment.",
      retryAfterSeconds: 2,
    });
  const requests = requestsOf(request);
  for (const each of requests) await authorise(parts.catalog, user, each);
  const resolution = await resolveInPortal(parts, requests, commit);
  const verdicts = await validateItems(parts, resolution);
  const { patch, items, edits, checks, warnings } = await planChange(resolution);
  const summaries = items.map((item, position) => summaryOf({ ...item, action: requests[position]!.action }));
  const remarks = verdicts.map((verdict) => (verdict ? remarksOf(verdict) : []));
  return {
    patch,
    warnings: [...warnings, ...aboutEach(items, remarks)],
    items: summaries,
    target: items[0]!.target,
    files: edits.map(({ path }) => path),
    fields: summaries[0]!.fields,
    checks,
    baseCommit: commit,
  };
}
