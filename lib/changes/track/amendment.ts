// What a merge really did to an item, which a reviewer's commit or a stale proof can make differ from what was asked.
import { deepEqual } from "fast-equals";
import type { FileChange } from "@/lib/git/tree";
import { isSameResource } from "@/lib/manifests/value-changes";
import type { FieldChange } from "@/lib/model/merge-patch";
import { childPath } from "@/lib/model/paths";
import { valueAt, type Resource } from "@/lib/model/resource";
import { describeEdits, isAllAbout } from "@/lib/plan/diff";
import { withHashes } from "@/lib/render/kustomize/generated-names";
import { kustomizationNames } from "@/lib/render/kustomize/references";
import type { Parts } from "../parts";
import { recordInCommit, recordTrailer } from "../record/format";
import { fieldsOf, type Amendment, type ChangeItem } from "../record/record";
import type { ChangeState } from "./state";

const mostFilesPerItem = 50;

/** Main as it was before the merge. A rebase puts each of the branch's commits on main, the portal's own first. */
async function mainBefore({ mirror }: Parts, { record, pull: { branch, mergeCommit = "" } }: ChangeState): Promise<string | undefined> {
  const own = await mirror.findCommit(mergeCommit, recordTrailer);
  const isOwn = own && recordInCommit(own.message, branch)?.id === record.id;
  return (isOwn ? own : await mirror.readCommit(mergeCommit))?.parent;
}

/** A file that holds other resources is left out, since the reviewer may have changed those too, and the viewer may not see them. */
async function mergedPatch({ declarations }: Parts, items: ChangeItem[], from: string, to: string): Promise<string> {
  const { objects } = declarations.repository;
  const [before, after] = await Promise.all([objects.treeAt(from), objects.treeAt(to)]);
  const shown: FileChange[] = [];
  for (const difference of (await after.differencesFrom(before)).slice(0, mostFilesPerItem * items.length)) {
    const text = String(await after.read((difference.after ?? difference.before)!));
    const isAbout = (item: ChangeItem): boolean =>
      kustomizationNames.some((name) => difference.path === childPath(item.root, name)) ||
      (`${difference.path} ${text}`.includes(item.target.name) && isAllAbout(text, [item]));
    if (items.some(isAbout)) shown.push(difference);
  }
  return (await describeEdits(before, shown, items)).preview;
}

/** Undefined when the merge did what was asked, or nothing at all. `merged` is the resource as the merge left it. */
export async function amendmentOf(
  parts: Parts,
  change: ChangeState,
  item: ChangeItem,
  merged: Resource | undefined,
): Promise<Amendment | undefined> {
  const { declarations } = parts;
  if (!merged || !item.after || isSameResource(merged, item.after)) return undefined;
  const from = await mainBefore(parts, change);
  const found = from && item.before ? await declarations.find(item.environment, item.target, from) : undefined;
  const before = from ? (found?.resource ?? item.before) : undefined;
  // A generated name's new hash follows from what was asked.
  const fields = fieldsOf({ before, after: withHashes(merged, found?.generatedNames) });
  const asked = fieldsOf(item);
  const isAsked = ({ path, after }: FieldChange): boolean =>
    asked.some((field) => deepEqual(field.path, path) && deepEqual(field.after, after));
  const hasAll = asked.every(({ path, after }) => deepEqual(valueAt(merged, path), after));
  if (!from || fields.length === 0 || (hasAll && fields.every(isAsked))) return undefined;
  return { before, after: merged, patch: await mergedPatch(parts, change.record.items, from, change.pull.mergeCommit!) };
}
