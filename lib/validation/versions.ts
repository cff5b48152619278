// Handles CRDs with several versions: deprecation warnings, and conversion through the storage version.
import type { Crd, CrdVersion, Schema } from "@/lib/model/crd";
import type { JsonObject } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { decode } from "./decode";
import { fieldError } from "./errors";
import { childPath } from "./field-path";

const stages = ["alpha", "beta", undefined];

/** Orders versions as Kubernetes does: stable, then beta, then alpha, each by number. Other names come last, in alphabetical order. */
function newestFirst(left: string, right: string): number {
  const [ours, theirs] = [left, right].map((name) => {
    const [matched, major, stage, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(name) ?? [];
    return matched ? [stages.indexOf(stage), Number(major), Number(minor)] : [-1, 0, 0];
  }) as [number[], number[]];
  return theirs.map((part, index) => part - ours[index]!).find(Boolean) ?? Number(left > right) - Number(left < right);
}

export function deprecation({ spec }: Crd, { name, deprecationWarning }: CrdVersion): FieldError {
  const current = spec.versions.filter(({ served, deprecated }) => served && !deprecated).map((version) => version.name);
  const [successor] = current.filter((other) => newestFirst(other, name) < 0).sort(newestFirst);
  const advice = successor ? `; use ${spec.group}/${successor} ${spec.names.kind}` : "";
  const message = deprecationWarning ?? `${spec.group}/${name} ${spec.names.kind} is deprecated${advice}`;
  return fieldError(childPath(undefined, "apiVersion"), "Warning", message, message);
}

/**
 * The object as it is read back after being stored, for a CRD without a conversion webhook. The storage version drops the fields that
 * it lacks and adds its own defaults. The version that reads the object then drops the fields that it lacks, and adds nothing.
 */
export function throughStorage(object: JsonObject, storage: Schema, reader: Schema): JsonObject {
  const stored = decode(object, storage).object;
  return reader === storage ? stored : decode(stored, reader, { appliesDefaults: false }).object;
}
