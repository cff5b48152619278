import { posix } from "node:path";
import { toYaml } from "@/lib/manifests/write";
import { PortalError } from "@/lib/model/errors";
import { groupOf, keyOf, refOf, type Json, type Resource } from "@/lib/model/resource";
import { withEffectiveNamespace } from "@/lib/render/identity";
import { inputsOfUnit, type Layer } from "@/lib/render/kustomize/inputs";
import { kustomizationNames, stringsAt } from "@/lib/render/kustomize/references";
import { affixesOf, identityAfter, trace } from "@/lib/render/render";
import { wildcardOf } from "@/lib/render/index/roots";
import { childPath } from "@/lib/git/tree";
import { nameWithout } from "./overlay-patch";
import { Draft } from "./draft";
import { isDedicated, isDeletion, commonMetadataOf, patchesOf, reaches, removePatches, type CommonMetadata } from "../setters/patches";
import { planContextOf, type PlanTarget, type PlanContext } from "../context";
import { updateAttempts, type Attempts } from "./update";

/** The kustomization that a new resource is listed in, if its root has one. */
export async function topLayerOf({ workspace, survey: { tree }, root }: PlanTarget): Promise<Layer | undefined> {
  const listing = await tree.list((await tree.find(root)).entry);
  return kustomizationNames.some((name) => listing.has(name)) ? (await inputsOfUnit(workspace, tree, root)).top : undefined;
}

/** What to write, so that the layer makes the wanted resource of it. */
function beforeLayer(wanted: Resource, layer: Layer | undefined, isNamespaced: boolean): Resource {
  const { apiVersion, kind, metadata, ...rest } = wanted;
  const [prefix, suffix] = layer ? affixesOf(layer) : ["", ""];
  const name = nameWithout([prefix, suffix], metadata.name);
  if (!name) {
    const message = `${layer!.file} adds a prefix or suffix to every name, so this resource would not be called "${metadata.name}".`;
    throw new PortalError("refused", { field: "metadata.name", message, remedy: `Name it "${prefix}${metadata.name}${suffix}".` });
  }
  const [forced] = stringsAt(layer?.settings, "namespace");
  if (forced && isNamespaced && forced !== metadata.namespace) {
    const message = `${layer!.file} puts everything in the namespace ${forced}, so this resource would not come out as asked.`;
    throw new PortalError("refused", { field: "metadata.namespace", message, remedy: `Choose the namespace ${forced}.` });
  }
  const given = commonMetadataOf(layer);
  const [labels, annotations] = (["labels", "annotations"] as const).map((field) => {
    const own = Object.entries(metadata[field] ?? {}).filter(([key, value]) => given[field]?.[key] !== value);
    return own.length > 0 || (metadata[field] && !given[field]) ? Object.fromEntries(own) : undefined;
  });
  return { apiVersion, kind, metadata: { name, namespace: metadata.namespace, labels, annotations }, ...rest };
}

/** Keeps a sorted list sorted, which also lets more pull requests merge without a conflict. */
function listed(entries: Json | undefined, name: string): Json[] {
  const list = Array.isArray(entries) ? entries.map(String) : [];
  const entry = list.some((each) => each.startsWith("./")) && list.every((each) => each.startsWith(".")) ? `./${name}` : name;
  const isSorted = list.length > 2 && list.every((each, index) => index === 0 || list[index - 1]! <= each);
  const index = isSorted ? list.findIndex((each) => each > entry) : -1;
  return index < 0 ? [...list, entry] : list.toSpliced(index, 0, entry);
}

/** A new directory per resource is made like the others. With none to go by, a kustomization suits every syncer's set-up for overlays. */
function needsKustomization({ survey, environment, root }: PlanTarget): boolean {
  const { roots } = survey.environments.find((each) => each.environment.name === environment.name)!;
  if (roots.has(root)) return false;
  if (wildcardOf(environment, root) !== undefined)
    for (const [path, { units }] of roots) if (units.length > 0) return units[0]!.path === path;
  return root.split("/").includes("overlays");
}

