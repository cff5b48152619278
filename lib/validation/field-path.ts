import type { Path } from "@/lib/model/resource";
import { wholeResource } from "@/lib/model/verdict";

/** A path in a resource, where undefined is the root. It is a linked list, so that walking a valid resource allocates no arrays. */
export type FieldPath = { parent: FieldPath; step: string | number; isMapKey: boolean } | undefined;

export function childPath(parent: FieldPath, step: string | number, isMapKey = false): FieldPath {
  return { parent, step, isMapKey };
}

export function toFieldPath(path: Path): FieldPath {
  return path.reduce<FieldPath>((parent, step) => childPath(parent, step), undefined);
}

export function toPath(at: FieldPath): Path {
  return at ? [...toPath(at.parent), at.step] : [];
}

/** The path as the API server writes it in an error. */
export function formatField(at: FieldPath): string {
  if (!at) return wholeResource;
  const parent = at.parent ? formatField(at.parent) : "";
  if (at.isMapKey || typeof at.step === "number") return `${parent}[${at.step}]`;
  return at.parent ? `${parent}.${at.step}` : at.step;
}
