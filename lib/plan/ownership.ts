// Which of the files that a unit reads are its environment's to edit.
import { posix } from "node:path";
import { isDirectory } from "@/lib/git/tree";
import { unlessRefused } from "@/lib/model/errors";
import { childPath, isInside } from "@/lib/model/paths";
import { declarationsAbove } from "@/lib/render/discovery/discovery";
import { kustomizationIn, pathsReaching, referrersOf } from "@/lib/render/discovery/scan";
import { isInEnvironment } from "@/lib/render/index/render-index";
import { readInputs } from "@/lib/render/render";
import type { Inputs } from "@/lib/render/renderer";
import { directorySource, sourceOf, valueFilesIn, type Sync } from "@/lib/render/source";
import type { PlanTarget } from "./context";
import { syncerFile } from "./edit/draft";

export interface Ownership {
  /** Files that others read as well. */
  shared: Set<string>;
  /** Whether the file is this environment's to edit. */
  owns(file: string): boolean;
}

/** Overlays that `slipway.yaml` does not list may still be deployed by someone, so their base is not ours. */
async function readByUnlistedSiblings({ workspace, index, root }: PlanTarget, { files: ours, top }: Inputs): Promise<string[]> {
  const { tree, environments } = index;
  const listed = new Set(environments.flatMap(({ roots }) => [...roots.values()].map(({ source }) => source.path)));
  const parent = await unlessRefused(tree.find(posix.dirname(root)));
  const files: string[] = [];
  for (const [name, entry] of await tree.list(parent?.entry)) {
    const path = childPath(posix.dirname(root), name);
    if (!isDirectory(entry) || listed.has(path) || [...ours.keys()].some((file) => isInside(path, file))) continue;
    const read = (await readInputs(workspace, tree, directorySource(path))).files;
    // One that includes this directory reads the files through it, and is meant to follow it.
    if (!read.has(top!.file)) files.push(...read.keys());
  }
  return files;
}

/** Whether a syncer that belongs to no environment reads the file, other than through this unit. */
function isReadByUnlistedSyncer({ index: { discovery, environments } }: PlanTarget, { path, source }: Inputs, file: string): boolean {
  const parents = new Set(declarationsAbove(source.sync).map((declaration) => declaration.source.key));
  const reaching = pathsReaching(discovery.scan, [file, ...referrersOf(discovery.scan, file, "loads")], path);
  const reads = (sync: Sync): boolean =>
    valueFilesIn(sync).includes(file) ||
    (sync.path !== undefined &&
      reaching.has(sync.path) &&
      (kustomizationIn(discovery.scan, sync.path) !== undefined || sync.recurses || sync.path === posix.dirname(file)));
  return discovery.syncs.some(
    (sync) =>
      !sync.pin &&
      sync.path !== (source.sync?.settings.helm ? undefined : source.path) &&
      reads(sync) &&
      !isInEnvironment(environments, sync) &&
      !parents.has(sourceOf(sync).key),
  );
}

export function isNamedAfter(file: string, wildcard: string): boolean {
  return ["/", "-"].some((before) => ["/", "."].some((after) => `/${file}`.includes(before + wildcard + after)));
}

export async function ownershipOf(item: PlanTarget, inputs: Inputs): Promise<Ownership> {
  const { top, source, release } = inputs;
  const shared = new Set<string>();
  const foreign = new Set<string>();
  const markShared = (files: string[]): void => {
    const common = files.filter((file) => inputs.files.has(file));
    // The files stay ours when another environment is built on this one. The proof shows whether an edit changes that environment too.
    const buildsOnUs = top && common.includes(top.file);
    for (const file of common) {
      shared.add(file);
      if (!buildsOnUs || !isInside(top.directory, file)) foreign.add(file);
    }
  };
  for (const { environment, roots } of item.index.environments) {
    for (const [key, root] of roots) {
      const isOurs = environment.name === item.environment.name && key === source.key;
      if (root.source.sync?.pin || item.isPeer(environment.name, root.source)) continue;
      for (const unit of root.units) if (!isOurs || unit.path !== inputs.path) markShared(unit.files);
    }
  }
  const hasSettings = Boolean(source.sync?.declaration) || inputs.overrides.length > 0;
  if (!top && !release) return { shared, owns: () => true };

  const outside = top ? [...inputs.files.keys()].filter((file) => !isInside(top.directory, file)) : [];
  // A template for `*` directories counts as shared even while only one of them uses it.
  if (source.wildcard) markShared(outside.filter((file) => !isNamedAfter(file, source.wildcard!)));
  if (outside.some((file) => !foreign.has(file)))
    markShared((await readByUnlistedSiblings(item, inputs)).filter((file) => !isInside(top!.directory, file)));
  const verdicts = new Map([[syncerFile, hasSettings]]);
  const owns = (file: string): boolean => {
    const isInTop = top !== undefined && isInside(top.directory, file);
    if (!verdicts.has(file)) verdicts.set(file, !foreign.has(file) && (isInTop || !isReadByUnlistedSyncer(item, inputs, file)));
    return verdicts.get(file)!;
  };
  return { shared, owns };
}
