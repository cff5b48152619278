// Finds the Argo CD and Flux objects that read a repository, as their parents leave them.
import { posix } from "node:path";
import { deepEqual } from "fast-equals";
import pLimit from "p-limit";
import type { Layout } from "@/lib/config/platform-config";
import { Tree, type FileChange } from "@/lib/git/tree";
import type { Resource } from "@/lib/model/resource";
import { ignoreFileName } from "@/lib/syncers/flux/source-ignore";
import { repositoryNameOf } from "@/lib/syncers/kinds";
import { valueFilesIn, type Declaration, type Source, type Sync } from "../source";
import type { Workspace } from "../workspace";
import { candidatesIn, looksUndeployed, type Candidate } from "./entry-points";
import { followSyncers, type Followed, type SyncerProblem } from "./follow";
import { rescan, scanTree, type Scan } from "./scan";
import { Search } from "./search";

export interface DiscoveryOptions {
  repositoryUrls: string[];
  /** The entry points that `slipway.yaml` names, of those that would be passed over. */
  entryPoints: string[];
  /** The syncers that run in the clusters, by kubeconfig context. They count where Git does not have them. */
  clusterSyncers: Record<string, Resource[]>;
}

/** Plain data, so that it can be saved with an index. */
export interface Discovery extends Pick<
  Search,
  "scan" | "bearing" | "filesRead" | "listsPaths" | "seeksConfigMaps" | "hasTransientFailure"
> {
  options: DiscoveryOptions;
  syncs: Sync[];
  problems: SyncerProblem[];
  /** The directories that an ApplicationSet leaves out on purpose. */
  excluded: string[];
}

export function discoveryOptionsOf(
  { repositoryUrls, environments }: Layout,
  clusterSyncers: DiscoveryOptions["clusterSyncers"] = {},
): DiscoveryOptions {
  return {
    repositoryUrls,
    entryPoints: environments.flatMap(({ entryPoints = [] }) => entryPoints.filter(looksUndeployed)),
    clusterSyncers,
  };
}

function isGoverned(governed: Set<string>, path: string): boolean {
  return governed.has(path) || (path !== "." && isGoverned(governed, posix.dirname(path)));
}

/** Of candidates that lead to each other's syncers, the one that leads to the most is where it all starts. */
function independent(all: (Followed & Candidate)[]): { kept: (Followed & Candidate)[]; governed: Set<string> } {
  const governed = new Set<string>();
  const kept = all
    .toSorted((one, other) => other.syncs.length - one.syncs.length || other.governed.size - one.governed.size)
    .filter((each) => {
      if (isGoverned(governed, each.path)) return false;
      for (const path of each.governed) governed.add(path);
      return true;
    });
  return { kept: kept.sort((one, other) => (one.path < other.path ? -1 : 1)), governed };
}

async function followAll(search: Search, { entryPoints, clusterSyncers }: DiscoveryOptions): Promise<Followed[]> {
  const follow = async (candidate: Candidate): Promise<Followed & Candidate> => {
    const objects = await search.objectsOf(candidate.source, () => true, candidate.path);
    return { ...candidate, ...(await followSyncers(search, candidate.path, objects)) };
  };
  const { files, directories } = candidatesIn(search.scan, search.bearing, entryPoints);
  const fromFiles = independent(await pLimit(64).map(files, follow));
  const fromDirectories = await pLimit(8).map(
    directories.filter(({ path }) => !isGoverned(fromFiles.governed, path)),
    follow,
  );
  const inGit = independent([...fromFiles.kept, ...fromDirectories]).kept;

  const fromClusters = Object.entries(clusterSyncers).map(async ([context, resources]) => {
    const followed = await followSyncers(
      search,
      "",
      resources.map((resource) => ({ resource })),
    );
    // A cluster lags behind Git, so its syncers may still name directories that are gone. A chart's values there are not in Git at all.
    const isHere = await Promise.all(
      followed.syncs.map(async (sync) => (sync.path ? search.hasDirectory(sync.path) : valueFilesIn(sync).length > 0)),
    );
    return { ...followed, problems: [], syncs: followed.syncs.filter((_, index) => isHere[index]).map((sync) => ({ ...sync, context })) };
  });
  return [...inGit, ...(await Promise.all(fromClusters))];
}

