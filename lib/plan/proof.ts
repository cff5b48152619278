import { deepEqual } from "fast-equals";
import pLimit from "p-limit";
import type { FileChange, Tree } from "@/lib/git/tree";
import { explain, isPortalError } from "@/lib/model/errors";
import { fieldChanges } from "@/lib/model/merge-patch";
import { formatPath, keyOf, refOf, type Resource } from "@/lib/model/resource";
import { describeResource, hasIdentity, withEffectiveNamespace } from "@/lib/render/identity";
import { inspectRoot, touchedRoots, type EnvironmentIndex } from "@/lib/render/index/render-index";
import { readInputs, render } from "@/lib/render/render";
import type { Inputs } from "@/lib/render/renderer";
import type { Resolution, ResolvedItem } from "./contract";
import { isSameResource, withoutEmptyMetadata } from "./value-changes";

export interface Proof {
  /** The repository with the edits. */
  tree: Tree;
  differences: FileChange[];
  /** The environments that read an edited file. */
  affected: string[];
  usedKustomize: boolean;
}

interface Rendering {
  before: Resource[];
  after: Resource[];
  units: number;
  built: boolean;
}

/** Renders the units that differ between the two trees, on each side. */
async function renderDifference(
  { repository: { workspace }, index }: Resolution,
  indexed: EnvironmentIndex,
  tree: Tree,
  paths: string[],
): Promise<Rendering> {
  const older: Inputs[] = [];
  const newer: Inputs[] = [];
  for (const path of await touchedRoots(indexed, tree, paths)) {
    const { root, pending } = await inspectRoot(workspace, tree, indexed, path);
    const kept = new Set(root?.units);
    const replaced = indexed.roots.get(path)?.units.filter((unit) => !kept.has(unit)) ?? [];
    for (const unit of replaced) older.push(await readInputs(workspace, index.tree, unit.path));
    newer.push(...pending.map(({ inputs }) => inputs));
  }
  const limit = pLimit(4);
  const renderAll = async (units: Inputs[]): Promise<Resource[]> => (await limit.map(units, (unit) => render(workspace, unit))).flat();
  const [before, after] = await Promise.all([renderAll(older), renderAll(newer)]);
  return { before, after, units: older.length + newer.length, built: [...older, ...newer].some(({ top }) => top) };
}

function grouped(resources: Resource[]): Map<string, Resource[]> {
  const byKey = new Map<string, Resource[]>();
  for (const resource of resources) byKey.set(keyOf(refOf(resource)), [...(byKey.get(keyOf(refOf(resource))) ?? []), resource]);
  return byKey;
}

function firstDifferent(before: Resource[], after: Resource[]): Resource | undefined {
  const [old, now] = [grouped(before), grouped(after)];
  return [...after, ...before].find((resource) => !deepEqual(old.get(keyOf(refOf(resource))), now.get(keyOf(refOf(resource)))));
}

function mismatch(outcome: Resource[], wanted: Resource | undefined): string | undefined {
  const [got] = outcome;
  if (outcome.length > 1) return "it would be rendered twice";
  if (isSameResource(got, wanted)) return undefined;
  if (!got || !wanted) return got ? "it would still be rendered" : "it would not be rendered under that name and namespace";
  const shown = (value: unknown): string => (value === undefined ? "unset" : JSON.stringify(value).slice(0, 120));
  const wrong = fieldChanges(withoutEmptyMetadata(wanted), withoutEmptyMetadata(got)).slice(0, 3);
  return wrong.map(({ path, before, after }) => `${formatPath(path)} would be ${shown(after)} instead of ${shown(before)}`).join(", and ");
}

/** Renders whatever reads an edited file, before and after. Unless exactly the items change, and as asked, it returns what is wrong. */
export async function prove(resolution: Resolution, tree: Tree, differences: FileChange[]): Promise<Proof | string> {
  const proof: Proof = { tree, differences, affected: [], usedKustomize: false };
  const paths = differences.map(({ path }) => path);
  try {
    for (const indexed of resolution.index.environments) {
      const { environment } = indexed;
      const { before, after, units, built } = await renderDifference(resolution, indexed, tree, paths);
      const items = resolution.items.filter((item) => item.environment === environment.name);
      const isOf = ({ target, kind }: ResolvedItem, resource: Resource): boolean => hasIdentity(resource, target, environment, [kind]);
      for (const item of items) {
        const outcome = after.filter((resource) => isOf(item, resource));
        const compared = item.given ? outcome : outcome.map((resource) => withEffectiveNamespace(resource, environment, [item.kind]));
        const wrong = units === 0 ? "the edit would have no effect" : mismatch(compared, item.given ?? item.after);
        if (wrong) return wrong;
      }
      const isOther = (resource: Resource): boolean => !items.some((item) => isOf(item, resource));
      const other = firstDifferent(before.filter(isOther), after.filter(isOther));
      if (other) {
        // A resource in another namespace is not named, since the requester may have no right to see it.
        const isVisible = items.some(({ target }) => target.namespace === refOf(other).namespace);
        const named = isVisible ? describeResource(refOf(other)) : `a ${other.kind}`;
        return `an edit to ${paths.slice(0, 3).join(" and ")} would also change ${named} in ${environment.name}`;
      }
      if (units > 0) proof.affected.push(environment.name);
      proof.usedKustomize ||= built;
    }
    return proof;
  } catch (error) {
    if (!isPortalError(error, "refused")) throw error;
    return explain(error).replace(/\.$/, "");
  }
}
