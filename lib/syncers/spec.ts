// A syncer in a checkout has not been validated by an API server, so any field of its spec may have any type.
import { posix } from "node:path";
import { valueAt, type Json, type JsonObject, type Path } from "@/lib/model/resource";

export function textAt(root: unknown, ...path: Path): string | undefined {
  const value = valueAt(root, path);
  return typeof value === "object" || value === undefined ? undefined : String(value) || undefined;
}

export function listAt(root: unknown, ...path: Path): Json[] {
  const value = valueAt(root, path);
  return Array.isArray(value) ? value : [];
}

/** Both syncers read `./apps/dev/` and `/apps/dev` as `apps/dev`. */
export function normalisePath(path: string): string {
  return posix.normalize(`./${path}`).replace(/\/$/, "");
}

/** Those of an object's members that it has. */
export function pick(root: unknown, keys: string[]): JsonObject {
  return Object.fromEntries(keys.map((key) => [key, valueAt(root, [key])]).filter(([, value]) => value !== undefined && value !== null));
}