async function discoverIn(workspace: Workspace, tree: Tree, scan: Scan, options: DiscoveryOptions): Promise<Discovery> {
  const hasSyncers = scan.size > 0 || Object.keys(options.clusterSyncers).length > 0;
  const names = hasSyncers ? [...(await workspace.repository.names()), ...options.repositoryUrls.map(repositoryNameOf)] : [];
  const search = new Search(workspace, tree, scan, names);
  const followed = await followAll(search, options);
  const { bearing, filesRead, listsPaths, seeksConfigMaps, hasTransientFailure } = search;
  const [syncs, problems] = [followed.flatMap((each) => each.syncs), followed.flatMap((each) => each.problems)];
  const excluded = followed.flatMap((each) => each.excluded);
  return { options, scan, bearing, filesRead, listsPaths, seeksConfigMaps, hasTransientFailure, syncs, problems, excluded };
}

/** For a layout with no environment, as when only a checkout's CRDs are wanted. It reads nothing. */
export function noDiscovery(workspace: Workspace, tree: Tree, options: DiscoveryOptions): Promise<Discovery> {
  return discoverIn(workspace, tree, new Map(), options);
}

export async function discover(workspace: Workspace, tree: Tree, options: DiscoveryOptions): Promise<Discovery> {
  return discoverIn(workspace, tree, await scanTree(workspace, tree, Object.keys(options.clusterSyncers).length > 0), options);
}

function mayMatter(known: Discovery, scan: Scan, { path, before, after }: FileChange): boolean {
  if (known.filesRead.has(path) || (known.listsPaths && !(before && after))) return true;
  const facts = [known.scan.get(path), scan.get(path)].filter((each) => each !== undefined);
  if (facts.length > 0 && posix.basename(path) === ignoreFileName) return true;
  return facts.some(
    ({ hasSyncer, hasGitRepository, hasConfigMap, includes, loads = [] }) =>
      hasSyncer ||
      hasGitRepository ||
      (known.seeksConfigMaps && (hasConfigMap || !deepEqual(facts[0]?.includes, facts[1]?.includes))) ||
      (includes && [posix.dirname(path), ...includes, ...loads].some((each) => known.bearing.has(each))),
  );
}

/** The discovery of a tree that differs from the known one by `changes`. It keeps the same `syncs` unless a change may matter. */
export async function rediscover(
  workspace: Workspace,
  tree: Tree,
  known: Discovery,
  changes: FileChange[],
  options = known.options,
): Promise<Discovery> {
  const isSameOptions = deepEqual(options, known.options);
  if (!isSameOptions && known.scan.size === 0) return discover(workspace, tree, options);
  const scan = await rescan(workspace, tree, known.scan, changes);
  if (!isSameOptions || known.hasTransientFailure || changes.some((change) => mayMatter(known, scan, change)))
    return discoverIn(workspace, tree, scan, options);
  return scan === known.scan ? known : { ...known, scan };
}

/** The syncer's own object, then those of its parents. */
export function declarationsAbove(sync: Sync | undefined): Declaration[] {
  return sync?.declaration ? [sync.declaration, ...declarationsAbove(sync.declaration.source.sync)] : [];
}

/** The objects that decide how a source is rendered: its syncer, that one's parents, and their ConfigMaps of variables. */
export function decidersOf({ sync }: Source): Declaration[] {
  const chain = [sync, ...declarationsAbove(sync).map(({ source }) => source.sync)];
  return [...declarationsAbove(sync), ...chain.flatMap((each) => Object.values(each?.variableSources ?? {}))];
}
