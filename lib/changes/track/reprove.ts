// An open change is proven again whenever main moves, since a proof is about one commit of main.
import type { Person } from "@/lib/git/commit";
import { mergesForeignCommits } from "@/lib/git/merges";
import type { Tree } from "@/lib/git/tree";
import { isSameResource } from "@/lib/manifests/value-changes";
import { errorStatuses, isPortalError, PortalError } from "@/lib/model/errors";
import type { Resource } from "@/lib/model/resource";
import { checkNameIsFree } from "@/lib/plan/attempts";
import type { ResolvedItem } from "@/lib/plan/contract";
import { describeEdits } from "@/lib/plan/diff";
import { planChange } from "@/lib/plan/plan";
import { prove } from "@/lib/plan/proof";
import { changedUnits } from "@/lib/render/changed-units";
import type { Parts } from "../parts";
import { recordTrailer } from "../record/format";
import { requestFor, sha256, type ChangeRecord } from "../record/record";
import { conflictsOf } from "../submit/conflicts";
import { resolveInPortal, validateItems } from "../submit/prepare";
import { hostInputsOf } from "../submit/services";
import { labelOf } from "../text/items";
import { commitMessageOf } from "../text/pull-request";
import type { BranchState } from "./state";

const alreadyOnMain = "Git already has these values, so this change can be withdrawn.";

const isNoChange = ({ before, after }: ResolvedItem): boolean => isSameResource(before, after);

/** A refusal becomes its message. An outage is thrown, since it says nothing about the change. */
function refusalIn(error: unknown): string {
  if (!isPortalError(error) || errorStatuses[error.code] >= 429) throw error;
  return error.message;
}

function checkNoConflicts(record: ChangeRecord, items: ResolvedItem[], isChecked: (item: ResolvedItem) => unknown): void {
  const fields = items.flatMap((item, position) =>
    (isChecked(item) ? conflictsOf(record.items[position]!.before, item) : []).map(({ field }) =>
      items.length > 1 ? `${field} of ${labelOf(item)}` : field,
    ),
  );
  if (fields.length > 0) throw new PortalError("edited-meanwhile", { message: `Someone else has changed ${fields.join(", ")} since.` });
}

const identities = new WeakMap<object, number>();
let lastIdentity = 0;

/** A number for an object that is replaced whenever its content changes. */
export function identityOf(object: object): number {
  if (!identities.has(object)) identities.set(object, ++lastIdentity);
  return identities.get(object)!;
}

/** A digest of what a proof of that merge would read. It reads files, and renders nothing. */
async function proofInputsOf(parts: Parts, record: ChangeRecord, head: string, tree: Tree): Promise<string> {
  const { catalog, declarations } = parts;
  const { repository } = declarations;
  const index = await repository.indexAt(head, catalog.config(), [...new Set(record.items.map(({ target }) => target.group))]);
  const paths = (await tree.differencesFrom(index.tree)).map(({ path }) => path);
  const units = await changedUnits(repository.workspace, index, tree, paths);
  const digests = units.map(({ before, after, removedRoots }) => [
    [...before, ...after].map(({ digest, source }) => digest + source.digest),
    removedRoots.map(({ key }) => key),
  ]);
  const targets = record.items.map(({ environment, target }) => declarations.get(environment, target)?.resource);
  const rules = [catalog.config(), catalog.kinds(), ...(declarations.definitions()?.policyDocuments ?? [])].map(identityOf);
  return sha256(JSON.stringify([paths, digests, targets, rules, hostInputsOf(parts, record.items)]));
}

type Reproof = Pick<BranchState, "proofInputs" | "obstacle" | "amendments">;

async function proveMerge(parts: Parts, record: ChangeRecord, head: string, tree: Tree, editedByHand: boolean): Promise<Reproof> {
  const resolution = await resolveInPortal(parts, record.items.map(requestFor), head);
  // A deletion does what was asked whatever the resource's fields are by now. Someone who edits the branch has seen main for themselves.
  checkNoConflicts(record, resolution.items, ({ before, after }) => before && after && !editedByHand);
  const items = resolution.items.filter((item) => editedByHand || !isNoChange(item));
  if (items.length === 0) return { obstacle: alreadyOnMain };
  for (const item of items) if (!item.before) await checkNameIsFree(resolution, item);
  const outcomes = new Map<ResolvedItem, Resource>();
  const proof = await prove({ ...resolution, items }, tree, {
    onOutcome: editedByHand ? (item, outcome) => outcomes.set(item, outcome) : undefined,
  });
  if (typeof proof === "string") return { obstacle: `If it is merged now, ${proof}.` };
  const asMerged = resolution.items.map((item) => ({ ...item, after: outcomes.get(item) ?? item.after }));
  if (asMerged.every(isNoChange))
    return {
      obstacle: resolution.items.every(isNoChange)
        ? alreadyOnMain
        : "If it is merged now, nothing that is deployed changes. Something may override it.",
    };
  await validateItems(parts, { ...resolution, items: asMerged });
  const { preview: patch } = await describeEdits(resolution.index.tree, proof.differences, items);
  return { amendments: resolution.items.map((item) => outcomes.get(item) && { before: item.before, after: outcomes.get(item), patch }) };
}

/**
 * Proves what merging `tip` into `head` would do. `earlier` is the last result for that tip, which stands while main has changed nothing
 * that it read.
 */
export async function reprove(
  parts: Parts,
  record: ChangeRecord,
  { head, tip, editedByHand }: { head: string; tip: string; editedByHand: boolean },
  earlier?: Reproof,
): Promise<Reproof> {
  const { mirror, declarations } = parts;
  const own = await mirror.findCommit(tip, recordTrailer);
  if (own?.parent && !(await mirror.isAncestor(own.parent, head)))
    return { obstacle: "Main was rewritten, and merging this would bring back commits that it dropped." };
  if (own && editedByHand && (await mergesForeignCommits(mirror.gitDir, { main: head, own: own.commit, tip })))
    return { obstacle: "Someone merged commits into it that main does not have, or has dropped since. Submit it again to replace it." };
  const merged = await mirror.mergedTree(head, tip);
  if (!merged) return { obstacle: "It no longer merges." };
  const tree = await declarations.repository.objects.treeAt(merged);
  const proofInputs = await proofInputsOf(parts, record, head, tree);
  if (proofInputs === earlier?.proofInputs) return { proofInputs, obstacle: earlier.obstacle, amendments: earlier.amendments };
  return {
    proofInputs,
    ...(await proveMerge(parts, record, head, tree, editedByHand).catch((error: unknown) => ({ obstacle: refusalIn(error) }))),
  };
}

/** Makes the change again on top of `head`. Resolves to the new commit, or to the reason why there can be none. */
export async function replan(
  parts: Parts,
  record: ChangeRecord,
  author: Person,
  head: string,
): Promise<{ commit?: string; refusal?: string }> {
  try {
    const resolution = await resolveInPortal(parts, record.items.map(requestFor), head);
    checkNoConflicts(record, resolution.items, ({ before }) => before);
    await validateItems(parts, resolution);
    const { edits, preview: patch } = await planChange(resolution);
    if (edits.length === 0) return { refusal: alreadyOnMain };
    return { commit: await parts.mirror.commit({ parent: head, edits, message: commitMessageOf({ ...record, patch }), author }) };
  } catch (error) {
    return { refusal: `${refusalIn(error)} Submit it again to replace it, or withdraw it.` };
  }
}
