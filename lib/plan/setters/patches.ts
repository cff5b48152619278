import { groupOf, isJsonObject, valueAt, type Json, type JsonObject, type Path, type Resource } from "@/lib/model/resource";
import type { Layer } from "@/lib/render/kustomize/inputs";
import { inlineDocuments, isRemote, stringsAt } from "@/lib/render/kustomize/references";
import { affixesOf, identityAfter, type Origin } from "@/lib/render/render";
import { documentsOf, valuesIn } from "@/lib/render/workspace";
import { isDirectory, pathFrom } from "@/lib/git/tree";
import { siteBelow, type Draft, type Site } from "../edit/draft";
import type { PlanContext } from "../context";
import { matchesSelector, matchesWhole } from "@/lib/render/kustomize/selectors";

/** A value, and where it is written. */
export interface Written<Value = Json> {
  site: Site;
  value: Value;
}

/** A strategic merge patch, or a list of JSON 6902 operations. */
export interface Patch extends Written {
  layer: Layer;
  /** What to remove when the patch's file or string is gone. */
  entry: Site;
  target?: JsonObject;
  /** It runs after its layer has renamed the resources. */
  isLate: boolean;
}

export function settingOf(layer: Layer, ...path: Path): Written<Json | undefined> {
  return { site: { file: layer.file, document: 0, path }, value: valueAt(layer.settings, path) };
}

export function fieldOf({ site, value }: Written<Json | undefined>, key: string): Written<Json | undefined> {
  return { site: siteBelow(site, key), value: valueAt(value, [key]) };
}

export function itemsOf({ site, value }: Written<Json | undefined>): Written[] {
  return Array.isArray(value) ? value.map((item, index) => ({ site: siteBelow(site, index), value: item })) : [];
}

/** The labels and annotations that a layer puts on everything. */
export function commonMetadataSettings(layer: Layer): (Written<Json | undefined> & { field: "labels" | "annotations" })[] {
  const labels = [...itemsOf(settingOf(layer, "labels")).map((item) => fieldOf(item, "pairs")), settingOf(layer, "commonLabels")];
  return [
    ...labels.map((marks) => ({ ...marks, field: "labels" as const })),
    { ...settingOf(layer, "commonAnnotations"), field: "annotations" },
  ];
}

export type CommonMetadata = Pick<Resource["metadata"], "labels" | "annotations">;

/** The labels and annotations that a resource gets from passing through those layers. */
export function commonMetadataOf(...layers: (Layer | undefined)[]): CommonMetadata {
  const marks: CommonMetadata = {};
  for (const { field, value } of layers.flatMap((layer) => (layer ? commonMetadataSettings(layer) : [])))
    if (isJsonObject(value)) marks[field] = { ...marks[field], ...(value as Record<string, string>) };
  return marks;
}

function inlineAt({ site, value }: Written<Json | undefined>): Written[] {
  if (typeof value !== "string" || site.inner) return [];
  return valuesIn(value, site.file).map((each, document) => ({ site: { ...site, inner: { document, path: [] } }, value: each }));
}

export async function documentsNamed(
  { workspace, inputs: { tree } }: PlanContext,
  layer: Layer,
  reference: Json | undefined,
): Promise<Written[]> {
  if (typeof reference !== "string" || reference === "" || isRemote(reference)) return [];
  const { path, entry } = await tree.find(pathFrom(layer.directory, reference)!);
  if (!entry || isDirectory(entry)) return [];
  return (await documentsOf(workspace, tree, { path, entry })).map((value, document) => ({
    site: { file: path, document, path: [] },
    value,
  }));
}

/** For the fields whose items are either a path or the YAML itself. */
export async function documentsListed(scene: PlanContext, layer: Layer, item: Written): Promise<Written[]> {
  return inlineDocuments(String(item.value)) ? inlineAt(item) : documentsNamed(scene, layer, item.value);
}

/** The patches of an entry that has `path` or `patch`, and perhaps `target`. */
export async function patchesOfEntry(scene: PlanContext, layer: Layer, entry: Written, isLate: boolean): Promise<Patch[]> {
  const target = valueAt(entry.value, ["target"]);
  const bodies = [...inlineAt(fieldOf(entry, "patch")), ...(await documentsNamed(scene, layer, valueAt(entry.value, ["path"])))];
  return bodies.map((body) => ({ ...body, layer, entry: entry.site, target: isJsonObject(target) ? target : undefined, isLate }));
}

/** A layer's patches, in the order that kustomize applies them. */
export async function patchesOf(scene: PlanContext, layer: Layer): Promise<Patch[]> {
  const patches: Patch[] = [];
  for (const item of itemsOf(settingOf(layer, "patchesStrategicMerge"))) {
    patches.push(...(await documentsListed(scene, layer, item)).map((body) => ({ ...body, layer, entry: item.site, isLate: false })));
  }
  for (const field of ["patches", "patchesJson6902"]) {
    for (const entry of itemsOf(settingOf(layer, field))) patches.push(...(await patchesOfEntry(scene, layer, entry, field !== "patches")));
  }
  return patches;
}

