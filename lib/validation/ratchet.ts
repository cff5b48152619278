// Ratcheting: an update may keep a value that the schema now refuses, as long as it does not change it.
import { deepEqual } from "fast-equals";
import type { Schema } from "@/lib/model/crd";
import { isJsonObject, type Json } from "@/lib/model/resource";
import { fieldSchema } from "./schema-tree";

/** The old value under a key. Undefined means that there is nothing to compare with. */
export function oldField(old: Json | undefined, key: string): Json | undefined {
  return isJsonObject(old) && Object.hasOwn(old, key) ? old[key] : undefined;
}

function identityOf(item: Json, keys: string[]): string | undefined {
  const values = keys.map((key) => oldField(item, key));
  return values.every((value) => value !== undefined && typeof value !== "object") ? JSON.stringify(values) : undefined;
}

/**
 * Returns a function that finds the old version of a list item.
 * Only the items of a map list have one: the first old item with the same keys.
 */
export function oldItems(old: Json | undefined, schema: Schema): ((item: Json) => Json | undefined) | undefined {
  if (!Array.isArray(old) || schema["x-kubernetes-list-type"] !== "map") return undefined;
  const keys = schema["x-kubernetes-list-map-keys"] ?? [];
  const byIdentity = new Map(old.toReversed().map((item) => [identityOf(item, keys), item]));
  byIdentity.delete(undefined);
  return (item) => byIdentity.get(identityOf(item, keys));
}

/** Compares as the API server does: the order of a map list does not count, and a field without a schema always counts as changed. */
export function isUnchanged(value: Json, old: Json | undefined, schema: Schema | undefined): boolean {
  if (old === undefined || !schema) return false;
  if (Array.isArray(value)) {
    if (!Array.isArray(old) || old.length !== value.length) return false;
    const oldItem = oldItems(old, schema);
    return oldItem ? value.every((item) => isUnchanged(item, oldItem(item), schema.items)) : deepEqual(value, old);
  }
  if (!isJsonObject(value)) return value === old;
  const keys = Object.keys(value);
  if (!isJsonObject(old) || Object.keys(old).length !== keys.length) return false;
  return keys.every((key) => isUnchanged(value[key]!, oldField(old, key), fieldSchema(schema, key)));
}
