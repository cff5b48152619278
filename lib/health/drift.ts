import { deepEqual } from "fast-equals";
import type { FieldChange } from "@/lib/model/merge-patch";
import { isJsonObject, valueAt, type Json, type Path, type Resource } from "@/lib/model/resource";
import { contains, mismatches } from "./contains";
import { isNative, isRespelled } from "./stored-form";
import { hasVariable } from "./variables";

function isEmpty(value: Json): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isJsonObject(value) && Object.values(value).every((field) => field === null || field === undefined || isEmpty(field));
}

/** The ways in which a manifest is expected to differ from the object that the API server stores. */
function isExpectedDifference(live: Json | undefined, declared: Json | undefined): boolean {
  // A null in a manifest asks for nothing: the server prunes it, or puts the default in its place.
  if (declared === undefined || declared === null) return true;
  // The server drops empty lists and maps where the schema or the Go type does not keep them.
  if (live === undefined) return isEmpty(declared);
  return hasVariable(declared);
}

/** Go also leaves out most fields that are false or 0. */
function isExpectedOfNative(live: Json | undefined, declared: Json | undefined, path: Path): boolean {
  return isExpectedDifference(live, declared) || isRespelled(live, declared, path) || (live === undefined && !declared);
}

function comparedPartOf({ apiVersion, kind, metadata, status, ...content }: Resource): Json {
  return { metadata: { labels: metadata.labels ?? {}, annotations: metadata.annotations ?? {} }, ...content } as Json;
}

/**
 * The fields that Git declares and that have another value in the cluster: `before` is Git's value and `after` the cluster's.
 * A key that only the cluster has is not drift, but an extra item in a list is.
 */
export function driftBetween(declared: Resource, live: Resource): FieldChange[] {
  const alsoMatches = isNative(live) ? isExpectedOfNative : isExpectedDifference;
  return mismatches(live as Json, comparedPartOf(declared), { alsoMatches });
}

/**
 * The fields that Git has removed, and that the cluster still has with a value that Git once gave them. Only the earlier versions tell such
 * a field from one that a webhook added.
 */
export function leftoversIn(
  live: Resource,
  declared: Resource,
  earlier: Resource[],
  withDefaults: (version: Resource) => Resource,
): FieldChange[] {
  if (earlier.length === 0) return [];
  const [written, stored] = [declared, withDefaults(declared)].map(comparedPartOf);
  const storedEarlier = earlier.map(withDefaults).map(comparedPartOf);

  function leftoversAt(path: Path, value: Json | undefined): FieldChange[] {
    const oldValues = storedEarlier.map((version) => valueAt(version, path) ?? null).filter((old) => old !== null);
    if (oldValues.length === 0 || deepEqual(value, valueAt(stored, path))) return [];
    const inGit = valueAt(written, path) ?? null;
    const fields = Array.isArray(value) && Array.isArray(inGit) ? [...value.entries()] : isJsonObject(value) ? Object.entries(value) : [];
    if (fields.length > 0) return fields.flatMap(([key, field]) => leftoversAt([...path, key], field));
    // The server keeps a default that it once gave, such as the pull policy of `latest`, and no sync removes that.
    const wasOnlyDefault =
      valueAt(written, path.slice(0, -1)) !== undefined && earlier.every((version) => valueAt(version, path) === undefined);
    const isLeftOver =
      inGit === null && !wasOnlyDefault && oldValues.some((old) => contains(value, old, { alsoMatches: isExpectedDifference }));
    return isLeftOver ? [{ path, after: value }] : [];
  }
  return leftoversAt([], comparedPartOf(live));
}
