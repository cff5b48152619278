import type { FieldChange } from "@/lib/model/merge-patch";
import { isJsonObject, type Json, type Resource } from "@/lib/model/resource";
import { mismatches } from "./contains";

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
  // Flux substitutes variables after rendering, so Git does not hold the value.
  return typeof declared === "string" && /\$\{\w[^}]*\}/.test(declared);
}

/**
 * The fields that Git declares and that have another value in the cluster: `before` is Git's value and `after` the cluster's.
 * A key that only the cluster has is not drift, but an extra item in a list is.
 */
export function driftBetween(declared: Resource, live: Resource): FieldChange[] {
  const { apiVersion, kind, metadata, status, ...content } = declared;
  const compared = { metadata: { labels: metadata.labels, annotations: metadata.annotations }, ...content };
  return mismatches(live as Json, compared as Json, { alsoMatches: isExpectedDifference });
}