/** The annotations by which kustomize remembers, during a build, that those layers renamed a resource. A patch can select on them. */
export function renameAnnotations(written: Resource, layers: Layer[]): Record<string, string> {
  const affixes = (side: number): string[] => layers.map((layer) => affixesOf(layer)[side]!).filter(Boolean);
  // Setting the namespace, adding a prefix and adding a suffix each record the namespace that it had.
  const previousNamespaces = layers.flatMap((layer, index) => {
    const had = (count: number): string => identityAfter(written, layers.slice(0, count)).namespace || "default";
    const moves = stringsAt(layer.settings, "namespace").map(() => had(index));
    return [...moves, ...affixesOf(layer).flatMap((affix) => (affix ? [had(index + 1)] : []))];
  });
  const marks = Object.entries({ prefixes: affixes(0), suffixes: affixes(1), previousNamespaces }).filter(([, list]) => list.length > 0);
  return Object.fromEntries(marks.map(([key, list]) => [`internal.config.kubernetes.io/${key}`, list.join(",")]));
}

function layersBefore({ layer, isLate }: Patch, { source: { chain } }: Origin): Layer[] {
  return chain.slice(0, chain.indexOf(layer) + (isLate ? 1 : 0));
}

/** Kustomize knows a resource by the identity it was written with, and by the one it has come to have. */
function identitiesOf(written: Resource, passed: Layer[]): { name: string; namespace: string }[] {
  const identities = Array.from({ length: passed.length + 1 }, (_, count) => identityAfter(written, passed.slice(0, count)));
  return identities.map(({ name, namespace }) => ({ name, namespace: namespace || "default" }));
}

/** A good guess at whether kustomize applies the patch. Only the proof is certain. */
export function reaches(patch: Patch, origin: Origin, rendered?: Resource): boolean {
  const { written, source } = origin;
  if (!source.chain.includes(patch.layer)) return false;
  const passed = layersBefore(patch, origin);
  const identities = identitiesOf(written, passed);
  const isRenamed = rendered && identityAfter(written, source.chain).name !== rendered.metadata.name;
  if (isRenamed) identities.push({ ...identities.at(-1)!, name: rendered.metadata.name });
  const { target } = patch;
  if (!target) {
    const { apiVersion, kind, metadata } = patch.value as Partial<Resource>;
    const isNamed = identities.some(({ name, namespace }) => name === metadata?.name && namespace === (metadata.namespace || "default"));
    return isNamed && kind === written.kind && apiVersion === written.apiVersion;
  }
  const type = { group: groupOf(written.apiVersion), version: written.apiVersion.split("/").at(-1)!, kind: written.kind };
  const marks = (field: keyof CommonMetadata): Record<string, string>[] => [
    { ...written.metadata[field], ...commonMetadataOf(...passed)[field] },
    ...(rendered ? [rendered.metadata[field] ?? {}] : []),
  ];
  return (
    Object.entries(type).every(([field, text]) => matchesWhole(target[field], text)) &&
    (["name", "namespace"] as const).every((field) => identities.some((identity) => matchesWhole(target[field], identity[field]))) &&
    marks("labels").some((labels) => matchesSelector(target.labelSelector, labels)) &&
    marks("annotations").some((own) => matchesSelector(target.annotationSelector, { ...own, ...renameAnnotations(written, passed) }))
  );
}

export function reachesOthers(patch: Patch, origin: Origin, { origins }: PlanContext): boolean {
  return origins.some((other) => other !== origin && reaches(patch, other));
}

/** It names this resource and reaches no other. One for a whole kind is a rule for those to come as well. */
export function isDedicated(patch: Patch, origin: Origin, scene: PlanContext): boolean {
  if (patch.target && !/^[^*+]+$/.test(String(patch.target.name ?? ""))) return false;
  return !reachesOthers(patch, origin, scene);
}

export function isDeletion({ value }: Patch): boolean {
  return valueAt(value, ["$patch"]) === "delete";
}

/** Takes an item out of a list setting, and the setting out with its last item. */
export async function removeItem(draft: Draft, { path, ...site }: Site): Promise<void> {
  const index = Number(path.at(-1));
  await draft.revise({ ...site, path: path.slice(0, -1) }, (list) =>
    Array.isArray(list) && list.length > 1 ? list.toSpliced(index, 1) : undefined,
  );
}

/** Removes patches, given in their order, with the files and entries that they leave empty. */
export async function removePatches(draft: Draft, scene: PlanContext, patches: Patch[]): Promise<void> {
  const key = (site: Site): string => JSON.stringify(site);
  const all = (await Promise.all(scene.inputs.layers.map((layer) => patchesOf(scene, layer)))).flat();
  const going = new Set(patches.map(({ site, entry }) => key(site) + key(entry)));
  const staying = all.filter(({ site, entry }) => !going.has(key(site) + key(entry)));
  const done = new Set<string>();
  const isNew = (site: Site): boolean => done.size < done.add(key(site)).size;
  // Last first, so that the indexes of the others hold.
  for (const { site, entry } of patches.toReversed()) {
    const emptiesEntry = !staying.some((other) => key(other.entry) === key(entry));
    const isReused = staying.some((other) => key(other.site) === key(site)) || (!site.inner && scene.shared.has(site.file));
    if (!isReused && !(site.inner && emptiesEntry) && isNew(site)) await draft.revise(site, () => undefined);
    if (emptiesEntry && isNew(entry)) await removeItem(draft, entry);
  }
}
