import { deepEqual } from "fast-equals";
import pLimit from "p-limit";
import { isInside, type FileChange, type Tree } from "@/lib/git/tree";
import { explain, isPortalError } from "@/lib/model/errors";
import { fieldChanges } from "@/lib/model/merge-patch";
import { formatPath, keyOf, refOf, type Resource } from "@/lib/model/resource";
import { changedUnits, type ChangedUnits } from "@/lib/render/changed-units";
import { configName } from "@/lib/render/definitions";
import { describeResource, hasIdentity, withEffectiveNamespace } from "@/lib/render/identity";
import { wildcardOf } from "@/lib/render/index/roots";
import { render } from "@/lib/render/render";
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

export interface ProofOptions {
  /** Accepts whatever values the items come out with, as after a reviewer's commit, and reports them. */
  onOutcome?(item: ResolvedItem, outcome: Resource): void;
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

/** Undefined when exactly the items change in this environment, and as asked. */
async function faultIn(
  { repository, items: all }: Resolution,
  units: ChangedUnits,
  paths: string[],
  { onOutcome }: ProofOptions,
): Promise<string | undefined> {
  const { environment, removedRoots } = units;
  const items = all.filter((item) => item.environment === environment.name);
  if (items.length > 0 && units.before.length + units.after.length === 0) return "the edit would have no effect";
  const needed = removedRoots.find((root) => wildcardOf(environment, root) === undefined);
  if (needed) return `${needed} would be gone, and a syncer that cannot find its directory applies nothing`;

  const limit = pLimit(4);
  const renderAll = async (side: Inputs[]): Promise<Resource[]> =>
    (await limit.map(side, (unit) => render(repository.workspace, unit))).flat();
  const [before, after] = await Promise.all([renderAll(units.before), renderAll(units.after)]);
  const isOf = ({ target, kind }: ResolvedItem, resource: Resource): boolean => hasIdentity(resource, target, environment, [kind]);
  for (const item of items) {
    const exact = after.filter((resource) => isOf(item, resource));
    const outcome = exact.map((resource) => withEffectiveNamespace(resource, environment, [item.kind]));
    const wrong = mismatch(item.given ? exact : outcome, item.given ?? item.after);
    if (wrong && onOutcome && item.after && outcome.length === 1) onOutcome(item, outcome[0]!);
    else if (wrong) return wrong;
  }
  const isOther = (resource: Resource): boolean => !items.some((item) => isOf(item, resource));
  const other = firstDifferent(before.filter(isOther), after.filter(isOther));
  if (!other) return undefined;
  // A resource in another namespace is not named, since the requester may have no right to see it.
  const isVisible = items.some(({ target }) => target.namespace === refOf(other).namespace);
  return `an edit to ${paths.slice(0, 3).join(" and ")} would also change ${isVisible ? describeResource(refOf(other)) : `a ${other.kind}`} in ${environment.name}`;
}

function isPlatformFile({ config: { crds, policies }, items }: Resolution, path: string): boolean {
  const holdsIt = (folder: string): boolean => isInside(folder, path) && !items.some(({ root }) => isInside(folder, root));
  return path === configName || [...crds, ...policies].some(holdsIt);
}

/** Renders whatever reads an edited file, before and after. Unless exactly the items change, and as asked, it returns what is wrong. */
export async function prove(resolution: Resolution, tree: Tree, options: ProofOptions = {}): Promise<Proof | string> {
  const { repository, index } = resolution;
  const differences = await tree.differencesFrom(index.tree);
  const forbidden = differences.find(({ path, before }) => before && isPlatformFile(resolution, path));
  if (forbidden) return `${forbidden.path} belongs to the platform's set-up`;
  const paths = differences.map(({ path }) => path);
  const proof: Proof = { tree, differences, affected: [], usedKustomize: false };
  try {
    for (const units of await changedUnits(repository.workspace, index, tree, paths)) {
      const fault = await faultIn(resolution, units, paths, options);
      if (fault) return fault;
      const rendered = [...units.before, ...units.after];
      if (rendered.length > 0) proof.affected.push(units.environment.name);
      proof.usedKustomize ||= rendered.some(({ top }) => top);
    }
    return proof;
  } catch (error) {
    if (!isPortalError(error, "refused")) throw error;
    return explain(error).replace(/\.$/, "");
  }
}
