// Brings an index up to date with a tree, and renders only what differs.
import { availableParallelism } from "node:os";
import { posix } from "node:path";
import pLimit from "p-limit";
import type { Layout } from "@/lib/config/platform-config";
import { Tree } from "@/lib/git/tree";
import { childPath } from "@/lib/model/paths";
import { discover, discoveryOptionsOf, noDiscovery, rediscover, type Discovery, type DiscoveryOptions } from "../discovery/discovery";
import { isKustomizationFile } from "../discovery/scan";
import { kustomizationNames } from "../kustomize/references";
import { readInputs, unitsIn } from "../render";
import type { Groups } from "../renderer";
import type { Source } from "../source";
import type { Workspace } from "../workspace";
import { coversGroups, unitsOf, type EnvironmentIndex, type RenderIndex, type Root, type Unit } from "./render-index";
import { renderPending, type Pending } from "./render-pending";
import { selectionOf, unsyncedSources, type Selection } from "./selection";

/** Kustomize slows down with the square of what it holds, so past this many directories a call saves nothing. */
const batchSize = 48;

function withAncestors(paths: string[]): Set<string> {
  const touched = new Set(paths.length > 0 ? ["."] : []);
  for (const path of paths) {
    // A second kustomization file breaks every directory that reads the first.
    if (isKustomizationFile(path)) kustomizationNames.forEach((name) => touched.add(childPath(posix.dirname(path), name)));
    for (let above = path; above !== "."; above = posix.dirname(above)) touched.add(above);
  }
  return touched;
}

/** The sources that may render otherwise once those files have changed, by key. One that the environment no longer has is undefined. */
export async function touchedSources(
  known: EnvironmentIndex,
  selection: Selection,
  tree: Tree,
  paths: string[],
): Promise<Map<string, Source | undefined>> {
  const touched = withAncestors(paths);
  const isReselected = selection !== known.selection || known.roots.size === 0;
  const unsynced = await unsyncedSources(tree, known.environment, selection, isReselected ? undefined : paths);
  const found = new Map<string, Source | undefined>([
    ...(isReselected ? selection.synced : []),
    ...unsynced.map((each) => [each.key, each] as const),
  ]);
  for (const [key, { source: old, directory, units }] of known.roots) {
    const source = isReselected ? found.get(key) : old;
    // A broken unit may lack a file, which is then not among its inputs, so any commit may fix it.
    const isTouched =
      touched.has(directory) ||
      touched.has(old.path) ||
      units.some(({ files, failure }) => failure || files.some((file) => touched.has(file)));
    if (isTouched || source?.digest !== old.digest || source.isUnread !== old.isUnread || source.wildcard !== old.wildcard)
      found.set(key, source);
    else found.delete(key);
  }
  return found;
}

/**
 * A source as it is in the tree. Its new and changed units are `pending`: they have yet to be rendered. With `retries`, so are those
 * that failed for a passing reason, such as a missing helm.
 */
export async function inspectRoot(
  workspace: Workspace,
  tree: Tree,
  known: Root | undefined,
  source: Source | undefined,
  { retries }: { retries: boolean },
): Promise<{ root?: Root; pending: Pending[] }> {
  const found = source && (await unitsIn(workspace, tree, source));
  if (!found) return { pending: [] };
  const isSameSource = known?.source.digest === source.digest && known.source.wildcard === source.wildcard;
  const earlier = new Map(
    isSameSource ? known.units.flatMap((unit) => (retries && unit.failure?.isTransient ? [] : [[unit.path, unit]])) : [],
  );
  const pending: Pending[] = [];
  const units: Unit[] = [];
  for (const listed of found.units) {
    let unit = earlier.get(listed.path);
    if (!unit || unit.digest !== listed.digest) {
      const inputs = await readInputs(workspace, tree, source, listed.path);
      if (unit?.digest !== inputs.digest) {
        unit = {
          path: listed.path,
          digest: listed.digest ?? inputs.digest,
          files: [...inputs.files.keys(), ...inputs.absent],
          resources: [],
        };
        pending.push({ inputs, unit });
      }
    }
    units.push(unit);
  }
  return { root: { source, directory: found.directory, units }, pending };
}

export function batchesOf<Item>(items: Item[]): Item[][] {
  return Array.from({ length: Math.ceil(items.length / batchSize) }, (_, index) => items.slice(index * batchSize, (index + 1) * batchSize));
}

