// The edits that someone has collected for one review.
import type { ChangeRequest, Target } from "@/lib/model/change-request";
import { isJsonObject, type JsonObject } from "@/lib/model/resource";

export function targetOf(request: ChangeRequest): Target {
  if (request.action !== "create") return request.target;
  const { kind, metadata } = request.resource;
  return { kind, namespace: metadata.namespace, name: metadata.name };
}

function keyOf(request: ChangeRequest): string {
  const { group, kind, namespace, name } = targetOf(request);
  return [request.action, request.environment, group, kind, namespace, name].join(" ");
}

/** Unlike applying one patch to the other, this keeps the nulls that remove fields. */
function bothPatches(first: JsonObject, second: JsonObject): JsonObject {
  const merged = Object.entries(second).map(([key, value]) => {
    const earlier = first[key];
    return [key, isJsonObject(earlier) && isJsonObject(value) ? bothPatches(earlier, value) : value];
  });
  return { ...first, ...Object.fromEntries(merged) };
}

/** A resource can be in a change only once. A second update adds its fields to the first, and any other repeat takes its place. */
export function withRequest(items: ChangeRequest[], request: ChangeRequest): ChangeRequest[] {
  const position = items.findIndex((item) => keyOf(item) === keyOf(request));
  const earlier = items[position];
  if (!earlier) return [...items, request];
  if (earlier.action !== "update" || request.action !== "update") return items.with(position, request);
  const reason = [...new Set([earlier.reason, request.reason])].filter(Boolean).join(" ").slice(0, 2000) || undefined;
  return items.with(position, { ...earlier, reason, patch: bothPatches(earlier.patch, request.patch) });
}
