import { deepEqual } from "fast-equals";
import type { Environment } from "@/lib/config/platform-config";
import type { FileChange, Tree } from "@/lib/git/tree";
import { changesBetween, isSameResource, withoutEmptyMetadata } from "@/lib/manifests/value-changes";
import { explain, isPortalError } from "@/lib/model/errors";
import { leavesOf } from "@/lib/model/json-walk";
import { fieldChanges } from "@/lib/model/merge-patch";
import { isInside } from "@/lib/model/paths";
import { formatPath, refOf, valueAt, type Json, type Resource } from "@/lib/model/resource";
import { changedUnits, type ChangedUnits } from "@/lib/render/changed-units";
import { compareUnits, differs, type Pair } from "@/lib/render/compare";
import { configName } from "@/lib/render/definitions";
import { describeResource, hasIdentity, withEffectiveNamespace } from "@/lib/render/identity";
import { discoveryAt } from "@/lib/render/index/build-index";
import { withoutHashes } from "@/lib/render/kustomize/generated-names";
import { readInputs, render, unitsIn } from "@/lib/render/render";
import { describeSync, type Source } from "@/lib/render/source";
import type { Workspace } from "@/lib/render/workspace";
import type { Resolution, ResolvedItem } from "./contract";
import { goalsOf, type Goal } from "./goals";
import { SideEffects } from "./side-effects";

export interface Proof {
  /** The repository with the edits. */
  tree: Tree;
  differences: FileChange[];
  /** The environments that read an edited file. */
  affected: string[];
  usedKustomize: boolean;
  /** The resources of every unit that reads an edited file, whether or not they differ. */
  compared: Pair[];
  /** What a chart's templates make of changed values. */
  fromCharts: Pair[];
  /** The sources that an item leaves with no resources. */
  emptied: Source[];
  /** The sources whose Applications an ApplicationSet removes with their folders. */
  removed: Source[];
}

