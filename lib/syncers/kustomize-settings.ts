// Both syncers write their own settings into a directory's kustomization before they build it.
import { isJsonObject, valueAt, type Json, type JsonObject, type Path } from "@/lib/model/resource";
import type { SyncerRef } from "./contract";
import { listAt, pick, textAt } from "./spec";

type Tool = SyncerRef["tool"];

/** Reads the argument of `kustomize edit set image`, which is `[name=]image[:tag][@digest]`. A `*` keeps what the kustomization has. */
function imageEntryOf(text: Json): JsonObject {
  const [, name, image = "", newTag, digest] = /^(?:([^=]*)=)?([^@]*?)(?::([^:/@]*))?(?:@(.*))?$/s.exec(String(text))!;
  return pick({ name: name ?? image, newName: name === undefined ? undefined : image, newTag, digest }, [
    "name",
    "newName",
    "newTag",
    "digest",
  ]);
}

function imageTextOf(entry: Json): string {
  const [name, newName, newTag, digest] = ["name", "newName", "newTag", "digest"].map((key) => textAt(entry, key));
  return `${name}${newName ? `=${newName}` : ""}${newTag ? `:${newTag}` : ""}${digest ? `@${digest}` : ""}`;
}

function addedByArgoCd(options: Json | undefined): JsonObject {
  const added = pick(options, ["namePrefix", "nameSuffix", "namespace", "patches", "components", "commonLabels", "commonAnnotations"]);
  const [images, replicas] = [listAt(options, "images"), listAt(options, "replicas")];
  if (images.length > 0) added.images = images.map(imageEntryOf);
  if (replicas.length > 0)
    added.replicas = replicas.map((entry) => ({ name: textAt(entry, "name"), count: Number(textAt(entry, "count")) }));
  if (added.commonLabels && valueAt(options, ["labelWithoutSelector"]) === true) {
    added.labels = [{ pairs: added.commonLabels, includeTemplates: valueAt(options, ["labelIncludeTemplates"]) === true }];
    delete added.commonLabels;
  }
  return added;
}

/** The syncer's settings as a kustomization would spell them. */
export function addedSettings(tool: Tool, settings: JsonObject): JsonObject {
  const lists = ["patches", "patchesStrategicMerge", "patchesJson6902", "images", "components"];
  const added =
    tool === "Flux"
      ? { ...pick(settings, ["namePrefix", "nameSuffix", ...lists]), namespace: settings.targetNamespace }
      : addedByArgoCd(settings.kustomize);
  // Older versions of Flux take these two as objects, where a kustomization has text.
  const asText = (patch: Json | undefined): string => JSON.stringify(patch);
  if (added.patchesStrategicMerge) added.patchesStrategicMerge = listAt(added, "patchesStrategicMerge").map(asText);
  if (added.patchesJson6902)
    added.patchesJson6902 = listAt(added, "patchesJson6902").map((entry) => ({
      ...pick(entry, ["target"]),
      patch: asText(valueAt(entry, ["patch"])),
    }));
  return Object.fromEntries(Object.entries(added).filter(([, value]) => value && !(Array.isArray(value) && value.length === 0)));
}

export function skipsMissingComponents(settings: JsonObject): boolean {
  return [settings, settings.kustomize].some((each) => valueAt(each, ["ignoreMissingComponents"]) === true);
}

/** The other way round: where the syncer has one of the added settings, and how it spells that value. */
export function spelledBySyncer(
  tool: Tool,
  settings: JsonObject,
  field: string,
  value: Json | undefined,
): { path: Path; value: Json | undefined } {
  if (tool === "Flux") return { path: [field === "namespace" ? "targetNamespace" : field], value };
  const written = listAt(settings, "kustomize", field);
  if (field === "labels") return { path: ["kustomize", "commonLabels"], value: valueAt(value, [0, "pairs"]) };
  if (field === "images" && Array.isArray(value)) return { path: ["kustomize", field], value: value.map(imageTextOf) };
  if (field !== "replicas" || !Array.isArray(value)) return { path: ["kustomize", field], value };
  const counts = value.map((entry, index) => {
    const count = valueAt(entry, ["count"]);
    return { name: textAt(entry, "name"), count: typeof valueAt(written, [index, "count"]) === "string" ? String(count) : count };
  });
  return { path: ["kustomize", field], value: counts };
}

/** An item of one of a kustomization's lists, with its place in the kustomization's own file or among the syncer's settings. */
export interface ListedSetting {
  value: Json;
  isAdded: boolean;
  index: number;
}

/** The items of a list once the syncer has added its own. An entry for an image or a count replaces the one of the same name. */
export function mergedList(tool: Tool, field: string, own: JsonObject, added: JsonObject): ListedSetting[] {
  const listed = (settings: JsonObject, isAdded: boolean): ListedSetting[] =>
    listAt(settings, field).map((value, index) => ({ value, isAdded, index }));
  const [items, more] = [listed(own, false), listed(added, true)];
  if (more.length === 0 || !["images", "replicas"].includes(field)) return [...items, ...more];
  const nameOf = ({ value }: ListedSetting): string => textAt(value, "name") ?? "";
  for (const item of more) {
    const index = items.findIndex((other) => nameOf(other) === nameOf(item));
    const entries = Object.entries(isJsonObject(item.value) ? item.value : {});
    const value = Object.fromEntries(entries.map(([key, given]) => [key, given === "*" ? valueAt(items[index]?.value, [key]) : given]));
    items[index < 0 ? items.length : index] = { ...item, value };
  }
  // Argo CD runs `kustomize edit`, which sorts the list.
  return tool === "Flux" ? items : items.sort((one, other) => (nameOf(one) < nameOf(other) ? -1 : 1));
}

/** The kustomization that the syncer builds. */
export function mergedKustomization(tool: Tool, own: JsonObject, added: JsonObject): JsonObject {
  const merged = Object.entries(added).map(([field, value]) => {
    if (Array.isArray(value)) return [field, mergedList(tool, field, own, added).map((item) => item.value)];
    return [field, isJsonObject(value) && isJsonObject(own[field]) ? { ...own[field], ...value } : value];
  });
  return { ...own, ...Object.fromEntries(merged) };
}
