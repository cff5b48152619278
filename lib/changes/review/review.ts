// The review of a tree against main. The portal and `slipway diff -o markdown` both call this.
import type { FileChange, Tree } from "@/lib/git/tree";
import type { Finding } from "@/lib/model/change";
import { PortalError } from "@/lib/model/errors";
import { distinctBy, groupedBy } from "@/lib/model/grouped-by";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import { keyOf, refOf } from "@/lib/model/resource";
import type { PlanItem } from "@/lib/plan/contract";
import { changedUnits, type ChangedUnits } from "@/lib/render/changed-units";
import { compareUnits } from "@/lib/render/compare";
import { diffUnits, type TracedChange, type TracedDiff } from "@/lib/render/diff";
import { withEffectiveNamespace } from "@/lib/render/identity";
import { environmentIn, throwIfTransient } from "@/lib/render/index/render-index";
import { withoutSecretValues } from "@/lib/render/secrets";
import type { ReviewContext, ReviewedChange, TreeReview, UncomparedDirectory } from "./contract";
import { fileOversights, resourceOversights } from "./oversights";
import { itemOf, verdictFindings } from "./verdicts";

const mostBroken = 100;

function checkLimit(count: number, most: number | undefined, message: (most: number) => string): void {
  if (most !== undefined && count > most) throw new PortalError("too-large", { message: message(most) });
}

async function changedFiles({ index, limits }: ReviewContext, tree: Tree): Promise<FileChange[]> {
  const files = await tree.differencesFrom(index.tree, limits?.entries);
  let bytes = 0;
  for (const { after } of limits ? files : []) {
    // A submodule has no content here.
    if (after?.mode.startsWith("100")) bytes += await tree.read(after).then(({ length }) => length, asOversize);
    checkLimit(bytes, limits!.fileBytes, (most) => `The files that it changes hold more than ${most / 2 ** 20} MiB.`);
  }
  return files;
}

function asOversize(error: PortalError): number {
  if (error.code !== "refused") throw error;
  return Infinity;
}

/** A failure that main has too is an error all the same, since nothing of the edit would be applied. */
function failureFindings(changed: ChangedUnits[], { failures }: TracedDiff): Finding[] {
  const merged = new Set(changed.flatMap(({ after }) => after));
  const failsMerged = new Set(failures.flatMap(({ inputs }) => (merged.has(inputs) ? [inputs.source.key] : [])));
  return failures.flatMap(({ inputs, failure: { environment, root, message, isUnsupported } }): Finding[] => {
    if (!merged.has(inputs)) {
      const mended = `${root} does not render on main, so what changes in ${environment} cannot be compared.`;
      return failsMerged.has(inputs.source.key) ? [] : [{ severity: "unchecked", message: mended }];
    }
    if (isUnsupported) return [{ severity: "unchecked", message: `Not compared in ${environment}: ${message}` }];
    const [, file, line, cause = message] = /^(\S+):(\d+): ([^]*)$/.exec(message) ?? [];
    return [{ severity: "error", message: `${root} would not render in ${environment}: ${cause}`, file, line: Number(line) || undefined }];
  });
}

/** The resources of the edited files or, if those have none, all that the unit renders on main. */
async function brokenItems(context: ReviewContext, changed: ChangedUnits[], diff: TracedDiff, paths: string[]): Promise<PlanItem[]> {
  const kinds = context.definitions.crds.map(kindSchemaOfCrd);
  const failing = new Set(diff.failures.flatMap(({ inputs, failure }) => (failure.isUnsupported ? [] : [inputs])));
  const items: PlanItem[] = [];
  for (const units of changed) {
    const failed = units.after.filter((inputs) => failing.has(inputs));
    const before = units.before.filter(({ source, path }) => failed.some((each) => each.source.key === source.key && each.path === path));
    const all = (await compareUnits(context.workspace, { ...units, before, after: [] })).pairs.flatMap((pair) => pair.before);
    const edited = all.filter(({ file }) => paths.includes(file));
    for (const { environment, root, resource: rendered } of edited.length > 0 ? edited : all) {
      const resource = withoutSecretValues(withEffectiveNamespace(rendered, units.environment, kinds));
      items.push({ environment, root, target: refOf(resource), before: resource, after: resource });
    }
  }
  return items.slice(0, mostBroken);
}

