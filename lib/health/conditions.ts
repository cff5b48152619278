// Reads a status. A CRD may put anything there, so only what has the usual shape is kept.
import { isJsonObject, valueAt, type Condition, type JsonObject, type Resource } from "@/lib/model/resource";
import type { Assessment } from "./health";

export function textIn(holder: unknown, ...path: string[]): string | undefined {
  const value = valueAt(holder, path);
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function objectsIn(holder: unknown, key: string): JsonObject[] {
  const listed = valueAt(holder, [key]);
  return Array.isArray(listed) ? listed.filter(isJsonObject) : [];
}

/** Some controllers write `observedGeneration` as a string. */
function generationIn(holder: unknown): number | undefined {
  const value = valueAt(holder, ["observedGeneration"]);
  return typeof value === "number" || (typeof value === "string" && /^-?\d+$/.test(value)) ? Number(value) : undefined;
}

export function observedGenerationOf(object: Resource): number | undefined {
  return generationIn(object.status);
}

export function conditionsOf({ status }: Pick<Resource<unknown, unknown>, "status">): Condition[] {
  return objectsIn(status, "conditions").flatMap((condition) => {
    const type = textIn(condition, "type");
    if (!type) return [];
    return {
      type,
      status: textIn(condition, "status") ?? "Unknown",
      reason: textIn(condition, "reason"),
      message: textIn(condition, "message"),
      observedGeneration: generationIn(condition),
      lastTransitionTime: textIn(condition, "lastTransitionTime"),
    };
  });
}

export function messageOf({ message, reason, type, status }: Condition): string {
  return message ?? reason ?? `${type} is ${status}.`;
}

export const failed = (message: string): Assessment => ({ health: "failed", observed: true, message });
export const progressing = (message: string): Assessment => ({ health: "progressing", observed: true, message });
export const ready: Assessment = { health: "ready", observed: true };
