import { isDirectory } from "@/lib/git/tree";
import { pathFrom } from "@/lib/model/paths";
import { isJsonObject, valueAt, type Json, type JsonObject, type Resource } from "@/lib/model/resource";
import { inlineDocuments, isRemote, stringsAt } from "@/lib/render/kustomize/references";
import { affixesOf, identityAfter } from "@/lib/render/kustomize/renames";
import { matchesTarget, type Candidate, type Identity } from "@/lib/render/kustomize/target";
import type { Origin } from "@/lib/render/origins";
import type { Layer } from "@/lib/render/renderer";
import { documentsOf, valuesIn } from "@/lib/render/workspace";
import { mergedList } from "@/lib/syncers/kustomize-settings";
import type { PlanContext } from "../context";
import { locationBelow, syncerFile, type Draft, type Location } from "../edit/draft";
import type { UnitContext } from "./unit-context";

/** A value, and where it is written. */
export interface WrittenValue<Value = Json> {
  location: Location;
  value: Value;
}

/** A strategic merge patch, or a list of JSON 6902 operations. */
export interface Patch extends WrittenValue {
  layer: Layer;
  /** What to remove when the patch's file or string is gone. */
  entry: Location;
  target?: JsonObject;
  /** It runs after its layer has renamed the resources. */
  isLate: boolean;
}

/** A setting as the kustomization has it, and then as the syncer has it, if it does. */
export function settingsOf({ file, settings, merged }: Layer, field: string): WrittenValue<Json | undefined>[] {
  const written = (place: string, holder: JsonObject): WrittenValue<Json | undefined> => ({
    location: { file: place, document: 0, path: [field] },
    value: holder[field],
  });
  return [written(file, merged?.own ?? settings), ...(merged?.added[field] ? [written(syncerFile, merged.added)] : [])];
}

/** The items of a list setting that take effect, each where it is written. */
export function listedIn(layer: Layer, field: string): WrittenValue[] {
  if (!layer.merged) return itemsOf(settingsOf(layer, field)[0]!);
  return mergedList(layer.merged.tool, field, layer.merged.own, layer.merged.added).map(({ value, isAdded, index }) => ({
    location: { file: isAdded ? syncerFile : layer.file, document: 0, path: [field, index] },
    value,
  }));
}

export function fieldOf({ location, value }: WrittenValue<Json | undefined>, key: string): WrittenValue<Json | undefined> {
  return { location: locationBelow(location, key), value: valueAt(value, [key]) };
}

export function itemsOf({ location, value }: WrittenValue<Json | undefined>): WrittenValue[] {
  return Array.isArray(value) ? value.map((item, index) => ({ location: locationBelow(location, index), value: item })) : [];
}

/** The labels and annotations that a layer puts on everything. */
export function commonMetadataSettings(layer: Layer): (WrittenValue<Json | undefined> & { field: "labels" | "annotations" })[] {
  const labels = [...listedIn(layer, "labels").map((item) => fieldOf(item, "pairs")), ...settingsOf(layer, "commonLabels")];
  return [
    ...labels.map((pairs) => ({ ...pairs, field: "labels" as const })),
    ...settingsOf(layer, "commonAnnotations").map((pairs) => ({ ...pairs, field: "annotations" as const })),
  ];
}

export type CommonMetadata = Pick<Resource["metadata"], "labels" | "annotations">;

/** The labels and annotations that a resource gets from passing through those layers. */
export function commonMetadataOf(...layers: (Layer | undefined)[]): CommonMetadata {
  const pairs: CommonMetadata = {};
  for (const { field, value } of layers.flatMap((layer) => (layer ? commonMetadataSettings(layer) : [])))
    if (isJsonObject(value)) pairs[field] = { ...pairs[field], ...(value as Record<string, string>) };
  return pairs;
}

function inlineAt({ location, value }: WrittenValue<Json | undefined>): WrittenValue[] {
  if (typeof value !== "string" || location.inner) return [];
  return valuesIn(value, location.file).map((each, document) => ({
    location: { ...location, inner: { document, path: [] } },
    value: each,
  }));
}

export async function documentsNamed(
  { workspace, inputs: { tree } }: UnitContext,
  layer: Layer,
  reference: Json | undefined,
): Promise<WrittenValue[]> {
  if (typeof reference !== "string" || reference === "" || isRemote(reference)) return [];
  const { path, entry } = await tree.find(pathFrom(layer.directory, reference)!);
  if (!entry || isDirectory(entry)) return [];
  return (await documentsOf(workspace, tree, { path, entry })).map((value, document) => ({
    location: { file: path, document, path: [] },
    value,
  }));
}

/** For the fields whose items are either a path or the YAML itself. */
export async function documentsListed(context: UnitContext, layer: Layer, item: WrittenValue): Promise<WrittenValue[]> {
  return inlineDocuments(String(item.value)) ? inlineAt(item) : documentsNamed(context, layer, item.value);
}

/** The patches of an entry that has `path` or `patch`, and perhaps `target`. */
export async function patchesOfEntry(context: UnitContext, layer: Layer, entry: WrittenValue, isLate: boolean): Promise<Patch[]> {
  const target = valueAt(entry.value, ["target"]);
  const bodies = [...inlineAt(fieldOf(entry, "patch")), ...(await documentsNamed(context, layer, valueAt(entry.value, ["path"])))];
  return bodies.map((body) => ({ ...body, layer, entry: entry.location, target: isJsonObject(target) ? target : undefined, isLate }));
}

