import type { V1ManagedFieldsEntry } from "@kubernetes/client-node";
import { contains } from "@/lib/health/contains";
import { applyMergePatch } from "@/lib/model/merge-patch";
import type { Raw } from "@/lib/model/native";
import { isJsonObject, type Json, type JsonObject } from "@/lib/model/resource";
import { manager } from "@/lib/workload/kinds";

export type ManagedFields = Omit<Raw<V1ManagedFieldsEntry>, "fieldsV1"> & { fieldsV1?: JsonObject };

/** Whether a live child already has all that the operator would apply. */
export function isUpToDate(live: unknown, wanted: unknown): boolean {
  return contains(live as Json, wanted as Json, {
    // A webhook may add a container or a variable, and applying again would not remove it.
    allowExtraItems: true,
    // The operator does not apply undefined fields, and the API server leaves most zero values out.
    alsoMatches: (liveValue, wantedValue) => wantedValue === undefined || (liveValue === undefined && !wantedValue),
  });
}

/**
 * Others may own these fields: an autoscaler sets the replica count, and `kubectl rollout restart` annotates the pods. If the operator sets
 * them too, its apply still wins.
 */
const leftToOthers = { "f:replicas": null, "f:template": { "f:metadata": { "f:annotations": null } } };

function withoutLeftToOthers(fields: JsonObject, exempt: JsonObject = leftToOthers): JsonObject {
  const kept = Object.entries(fields).flatMap(([key, inner]) => {
    const rule = exempt[key];
    if (rule === undefined) return [[key, inner]];
    const rest = isJsonObject(rule) && isJsonObject(inner) ? withoutLeftToOthers(inner, rule) : {};
    return Object.keys(rest).length > 0 ? [[key, rest]] : [];
  });
  return Object.fromEntries(kept);
}

function without(fields: JsonObject, taken: JsonObject): JsonObject {
  const kept = Object.entries(fields).flatMap(([key, inner]) => {
    if (!isJsonObject(taken[key]) || !isJsonObject(inner)) return [[key, inner]];
    const rest = without(inner, taken[key]);
    return Object.keys(rest).length > 0 ? [[key, rest]] : [];
  });
  return Object.fromEntries(kept);
}

/**
 * Server-side apply removes only the fields that its own manager set. A variable or port added by hand would therefore stay, and an edited
 * port would collide with ours by name. This returns managed fields that give all such fields of the spec to the operator, so that its next
 * apply removes them. It returns undefined if nobody else has set any.
 */
export function takeOverFields(entries: ManagedFields[], apiVersion: string): ManagedFields[] | undefined {
  const ours = entries.find((entry) => entry.manager === manager && entry.operation === "Apply" && !entry.subresource);
  let claimed: JsonObject | undefined;
  const others = entries
    .filter((entry) => entry !== ours)
    .map((entry) => {
      const spec = entry.fieldsV1?.["f:spec"];
      const taken = !entry.subresource && isJsonObject(spec) ? withoutLeftToOthers(spec) : {};
      if (Object.keys(taken).length === 0) return entry;
      claimed = applyMergePatch(claimed ?? ours?.fieldsV1 ?? {}, { "f:spec": taken }) as JsonObject;
      return { ...entry, fieldsV1: without(entry.fieldsV1!, { "f:spec": taken }) };
    });
  const mine = { ...ours, manager, operation: "Apply", apiVersion, fieldsType: "FieldsV1", fieldsV1: claimed };
  return claimed && [mine, ...others];
}
