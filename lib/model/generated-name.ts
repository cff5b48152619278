// Kustomize ends the name of a generated ConfigMap or Secret in a hash of its content, so each change gives it a new name.
import type { ResourceRef } from "./resource";

export const hashSuffix = /-[2456789bcdfghkmt]{10}$/;

export function withoutHash(name: string): string {
  return name.replace(hashSuffix, "");
}

/** Whether that is the resource's name, or one that it may have with other content. */
export function mayBeNamed({ kind, name }: Pick<ResourceRef, "kind" | "name">, other: string): boolean {
  if (name === other) return true;
  return kind === "ConfigMap" && hashSuffix.test(name) && hashSuffix.test(other) && withoutHash(name) === withoutHash(other);
}
