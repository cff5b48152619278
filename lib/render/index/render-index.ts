import { availableParallelism } from "node:os";
import { posix } from "node:path";
import pLimit from "p-limit";
import type { Environment } from "@/lib/config/platform-config";
import { explain, isPortalError } from "@/lib/model/errors";
import type { Resource } from "@/lib/model/resource";
import { childPath, type Tree } from "@/lib/git/tree";
import { inputsOfUnit, unitsIn, type Inputs } from "../kustomize/inputs";
import { kustomizationNames } from "../kustomize/references";
import { originsIn, renderEach, trace, type Groups } from "../render";
import { wildcardOf, possibleRoots } from "./roots";
import type { Workspace } from "../workspace";

/** Kustomize slows down with the square of what it holds, so past this many directories a call saves nothing. */
const batchSize = 48;

/** A rendered resource, and where it is from. */
export interface RenderedResource {
  environment: string;
  root: string;
  /** What the `*` of the environment's path stands for. */
  home?: string;
  unit: string;
  file: string;
  /** As that file has them. */
  writtenName: string;
  writtenNamespace: string;
  resource: Resource;
}

export interface Unit {
  path: string;
  digest: string;
  files: string[];
  placed: RenderedResource[];
  failure?: { message: string; isPassing: boolean };
  /** Set while a deferred survey has not built it. Until `reveal` does, only its files are known. */
  unbuilt?: Inputs;
}

export interface Root {
  /** Free of symbolic links. */
  directory: string;
  units: Unit[];
}

export interface EnvironmentIndex {
  environment: Environment;
  roots: ReadonlyMap<string, Root>;
}

/** What the environments render from one tree. It shares with its successor what a commit did not touch. Only `reveal` adds to it. */
export interface RenderIndex {
  tree: Tree;
  groups: Groups;
  environments: EnvironmentIndex[];
  /** Something failed that may not fail again, such as a build that timed out. */
  hasPassingFailure: boolean;
}

export function* unitsOf(roots: Iterable<Root | undefined>): Generator<Unit> {
  for (const root of roots) yield* root?.units ?? [];
}

export function resourcesIn(
  roots: Iterable<Root | undefined>,
  isWanted: (placed: RenderedResource) => boolean = () => true,
): RenderedResource[] {
  const found: RenderedResource[] = [];
  for (const root of roots)
    for (const unit of root?.units ?? []) for (const placed of unit.placed) if (isWanted(placed)) found.push(placed);
  return found;
}

/** The roots that may render otherwise once those files have changed. */
export async function touchedRoots({ environment, roots }: EnvironmentIndex, tree: Tree, paths: string[]): Promise<string[]> {
  const touched = new Set(["."]);
  for (const path of paths) {
    // A second kustomization file breaks every directory that reads the first.
    if (kustomizationNames.includes(posix.basename(path)))
      kustomizationNames.forEach((name) => touched.add(childPath(posix.dirname(path), name)));
    for (let place = path; place !== "."; place = posix.dirname(place)) touched.add(place);
  }
  const found = new Set(await possibleRoots(tree, environment, paths));
  for (const [path, { directory, units }] of roots) {
    // A broken unit may be waiting for a file that it could not list among its own.
    if (
      touched.has(directory) ||
      touched.has(path) ||
      units.some(({ files, failure }) => failure || files.some((file) => touched.has(file)))
    )
      found.add(path);
    else found.delete(path);
  }
  return [...found];
}

interface Pending {
  root: string;
  inputs: Inputs;
  /** Filled in once it is rendered. */
  unit: Unit;
}

/** A root in which the units that `known` does not have as they are now are yet to be rendered. */
export async function inspectRoot(
  workspace: Workspace,
  tree: Tree,
  { environment, roots: known }: EnvironmentIndex,
  path: string,
): Promise<{ root?: Root; pending: Pending[] }> {
  const found = await unitsIn(tree, path, environment.recurse);
  const earlier = new Map(known.get(path)?.units.flatMap((unit) => (unit.failure?.isPassing ? [] : [[unit.path, unit]])));
  const pending: Pending[] = [];
  const units: Unit[] = [];
  for (const place of found?.units ?? []) {
    let unit = earlier.get(place.path);
    if (!unit || unit.digest !== place.digest) {
      const inputs = await inputsOfUnit(workspace, tree, place.path);
      if (unit?.digest !== inputs.digest) {
        unit = { path: place.path, digest: place.digest ?? inputs.digest, files: [...inputs.files.keys()], placed: [] };
        pending.push({ root: path, inputs, unit });
      }
    }
    units.push(unit);
  }
  return { root: found && { directory: found.directory, units }, pending };
}

export function batchesOf<Item>(items: Item[]): Item[][] {
  return Array.from({ length: Math.ceil(items.length / batchSize) }, (_, index) => items.slice(index * batchSize, (index + 1) * batchSize));
}

