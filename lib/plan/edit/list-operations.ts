import { diffArrays } from "diff";
import { deepEqual } from "fast-equals";
import type { FieldChange } from "@/lib/model/merge-patch";
import { isJsonObject, valueAt, type Json, type JsonObject, type Path } from "@/lib/model/resource";
import { operationFor, pointerTo } from "../setters/json-patch";

/** If the base's list is rearranged one day, the build should fail rather than patch another item. */
function guardFor(path: Path, item: Json): JsonObject {
  const fields = isJsonObject(item) ? item : {};
  const key = ["name", ...Object.keys(fields)].find((each) => typeof fields[each] === "string");
  return { op: "test", path: pointerTo(key ? [...path, key] : path), value: key ? fields[key]! : item };
}

function itemByItem(path: Path, before: Json[], after: Json[]): JsonObject[] {
  const operations: JsonObject[] = [];
  let [index, left] = [0, before.length];
  for (const { value: items, added, removed } of diffArrays(before, after, { comparator: deepEqual })) {
    for (const item of items) {
      if (removed) operations.push(guardFor([...path, index], item), operationFor({ path: [...path, index], before: item }));
      if (added) operations.push(operationFor({ path: [...path, left === 0 ? "-" : index], after: item }));
      if (!removed) index++;
      if (!added) left--;
    }
  }
  return operations;
}

/** JSON 6902 operations that touch only the items which change, where a strategic merge would repeat each list whole. */
export function listOperations(changes: FieldChange[], current: Json): JsonObject[] {
  const guarded = new Map<string, JsonObject>();
  const operations = changes.flatMap((change) => {
    const { path, before, after } = change;
    const item = path.slice(0, path.findIndex((step) => typeof step === "number") + 1);
    if (item.length > 0) guarded.set(pointerTo(item), guardFor(item, valueAt(current, item)!));
    return Array.isArray(before) && Array.isArray(after) ? itemByItem(path, before, after) : [operationFor(change)];
  });
  return [...guarded.values(), ...operations];
}
