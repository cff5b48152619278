// Reads from Git what a merged change did to main, and whether main still says so.
import { deepEqual } from "fast-equals";
import { valueAt, type Resource } from "@/lib/model/resource";
import type { Parts } from "../parts";
import { fieldsOf, type ChangeItem } from "../record/record";
import type { Goal } from "./progress";
import { isItemFinal } from "./reducer";
import type { ChangeHandle, Effect } from "./state";

/** Whether two versions of the resource agree on what the change is about. */
function agree(item: ChangeItem, one: Resource | undefined, other: Resource | undefined): boolean {
  if (!one || !other || !item.after) return !one === !other;
  return fieldsOf(item).every(({ path }) => deepEqual(valueAt(one, path), valueAt(other, path)));
}

async function goalOf({ catalog }: Parts, item: ChangeItem, after: Resource | undefined): Promise<Goal | undefined> {
  const kind = catalog.findKind(item.target.kind, item.target.group);
  const environment = catalog.config().environments.find(({ name }) => name === item.environment);
  if (!kind || !environment) return undefined;
  const validate = await catalog.validator(environment, kind);
  const stored = (resource: Resource | undefined): Resource | undefined => resource && validate(undefined, resource).object;
  return { paths: fieldsOf(item).map(({ path }) => path), before: stored(item.before), after: stored(after) };
}

/** Undefined until the index includes the merge. */
async function effectOf(parts: Parts, item: ChangeItem, mergeCommit: string, earlier: Effect | undefined): Promise<Effect | undefined> {
  const { declarations, mirror } = parts;
  const { environment, target, root, before, after } = item;
  const { commit: asOf, failures } = declarations.state();
  const declared = declarations.get(environment, target)?.resource;
  if (!asOf || (!earlier && !(await mirror.isAncestor(mergeCommit, asOf)))) return undefined;
  let merged = earlier ? earlier.merged : (await declarations.find(environment, target, mergeCommit))?.resource;
  // A folder that does not render declares nothing for now, but that is not a deletion.
  const unreadable = failures.some((failure) => failure.environment === environment && failure.root === root);

  if (!agree(item, merged, after) && (!merged || agree(item, merged, before))) {
    const why = unreadable
      ? `${root} does not render on main. Ask your platform team.`
      : "another commit undoes or overrides it. Propose it again.";
    if (unreadable || !agree(item, declared, after))
      return { merged, asOf, lost: `It was merged, but does not reach ${environment}: ${why}` };
    // Someone has fixed main since.
    merged = after;
  }
  const effect = { merged, asOf, amended: !agree(item, merged, after), overtakenBy: earlier?.overtakenBy };
  const holds = !unreadable && agree(item, merged, declared);
  if (!effect.overtakenBy && !unreadable && asOf !== mergeCommit && !(holds && earlier)) {
    const later = await declarations.history(environment, target, { since: mergeCommit });
    effect.overtakenBy = later.findLast(({ resource }) => !agree(item, merged, resource));
  }
  return { ...effect, restored: effect.overtakenBy && holds };
}

export async function readMain(parts: Parts, change: ChangeHandle): Promise<void> {
  for (const [position, item] of change.current().record.items.entries()) {
    const { pull, items } = change.current();
    const known = items[position]!;
    if (isItemFinal(pull, known)) continue;
    const goal = known.goal ?? (await goalOf(parts, item, item.after));
    if (!goal) continue;
    change.observe({ type: "goal", item: position, goal });
    const effect = pull.mergeCommit && (await effectOf(parts, item, pull.mergeCommit, known.effect));
    if (!effect) continue;
    const amendedGoal = effect.amended && !known.effect ? await goalOf(parts, item, effect.merged) : undefined;
    change.observe({ type: "main", item: position, effect, goal: amendedGoal });
  }
}