/** A layer's patches, in the order that kustomize applies them. */
export async function patchesOf(context: UnitContext, layer: Layer): Promise<Patch[]> {
  const patches: Patch[] = [];
  for (const item of listedIn(layer, "patchesStrategicMerge")) {
    patches.push(...(await documentsListed(context, layer, item)).map((body) => ({ ...body, layer, entry: item.location, isLate: false })));
  }
  for (const field of ["patches", "patchesJson6902"]) {
    for (const entry of listedIn(layer, field)) patches.push(...(await patchesOfEntry(context, layer, entry, field !== "patches")));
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
  const pairs = Object.entries({ prefixes: affixes(0), suffixes: affixes(1), previousNamespaces }).filter(([, list]) => list.length > 0);
  return Object.fromEntries(pairs.map(([key, list]) => [`internal.config.kubernetes.io/${key}`, list.join(",")]));
}

/** The resource as kustomize knows it when a setting of that layer runs. `isLate` means after the layer has renamed it. */
export function candidateAt({ layer, isLate }: Pick<Patch, "layer" | "isLate">, origin: Origin, rendered?: Resource): Candidate {
  const { written, source } = origin;
  const passed = source.chain.slice(0, source.chain.indexOf(layer) + (isLate ? 1 : 0));
  const identities = Array.from({ length: passed.length + 1 }, (_, count) => identityAfter(written, passed.slice(0, count)));
  const isRenamed = rendered && identityAfter(written, source.chain).name !== rendered.metadata.name;
  if (isRenamed) identities.push({ ...identities.at(-1)!, name: rendered.metadata.name });
  const possible = (field: keyof CommonMetadata): Record<string, string>[] => [
    { ...written.metadata[field], ...commonMetadataOf(...passed)[field] },
    ...(rendered ? [rendered.metadata[field] ?? {}] : []),
  ];
  const annotations = possible("annotations").map((own) => ({ ...own, ...renameAnnotations(written, passed) }));
  return { apiVersion: written.apiVersion, kind: written.kind, identities, labels: possible("labels"), annotations };
}

/** Predicts whether kustomize applies the patch to that resource. Only the proof is certain. */
export function appliesTo(patch: Patch, origin: Origin, rendered?: Resource): boolean {
  if (!origin.source.chain.includes(patch.layer)) return false;
  const candidate = candidateAt(patch, origin, rendered);
  if (patch.target) return matchesTarget(patch.target, candidate);
  const { apiVersion, kind, metadata } = patch.value as Partial<Resource>;
  const isNamed = ({ name, namespace }: Partial<Identity>): boolean =>
    name === metadata?.name && (namespace || "default") === (metadata?.namespace || "default");
  return kind === candidate.kind && apiVersion === candidate.apiVersion && candidate.identities.some(isNamed);
}

export function appliesToOthers(patch: Patch, origin: Origin, { origins }: UnitContext): boolean {
  return origins.some((other) => other !== origin && appliesTo(patch, other));
}

/** Whether the patch names this resource and applies to no other. A patch for a whole kind is meant for future resources too. */
export function isDedicated(patch: Patch, origin: Origin, context: UnitContext): boolean {
  if (patch.target && !/^[^*+]+$/.test(String(patch.target.name ?? ""))) return false;
  return !appliesToOthers(patch, origin, context);
}

export function isDeletion({ value }: Patch): boolean {
  return valueAt(value, ["$patch"]) === "delete";
}

/** Takes an item out of a list setting, and the setting out with its last item. */
export async function removeItem(draft: Draft, { path, ...location }: Location): Promise<void> {
  const index = Number(path.at(-1));
  await draft.revise({ ...location, path: path.slice(0, -1) }, (list) =>
    Array.isArray(list) && list.length > 1 ? list.toSpliced(index, 1) : undefined,
  );
}

/** Removes patches, given in their order, with the files and entries that they leave empty. */
export async function removePatches(draft: Draft, context: PlanContext, patches: Patch[]): Promise<void> {
  const key = (location: Location): string => JSON.stringify(location);
  const all = (await Promise.all(context.inputs.layers.map((layer) => patchesOf(context, layer)))).flat();
  const removed = new Set(patches.map(({ location, entry }) => key(location) + key(entry)));
  const staying = all.filter(({ location, entry }) => !removed.has(key(location) + key(entry)));
  const done = new Set<string>();
  const isNew = (location: Location): boolean => done.size < done.add(key(location)).size;
  // Removing from the end keeps the indexes of the others valid.
  for (const { location, entry } of patches.toReversed()) {
    const emptiesEntry = !staying.some((other) => key(other.entry) === key(entry));
    const isReused =
      staying.some((other) => key(other.location) === key(location)) || (!location.inner && context.shared.has(location.file));
    if (!isReused && !(location.inner && emptiesEntry) && isNew(location)) await draft.revise(location, () => undefined);
    if (emptiesEntry && isNew(entry)) await removeItem(draft, entry);
  }
}
