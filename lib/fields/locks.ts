import { deepEqual } from "fast-equals";
import { valueAt, type Json, type Path } from "@/lib/model/resource";
import type { Collection, Field } from "./field";

export interface Lock {
  path: Path;
  reason: string;
}

/** As in the API server, an item can be matched with its previous value only in a list that has keys. */
function previousItem({ schema }: Collection, item: Json, previous: Json): Json | undefined {
  const keys = schema["x-kubernetes-list-map-keys"];
  if (!keys || !Array.isArray(previous)) return undefined;
  return previous.find((old) => keys.every((key) => valueAt(old, [key]) === valueAt(item, [key])));
}

/** The immutable fields that already have a value. A field that was changed in the YAML stays unlocked, so that it can be changed back. */
export function locksOf(field: Field, value: Json | undefined, previous: Json | undefined, path: Path = []): Lock[] {
  if (previous === undefined || previous === null || previous === "") return [];
  if (field.immutable && deepEqual(value, previous)) return [{ path, reason: field.immutable }];
  const inside = (child: Field, key: string): Lock[] => locksOf(child, valueAt(value, [key]), valueAt(previous, [key]), [...path, key]);
  if (field.shape === "group") return field.fields.flatMap((child) => inside(child, child.key));
  if (field.shape === "map") return Object.keys(previous).flatMap((key) => inside(field.item, key));
  if (field.shape !== "list" || !Array.isArray(value)) return [];
  return value.flatMap((item, index) => locksOf(field.item, item, previousItem(field, item, previous), [...path, index]));
}