/** Those sources as they are in the tree. Only units that differ from the known ones are rendered. */
export async function indexRoots(
  workspace: Workspace,
  { tree, groups, lazy }: Pick<IndexOptions, "tree" | "groups" | "lazy">,
  known: Pick<EnvironmentIndex, "environment" | "roots">,
  sources: (Source | undefined)[],
): Promise<(Root | undefined)[]> {
  const inspected = await Promise.all(
    sources.map((source) => inspectRoot(workspace, tree, source && known.roots.get(source.key), source, { retries: true })),
  );
  const pending = inspected.flatMap((each) => each.pending);
  if (lazy) for (const { inputs, unit } of pending) if ((inputs.top ?? inputs.release) && !inputs.failure) unit.unbuilt = inputs;
  for (const batch of batchesOf(pending.filter(({ unit }) => !unit.unbuilt)))
    await renderPending(workspace, known.environment, batch, groups);
  return inspected.map(({ root }) => root);
}

export interface IndexOptions {
  tree: Tree;
  layout: Layout;
  groups: Groups;
  previous?: RenderIndex;
  /** By default, those of `previous`. */
  clusterSyncers?: DiscoveryOptions["clusterSyncers"];
  /** Only finds which files each directory reads, and leaves running kustomize and helm to `lazyBuild`. */
  lazy?: boolean;
  onProgress?(progress: { done: number; total: number }): void;
}

export async function buildIndex(
  workspace: Workspace,
  { tree, layout, previous, onProgress, lazy, ...options }: IndexOptions,
): Promise<RenderIndex> {
  const reused = coversGroups(previous, options.groups) ? previous : undefined;
  const groups = (reused ?? options).groups;
  const changes = (await (previous && tree.differencesFrom(previous.tree))) ?? [];
  const wanted = discoveryOptionsOf(layout, options.clusterSyncers ?? previous?.discovery.options.clusterSyncers);
  const discovery = await (previous
    ? rediscover(workspace, tree, previous.discovery, changes, wanted)
    : (layout.environments.length > 0 ? discover : noDiscovery)(workspace, tree, wanted));
  const listing = layout.environments.map(async (environment) => {
    const selection = selectionOf(environment, discovery);
    const earlier = reused?.environments.find((each) => each.environment.name === environment.name);
    const known: EnvironmentIndex = { roots: new Map(), selection, ...earlier, environment };
    const isCurrent = earlier?.selection === selection && changes.length === 0 && !reused?.hasTransientFailure;
    return {
      known,
      selection,
      sources: isCurrent
        ? []
        : [
            ...(await touchedSources(
              known,
              selection,
              tree,
              changes.map(({ path }) => path),
            )),
          ],
    };
  });
  const work = await Promise.all(listing);

  const progress = { done: 0, total: work.reduce((sum, { sources }) => sum + sources.length, 0) };
  // There is one more worker than cores, so that kustomize is kept busy while this process reads and parses.
  const limit = pLimit(Math.min(availableParallelism(), 4) + 1);
  let { hasTransientFailure } = discovery;
  const indexing = work.map(async ({ known, selection, sources }): Promise<EnvironmentIndex> => {
    if (sources.length === 0) return { ...known, selection };
    const found = await limit.map(batchesOf(sources), async (batch) => {
      const indexed = await indexRoots(
        workspace,
        { tree, groups, lazy },
        known,
        batch.map(([, source]) => source),
      );
      hasTransientFailure ||= [...unitsOf(indexed)].some(({ failure }) => failure?.isTransient);
      onProgress?.({ ...progress, done: (progress.done += batch.length) });
      return indexed;
    });
    const roots = new Map(known.roots);
    found.flat().forEach((root, index) => (root ? roots.set(root.source.key, root) : roots.delete(sources[index]![0])));
    return { environment: known.environment, selection, roots };
  });
  try {
    const environments = await Promise.all(indexing);
    return { tree, groups, discovery, environments, hasTransientFailure };
  } finally {
    limit.clearQueue();
  }
}

const discoveries = new WeakMap<Tree, { index: RenderIndex; discovery: Promise<Discovery> }>();

/** The syncers of a tree that differs a little from the index's, such as a draft. */
export function discoveryAt(workspace: Workspace, index: RenderIndex, tree: Tree): Promise<Discovery> {
  if (discoveries.get(tree)?.index !== index) {
    const discovery = tree.differencesFrom(index.tree).then((changes) => rediscover(workspace, tree, index.discovery, changes));
    discoveries.set(tree, { index, discovery });
  }
  return discoveries.get(tree)!.discovery;
}
