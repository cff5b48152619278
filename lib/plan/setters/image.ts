import { withValue } from "@/lib/manifests/edit";
import type { FieldChange } from "@/lib/model/merge-patch";
import { isJsonObject, type Json, type JsonObject, type Path } from "@/lib/model/resource";
import { stringsAt } from "@/lib/render/kustomize/references";
import { matchesWhole } from "@/lib/render/kustomize/target";
import { isConfiguredField, isContainerImage } from "./configurations";
import type { WrittenValue } from "./patches";
import type { Setter } from "./setters";
import type { UnitContext } from "./unit-context";

/** As kustomize cuts an image, which is more lenient than a registry. */
function split(image: Json | undefined): { name: string; tag?: string; digest?: string } {
  const [, name = "", tag, digest] = /^([^@]*?)(?::([^:/@]*))?(?:@([^]*))?$/.exec(typeof image === "string" ? image : "")!;
  return { name, tag, digest };
}

function isImageField(path: Path, kind: string, fields: Json[]): boolean {
  return isContainerImage(path) || isConfiguredField(path, kind, fields);
}

/** The images that a resource has in the fields that `images:` rewrites. */
function imagesIn(value: Json | undefined, kind: string, fields: Json[], path: Path = []): string[] {
  if (typeof value === "string") return isImageField(path, kind, fields) ? [value] : [];
  const children = Array.isArray(value) ? [...value.entries()] : Object.entries(isJsonObject(value) ? value : {});
  return children.flatMap(([step, child]) => imagesIn(child, kind, fields, [...path, step]));
}

/** A new entry of `images:` that makes the change. */
export function imageEntryFor({ before, after }: FieldChange): JsonObject {
  const [old, { name, tag, digest }] = [split(before), split(after)];
  const isPinned = old.tag !== tag || old.digest !== digest;
  return { name: old.name, newName: name === old.name ? undefined : name, ...(isPinned && { newTag: tag, digest }) };
}

/** One entry of `images:`. */
export function imageSetter(
  { target, neighbours }: UnitContext,
  { location, value }: WrittenValue<Json | undefined>,
  fields: Json[],
): Setter {
  const keys = ["name", "newName", "newTag", "digest", "tagSuffix"];
  const [name, newName, newTag, digest, tagSuffix] = keys.map((key) => stringsAt(value, key)[0]);
  // An entry's name is a regular expression, and may have a tag of its own.
  const isOutcome = (image: Json | undefined): boolean =>
    newName ? split(image).name === newName : [name, split(name).name].some((pattern) => matchesWhole(pattern, split(image).name));
  const applies = ({ path, before, after }: FieldChange): boolean =>
    typeof after === "string" && isImageField(path, target.kind, fields) && isOutcome(before);
  const withOldName = (image: Json | undefined): string => `${split(name).name}${String(image).slice(split(image).name.length)}`;
  return {
    location,
    isDedicated: false,
    isShared: () => neighbours.some((other) => imagesIn(other as Json, other.kind, fields).some(isOutcome)),
    keepsInStep: true,
    acceptsAnyField: false,
    sets: (change) => applies(change) && Boolean(newTag ?? digest ?? tagSuffix ?? (newName && split(change.after).name !== newName)),
    beneath: (change) =>
      applies(change) && split(change.after).name === newName
        ? { ...change, before: withOldName(change.before), after: withOldName(change.after) }
        : change,
    revised(entry, { before, after }) {
      const [old, wanted] = [split(before), split(after)];
      const isPinned = Boolean(newTag ?? digest) || old.tag !== wanted.tag || old.digest !== wanted.digest;
      const settings = {
        newName: newName || wanted.name !== old.name ? wanted.name : undefined,
        ...(isPinned && { newTag: wanted.tag, digest: wanted.digest, tagSuffix: undefined }),
      };
      return Object.entries(settings).reduce((edited, [key, setting]) => withValue(edited, [key], setting), entry);
    },
  };
}
