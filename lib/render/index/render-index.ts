import { availableParallelism } from "node:os";
import { posix } from "node:path";
import pLimit from "p-limit";
import type { Environment } from "@/lib/config/platform-config";
import { childPath, type Tree } from "@/lib/git/tree";
import { explain, isPortalError } from "@/lib/model/errors";
import type { Resource } from "@/lib/model/resource";
import { kustomizationNames } from "../kustomize/references";
import { matchOrigins, originsIn } from "../origins";
import { readInputs, renderEach, unitsIn } from "../render";
import type { Groups, Inputs } from "../renderer";
import type { Workspace } from "../workspace";
import { possibleRoots, wildcardOf } from "./roots";

/** Kustomize slows down with the square of what it holds, so past this many directories a call saves nothing. */
const batchSize = 48;

/** A rendered resource, and where it is from. */
export interface RenderedResource {
  environment: string;
  root: string;
  /** What the `*` of the environment's path stands for. */
  wildcard?: string;
  unit: string;
  file: string;
  /** As that file has them. */
  writtenName: string;
  writtenNamespace: string;
  resource: Resource;
}

export interface UnitFailure {
  message: string;
  /** The files at fault, where they are known. */
  files: string[];
  /** It may not happen again, as with a build that timed out or a program that is missing. */
  isTransient: boolean;
}

export interface RenderFailure extends UnitFailure {
  environment: string;
  root: string;
}

