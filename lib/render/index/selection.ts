// Which syncers and directories make up an environment.
import picomatch from "picomatch";
import { coversNamespace, pathsOf, type Environment } from "@/lib/config/platform-config";
import { Tree } from "@/lib/git/tree";
import { isInside } from "@/lib/model/paths";
import { declarationsAbove, type Discovery } from "../discovery/discovery";
import { directorySource, sourceOf, valueFilesIn, type Source, type Sync } from "../source";
import { matchEnvironment, possibleRoots, type PatternMatch } from "./roots";

export interface Selection {
  /** By key. */
  synced: Map<string, Source>;
  /** The environment's directories that are not read as they are, since syncers read them or leave them out. */
  replaced: Set<string>;
  /** The paths with a `*` whose directories are read by syncers in Git. */
  syncedPatterns: Set<string>;
}

function followsFrom(sync: Sync, entryPoints: string[]): boolean {
  const places = [sync.entryPoint, ...declarationsAbove(sync).flatMap(({ file, unit }) => [file, unit])];
  return sync.context === undefined && entryPoints.some((entryPoint) => places.some((place) => isInside(entryPoint, place)));
}

interface Placed {
  sync: Sync;
  match?: PatternMatch;
}

/** A Helm release belongs where its chart or one of its value files is. */
function placed(environment: Environment, sync: Sync): Placed[] {
  if (!environment.path) return [{ sync }];
  const match = [sourceOf(sync).path, ...valueFilesIn(sync)].map((path) => matchEnvironment(environment, path)).findLast(Boolean);
  return match ? [{ sync, match }] : [];
}

/** Where several syncers read one directory, Git's win over a cluster's, and those for the environment's namespaces over the others. */
function preferred(environment: Environment, all: Placed[]): Placed[] {
  const placeOf = ({ sync, match }: Placed): string => match?.directory ?? sourceOf(sync).path;
  const inGit = new Set(all.filter(({ sync }) => sync.context === undefined).map(placeOf));
  const declared = all.filter((each) => each.sync.context === undefined || !inGit.has(placeOf(each)));
  const isElsewhere = ({ sync: { namespace } }: Placed): boolean => namespace !== undefined && !coversNamespace(environment, namespace);
  const atHome = new Set(declared.filter((each) => !isElsewhere(each)).map(({ sync }) => sourceOf(sync).path));
  return declared.filter((each) => !isElsewhere(each) || !atHome.has(sourceOf(each.sync).path));
}

function select(environment: Environment, { syncs, excluded }: Discovery): Selection {
  const { entryPoints, syncers, cluster = "", recurse } = environment;
  const isNamed = syncers && picomatch(syncers);
  const isOurs = (sync: Sync): boolean =>
    (sync.context === undefined || sync.context === cluster || sync.remote) &&
    (!entryPoints || followsFrom(sync, entryPoints)) &&
    (!isNamed || isNamed(sync.syncer.name));
  const selection: Selection = { synced: new Map(), replaced: new Set(), syncedPatterns: new Set() };
  for (const { sync, match } of preferred(
    environment,
    syncs.filter(isOurs).flatMap((each) => placed(environment, each)),
  )) {
    const source = sourceOf(sync);
    selection.synced.set(source.key, { ...source, wildcard: match?.wildcard });
    if (!match) continue;
    // A directory that declares further syncers is applied as well, by someone outside Git.
    const declaresIt = source.path !== match.directory && !recurse && sync.declaration?.source.path === match.directory;
    if (!declaresIt) selection.replaced.add(match.directory);
    if (match.wildcard !== undefined && sync.context === undefined) selection.syncedPatterns.add(match.pattern);
  }
  if (syncers?.length !== 0) for (const directory of excluded) selection.replaced.add(directory);
  return selection;
}

const selections = new WeakMap<Sync[], Map<string, Selection>>();

/** It gives the same object for as long as the syncers and the environment stay the same. */
export function selectionOf(environment: Environment, discovery: Discovery): Selection {
  if (!selections.has(discovery.syncs)) selections.set(discovery.syncs, new Map());
  const [known, key] = [selections.get(discovery.syncs)!, JSON.stringify(environment)];
  if (!known.has(key)) known.set(key, select(environment, discovery));
  return known.get(key)!;
}

/** One of the environment's directories that no syncer in Git reads. */
export function unsyncedSource(environment: Environment, selection: Selection, path: string): Source {
  const { pattern = "", wildcard } = matchEnvironment(environment, path) ?? {};
  // With a spread, V8 would give each of thousands of sources a hidden class of its own.
  return Object.assign(directorySource(path, environment.recurse), { wildcard, isUnread: selection.syncedPatterns.has(pattern) });
}

/** The directories that are read as they are: all of them, or only those that hold one of the paths. */
export async function unsyncedSources(tree: Tree, environment: Environment, selection: Selection, paths?: string[]): Promise<Source[]> {
  const directories = (await Promise.all(pathsOf(environment).map((pattern) => possibleRoots(tree, pattern, paths)))).flat();
  return directories.filter((path) => !selection.replaced.has(path)).map((path) => unsyncedSource(environment, selection, path));
}

/** What reads a directory of the environment, which is more than one source where it goes to several clusters. */
export function sourcesAt(environment: Environment, selection: Selection, path: string): Source[] {
  const synced = [...selection.synced.values()].filter((source) => source.path === path);
  return synced.length > 0 ? synced : [unsyncedSource(environment, selection, path)];
}
