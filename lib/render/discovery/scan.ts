// One pass over a repository's files, which finds where syncers may be declared without building anything.
import { posix } from "node:path";
import { deepEqual } from "fast-equals";
import pLimit from "p-limit";
import { linkMode, Tree, type FileChange, type TreeFile } from "@/lib/git/tree";
import { unlessRefused } from "@/lib/model/errors";
import { childPath, pathFrom } from "@/lib/model/paths";
import { valueAt } from "@/lib/model/resource";
import { ignoreFileName } from "@/lib/syncers/flux/source-ignore";
import { mentionsGitRepository, mentionsSyncer } from "@/lib/syncers/kinds";
import { filesNamedBy, kustomizationNames, stringsAt } from "../kustomize/references";
import { documentsOf, type Workspace } from "../workspace";

const manifestName = /\.(ya?ml|json|tpl)$/;
const ignoredFolder = /(^|\/)node_modules\//;

export interface FileFacts {
  hasSyncer?: boolean;
  hasGitRepository?: boolean;
  hasConfigMap?: boolean;
  /** For a kustomization, the files and directories that it takes resources from. */
  includes?: string[];
  /** For a kustomization, the other files that it reads, such as patches. */
  loads?: string[];
  isComponent?: boolean;
}

/** The files that matter to syncers, by path. It is empty for a repository that declares no syncer. */
export type Scan = Map<string, FileFacts>;

export function isKustomizationFile(path: string): boolean {
  return kustomizationNames.includes(posix.basename(path));
}

export function kustomizationIn(scan: Scan, directory: string): FileFacts | undefined {
  return kustomizationNames.map((name) => scan.get(childPath(directory, name))).find(Boolean);
}

export function filesWith(scan: Scan, fact: keyof FileFacts): string[] {
  return [...scan].flatMap(([path, facts]) => (facts[fact] ? [path] : []));
}

async function textOf(tree: Tree, { path, entry }: TreeFile): Promise<string> {
  if (entry.mode === linkMode || ignoredFolder.test(path) || !(manifestName.test(path) || isKustomizationFile(path))) return "";
  return String((await unlessRefused(tree.read(entry))) ?? "");
}

async function factsOf(workspace: Workspace, tree: Tree, file: TreeFile): Promise<FileFacts | undefined> {
  const text = await textOf(tree, file);
  const hasConfigMap = /kind\W+ConfigMap\b|configMapGenerator/.test(text);
  if (isKustomizationFile(file.path) && text !== "") {
    const [settings = {}] = (await unlessRefused(documentsOf(workspace, tree, file))) ?? [];
    const resolved = (references: string[]): string[] => references.flatMap((each) => pathFrom(posix.dirname(file.path), each) ?? []);
    const includes = resolved(stringsAt(settings, "resources", "bases", "components"));
    return { includes, loads: resolved(filesNamedBy(settings)), isComponent: valueAt(settings, ["kind"]) === "Component", hasConfigMap };
  }
  const facts = { hasSyncer: mentionsSyncer(text), hasGitRepository: mentionsGitRepository(text), hasConfigMap };
  return Object.values(facts).includes(true) || ["Chart.yaml", ignoreFileName].includes(posix.basename(file.path)) ? facts : undefined;
}

const reading = pLimit(256);

async function hasSyncer(tree: Tree, files: TreeFile[]): Promise<boolean> {
  return (await reading.map(files, async (file) => mentionsSyncer(await textOf(tree, file)))).includes(true);
}

/** With `isForced`, it scans a repository that declares no syncer too. */
export async function scanTree(workspace: Workspace, tree: Tree, isForced = false): Promise<Scan> {
  const files = await tree.filesIn(await tree.find("."));
  if (!isForced && !(await hasSyncer(tree, files))) return new Map();
  const facts = await reading.map(files, (file) => factsOf(workspace, tree, file));
  return new Map(files.flatMap(({ path }, index) => (facts[index] ? [[path, facts[index]]] : [])));
}

/** The same object when no fact has changed. */
export async function rescan(workspace: Workspace, tree: Tree, scan: Scan, changes: FileChange[]): Promise<Scan> {
  const present = changes.flatMap(({ path, after }) => (after ? [{ path, entry: after }] : []));
  if (scan.size === 0) return (await hasSyncer(tree, present)) ? scanTree(workspace, tree, true) : scan;
  let updated = scan;
  for (const { path, after } of changes) {
    const facts = after && (await factsOf(workspace, tree, { path, entry: after }));
    if (deepEqual(facts, scan.get(path))) continue;
    if (updated === scan) updated = new Map(scan);
    if (facts) updated.set(path, facts);
    else updated.delete(path);
  }
  return updated;
}

const referrers = new WeakMap<Scan, Record<"includes" | "loads", Map<string, string[]>>>();

/** The directories whose kustomizations name that path. */
export function referrersOf(scan: Scan, path: string, how: "includes" | "loads"): string[] {
  if (!referrers.has(scan)) {
    const found = { includes: new Map<string, string[]>(), loads: new Map<string, string[]>() };
    for (const [file, facts] of scan) {
      for (const way of ["includes", "loads"] as const)
        for (const each of facts[way] ?? []) (found[way].get(each) ?? found[way].set(each, []).get(each)!).push(posix.dirname(file));
    }
    referrers.set(scan, found);
  }
  return referrers.get(scan)![how].get(path) ?? [];
}

/** Those paths, and every directory that may render something from them: by its kustomization, or else by holding them. */
export function pathsReaching(scan: Scan, paths: string[], except?: string): Set<string> {
  const reached = new Set(paths.map((path) => (isKustomizationFile(path) ? posix.dirname(path) : path)));
  for (const path of reached) {
    if (path === except) continue;
    for (const directory of referrersOf(scan, path, "includes")) reached.add(directory);
    if (!kustomizationIn(scan, posix.dirname(path))) reached.add(posix.dirname(path));
  }
  return reached;
}
