// A rendered resource has no lines of its own, so an error is shown where its value was written.
import { deepEqual } from "fast-equals";
import type { RenderedDocument } from "@/lib/render/checkout";
import type { Manifest } from "@/lib/manifests/read";
import { isJsonObject, valueAt, type Json, type Path } from "@/lib/model/resource";
import { kustomizationName, type ManifestFile } from "../manifest-files";
import { lenientRef, locateIn, type FileLocation } from "./findings";

type Part = "value" | "key" | undefined;

/** Where, in a patch or a kustomization, that field is given that value. */
function pathInLayer(layer: Json, isKustomization: boolean, path: Path, value: Json): Path | undefined {
  if (Array.isArray(layer)) {
    const pointer = path.map((step) => `/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`);
    for (const [index, operation] of layer.entries()) {
      const depth = pointer.findIndex((_step, end) => pointer.slice(0, end + 1).join("") === valueAt(operation, ["path"])) + 1;
      if (depth > 0 && deepEqual(valueAt(operation, ["value", ...path.slice(depth)]), value)) return [index, "value", ...path.slice(depth)];
    }
    return undefined;
  }
  if (!isKustomization) return deepEqual(valueAt(layer, path), value) ? path : undefined;
  if (!isJsonObject(layer) || typeof value === "object") return undefined;
  const text = String(value);
  const sets: Record<string, (entry: Json) => boolean> = {
    patches: (entry) => [text, String(path.at(-1))].every((word) => String(valueAt(entry, ["patch"]) ?? "").includes(word)),
    images: (entry) => ["newTag", "digest", "newName"].some((key) => text.includes(String(valueAt(entry, [key]) ?? "\0"))),
  };
  for (const [field, setsIt] of Object.entries(sets)) {
    const index = Array.isArray(layer[field]) ? layer[field].findLastIndex(setsIt) : -1;
    if (index >= 0) return [field, index];
  }
  const field =
    path.join() === "metadata,namespace"
      ? "namespace"
      : path.join() === "metadata,name" && ["namePrefix", "nameSuffix"].find((affix) => layer[affix]);
  return field && layer[field] ? [field] : undefined;
}

/** `layers` are the files of patches and settings that the resource passed through, outermost first. */
export function renderedSpot(
  { resource, writtenName }: RenderedDocument,
  source: ManifestFile,
  layers: ManifestFile[],
  path: Path,
  part: Part,
): FileLocation {
  const isIt = ({ value }: Manifest): boolean =>
    lenientRef(value).kind === resource.kind && String(valueAt(value, ["metadata", "name"])) === String(writtenName);
  const namesakes = source.documents.filter(isIt);
  const written = namesakes.find(({ value }) => lenientRef(value).namespace === resource.metadata.namespace) ?? namesakes[0];
  const value = valueAt(resource, path);
  if (value !== undefined && path.length > 0 && !(written && deepEqual(valueAt(written.value, path), value))) {
    const candidates = layers.flatMap((file) => file.documents.map((document) => ({ file, document })));
    for (const { file, document } of [...candidates.filter((each) => isIt(each.document)), ...candidates]) {
      const found = pathInLayer(document.value, kustomizationName.test(file.path), path, value);
      if (found) return locateIn(file, document, found, part);
    }
  }
  return written ? locateIn(source, written, path, part) : { file: source };
}
