import { posix } from "node:path";
import { isDirectory } from "@/lib/git/tree";
import { childPath, isInside, pathFrom } from "@/lib/model/paths";
import { valueAt } from "@/lib/model/resource";
import { unitsOf, type Root } from "@/lib/render/index/render-index";
import { stringsAt } from "@/lib/render/kustomize/references";
import { hasHadName, type Origin } from "@/lib/render/origins";
import { readInputs, render, unitsIn } from "@/lib/render/render";
import type { Layer } from "@/lib/render/renderer";
import type { PlanContext } from "../context";
import { isNamedAfter } from "../ownership";
import { generatorsOf } from "../setters/generator";
import {
  appliesTo,
  appliesToOthers,
  listedIn,
  patchesOf,
  removeItem,
  removePatches,
  type Patch,
  type WrittenValue,
} from "../setters/patches";
import { removeTransformers, transformersOf, type Transformer } from "../setters/transformers";
import { Draft, draftOf, syncerFile } from "./draft";
import { finish } from "./in-place";
import { addPatch } from "./overlay-patch";
import type { Attempts } from "./update";

/** Removes a whole `*` directory or one that an ApplicationSet generates from, and the files that only it reads. */
async function withoutRoot({ index, tree, environment, inputs, shared, isPeer }: PlanContext, root: string): Promise<Draft> {
  const draft = new Draft(tree);
  const found = await tree.find(root);
  const isOurs = (name: string, { source }: Root): boolean =>
    (name === environment.name && source.key === inputs.source.key) || isPeer(name, source);
  const others = index.environments.flatMap((each) => [...each.roots.values()].filter((other) => !isOurs(each.environment.name, other)));
  const needed = new Set([...unitsOf(others)].flatMap(({ files }) => files.filter((file) => isInside(found.path, file))));
  const nested = others.map(({ directory }) => directory).filter((directory) => isInside(found.path, directory));
  const inside = (isDirectory(found.entry) ? await tree.filesIn(found) : [found])
    .map(({ path }) => path)
    .filter((file) => !needed.has(file) && !nested.some((directory) => isInside(directory, file)));
  // A chart stays for the next release of it.
  const unshared = inputs.release ? [] : [...inputs.files.keys()].filter((each) => !shared.has(each));
  for (const file of new Set([...inside, ...unshared])) await draft.write(file, null);
  return draft;
}

/** What this environment has for the target alone, beside its manifest. */
interface OwnSettings {
  patches: Patch[];
  transformers: Transformer[];
  /** Entries of `replicas:`, which kustomize rejects once they name nothing. */
  counts: WrittenValue[];
}

/** A patch for a whole kind is meant for future resources too, unless its `metadata.name` is this resource's. */
function isForWholeKind({ target, value }: Patch, origin: Origin): boolean {
  const narrows = stringsAt(target, "name", "labelSelector", "annotationSelector").some((pattern) => !/^\.[*+]$/.test(pattern));
  return target !== undefined && !narrows && !hasHadName(origin, valueAt(value, ["metadata", "name"]));
}

async function ownSettingsOf(whole: PlanContext, includesSyncer: boolean): Promise<OwnSettings> {
  const context = { ...whole, owns: (file: string) => (includesSyncer || file !== syncerFile) && whole.owns(file) };
  const { origin, rendered } = context;
  const chain = origin?.source.chain ?? [];
  const isOwn = (patch: Patch): boolean =>
    context.owns(patch.entry.file) &&
    appliesTo(patch, origin!, rendered) &&
    !appliesToOthers(patch, origin!, context) &&
    !isForWholeKind(patch, origin!);
  const countsOnlyIt = ({ location, value }: WrittenValue): boolean =>
    context.owns(location.file) && context.origins.every((each) => hasHadName(each, valueAt(value, ["name"])) === (each === origin));
  const patches = (await Promise.all(chain.map((layer) => patchesOf(context, layer)))).flat();
  const transformers = (await Promise.all(chain.map((layer) => transformersOf(context, layer)))).flat();
  return {
    patches: patches.filter(isOwn),
    transformers: transformers.filter((each) => context.owns(each.listing.file) && each.patches.length > 0 && each.patches.every(isOwn)),
    counts: chain.flatMap((layer) => listedIn(layer, "replicas")).filter(countsOnlyIt),
  };
}

async function draftWithout(context: PlanContext, { patches, transformers, counts }: OwnSettings): Promise<Draft> {
  const draft = draftOf(context, true);
  await removePatches(draft, context, patches);
  await removeTransformers(draft, context, transformers);
  for (const { location } of counts.toReversed()) await removeItem(draft, location);
  return draft;
}

async function unlist(draft: Draft, { file }: Layer, reference: string): Promise<void> {
  for (const field of ["resources", "bases"]) {
    await draft.revise({ file, document: 0, path: [field] }, (entries) =>
      Array.isArray(entries) ? entries.filter((entry) => entry !== reference) : entries,
    );
  }
}

