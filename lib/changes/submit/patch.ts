// A dry run in a local checkout, where there is no forge, no cluster and no open change to consider.
import type { Preview } from "@/lib/model/change";
import type { ChangeRequest } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import type { User } from "@/lib/model/user";
import { planChange } from "@/lib/plan/plan";
import type { Parts } from "../parts";
import { fieldsOf } from "../record/record";
import { authorise } from "../rights";
import { resolveInPortal, validateItems } from "./prepare";
import { remarksOf } from "./warnings";

export type PatchParts = Pick<Parts, "catalog" | "declarations">;

/** Its patch is the one for `git apply`, with all of its context: whoever asks has the files anyway. */
export async function previewPatch(parts: PatchParts, user: User, request: ChangeRequest): Promise<Preview> {
  const { commit } = parts.declarations.state();
  if (!commit)
    throw new PortalError("unavailable", {
      message: "The checkout is still being read.",
      remedy: "Try again in a moment.",
      retryAfterSeconds: 2,
    });
  await authorise(parts.catalog, user, request);
  const resolution = await resolveInPortal(parts, [request], commit);
  const verdicts = await validateItems(parts, resolution);
  const { patch, items, edits, checks, warnings } = await planChange(resolution);
  return {
    patch,
    warnings: [...warnings, ...verdicts.flatMap((verdict) => (verdict ? remarksOf(verdict) : []))],
    target: items[0]!.target,
    files: edits.map(({ path }) => path),
    fields: fieldsOf(items[0]!),
    checks,
    baseCommit: commit,
  };
}
