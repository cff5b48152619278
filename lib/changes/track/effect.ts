// What a merged change did to main, and whether main still says so.
import { deepEqual } from "fast-equals";
import { valueAt, type Resource } from "@/lib/model/resource";
import type { Revision } from "@/lib/model/status";
import { validatorFor } from "../submit/admission";
import type { Parts } from "../parts";
import type { Goal } from "./progress";
import { fieldsOf, type ChangeRecord } from "../record/record";

export interface Effect {
  /** The resource as the merge left it, which a reviewer's commit can make differ from what was asked. */
  merged?: Resource;
  amended?: boolean;
  /** Why the merge did not change the resource at all. */
  lost?: string;
  /** The first later commit that changed one of the same fields. */
  overtakenBy?: Pick<Revision, "commit" | "subject">;
  /** A still later commit brought the same values back, so the cluster having them says nothing about this change. */
  restored?: boolean;
  /** The commit of main that all this is true of. */
  asOf: string;
}

/** Whether two versions of the resource agree on what the change is about. */
function agree(record: ChangeRecord, one: Resource | undefined, other: Resource | undefined): boolean {
  if (!one || !other || !record.after) return !one === !other;
  return fieldsOf(record).every(({ path }) => deepEqual(valueAt(one, path), valueAt(other, path)));
}

export async function goalOf({ catalog }: Parts, record: ChangeRecord, after: Resource | undefined): Promise<Goal | undefined> {
  const { environment, target, before } = record;
  const kind = catalog.findKind(target.kind, target.group);
  if (!kind || !catalog.config().environments.some(({ name }) => name === environment)) return undefined;
  const validate = await validatorFor(catalog, environment, kind);
  const stored = (resource: Resource | undefined): Resource | undefined => resource && validate(resource).object;
  return { paths: fieldsOf(record).map(({ path }) => path), before: stored(before), after: stored(after) };
}

/** Undefined until the index includes the merge. */
export async function effectOf(
  parts: Parts,
  record: ChangeRecord,
  mergeCommit: string,
  earlier: Effect | undefined,
): Promise<Effect | undefined> {
  const { declarations, mirror } = parts;
  const { environment, target, root, before, after } = record;
  const { commit: asOf, failures } = declarations.state();
  const declared = declarations.get(environment, target)?.resource;
  if (!asOf || (!earlier && !(await mirror.isAncestor(mergeCommit, asOf)))) return undefined;
  let merged = earlier ? earlier.merged : (await declarations.find(environment, target, mergeCommit))?.resource;
  // A folder that does not render declares nothing for now, which is no deletion.
  const unreadable = failures.some((failure) => failure.environment === environment && failure.root === root);

  if (!agree(record, merged, after) && (!merged || agree(record, merged, before))) {
    const why = unreadable
      ? `${root} does not render on main. Ask your platform team.`
      : "another commit undoes or overrides it. Propose it again.";
    if (unreadable || !agree(record, declared, after))
      return { merged, asOf, lost: `It was merged, but does not reach ${environment}: ${why}` };
    // Someone has mended main since.
    merged = after;
  }
  const effect = { merged, asOf, amended: !agree(record, merged, after), overtakenBy: earlier?.overtakenBy };
  const holds = !unreadable && agree(record, merged, declared);
  if (!effect.overtakenBy && !unreadable && asOf !== mergeCommit && !(holds && earlier)) {
    const later = await declarations.history(environment, target, { since: mergeCommit });
    effect.overtakenBy = later.findLast(({ resource }) => !agree(record, merged, resource));
  }
  return { ...effect, restored: effect.overtakenBy && holds };
}