async function withoutUnreadFiles(draft: Draft, { workspace, inputs, shared }: PlanContext): Promise<Draft> {
  const { files: stillRead } = await readInputs(workspace, draft.tree, inputs.source, inputs.path);
  for (const file of inputs.files.keys()) if (!stillRead.has(file) && !shared.has(file)) await draft.write(file, null);
  return draft;
}

/** Unlists a directory that holds only the target and is named after it. Any other directory is a base that may gain more resources. */
async function withoutDirectory(context: PlanContext, removed: OwnSettings): Promise<Draft | undefined> {
  const { origin, origins } = context;
  const chain = origin?.source.chain ?? [];
  for (const layer of chain.toReversed()) {
    const holdsOthers = origins.some((other) => other !== origin && other.source.chain.includes(layer));
    if (holdsOthers || !isNamedAfter(layer.file, origin!.written.metadata.name)) continue;
    for (const parent of chain.filter(({ file, isGenerated }) => !isGenerated && context.owns(file))) {
      const entries = stringsAt(parent.settings, "resources", "bases");
      const reference = entries.find((entry) => pathFrom(parent.directory, entry) === layer.directory);
      if (reference === undefined) continue;
      const draft = await draftWithout(context, removed);
      await unlist(draft, parent, reference);
      return withoutUnreadFiles(draft, context);
    }
  }
  return undefined;
}

async function withoutManifest(context: PlanContext, removed: OwnSettings): Promise<Draft | undefined> {
  const { origin, inputs } = context;
  if (!origin) return undefined;
  const { source, index } = origin;
  const isAlone = !context.origins.some((other) => other.source.path === source.path && other.index !== index);
  if (!inputs.top && isAlone && source.path !== inputs.path) {
    const draft = draftOf(context);
    await draft.write(inputs.path, null);
    return draft;
  }

  // A shared file can still be unlisted, if this environment lists it and it holds nothing else.
  const layer = source.chain[0]?.isGenerated ? undefined : source.chain[0];
  if (!context.owns(source.path) && !(isAlone && layer && context.owns(layer.file))) return undefined;
  const draft = await draftWithout(context, removed);
  if (context.owns(source.path)) await draft.revise({ file: source.path, document: index, path: [] }, () => undefined);
  if (!layer || (context.owns(source.path) && (await draft.has(source.path)))) return draft;
  await unlist(draft, layer, source.reference);
  return draft;
}

async function withoutGenerator(context: PlanContext, removed: OwnSettings): Promise<Draft | undefined> {
  const entries = context.origin ? [] : generatorsOf(context).map(({ entry }) => entry.location);
  if (entries.length === 0 || !entries.every(({ file }) => context.owns(file))) return undefined;
  const draft = await draftWithout(context, removed);
  for (const location of entries) await removeItem(draft, location);
  return withoutUnreadFiles(draft, context);
}

/** A syncer reports a directory that is gone as an error, and so would never remove what was in it. */
async function keepingRoot(draft: Draft, { root, tree }: PlanContext): Promise<Draft> {
  const { path } = await tree.find(root);
  if (!(await draft.has(path))) await draft.write(childPath(path, ".gitkeep"), "");
  return draft;
}

async function isLastOfRoot({ inputs, neighbours, workspace }: PlanContext): Promise<boolean> {
  if (neighbours.length > 0 && !inputs.release) return false;
  for (const { path } of (await unitsIn(workspace, inputs.tree, inputs.source))!.units) {
    if (path !== inputs.path && (await render(workspace, await readInputs(workspace, inputs.tree, inputs.source, path))).length > 0)
      return false;
  }
  return true;
}

/** The directory that may go with its last resource. A hand-written syncer would go on looking for its own. */
function removableRootOf({ inputs: { source, release }, root }: PlanContext): string | undefined {
  const { sync, wildcard } = source;
  if (!sync) return wildcard === undefined ? undefined : root;
  const from = sync.generatedFor;
  // A generator's file goes with the directory that it is in, if that is what the Application reads.
  if (from !== undefined && posix.dirname(from) === root && !release) return root;
  return from !== undefined && (release ?? isInside(from, root)) ? from : undefined;
}

export async function* deleteAttempts(context: PlanContext): Attempts {
  const removable = removableRootOf(context);
  if (removable !== undefined && (await isLastOfRoot(context))) yield (await withoutRoot(context, removable)).tree;
  if (context.inputs.release) return;
  const nothing = { patches: [], transformers: [], counts: [] };
  // The syncer's own settings for the target are removed only if the directory no longer builds with them.
  for (const removed of [await ownSettingsOf(context, false), await ownSettingsOf(context, true), nothing]) {
    for (const without of [withoutDirectory, withoutManifest, withoutGenerator]) {
      const draft = await without(context, removed);
      if (draft) yield await finish(await keepingRoot(draft, context), context);
    }
    if (!context.overlay) continue;
    const patched = await draftWithout(context, removed);
    await addPatch(patched, context, "delete", { $patch: "delete" });
    yield await finish(patched, context);
  }
}