export async function renderPending(workspace: Workspace, environment: Environment, pending: Pending[], groups: Groups): Promise<void> {
  const results = await renderEach(
    workspace,
    pending.map(({ inputs }) => inputs),
    groups,
  );
  const placing = pending.map(async ({ root, inputs, unit }, index) => {
    const resources = results[index]!;
    if (isPortalError(resources)) return void (unit.failure = { message: explain(resources), isPassing: resources.code === "unavailable" });
    const traced = trace(resources, resources.length > 0 ? await originsIn(workspace, inputs) : []);
    const placed = resources.map((resource): RenderedResource => {
      const origin = traced.get(resource);
      const { name: writtenName, namespace: writtenNamespace = "" } = (origin?.written ?? resource).metadata;
      const file = origin?.source.path ?? inputs.top!.file;
      return {
        environment: environment.name,
        root,
        home: wildcardOf(environment, root),
        unit: unit.path,
        file,
        writtenName,
        writtenNamespace,
        resource,
      };
    });
    // A parsed string is a slice that keeps all of the text around it in memory, and a copy is not.
    Object.assign(unit, JSON.parse(JSON.stringify({ files: unit.files, placed })));
  });
  await Promise.all(placing);
}

/** Those roots as they are in the tree. Only units that differ from the known ones are rendered. */
export async function indexRoots(
  workspace: Workspace,
  { tree, groups, defersBuilds }: Pick<IndexOptions, "tree" | "groups" | "defersBuilds">,
  known: EnvironmentIndex,
  paths: string[],
): Promise<(Root | undefined)[]> {
  const inspected = await Promise.all(paths.map((path) => inspectRoot(workspace, tree, known, path)));
  const pending = inspected.flatMap((each) => each.pending);
  if (defersBuilds) for (const { inputs, unit } of pending) if (inputs.top && !inputs.failure) unit.unbuilt = inputs;
  for (const batch of batchesOf(pending.filter(({ unit }) => !unit.unbuilt)))
    await renderPending(workspace, known.environment, batch, groups);
  return inspected.map(({ root }) => root);
}

export interface IndexOptions {
  tree: Tree;
  environments: Environment[];
  groups: Groups;
  previous?: RenderIndex;
  /** Learns which files each directory reads, and leaves running kustomize to `reveal`. */
  defersBuilds?: boolean;
  onProgress?(progress: { done: number; total: number }): void;
}

export function coversGroups(survey: RenderIndex | undefined, groups: Groups): survey is RenderIndex {
  return survey !== undefined && (!survey.groups || Boolean(groups?.every((group) => survey.groups!.includes(group))));
}

export async function buildIndex(
  workspace: Workspace,
  { tree, environments, previous: offered, onProgress, defersBuilds, ...order }: IndexOptions,
): Promise<RenderIndex> {
  const previous = coversGroups(offered, order.groups) ? offered : undefined;
  const groups = (previous ?? order).groups;
  const changed = previous ? (await tree.differencesFrom(previous.tree)).map(({ path }) => path) : [];
  const listing = environments.map(async (environment) => {
    const { name, path, recurse } = environment;
    const earlier = previous?.environments.find(
      ({ environment: old }) => old.name === name && old.path === path && old.recurse === recurse,
    );
    const known: EnvironmentIndex = { environment, roots: earlier?.roots ?? new Map() };
    const paths = !earlier
      ? await possibleRoots(tree, environment)
      : changed.length > 0 || previous?.hasPassingFailure
        ? await touchedRoots(known, tree, changed)
        : [];
    return { known, paths };
  });
  const work = await Promise.all(listing);

  const progress = { done: 0, total: work.reduce((sum, { paths }) => sum + paths.length, 0) };
  // One more than the cores, so that kustomize is kept busy while this process reads and parses.
  const limit = pLimit(Math.min(availableParallelism(), 4) + 1);
  let hasPassingFailure = false;
  const surveying = work.map(async ({ known, paths }): Promise<EnvironmentIndex> => {
    if (paths.length === 0) return known;
    const found = await limit.map(batchesOf(paths), async (batch) => {
      const surveyed = await indexRoots(workspace, { tree, groups, defersBuilds }, known, batch);
      hasPassingFailure ||= [...unitsOf(surveyed)].some(({ failure }) => failure?.isPassing);
      onProgress?.({ ...progress, done: (progress.done += batch.length) });
      return surveyed;
    });
    const roots = new Map(known.roots);
    found.flat().forEach((root, index) => (root ? roots.set(paths[index]!, root) : roots.delete(paths[index]!)));
    return { environment: known.environment, roots };
  });
  try {
    return { tree, groups, environments: await Promise.all(surveying), hasPassingFailure };
  } finally {
    limit.clearQueue();
  }
}

export function failuresOf({ environments }: RenderIndex): { environment: string; root: string; message: string }[] {
  const failures = [];
  for (const { environment, roots } of environments) {
    for (const [root, { units }] of roots)
      for (const { failure } of units) if (failure) failures.push({ environment: environment.name, root, message: failure.message });
  }
  return failures;
}