export interface ProofOptions {
  /** Accepts whatever values the items come out with, as after a reviewer's commit, and reports them. */
  onOutcome?(item: ResolvedItem, outcome: Resource): void;
  /** By default, those of all the items. */
  goals?: Goal[];
  /** Goals that are yet to be edited for. They may have come part of the way already, through a file that they share. */
  pending?: Goal[];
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

/** A name that is asked for with its hash must come out with one, which shows that kustomize follows it there. */
function keepsHashes(wanted: Resource, got: Resource, names: string[]): boolean {
  const isHashed = (value: unknown): boolean => withoutHashes(value, names) !== value;
  return names.length === 0 || leavesOf(wanted).every(([path, value]) => !isHashed(value) || isHashed(valueAt(got, path)));
}

function faultOfGoal(
  goal: Goal,
  pairs: Pair[],
  environment: Environment,
  names: string[],
  { onOutcome }: ProofOptions,
): string | undefined {
  if (goal.before && !pairs.some(({ before }) => before.length > 0)) return "the edit would have no effect";
  for (const { after } of pairs.length > 0 ? pairs : [{ after: [] }]) {
    const unread = goal.before ? undefined : after.find(({ source }) => source.isUnread);
    if (unread) return `no Argo CD or Flux object would read ${unread.root}`;
    const effective = after.map(({ resource }) => withEffectiveNamespace(resource, environment, [goal.kind]));
    const [outcome, wanted] = goal.given ? [after.map(({ resource }) => resource), goal.given] : [effective, goal.after];
    const wrong = mismatch(withoutHashes(outcome, names), withoutHashes(wanted, names));
    if (wrong && onOutcome && goal.after && outcome.length === 1) {
      if (goal.existing === goal.item.existing) onOutcome(goal.item, effective[0]!);
    } else if (wrong) return wrong;
    else if (wanted && !keepsHashes(wanted, outcome[0]!, names)) return "a generated name's hash would have to be written into a file";
  }
  return undefined;
}

function isOnTheWay({ before, after, kind }: Goal, { after: [got, another] }: Pair, environment: Environment, names: string[]): boolean {
  if (!before || !got || another) return !another && (!before || !after);
  const [old, now, wanted] = withoutHashes([before, withEffectiveNamespace(got.resource, environment, [kind]), after], names);
  return changesBetween(old as Json, now as Json).every((change) => deepEqual(valueAt(wanted, change.path), change.after));
}

/** Undefined when exactly the goals change in this environment, and as asked. It adds to the proof what it has seen. */
async function faultIn(
  workspace: Workspace,
  units: ChangedUnits,
  effects: SideEffects,
  proof: Proof,
  options: Required<Pick<ProofOptions, "goals" | "pending">> & ProofOptions,
): Promise<string | undefined> {
  const { environment, removedRoots } = units;
  const [goals, pending] = [options.goals, options.pending].map((all) => all.filter((goal) => goal.environment === environment.name)) as [
    Goal[],
    Goal[],
  ];
  if (goals.length > 0 && units.before.length + units.after.length === 0) return "the edit would have no effect";
  for (const { path, sync, wildcard } of removedRoots) {
    if (!sync && wildcard === undefined && !(await proof.tree.find(path)).entry)
      return `${path} would be gone, and a syncer that cannot find its directory applies nothing`;
  }

  const { pairs, failures, generatedNames: names } = await compareUnits(workspace, units);
  if (failures[0]) throw failures[0].error;
  proof.compared = proof.compared.concat(pairs);
  const isOf = ({ target, kind, existing }: Goal, pair: Pair): boolean => {
    const { resource, cluster } = (pair.after[0] ?? pair.before[0])!;
    const ref =
      withoutHashes(target.name, names) === withoutHashes(resource.metadata.name, names)
        ? { ...target, name: resource.metadata.name }
        : target;
    return cluster === (existing?.cluster ?? cluster) && hasIdentity(resource, ref, environment, [kind]);
  };
  for (const goal of goals) {
    const own = pairs.filter((pair) => isOf(goal, pair));
    const fault = faultOfGoal(goal, own, environment, names, options);
    if (fault) return fault;
    const source = goal.after ? undefined : own[0]?.before[0]?.source;
    if (source && !removedRoots.some(({ key }) => key === source.key) && (await rendersNothing(workspace, proof.tree, source)))
      proof.emptied.push(source);
  }

  const followers = new Set([...units.before, ...units.after].flatMap(({ source }) => (effects.isAskedOf(source) ? [source.path] : [])));
  for (const pair of pairs.filter((each) => differs(each, names) && !goals.some((goal) => isOf(goal, each)))) {
    const { resource, root, isFromChart } = (pair.after[0] ?? pair.before[0])!;
    const later = pending.find((goal) => isOf(goal, pair));
    const isAllowed = later
      ? isOnTheWay(later, pair, environment, names)
      : followers.has(root) || effects.allows(pair.before[0], pair.after[0]);
    if (isAllowed && isFromChart) proof.fromCharts.push(pair);
    if (isAllowed) continue;
    // A resource in another namespace is not named, since the requester may have no right to see it.
    const isVisible = goals.some(({ target }) => target.namespace === refOf(resource).namespace);
    const files = proof.differences
      .slice(0, 3)
      .map(({ path }) => path)
      .join(" and ");
    return `an edit to ${files} would also change ${isVisible ? describeResource(refOf(resource)) : `a ${resource.kind}`} in ${environment.name}`;
  }
  return undefined;
}

/** It matters only to Argo CD, which does not sync to nothing unless it is told that it may. */
async function rendersNothing(workspace: Workspace, tree: Tree, source: Source): Promise<boolean> {
  if (!source.sync?.refusesEmpty) return false;
  for (const { path } of (await unitsIn(workspace, tree, source))?.units ?? [])
    if ((await render(workspace, await readInputs(workspace, tree, source, path))).length > 0) return false;
  return true;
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
  const proof: Proof = { tree, differences, affected: [], usedKustomize: false, compared: [], fromCharts: [], emptied: [], removed: [] };
  const { goals = resolution.items.flatMap(goalsOf), pending = [] } = options;
  const effects = new SideEffects(index, [...goals, ...pending]);
  try {
    for (const units of await changedUnits(repository.workspace, index, tree, paths)) {
      const fault = await faultIn(repository.workspace, units, effects, proof, { ...options, goals, pending });
      if (fault) return fault;
      proof.removed.push(...units.removedRoots.filter(({ sync }) => sync?.generatedFor !== undefined));
      const rendered = [...units.before, ...units.after];
      if (rendered.length > 0) proof.affected.push(units.environment.name);
      proof.usedKustomize ||= rendered.some(({ top }) => top);
    }
    const unlisted = effects.unlistedChangeIn(await discoveryAt(repository.workspace, index, tree));
    return unlisted ? `the edit would also change ${describeSync(unlisted)}, which is in no environment` : proof;
  } catch (error) {
    if (!isPortalError(error, "refused")) throw error;
    return explain(error).replace(/\.$/, "");
  }
}
