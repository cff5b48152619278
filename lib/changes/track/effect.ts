// Reads from Git what a merged change did to main, and whether main still says so.
import { deepEqual } from "fast-equals";
import type { Pull } from "@/lib/forge/contract";
import { valueAt, type Resource } from "@/lib/model/resource";
import type { Parts } from "../parts";
import { amended, fieldsOf, type ChangeItem } from "../record/record";
import { amendmentOf } from "./amendment";
import type { Goal } from "./goal";
import { unreached } from "./outcome";
import { isItemFinal } from "./reducer";
import type { ChangeHandle, ChangeState, Effect } from "./state";

/** Whether two versions of the resource agree on what the change is about. */
function agree(item: ChangeItem, one: Resource | undefined, other: Resource | undefined): boolean {
  if (!one || !other || !item.after) return !one === !other;
  return fieldsOf(item).every(({ path }) => deepEqual(valueAt(one, path), valueAt(other, path)));
}

async function goalOf({ catalog }: Parts, item: ChangeItem): Promise<Goal | undefined> {
  const kind = catalog.findKind(item.target.kind, item.target.group);
  const environment = catalog.config().environments.find(({ name }) => name === item.environment);
  if (!kind || !environment) return undefined;
  const validate = await catalog.validator(environment, kind);
  const stored = (resource: Resource | undefined): Resource | undefined => resource && validate(undefined, resource).object;
  return { paths: fieldsOf(item).map(({ path }) => path), before: stored(item.before), after: stored(item.after) };
}

/** A forge may report a merge a moment before a fetch can see it. */
const mergeVisibleMs = 10_000;

/** Main lacks the merge commit. Either the index has yet to reach it, or someone has force-pushed it away. */
async function effectWithoutMerge(
  { declarations, mirror }: Parts,
  { number, closedAt = "" }: Pull,
  item: ChangeItem,
  asOf: string,
): Promise<Effect | undefined> {
  if (Date.now() - Date.parse(closedAt) < mergeVisibleMs || (await mirror.refresh()).head !== asOf) return undefined;
  // A rewritten history may have kept the change in another commit. That can be told only if nobody edited its values in review.
  const isKept = agree(item, declarations.get(item.environment, item.target)?.resource, item.after);
  if (isKept && (await mirror.readPullHead(number))?.intact) return { asOf, merged: item.after, isRewritten: true };
  return { asOf, isRewritten: true, lost: "It was merged, but main was then rewritten without it. Propose it again." };
}

/** Undefined until the index includes the merge. */
async function effectOf(parts: Parts, change: ChangeState, asked: ChangeItem, known: Effect | undefined): Promise<Effect | undefined> {
  const { declarations, mirror } = parts;
  const { environment, target, root } = asked;
  const mergeCommit = change.pull.mergeCommit!;
  const { commit: asOf, failures } = declarations.state();
  const declared = declarations.get(environment, target)?.resource;
  if (!asOf) return undefined;
  if (!(await mirror.isAncestor(mergeCommit, asOf))) {
    const effect = await effectWithoutMerge(parts, change.pull, amended(asked, known?.amendment), asOf);
    return effect && { ...effect, amendment: known?.amendment };
  }
  const earlier = known?.isRewritten ? undefined : known;
  let merged = earlier ? earlier.merged : (await declarations.find(environment, target, mergeCommit))?.resource;
  const amendment = earlier ? earlier.amendment : await amendmentOf(parts, change, asked, merged);
  const item = amended(asked, amendment);
  // A folder that does not render declares nothing for now, but that is not a deletion.
  const unreadable = failures.some((failure) => failure.environment === environment && failure.root === root);

  if (!agree(item, merged, item.after)) {
    const why = unreadable
      ? `${root} does not render on main. Ask your platform team.`
      : "another commit undoes or overrides it. Propose it again.";
    if (unreadable || !agree(item, declared, item.after)) return { merged, asOf, lost: unreached(environment, why) };
    // Someone has fixed main since.
    merged = item.after;
  }
  let overtakenBy = earlier?.overtakenBy;
  const holds = !unreadable && agree(item, merged, declared);
  if (!overtakenBy && !unreadable && asOf !== mergeCommit && !(holds && earlier)) {
    const later = await declarations.history(environment, target, { since: mergeCommit });
    const first = later.findLast(({ resource }) => !agree(item, merged, resource));
    overtakenBy = first && { commit: first.commit, subject: first.title, undoes: agree(item, item.before, first.resource) };
  }
  return { merged, asOf, amendment, overtakenBy, restored: overtakenBy && holds };
}

export async function readMain(parts: Parts, change: ChangeHandle): Promise<void> {
  for (const [position, item] of change.current().record.items.entries()) {
    const current = change.current();
    const known = current.items[position]!;
    if (isItemFinal(current.pull, known)) continue;
    const goal = known.goal ?? (await goalOf(parts, item));
    if (!goal) continue;
    change.observe({ type: "goal", item: position, goal });
    const effect = current.pull.mergeCommit && (await effectOf(parts, current, item, known.effect));
    if (!effect) continue;
    const isNewlyAmended = effect.amendment && !known.effect?.amendment;
    change.observe({
      type: "main",
      item: position,
      effect,
      goal: isNewlyAmended ? await goalOf(parts, amended(item, effect.amendment)) : undefined,
    });
  }
}
