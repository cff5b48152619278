import type { Person } from "@/lib/git/commit";
import type { ChangeRequest } from "@/lib/model/change-request";
import { errorStatuses, isPortalError, PortalError } from "@/lib/model/errors";
import { mergePatchBetween } from "@/lib/model/merge-patch";
import { planChange } from "@/lib/plan/plan";
import type { Parts } from "../parts";
import type { ChangeItem, ChangeRecord } from "../record/record";
import { conflictsOf } from "../submit/conflicts";
import { resolveInPortal, validateItems } from "../submit/prepare";
import { commitMessageOf } from "../text/pull-request";

/** The item with the values that were approved. A promotion's source, or a ref, may have other values by now. */
function asResolved({ environment, target, before, after }: ChangeItem): ChangeRequest {
  if (!after) return { action: "delete", environment, target };
  return before
    ? { action: "update", environment, target, patch: mergePatchBetween(before, after) }
    : { action: "create", environment, resource: after };
}

/** Makes the change again on top of `head`. Resolves to the new commit, or to the reason why there can be none. */
export async function replan(
  parts: Parts,
  record: ChangeRecord,
  author: Person,
  head: string,
): Promise<{ commit?: string; obstacle?: string }> {
  try {
    const resolution = await resolveInPortal(parts, record.items.map(asResolved), head);
    const conflicts = resolution.items.flatMap((item, position) => (item.before ? conflictsOf(record.items[position]!.before, item) : []));
    if (conflicts.length > 0)
      throw new PortalError("edited-meanwhile", {
        message: `Someone else has changed ${conflicts.map(({ field }) => field).join(", ")} since.`,
      });
    await validateItems(parts, resolution);
    const { edits } = await planChange(resolution);
    if (edits.length === 0) return { obstacle: "Git already has these values, so this change can be withdrawn." };
    return { commit: await parts.mirror.commit({ parent: head, edits, message: commitMessageOf(record), author }) };
  } catch (error) {
    if (!isPortalError(error) || errorStatuses[error.code] >= 429) throw error;
    return { obstacle: `It no longer merges. ${error.message} Submit it again to replace it, or withdraw it.` };
  }
}
