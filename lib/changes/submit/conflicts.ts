import { deepEqual } from "fast-equals";
import type { FieldConflict } from "@/lib/model/change";
import type { ChangeRequest } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import type { ResourceAddress } from "@/lib/model/links";
import { formatPath, valueAt, type Resource } from "@/lib/model/resource";
import type { PlanItem } from "@/lib/plan/contract";
import type { Parts } from "../parts";
import { fieldsOf } from "../record/record";

/** The fields that a change would overwrite although they are no longer what its author saw. */
export function conflictsOf(seen: Resource | undefined, { before, after }: PlanItem): FieldConflict[] {
  // A deletion overwrites everything, including the fields that were removed since.
  const touched = after ? fieldsOf({ before, after }) : fieldsOf({ before: seen, after: before });
  return touched
    .map(({ path }) => ({ field: formatPath(path), path, yours: valueAt(after, path), theirs: valueAt(before, path) }))
    .filter(({ path, theirs }) => !deepEqual(valueAt(seen, path), theirs));
}

/** Throws `edited-meanwhile` if Git has changed what the request overwrites, or what a promotion copies, since its `baseCommit`. */
export async function checkUnchangedSince(
  { declarations, mirror }: Parts,
  request: ChangeRequest,
  named: ResourceAddress,
  item: PlanItem,
  commit: string,
): Promise<void> {
  const { environment, baseCommit } = request;
  if (!baseCommit || commit.startsWith(baseCommit) || !item.before) return;
  if (!(await mirror.isAncestor(baseCommit, commit))) {
    const remedy = "Reload the form, or leave baseCommit out.";
    throw new PortalError("invalid", { field: "baseCommit", message: `Commit ${baseCommit} is not on main.`, remedy });
  }
  const refuse = (where: string, conflicts: FieldConflict[]): void => {
    if (conflicts.length === 0) return;
    const message = `Someone changed ${conflicts.map(({ field }) => field).join(", ")} of ${named.name} in ${where} since you last read it.`;
    const remedy = "Look at both values, and submit again.";
    throw new PortalError("edited-meanwhile", { message, remedy, extensions: { conflicts, baseCommit: commit } });
  };
  refuse(environment, conflictsOf((await declarations.find(environment, item.target, baseCommit))?.resource, item));
  if (request.action !== "promote") return;
  // Nobody should promote a version that they have not seen.
  const seen = (await declarations.find(request.from, named, baseCommit))?.resource;
  const copied = fieldsOf(item).map(({ path, after }) => ({ field: formatPath(path), path, yours: valueAt(seen, path), theirs: after }));
  refuse(
    request.from,
    copied.filter(({ yours, theirs }) => !deepEqual(yours, theirs)),
  );
}
