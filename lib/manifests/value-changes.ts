import { deepEqual } from "fast-equals";
import { startsWith } from "@/lib/model/json-walk";
import type { FieldChange } from "@/lib/model/merge-patch";
import { isJsonObject, valueAt, type Json, type Path, type Resource } from "@/lib/model/resource";

/** One of the paths is within the other. */
export function overlaps(one: Path, other: Path): boolean {
  return startsWith(one, other) || startsWith(other, one);
}

/** The path up to its first list, which a strategic merge patch can only replace whole. */
export function upToList(path: Path): Path {
  const index = path.findIndex((step) => typeof step === "number");
  return index < 0 ? path : path.slice(0, index);
}

/** Goes into a list only while its items keep their places. What is added or removed whole is one change. */
export function changesBetween(before: Json | undefined, after: Json | undefined, path: Path = []): FieldChange[] {
  if (deepEqual(before, after)) return [];
  let steps: Path | undefined;
  if (isJsonObject(before) && isJsonObject(after)) steps = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    const hasMoved = after.some((item, index) => !deepEqual(item, before[index]) && before.some((old) => deepEqual(old, item)));
    if (!hasMoved) steps = [...after.keys()];
  }
  return (
    steps?.flatMap((step) => changesBetween(valueAt(before, [step]), valueAt(after, [step]), [...path, step])) ?? [{ path, before, after }]
  );
}

/** For people to read: a new image is one field of a container, and not the whole list of containers. */
export function narrowed(fields: FieldChange[]): FieldChange[] {
  return fields.flatMap((field) =>
    deepEqual(field.before, field.after) ? [field] : changesBetween(field.before, field.after, field.path),
  );
}

/** To Kubernetes, empty labels or annotations are the same as none, and kustomize drops them at will. */
export function withoutEmptyMetadata(resource: Resource): Resource {
  const isEmptyMap = ([field, value]: [string, unknown]): boolean =>
    ["labels", "annotations"].includes(field) && Object.keys(value ?? {}).length === 0;
  return {
    ...resource,
    metadata: Object.fromEntries(Object.entries(resource.metadata).filter((entry) => !isEmptyMap(entry))) as Resource["metadata"],
  };
}

export function isSameResource(one: Resource | undefined, other: Resource | undefined): boolean {
  return deepEqual(one && withoutEmptyMetadata(one), other && withoutEmptyMetadata(other));
}
