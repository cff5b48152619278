import { deepEqual } from "fast-equals";
import { commitNamed } from "@/lib/git/git";
import type { FieldConflict } from "@/lib/model/change";
import type { ChangeRequest } from "@/lib/model/change-request";
import { isPortalError, orPortalError, PortalError } from "@/lib/model/errors";
import { formatPath, valueAt, type Resource } from "@/lib/model/resource";
import type { PlanItem } from "@/lib/plan/contract";
import { resolveRequests } from "@/lib/plan/resolve/resolve";
import type { Parts } from "../parts";
import { fieldsOf } from "../record/record";
import { shortCommit } from "../text/pull-request";

/** The fields that a change would overwrite although they are no longer what its author saw. */
export function conflictsOf(seen: Resource | undefined, { before, after }: PlanItem): FieldConflict[] {
  // A deletion overwrites everything, including the fields that were removed since.
  const touched = after ? fieldsOf({ before, after }) : fieldsOf({ before: seen, after: before });
  return touched
    .map(({ path }): FieldConflict => ({
      field: formatPath(path),
      path,
      side: "current",
      yours: valueAt(after, path),
      seen: valueAt(seen, path),
      theirs: valueAt(before, path),
    }))
    .filter(({ seen, theirs }) => !deepEqual(seen, theirs));
}

/** How what a promotion, a rollback or a deletion would propose differs from its preview. */
function conflictsWithPreview(previewed: PlanItem, item: PlanItem): FieldConflict[] {
  const [earlier, now] = [fieldsOf(previewed), fieldsOf(item)];
  // Git already has what was previewed, as it does when a request is repeated after its merge.
  if (now.length === 0 && earlier.every(({ path, after }) => deepEqual(valueAt(item.before, path), after))) return [];
  const paths = new Map([...earlier, ...now].map(({ path }) => [JSON.stringify(path), path]));
  return [...paths.values()].flatMap((path) => {
    const yours = valueAt(previewed.after, path);
    const sides = { current: "before", proposed: "after" } as const;
    return (["current", "proposed"] as const)
      .map((side) => ({ side, seen: valueAt(previewed[sides[side]], path), theirs: valueAt(item[sides[side]], path) }))
      .filter(({ seen, theirs }) => !deepEqual(seen, theirs))
      .map((values) => ({ field: formatPath(path), path, yours, ...values }));
  });
}

/** The request as it resolved at that commit. Undefined where it was refused there, or led to another resource. */
async function previewedAt(
  { declarations, catalog }: Parts,
  request: ChangeRequest,
  item: PlanItem,
  commit: string,
): Promise<PlanItem | undefined> {
  // `slipway.yaml` says what a promotion copies, and it may have changed too.
  const config = (await declarations.configAt(commit)) ?? catalog.config();
  const resolution = await orPortalError(
    resolveRequests({ repository: declarations.repository, commit, config, kinds: catalog.kinds() }, [request]),
  );
  if (isPortalError(resolution) && resolution.code === "unavailable") throw resolution;
  return isPortalError(resolution) ? undefined : resolution.items.find(({ target }) => deepEqual(target, item.target));
}

/** Undefined where it cannot be told what the author saw. */
async function conflictsSince(parts: Parts, request: ChangeRequest, item: PlanItem, commit: string): Promise<FieldConflict[] | undefined> {
  // An update states its own values, so only what it overwrites can have changed.
  if (request.action === "update")
    return conflictsOf((await parts.declarations.find(item.environment, item.target, commit))?.resource, item);
  const previewed = await previewedAt(parts, request, item, commit);
  return previewed && conflictsWithPreview(previewed, item);
}

function describe(conflicts: FieldConflict[], { environment, target }: PlanItem): string {
  const [current, proposed] = (["current", "proposed"] as const).map((wanted) =>
    conflicts.flatMap(({ side, field }) => (side === wanted ? [field] : [])).join(", "),
  );
  return [
    current && `Someone changed ${current} of ${target.name} in ${environment} since you last read it.`,
    proposed && `This would now set ${proposed} of ${target.name} to something that you have not seen.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Undefined unless the request would now do something other than it would have at its `baseCommit`. */
async function editedSince(
  parts: Parts,
  request: ChangeRequest,
  item: PlanItem,
  head: string,
): Promise<{ message: string; conflicts: FieldConflict[] } | undefined> {
  const { baseCommit } = request;
  if (!baseCommit || head.startsWith(baseCommit) || !item.before) return undefined;
  if (request.action === "update" && fieldsOf(item).length === 0) return undefined;
  // The mirror keeps a commit that a force-push dropped, but another replica's mirror may never have had it.
  const base = await commitNamed(parts.mirror.gitDir, baseCommit);
  if (!base && baseCommit.length < head.length) {
    const remedy = "Give the whole hash, or leave baseCommit out.";
    throw new PortalError("invalid", { field: "baseCommit", message: `Commit ${baseCommit} is not on main.`, remedy });
  }
  const compared = base ? await conflictsSince(parts, request, item, base) : undefined;
  if (compared?.length === 0) return undefined;
  const message = compared
    ? describe(compared, item)
    : `Main has ${base ? "changed" : "been rewritten"} since commit ${shortCommit(baseCommit)}, so this may not be what you saw.`;
  const conflicts =
    compared ?? fieldsOf(item).map(({ path, before, after }) => ({ field: formatPath(path), path, yours: after, theirs: before }));
  return { message, conflicts };
}

/** Throws `edited-meanwhile` with the conflicts of every item, since the `baseCommit` that it answers with accepts them all. */
export async function checkUnchangedSince(parts: Parts, requests: ChangeRequest[], items: PlanItem[], head: string): Promise<void> {
  const messages = new Set<string>();
  const conflicts: FieldConflict[] = [];
  for (const [position, item] of items.entries()) {
    const edited = await editedSince(parts, requests[position]!, item, head);
    if (!edited) continue;
    messages.add(edited.message);
    conflicts.push(
      ...edited.conflicts.map((conflict) => ({ item: position, environment: item.environment, target: item.target, ...conflict })),
    );
  }
  if (messages.size === 0) return;
  throw new PortalError("edited-meanwhile", {
    message: [...messages].join(" "),
    remedy: "Look at both values, and submit again.",
    extensions: { conflicts, baseCommit: head },
  });
}