function uncomparedDirectories(
  { index }: ReviewContext,
  changed: ChangedUnits[],
  diff: TracedDiff,
  broken: PlanItem[],
): UncomparedDirectory[] {
  const merged = new Set(changed.flatMap(({ after }) => after));
  const removed = new Set(changed.flatMap(({ removedRoots }) => removedRoots.map(({ key }) => key)));
  const nameOf = ({ environment, root }: Pick<PlanItem, "environment" | "root">): string => `${environment} ${root}`;
  const named = new Set(broken.map(nameOf));
  const unnamed = diff.failures.filter(({ failure }) => !named.has(nameOf(failure)));
  return [...groupedBy(unnamed, ({ failure }) => nameOf(failure)).values()].map((group) => {
    const [{ environment, root }, { key }] = [group[0]!.failure, group[0]!.inputs.source];
    const action = removed.has(key) ? "delete" : environmentIn(index, environment).roots.has(key) ? "update" : "create";
    return { environment, root, action, isBroken: group.some(({ inputs, failure }) => merged.has(inputs) && !failure.isUnsupported) };
  });
}

/** Every replica has to word a review alike, whichever build finished first. */
function inOrder({ config }: ReviewContext, diff: TracedDiff): TracedDiff {
  const position = (name: string): number => config.environments.findIndex((each) => each.name === name);
  const keyIn = ({ change }: TracedChange): string => `${change.environment} ${keyOf(change.target)}`;
  const byText = (one: string, other: string): number => Number(one > other) - Number(one < other);
  return {
    ...diff,
    changes: diff.changes.toSorted((a, b) => position(a.environment.name) - position(b.environment.name) || byText(keyIn(a), keyIn(b))),
    failures: diff.failures.toSorted(
      ({ failure: a }, { failure: b }) => position(a.environment) - position(b.environment) || byText(a.message, b.message),
    ),
  };
}

/** `tree` is main as it would be after the merge. It throws `unavailable` when a renderer gives no answer, which says nothing of the files. */
export async function reviewOf(context: ReviewContext, tree: Tree): Promise<TreeReview> {
  const { workspace, index, definitions, limits } = context;
  const files = await changedFiles(context, tree);
  const paths = files.map(({ path }) => path);
  const changed = await changedUnits(workspace, index, tree, paths);
  const units = changed.flatMap(({ before, after }) => [...before, ...after]);
  const count = changed.reduce((sum, { before, after }) => sum + Math.max(before.length, after.length), 0);
  checkLimit(count, limits?.units, (most) => `It changes more than ${most} kustomizations, charts and plain files.`);

  const diff = inOrder(context, await diffUnits(workspace, index, changed, definitions.crds.map(kindSchemaOfCrd)));
  throwIfTransient(diff.failures.map(({ failure }) => failure));
  checkLimit(diff.changes.length, limits?.resources, (most) => `It changes more than ${most} resources.`);

  const verdicts = await verdictFindings(context, tree, diff);
  const changes = diff.changes.map(async (traced, position): Promise<ReviewedChange> => {
    const { change } = traced;
    const item = { ...itemOf(traced), before: change.before, after: change.after };
    return { ...change, item, findings: [...verdicts[position]!, ...(await resourceOversights(context, traced, changed))] };
  });
  const findings = [...failureFindings(changed, diff), ...(await fileOversights(context, tree, files, changed, diff))];
  const [reviewed, broken] = await Promise.all([Promise.all(changes), brokenItems(context, changed, diff, paths)]);
  return {
    changes: reviewed,
    broken,
    uncompared: uncomparedDirectories(context, changed, diff, broken),
    // One directory fails the same way for each cluster that it goes to.
    findings: distinctBy(findings, (finding) => JSON.stringify(finding)),
    isRead: units.some(({ source }) => !source.isUnread),
    paths,
    units: [...new Set(units.map(({ path }) => path))],
    inputs: [...new Set(units.flatMap(({ files, absent }) => [...files.keys(), ...absent]))],
    hasFailure: diff.failures.length > 0,
  };
}