/** A resource of a shared base that this environment has patched away comes back by taking that patch out. */
async function revived(scene: PlanContext): Promise<Draft | undefined> {
  for (const origin of scene.origins) {
    const { written, source } = origin;
    if (written.kind !== scene.target.kind || groupOf(written.apiVersion) !== scene.target.group) continue;
    const { name, namespace } = identityAfter(written, source.chain);
    if (
      keyOf(refOf(withEffectiveNamespace({ ...written, metadata: { name, namespace } }, scene.environment, scene.crds))) !==
      keyOf(scene.target)
    )
      continue;
    const patches = (await Promise.all(source.chain.map((layer) => patchesOf(scene, layer)))).flat();
    const deletions = patches.filter((patch) => isDeletion(patch) && reaches(patch, origin));
    if (deletions.length === 0 || !deletions.every((patch) => scene.owns(patch.entry.file) && isDedicated(patch, origin, scene))) continue;
    const draft = new Draft(scene.inputs.tree);
    await removePatches(draft, scene, deletions);
    return draft;
  }
  return undefined;
}

async function added(job: PlanTarget, top: Layer | undefined, wanted: Resource, writtenName?: string): Promise<Draft> {
  const draft = new Draft(job.survey.tree);
  const directory = (await draft.tree.find(job.root)).path;
  const written = beforeLayer(wanted, top, job.crds[0]!.spec.scope === "Namespaced");
  if (writtenName) written.metadata.name = writtenName;
  const { name, namespace } = written.metadata;
  const file = await draft.freePath(directory, [
    name,
    `${name}-${wanted.kind.toLowerCase()}`,
    ...(namespace ? [`${name}-${namespace}`] : []),
  ]);
  await draft.write(file, toYaml(written));
  if (top) await draft.revise({ file: top.file, document: 0, path: ["resources"] }, (entries) => listed(entries, posix.basename(file)));
  else if (needsKustomization(job)) {
    const kustomization = { apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization", resources: [posix.basename(file)] };
    await draft.write(childPath(directory, kustomizationNames[0]!), toYaml(kustomization));
  }
  return draft;
}

/** A component or a transformer may add to names as well. What became of the new manifest's name shows what they add. */
async function nameThatFits({ survey, neighbours, origins }: PlanContext, wanted: Resource): Promise<string | undefined> {
  for (const [{ metadata }, { written, source }] of trace(neighbours, origins)) {
    if (written.kind !== wanted.kind || (await survey.tree.find(source.path)).entry) continue;
    const start = metadata.name.lastIndexOf(written.metadata.name);
    const affixes: [string, string] = [metadata.name.slice(0, start), metadata.name.slice(start + written.metadata.name.length)];
    return start < 0 ? undefined : nameWithout(affixes, wanted.metadata.name);
  }
  return undefined;
}

export async function* createAttempts(job: PlanTarget, top: Layer | undefined, wanted: Resource, isExact: boolean): Attempts {
  let draft = (top && (await revived(await planContextOf(job, job.survey.tree, job.root)))) ?? (await added(job, top, wanted));
  yield draft.tree;
  if (!top) return;
  let scene = await planContextOf(job, draft.tree, job.root);
  const name = scene.rendered ? undefined : await nameThatFits(scene, wanted);
  if (name) {
    draft = await added(job, top, wanted, name);
    yield draft.tree;
    scene = await planContextOf(job, draft.tree, job.root);
  }
  // The root's patches or `images:` may have changed it on the way, which an update can put right unless they serve others too.
  const keepsItsMarks = Object.entries(commonMetadataOf(top)).every(([field, marks]) =>
    Object.keys(marks).every((key) => wanted.metadata[field as keyof CommonMetadata]?.[key] === marks[key]),
  );
  // Someone who fills in a form has not asked to be spared what the overlay gives to all.
  if (scene.rendered && (keepsItsMarks || isExact)) yield* updateAttempts(scene, wanted, { editsRules: keepsItsMarks, overrides: isExact });
}
