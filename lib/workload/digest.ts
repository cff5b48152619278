import { createHash } from "node:crypto";
import { valueAt } from "@/lib/model/resource";
import type { Child } from "./kinds";

/** Holds a digest of the spec that the operator applied. It reveals when a field was dropped, and tells current pods from older ones. */
export const digestAnnotation = "platform.example.io/digest";

export function digestOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

export function podDigestOf(deployment: Child | undefined): unknown {
  return valueAt(deployment, ["spec", "template", "metadata", "annotations", digestAnnotation]);
}
