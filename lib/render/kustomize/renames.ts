import { valueAt, type Json, type Resource } from "@/lib/model/resource";
import { stringsAt } from "./references";
import { matchesSelector, matchesWhole } from "./selectors";

export interface Identity {
  name: string;
  namespace: string;
}

/** A patch that gives what it reaches another name or namespace. */
export interface Rename {
  target: Json | undefined;
  field: keyof Identity;
  value: string;
  /** It runs after its layer's own namespace, prefix and suffix. */
  isLate: boolean;
}

/** What the documents of one entry of `patches` or `patchesJson6902` rename. */
export function renamesIn(entry: Json, documents: Json[], isLate: boolean): Rename[] {
  const target = valueAt(entry, ["target"]);
  const mergesName = target !== undefined && stringsAt(entry, "options.allowNameChange").includes("true");
  return documents.flatMap((document): Rename[] => {
    if (!Array.isArray(document))
      return mergesName ? stringsAt(document, "metadata.name").map((value) => ({ target, field: "name", value, isLate })) : [];
    return document.flatMap((operation) => {
      const field = (["name", "namespace"] as const).find((each) => valueAt(operation, ["path"]) === `/metadata/${each}`);
      const value = valueAt(operation, ["value"]);
      return field && typeof value === "string" && valueAt(operation, ["op"]) !== "test" ? [{ target, field, value, isLate }] : [];
    });
  });
}

/** The identity that a document has after those renames. A target knows it by the one it has, and by the one it was written with. */
export function renamed({ kind, metadata }: Resource, identity: Identity, renames: Rename[]): Identity {
  return renames.reduce((current, { target, field, value }) => {
    const asked = (key: string): Json | undefined => valueAt(target, [key]);
    const isReached =
      matchesWhole(asked("kind"), kind) &&
      [metadata, current].some(({ name }) => matchesWhole(asked("name"), String(name))) &&
      [metadata, current].some(({ namespace }) => matchesWhole(asked("namespace"), String(namespace || "default"))) &&
      matchesSelector(asked("labelSelector"), metadata.labels ?? {}) &&
      matchesSelector(asked("annotationSelector"), metadata.annotations ?? {});
    return isReached ? { ...current, [field]: value } : current;
  }, identity);
}
