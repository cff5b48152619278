import { childPath, isInside, pathFrom } from "@/lib/git/tree";
import { valueAt } from "@/lib/model/resource";
import { environmentIn, unitsOf } from "@/lib/render/index/render-index";
import { wildcardOf } from "@/lib/render/index/roots";
import { stringsAt } from "@/lib/render/kustomize/references";
import { hasHadName, type Origin } from "@/lib/render/origins";
import { readInputs, render } from "@/lib/render/render";
import type { Layer } from "@/lib/render/renderer";
import { isNamedAfter, type PlanContext } from "../context";
import {
  appliesTo,
  appliesToOthers,
  itemsOf,
  patchesOf,
  removeItem,
  removePatches,
  settingOf,
  type Patch,
  type WrittenValue,
} from "../setters/patches";
import { removeTransformers, transformersOf, type Transformer } from "../setters/transformers";
import { Draft } from "./draft";
import { addPatch } from "./overlay-patch";
import type { Attempts } from "./update";

/** Removes a whole `*` directory, and the files that only it reads. */
async function withoutRoot({ index, tree, environment, root, inputs, shared }: PlanContext): Promise<Draft> {
  const draft = new Draft(tree);
  const found = await tree.find(root);
  const others = index.environments.flatMap((each) =>
    [...each.roots].flatMap(([path, other]) => (each.environment.name === environment.name && path === root ? [] : [other])),
  );
  const needed = new Set([...unitsOf(others)].flatMap(({ files }) => files.filter((file) => isInside(found.path, file))));
  const nested = others.map(({ directory }) => directory).filter((directory) => isInside(found.path, directory));
  const inside = (await tree.filesIn(found))
    .map(({ path }) => path)
    .filter((file) => !needed.has(file) && !nested.some((directory) => isInside(directory, file)));
  for (const file of new Set([...inside, ...[...inputs.files.keys()].filter((each) => !shared.has(each))])) await draft.write(file, null);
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

async function ownSettingsOf(context: PlanContext): Promise<OwnSettings> {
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
    counts: chain.flatMap((layer) => itemsOf(settingOf(layer, "replicas"))).filter(countsOnlyIt),
  };
}

async function draftWithout(context: PlanContext, { patches, transformers, counts }: OwnSettings): Promise<Draft> {
  const draft = new Draft(context.inputs.tree, true);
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

/** Unlists a directory that holds only the target and is named after it. Any other directory is a base that may gain more resources. */
async function withoutDirectory(context: PlanContext, removed: OwnSettings): Promise<Draft | undefined> {
  const { origin, origins, inputs, shared, workspace } = context;
  const chain = origin?.source.chain ?? [];
  for (const layer of chain.toReversed()) {
    const holdsOthers = origins.some((other) => other !== origin && other.source.chain.includes(layer));
    if (holdsOthers || !isNamedAfter(layer.file, origin!.written.metadata.name)) continue;
    for (const parent of chain.filter(({ file }) => context.owns(file))) {
      const entries = stringsAt(parent.settings, "resources", "bases");
      const reference = entries.find((entry) => pathFrom(parent.directory, entry) === layer.directory);
      if (reference === undefined) continue;
      const draft = await draftWithout(context, removed);
      await unlist(draft, parent, reference);
      const { files: stillRead } = await readInputs(workspace, draft.tree, inputs.path);
      for (const file of inputs.files.keys()) if (!stillRead.has(file) && !shared.has(file)) await draft.write(file, null);
      return draft;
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
    const draft = new Draft(inputs.tree);
    await draft.write(inputs.path, null);
    return draft;
  }

  // A shared file can still be unlisted, if this environment lists it and it holds nothing else.
  const [layer] = source.chain;
  if (!context.owns(source.path) && !(isAlone && layer && context.owns(layer.file))) return undefined;
  const draft = await draftWithout(context, removed);
  if (context.owns(source.path)) await draft.revise({ file: source.path, document: index, path: [] }, () => undefined);
  if (!layer || (context.owns(source.path) && (await draft.has(source.path)))) return draft;
  await unlist(draft, layer, source.reference);
  return draft;
}

/** A syncer reports a directory that is gone as an error, and so would never remove what was in it. */
async function keepingRoot(draft: Draft, { root, tree }: PlanContext): Promise<Draft> {
  const { path } = await tree.find(root);
  if (!(await draft.has(path))) await draft.write(childPath(path, ".gitkeep"), "");
  return draft;
}

async function emptiesWildcardRoot({ index, environment, root, inputs, neighbours, workspace }: PlanContext): Promise<boolean> {
  if (neighbours.length > 0 || wildcardOf(environment, root) === undefined) return false;
  for (const { path } of environmentIn(index, environment.name).roots.get(root)!.units) {
    if (path !== inputs.path && (await render(workspace, await readInputs(workspace, inputs.tree, path))).length > 0) return false;
  }
  return true;
}

export async function* deleteAttempts(context: PlanContext): Attempts {
  if (await emptiesWildcardRoot(context)) yield (await withoutRoot(context)).tree;
  for (const removed of [await ownSettingsOf(context), { patches: [], transformers: [], counts: [] }]) {
    for (const without of [withoutDirectory, withoutManifest]) {
      const draft = await without(context, removed);
      if (draft) yield (await keepingRoot(draft, context)).tree;
    }
    if (!context.inputs.top) return;
    const patched = await draftWithout(context, removed);
    await addPatch(patched, context, "delete", { $patch: "delete" });
    yield patched.tree;
  }
}
