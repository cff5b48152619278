// Which fields hold a container image, and which of their values no registry could have.
import type { Schema } from "@/lib/model/crd";
import { joinImage } from "@/lib/model/helm-images";
import { parseImageReference } from "@/lib/model/image-reference";
import { formatPath, isJsonObject, type Path } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";

const otherSortOfImage = /\b(VMs?|virtual machines?|AMIs?|disks?|OS|operating system|icon|logo|picture)\b/i;
/** Flux, Helm or the kubelet replaces these before the image is pulled. */
const placeholder = /\$[{(]|\{\{/;

/** `id` is the field's dotted path, and `images` the hint of that name. */
export function holdsImage({ type, description = "", enum: choices }: Schema, id: string, images: string[] | undefined): boolean {
  if (type !== "string" || choices) return false;
  if (images) return images.includes(id);
  return /(^|\.)image$/.test(id) && (/\bcontainer/i.test(description) || !otherSortOfImage.test(description));
}

function imagesIn(schema: Schema | undefined, value: unknown, images: string[] | undefined, id = "", path: Path = []): [Path, string][] {
  if (!schema) return [];
  if (typeof value === "string") return holdsImage(schema, id, images) ? [[path, value]] : [];
  if (Array.isArray(value)) return value.flatMap((item, index) => imagesIn(schema.items, item, images, id, [...path, index]));
  const { properties = {}, additionalProperties: ofEntries, "x-slipway-image-parts": parts } = schema;
  if (parts && isJsonObject(value)) return [[path, joinImage(value, parts)]];
  return Object.entries(isJsonObject(value) ? value : {}).flatMap(([key, child]) =>
    typeof ofEntries === "object"
      ? imagesIn(ofEntries, child, images, id, [...path, key])
      : imagesIn(properties[key], child, images, id ? `${id}.${key}` : key, [...path, key]),
  );
}

/** The API server would accept these, and the pod would then never start. An image that the resource already has may stay. */
export function imageErrors(schema: Schema | undefined, images: string[] | undefined, before: unknown, after: unknown): FieldError[] {
  const existing = new Set(imagesIn(schema, before, images).map(([, image]) => image));
  return imagesIn(schema, after, images).flatMap(([path, image]) => {
    const problem = image && !existing.has(image) && !placeholder.test(image) && parseImageReference(image).problem;
    return problem ? [{ field: formatPath(path), path, reason: "FieldValueInvalid", message: problem, plain: problem }] : [];
  });
}
