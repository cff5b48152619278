// Groups the syncers of a checkout into the environments that its owners would name.
import { posix } from "node:path";
import { groupedBy } from "@/lib/model/grouped-by";
import { childPath, isInside } from "@/lib/model/paths";
import type { Discovery } from "@/lib/render/discovery/discovery";
import { selectionOf } from "@/lib/render/index/selection";
import { sourceOf, valueFilesIn, type Sync } from "@/lib/render/source";
import { fitsPattern, patternOf, type DraftEnvironment, type Member } from "./draft-environment";
import { stageOf, stageWordOf } from "./stages";

/** Past this many, names such as `prod-eu` and `prod-us` are the clusters of one environment. */
const mostEnvironments = 8;
const mostPaths = 6;

type Synced = Member & { sync: Sync };

/** The folder that was applied by hand, where a file is the entry point. */
const folderOf = ({ entryPoint }: Sync): string => (/\.(ya?ml|json)$/.test(entryPoint) ? posix.dirname(entryPoint) : entryPoint);

/** Names by entry point: after the stage in its path, or after the folder that is beside such stages, or after its cluster. */
function namesOfEntryPoints(members: Synced[], discovery: Discovery): Map<string, string> {
  const folders = [...new Set(members.map(({ sync }) => folderOf(sync)))];
  const parentOfStage = (folder: string): string[] => {
    const index = folder
      .split("/")
      .findIndex((segment, at, all) => stageOf(segment) >= 0 || /^(clusters|envs|environments)$/.test(all[at - 1] ?? ""));
    return index < 0 ? [] : [folder.split("/").slice(0, index).join("/") || "."];
  };
  const parents = [...new Set(folders.flatMap(parentOfStage))];
  // One cluster cannot have two syncers of one name, so folders that lead to namesakes are clusters, whatever they are called.
  const namesakes = groupedBy(discovery.syncs, ({ syncer }) => `${syncer.kind}/${syncer.namespace}/${syncer.name}`).values();
  const clusters = [
    ...new Set([...namesakes].map((syncs) => [...new Set(syncs.map(folderOf))]).flatMap((each) => (each.length > 1 ? each : []))),
  ];
  if (parents.length === 0 && clusters.length > 1) parents.push(commonFolderOf(clusters));
  const nameOf = (folder: string): string | undefined => {
    const parent = parents.find((each) => each !== folder && isInside(each, folder));
    return parent && folder.slice(childPath(parent, "").length).split("/")[0];
  };
  const named = new Map(folders.flatMap((folder) => (nameOf(folder) ? [[folder, nameOf(folder)!] as const] : [])));
  // An app that happens to be called `test-runner` does not make environments of the apps beside it.
  const syncerNames = groupedBy(
    members.filter(({ sync }) => named.has(folderOf(sync))),
    ({ sync }) => named.get(folderOf(sync)),
  );
  const areApps =
    syncerNames.size > mostEnvironments &&
    members.length < 2 * folders.length &&
    [...syncerNames.keys()].filter((name) => stageOf(name!) >= 0).length < syncerNames.size / 3;
  return areApps ? new Map() : named;
}

function commonFolderOf([first, ...others]: string[]): string {
  let folder = posix.dirname(first!);
  while (!others.every((other) => isInside(folder, other))) folder = posix.dirname(folder);
  return folder;
}

/** For an Argo CD that serves several environments, the stage that one of its Applications is for. */
function stageOfSync(sync: Sync): string | undefined {
  const paths = [...valueFilesIn(sync).toReversed(), sync.path ?? ""];
  const folders = paths.flatMap((path) => (path === sync.path ? path : posix.dirname(path)).split("/").toReversed());
  const folder =
    folders.find((name) => stageWordOf(name) === name) ??
    folders.find((name) => name !== sync.syncer.name && name.startsWith(stageWordOf(name) ?? "/"));
  const texts = [
    ...paths.map((path) => posix.basename(path)),
    sync.remoteCluster,
    sync.namespace,
    sync.syncer.name,
    posix.basename(sync.entryPoint),
  ];
  return folder ?? texts.map((text) => stageWordOf(text ?? "")).find(Boolean);
}

