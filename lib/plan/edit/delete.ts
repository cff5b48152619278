import { valueAt } from "@/lib/model/resource";
import { inputsOfUnit, type Layer } from "@/lib/render/kustomize/inputs";
import { stringsAt } from "@/lib/render/kustomize/references";
import { hasBeenCalled, type Origin } from "@/lib/render/render";
import { wildcardOf } from "@/lib/render/index/roots";
import { unitsOf } from "@/lib/render/index/render-index";
import { childPath, isInside, pathFrom } from "@/lib/git/tree";
import { addPatch } from "./overlay-patch";
import { Draft } from "./draft";
import {
  itemsOf,
  patchesOf,
  reaches,
  reachesOthers,
  removeItem,
  removePatches,
  settingOf,
  type Patch,
  type Written,
} from "../setters/patches";
import { isNamedAfter, type PlanContext } from "../context";
import { removeTransformers, transformersOf, type Transformer } from "../setters/transformers";
import type { Attempts } from "./update";

/** The directory of a `*` goes whole, with whatever only it read. */
async function withoutRoot({ survey, environment, root, inputs, shared }: PlanContext): Promise<Draft> {
  const draft = new Draft(survey.tree);
  const found = await survey.tree.find(root);
  const others = survey.environments.flatMap((each) =>
    [...each.roots].flatMap(([path, other]) => (each.environment.name === environment.name && path === root ? [] : [other])),
  );
  const needed = new Set([...unitsOf(others)].flatMap(({ files }) => files.filter((file) => isInside(found.path, file))));
  const nested = others.map(({ directory }) => directory).filter((directory) => isInside(found.path, directory));
  const inside = (await survey.tree.filesIn(found))
    .map(({ path }) => path)
    .filter((file) => !needed.has(file) && !nested.some((directory) => isInside(directory, file)));
  for (const file of new Set([...inside, ...[...inputs.files.keys()].filter((each) => !shared.has(each))])) await draft.write(file, null);
  return draft;
}

/** What this environment has for the target alone, beside its manifest. */
interface Belongings {
  patches: Patch[];
  transformers: Transformer[];
  /** Entries of `replicas:`, which kustomize rejects once they name nothing. */
  counts: Written[];
}

/** A patch for a whole kind is a rule for those to come as well, unless it is headed with this resource's name. */
function isRule({ target, value }: Patch, origin: Origin): boolean {
  const narrows = stringsAt(target, "name", "labelSelector", "annotationSelector").some((pattern) => !/^\.[*+]$/.test(pattern));
  return target !== undefined && !narrows && !hasBeenCalled(origin, valueAt(value, ["metadata", "name"]));
}

async function belongingsOf(scene: PlanContext): Promise<Belongings> {
  const { origin, rendered } = scene;
  const chain = origin?.source.chain ?? [];
  const isOwn = (patch: Patch): boolean =>
    scene.owns(patch.entry.file) && reaches(patch, origin!, rendered) && !reachesOthers(patch, origin!, scene) && !isRule(patch, origin!);
  const countsOnlyIt = ({ site, value }: Written): boolean =>
    scene.owns(site.file) && scene.origins.every((each) => hasBeenCalled(each, valueAt(value, ["name"])) === (each === origin));
  const patches = (await Promise.all(chain.map((layer) => patchesOf(scene, layer)))).flat();
  const transformers = (await Promise.all(chain.map((layer) => transformersOf(scene, layer)))).flat();
  return {
    patches: patches.filter(isOwn),
    transformers: transformers.filter((each) => scene.owns(each.listing.file) && each.patches.length > 0 && each.patches.every(isOwn)),
    counts: chain.flatMap((layer) => itemsOf(settingOf(layer, "replicas"))).filter(countsOnlyIt),
  };
}

async function draftWithout(scene: PlanContext, { patches, transformers, counts }: Belongings): Promise<Draft> {
  const draft = new Draft(scene.inputs.tree, true);
  await removePatches(draft, scene, patches);
  await removeTransformers(draft, scene, transformers);
  for (const { site } of counts.toReversed()) await removeItem(draft, site);
  return draft;
}

async function unlist(draft: Draft, { file }: Layer, reference: string): Promise<void> {
  for (const field of ["resources", "bases"]) {
    await draft.revise({ file, document: 0, path: [field] }, (entries) =>
      Array.isArray(entries) ? entries.filter((entry) => entry !== reference) : entries,
    );
  }
}

/** A directory that holds only the target is left out whole. Unless it is named after the target, it is a base that may gain others. */
async function withoutDirectory(scene: PlanContext, going: Belongings): Promise<Draft | undefined> {
  const { origin, origins, inputs, shared, workspace } = scene;
  const chain = origin?.source.chain ?? [];
  for (const layer of chain.toReversed()) {
    const holdsOthers = origins.some((other) => other !== origin && other.source.chain.includes(layer));
    if (holdsOthers || !isNamedAfter(layer.file, origin!.written.metadata.name)) continue;
    for (const parent of chain.filter(({ file }) => scene.owns(file))) {
      const entries = stringsAt(parent.settings, "resources", "bases");
      const reference = entries.find((entry) => pathFrom(parent.directory, entry) === layer.directory);
      if (reference === undefined) continue;
      const draft = await draftWithout(scene, going);
      await unlist(draft, parent, reference);
      const { files: stillRead } = await inputsOfUnit(workspace, draft.tree, inputs.path);
      for (const file of inputs.files.keys()) if (!stillRead.has(file) && !shared.has(file)) await draft.write(file, null);
      return draft;
    }
  }
  return undefined;
}

async function withoutManifest(scene: PlanContext, going: Belongings): Promise<Draft | undefined> {
  const { origin, inputs } = scene;
  if (!origin) return undefined;
  const { source, index } = origin;
  const isAlone = !scene.origins.some((other) => other.source.path === source.path && other.index !== index);
  if (!inputs.top && isAlone && source.path !== inputs.path) {
    const draft = new Draft(inputs.tree);
    await draft.write(inputs.path, null);
    return draft;
  }

  // Another's file can still be left out, where this environment lists it and it holds nothing else.
  const [layer] = source.chain;
  if (!scene.owns(source.path) && !(isAlone && layer && scene.owns(layer.file))) return undefined;
  const draft = await draftWithout(scene, going);
  if (scene.owns(source.path)) await draft.revise({ file: source.path, document: index, path: [] }, () => undefined);
  if (!layer || (scene.owns(source.path) && (await draft.has(source.path)))) return draft;
  await unlist(draft, layer, source.reference);
  return draft;
}

/** A syncer reports a directory that is gone as an error, and so would never remove what was in it. */
async function keepingRoot(draft: Draft, { root, survey }: PlanContext): Promise<Draft> {
  const { path } = await survey.tree.find(root);
  if (!(await draft.has(path))) await draft.write(childPath(path, ".gitkeep"), "");
  return draft;
}

export async function* deleteAttempts(scene: PlanContext, isLastInRoot: boolean): Attempts {
  if (isLastInRoot && wildcardOf(scene.environment, scene.root) !== undefined) yield (await withoutRoot(scene)).tree;
  for (const going of [await belongingsOf(scene), { patches: [], transformers: [], counts: [] }]) {
    for (const without of [withoutDirectory, withoutManifest]) {
      const draft = await without(scene, going);
      if (draft) yield (await keepingRoot(draft, scene)).tree;
    }
    if (!scene.inputs.top) return;
    const covered = await draftWithout(scene, going);
    await addPatch(covered, scene, "delete", { $patch: "delete" });
    yield covered.tree;
  }
}