export interface Unit {
  path: string;
  digest: string;
  files: string[];
  resources: RenderedResource[];
  failure?: UnitFailure;
  /** Set while a lazy index has not built it. Until `lazyBuild` does, only its files are known. */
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

/** What the environments render from one tree. The next index shares the parts that a commit did not touch. Only `lazyBuild` adds to it. */
export interface RenderIndex {
  tree: Tree;
  groups: Groups;
  environments: EnvironmentIndex[];
  /** Something failed that may not fail again, such as a build that timed out. */
  hasTransientFailure: boolean;
}

export function* unitsOf(roots: Iterable<Root | undefined>): Generator<Unit> {
  for (const root of roots) yield* root?.units ?? [];
}

export function resourcesIn(
  roots: Iterable<Root | undefined>,
  isWanted: (rendered: RenderedResource) => boolean = () => true,
): RenderedResource[] {
  const found: RenderedResource[] = [];
  for (const root of roots) for (const unit of root?.units ?? []) for (const each of unit.resources) if (isWanted(each)) found.push(each);
  return found;
}

/** The roots that may render otherwise once those files have changed. */
export async function touchedRoots({ environment, roots }: EnvironmentIndex, tree: Tree, paths: string[]): Promise<string[]> {
  const touched = new Set(["."]);
  for (const path of paths) {
    // A second kustomization file breaks every directory that reads the first.
    if (kustomizationNames.includes(posix.basename(path)))
      kustomizationNames.forEach((name) => touched.add(childPath(posix.dirname(path), name)));
    for (let above = path; above !== "."; above = posix.dirname(above)) touched.add(above);
  }
  const found = new Set(await possibleRoots(tree, environment, paths));
  for (const [path, { directory, units }] of roots) {
    // A broken unit may lack a file, which is then not among its inputs, so any commit may fix it.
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

/** A root as it is in the tree. Its new and changed units are `pending`: they have yet to be rendered. */
export async function inspectRoot(
  workspace: Workspace,
  tree: Tree,
  { environment, roots: known }: EnvironmentIndex,
  path: string,
): Promise<{ root?: Root; pending: Pending[] }> {
  const found = await unitsIn(tree, path, environment.recurse);
  const earlier = new Map(known.get(path)?.units.flatMap((unit) => (unit.failure?.isTransient ? [] : [[unit.path, unit]])));
  const pending: Pending[] = [];
  const units: Unit[] = [];
  for (const listed of found?.units ?? []) {
    let unit = earlier.get(listed.path);
    if (!unit || unit.digest !== listed.digest) {
      const inputs = await readInputs(workspace, tree, listed.path);
      if (unit?.digest !== inputs.digest) {
        unit = { path: listed.path, digest: listed.digest ?? inputs.digest, files: [...inputs.files.keys()], resources: [] };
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
  const filling = pending.map(async ({ root, inputs, unit }, index) => {
    const resources = results[index]!;
    if (isPortalError(resources))
      return void (unit.failure = {
        message: explain(resources),
        files: resources.facts.files ?? [],
        isTransient: resources.code === "unavailable",
      });
    const origins = matchOrigins(resources, resources.length > 0 ? await originsIn(workspace, inputs) : []);
    const rendered = resources.map((resource): RenderedResource => {
      const origin = origins.get(resource);
      const { name: writtenName, namespace: writtenNamespace = "" } = (origin?.written ?? resource).metadata;
      const file = origin?.source.path ?? inputs.top!.file;
      return {
        environment: environment.name,
        root,
        wildcard: wildcardOf(environment, root),
        unit: unit.path,
        file,
        writtenName,
        writtenNamespace,
        resource,
      };
    });
    // A parsed string is a slice that keeps the whole output in memory. Copying it lets that go.
    Object.assign(unit, JSON.parse(JSON.stringify({ files: unit.files, resources: rendered })));
  });
  await Promise.all(filling);
}

/** Those roots as they are in the tree. Only units that differ from the known ones are rendered. */
export async function indexRoots(
  workspace: Workspace,
  { tree, groups, lazy }: Pick<IndexOptions, "tree" | "groups" | "lazy">,
  known: EnvironmentIndex,
  paths: string[],
): Promise<(Root | undefined)[]> {
  const inspected = await Promise.all(paths.map((path) => inspectRoot(workspace, tree, known, path)));
  const pending = inspected.flatMap((each) => each.pending);
  if (lazy) for (const { inputs, unit } of pending) if (inputs.top && !inputs.failure) unit.unbuilt = inputs;
  for (const batch of batchesOf(pending.filter(({ unit }) => !unit.unbuilt)))
    await renderPending(workspace, known.environment, batch, groups);
  return inspected.map(({ root }) => root);
}

export interface IndexOptions {
  tree: Tree;
  environments: Environment[];
  groups: Groups;
  previous?: RenderIndex;
  /** Only finds which files each directory reads, and leaves running kustomize to `lazyBuild`. */
  lazy?: boolean;
  onProgress?(progress: { done: number; total: number }): void;
}

export function coversGroups(survey: RenderIndex | undefined, groups: Groups): survey is RenderIndex {
  return survey !== undefined && (!survey.groups || Boolean(groups?.every((group) => survey.groups!.includes(group))));
}

export async function buildIndex(
  workspace: Workspace,
  { tree, environments, previous: offered, onProgress, lazy, ...options }: IndexOptions,
): Promise<RenderIndex> {
  const previous = coversGroups(offered, options.groups) ? offered : undefined;
  const groups = (previous ?? options).groups;
  const changed = previous ? (await tree.differencesFrom(previous.tree)).map(({ path }) => path) : [];
  const listing = environments.map(async (environment) => {
    const { name, path, recurse } = environment;
    const earlier = previous?.environments.find(
      ({ environment: old }) => old.name === name && old.path === path && old.recurse === recurse,
    );
    const known: EnvironmentIndex = { environment, roots: earlier?.roots ?? new Map() };
    const paths = !earlier
      ? await possibleRoots(tree, environment)
      : changed.length > 0 || previous?.hasTransientFailure
        ? await touchedRoots(known, tree, changed)
        : [];
    return { known, paths };
  });
  const work = await Promise.all(listing);

  const progress = { done: 0, total: work.reduce((sum, { paths }) => sum + paths.length, 0) };
  // There is one more worker than cores, so that kustomize is kept busy while this process reads and parses.
  const limit = pLimit(Math.min(availableParallelism(), 4) + 1);
  let hasTransientFailure = false;
  const indexing = work.map(async ({ known, paths }): Promise<EnvironmentIndex> => {
    if (paths.length === 0) return known;
    const found = await limit.map(batchesOf(paths), async (batch) => {
      const indexed = await indexRoots(workspace, { tree, groups, lazy }, known, batch);
      hasTransientFailure ||= [...unitsOf(indexed)].some(({ failure }) => failure?.isTransient);
      onProgress?.({ ...progress, done: (progress.done += batch.length) });
      return indexed;
    });
    const roots = new Map(known.roots);
    found.flat().forEach((root, index) => (root ? roots.set(paths[index]!, root) : roots.delete(paths[index]!)));
    return { environment: known.environment, roots };
  });
  try {
    return { tree, groups, environments: await Promise.all(indexing), hasTransientFailure };
  } finally {
    limit.clearQueue();
  }
}

export function failuresOf({ environments }: RenderIndex): RenderFailure[] {
  const failures = [];
  for (const { environment, roots } of environments) {
    for (const [root, { units }] of roots)
      for (const { failure } of units) if (failure) failures.push({ environment: environment.name, root, ...failure });
  }
  return failures;
}

export function environmentIn({ environments }: RenderIndex, name: string): EnvironmentIndex {
  return environments.find(({ environment }) => environment.name === name)!;
}
