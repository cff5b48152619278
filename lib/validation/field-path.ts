import type { Path } from "@/lib/model/resource";

/** A path in a resource, where undefined is the root. It is a linked list, so that walking a valid resource allocates no arrays. */
export type FieldPath = { parent: FieldPath; step: string | number; isMapKey: boolean } | undefined;

export function childPath(parent: FieldPath, step: string | number, isMapKey = false): FieldPath {
  return { parent, step, isMapKey };
}

export function toFieldPath(path: Path): FieldPath {
  return path.reduce<FieldPath>((parent, step) => childPath(parent, step), undefined);
}

export function toPath(place: FieldPath): Path {
  return place ? [...toPath(place.parent), place.step] : [];
}

/** The path as the API server writes it in an error. */
export function formatField(place: FieldPath): string {
  if (!place) return "<nil>";
  const parent = place.parent ? formatField(place.parent) : "";
  if (place.isMapKey || typeof place.step === "number") return `${parent}[${place.step}]`;
  return place.parent ? `${parent}.${place.step}` : place.step;
}
