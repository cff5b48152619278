import { deepEqual } from "fast-equals";
import { withValue } from "@/lib/manifests/edit";
import { overlaps, upToList } from "@/lib/manifests/value-changes";
import { startsWith } from "@/lib/model/json-walk";
import type { FieldChange } from "@/lib/model/merge-patch";
import { valueAt, type Json, type JsonObject, type Path } from "@/lib/model/resource";
import type { Patch } from "./patches";
import type { Setter } from "./setters";
import type { UnitContext } from "./unit-context";

export function pointerTo(path: Path): string {
  return path.map((step) => `/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

/** The JSON 6902 operation that makes a change. */
export function operationFor({ path, before, after }: FieldChange): JsonObject {
  return after === undefined
    ? { op: "remove", path: pointerTo(path) }
    : { op: before === undefined ? "add" : "replace", path: pointerTo(path), value: after };
}

/** Where an operation took effect. One that appends is found by its value. */
function pathOfOperation(operation: JsonObject, rendered: unknown): Path {
  const path = String(operation.path)
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const list = path.at(-1) === "-" ? valueAt(rendered, path.slice(0, -1)) : undefined;
  return Array.isArray(list) ? [...path.slice(0, -1), list.findLastIndex((item) => deepEqual(item, operation.value))] : path;
}

/** Changes a list by what the patch appends to it, if the items that come from below stay as they are. */
function withAppends(operations: JsonObject[], { path, before, after }: FieldChange): JsonObject[] | undefined {
  if (!Array.isArray(before) || !Array.isArray(after)) return undefined;
  const appending = (item: Json): JsonObject => operationFor({ path: [...path, "-"], after: item });
  if (deepEqual(before, after.slice(0, before.length))) return [...operations, ...after.slice(before.length).map(appending)];
  const appends = operations.filter((operation) => operation.op === "add" && operation.path === pointerTo([...path, "-"]));
  const inherited = before.slice(0, before.length - appends.length);
  const isTail = deepEqual(before.slice(inherited.length).map(appending), appends);
  if (!isTail || !deepEqual(inherited, after.slice(0, inherited.length))) return undefined;
  const wanted = after.slice(inherited.length).map(appending);
  const kept = operations.filter((operation) => !appends.includes(operation) || wanted.some((each) => deepEqual(each, operation)));
  const keptAppends = kept.filter((operation) => appends.includes(operation));
  if (deepEqual(keptAppends, wanted.slice(0, keptAppends.length))) return [...kept, ...wanted.slice(keptAppends.length)];
  return operations.filter((operation) => !appends.includes(operation)).toSpliced(operations.indexOf(appends[0]!), 0, ...wanted);
}

/** A JSON 6902 patch. */
export function operationsSetter(
  { rendered }: UnitContext,
  { location, value }: Patch,
  wanted: Json,
  isDedicated: boolean,
): Omit<Setter, "isShared"> {
  const appended = new Map<string, Path>();
  // An appended value is looked up before the first edit to it, and stays in its place through later ones.
  const pathsOf = (operations: JsonObject[]): (Path | undefined)[] =>
    operations.map((operation, index) => {
      const key = `${index} ${operation.path}`;
      if (!appended.has(key)) appended.set(key, pathOfOperation(operation, rendered));
      return operation.op === "test" ? undefined : appended.get(key);
    });
  const shiftsItems = (operation: JsonObject, path: Path): boolean =>
    operation.op !== "replace" &&
    /\/\d+$/.test(String(operation.path)) &&
    startsWith(path, pathOfOperation(operation, rendered).slice(0, -1));

  function revised(operations: JsonObject[], change: FieldChange, isSetBelow: boolean): JsonObject[] {
    const { path, after } = change;
    const paths = pathsOf(operations);
    const index = paths.findLastIndex((other) => other && overlaps(path, other));
    const [operation, own = []] = [operations[index], paths[index]];
    if (operation && own.length <= path.length && ["add", "replace"].includes(String(operation.op))) {
      const edited = withValue(operation.value, path.slice(own.length), after);
      if (edited !== undefined) return operations.with(index, { ...operation, value: edited });
      if (isSetBelow) return operations.with(index, operationFor(change));
      return operations.toSpliced(index, 1);
    }
    if (operation?.op === "remove" && own.length === path.length && own.every((step) => !/^\d+$/.test(String(step)))) {
      return operations.with(index, { ...operationFor(change), op: "add" });
    }
    const extended = withAppends(operations, change);
    if (extended) return extended;
    // A test of something within goes too, since it may count on the operations that go.
    const rest = operations.filter((other) => !String(other.path).startsWith(`${pointerTo(path)}/`));
    const isInRemoved = operation?.op === "remove" && own.length < path.length && upToList(path) === path;
    return [...rest, operationFor(isInRemoved ? { path: own, after: valueAt(wanted, own) } : change)];
  }

  const operations = value as JsonObject[];
  /** The change without what this patch appends, if appending is all that it does to that list and those items are to stay last. */
  function beneath(change: FieldChange): FieldChange {
    const { path, before, after } = change;
    const paths = pathsOf(operations);
    const touching = operations.filter((_, index) => paths[index] && overlaps(path, paths[index]));
    const tail = touching.map((operation) => operation.value);
    const endsSo = (list: Json | undefined): list is Json[] => Array.isArray(list) && deepEqual(list.slice(-tail.length), tail);
    const onlyAppends = tail.length > 0 && touching.every((operation) => operation.path === pointerTo([...path, "-"]));
    return onlyAppends && endsSo(before) && endsSo(after)
      ? { path, before: before.slice(0, -tail.length), after: after.slice(0, -tail.length) }
      : change;
  }

  return {
    location,
    isDedicated,
    acceptsAnyField: isDedicated,
    pathTo(field) {
      const paths = pathsOf(operations);
      const index = paths.findLastIndex((path) => path && overlaps(field, path));
      return index < 0 ? [] : [index, "value", ...field.slice(paths[index]!.length)];
    },
    sets: (change) =>
      beneath(change) === change &&
      pathsOf(operations).some((other, index) => other && (overlaps(change.path, other) || shiftsItems(operations[index]!, change.path))),
    beneath,
    revised(old, change, isSetBelow) {
      const left = revised(old as JsonObject[], change, isSetBelow);
      // Kustomize rejects a patch without operations.
      return left.length > 0 ? left : [{ op: "test", path: "/kind", value: rendered!.kind }];
    },
  };
}