function named(members: Synced[], discovery: Discovery): Map<string, Synced[]> {
  const byEntryPoint = namesOfEntryPoints(members, discovery);
  const rest = members.filter(({ sync }) => !byEntryPoint.has(folderOf(sync)));
  const stages = new Map(rest.map(({ sync }) => [sync, stageOfSync(sync)]));
  const isHub = [...stages.values()].filter(Boolean).length >= rest.length / 3;
  const fallback = isHub || byEntryPoint.size > 0 ? "shared" : "default";
  const byName = groupedBy(members, ({ sync }) => byEntryPoint.get(folderOf(sync)) ?? (isHub ? stages.get(sync) : undefined) ?? fallback);
  // A cluster that is not named after a stage, and runs only one, is called after both.
  const groups = new Map(
    [...byName].map(([name, own]) => {
      const [stage, ...others] = new Set(own.map(({ sync }) => stageOfSync(sync)));
      return [stageOf(name) < 0 && stage && others.length === 0 ? `${stage}-${name}` : name, own];
    }),
  );
  // Beside whole clusters, a stray file that nothing lists is most likely left over.
  if (byEntryPoint.size > 0 && rest.length < members.length / 20) groups.delete(fallback);
  if (groups.size <= mostEnvironments) return groups;
  const words = [...groups.keys()].map((name) => stageWordOf(name) ?? name);
  const longest = (word: string): string =>
    words.find((other) => other.length > word.length && other.startsWith(word) && stageOf(other) >= 0) ?? word;
  const merged = groupedBy(groups, ([name]) => (stageOf(name) < 0 ? name : longest(stageWordOf(name)!)));
  return new Map([...merged].map(([name, parts]) => [name, parts.flatMap(([, own]) => own)]));
}

/** Directories that differ in one name become one path with a `*`. */
function pathsFor(members: Synced[], namesIn: (member: Member) => string[]): string[] {
  const placeOf = ({ sync, path }: Synced): string => {
    const values = valueFilesIn(sync).at(-1);
    return values === undefined ? path : posix.dirname(values);
  };
  const paths = [...new Set(members.map(placeOf))];
  const starred = paths.flatMap((path) => path.split("/").map((_, index, segments) => segments.with(index, "*").join("/")));
  const fitting = (pattern: string): number => paths.filter((path) => fitsPattern(pattern, path)).length;
  const shared = [...groupedBy(starred, (pattern) => pattern)].flatMap(([pattern, all]) =>
    all.length > 1 && !pattern.startsWith("*") && fitting(pattern) > 1 ? [pattern] : [],
  );
  const patterns = [
    ...shared.sort((one, other) => fitting(other) - fitting(one)),
    ...members.flatMap((member) => patternOf(placeOf(member), namesIn(member)) ?? []),
  ];
  return [...new Set(paths.map((path) => patterns.find((pattern) => fitsPattern(pattern, path)) ?? path))].sort();
}

/** The fewest folders that hold these entry points and no others. */
function entryPointsFor(members: Synced[], { syncs }: Discovery): string[] {
  const own = new Set(members.map(({ sync }) => sync.entryPoint));
  const others = [...new Set(syncs.map(({ entryPoint }) => entryPoint))].filter((entryPoint) => !own.has(entryPoint));
  const widest = (path: string): string =>
    posix.dirname(path) === "." || others.some((other) => isInside(posix.dirname(path), other)) ? path : widest(posix.dirname(path));
  const folder = commonFolderOf([...own]);
  const narrowed = (path: string): string => (own.size === 1 ? [...own][0]! : isInside(path, folder) ? folder : path);
  return [...new Set([...own].map((entryPoint) => narrowed(widest(entryPoint)).replace(/\/flux-system(\/.*)?$/, "")))].sort();
}

/** The first way to name the environment that selects all of its syncers, and none of another's. */
function describe(
  name: string,
  members: Synced[],
  all: Synced[],
  discovery: Discovery,
  namesIn: (member: Member) => string[],
): DraftEnvironment {
  const [paths, entryPoints] = [pathsFor(members, namesIn), entryPointsFor(members, discovery)];
  const syncers = [...new Set(members.map(({ sync }) => sync.syncer.name))].sort();
  const byPath = paths.length <= mostPaths ? [{ paths }, { paths, entryPoints }] : [];
  const hasChildren = members.some(({ sync }) => sync.declaration?.source.sync) && members.length > mostPaths;
  const byEntryPoint = { paths: [], entryPoints };
  const ways: Omit<DraftEnvironment, "name" | "members">[] = [
    ...(hasChildren ? [byEntryPoint, ...byPath] : [...byPath, byEntryPoint]),
    { paths },
    { paths: [], syncers },
  ];
  const fits = ({ paths: path, ...way }: (typeof ways)[number]): boolean => {
    const { synced } = selectionOf(
      { name, path: path.length > 0 ? path : undefined, ...way, recurse: false, reviewers: [], labels: [] },
      discovery,
    );
    const own = new Set(members);
    return all.every((member) => synced.has(sourceOf(member.sync).key) === own.has(member));
  };
  return { name, members, ...(ways.find(fits) ?? { paths: [], entryPoints, syncers }) };
}

export function syncedEnvironments(members: Member[], discovery: Discovery, namesIn: (member: Member) => string[]): DraftEnvironment[] {
  const synced = members as Synced[];
  return [...named(synced, discovery)].map(([name, own]) => describe(name, own, synced, discovery, namesIn));
}
