// A manifest, a strategic merge patch or a layer of Helm values: a document that is merged over whatever is below it.
import { deepEqual } from "fast-equals";
import { withValue } from "@/lib/manifests/edit";
import { changesBetween } from "@/lib/manifests/value-changes";
import { startsWith } from "@/lib/model/json-walk";
import type { FieldChange } from "@/lib/model/merge-patch";
import { groupOf, isJsonObject, valueAt, type Json, type Path, type Resource } from "@/lib/model/resource";
import type { WrittenValue } from "./patches";
import type { Setter } from "./setters";

/** The lists of Kubernetes' own kinds that kustomize merges item by item, and the field that tells the items apart. */
const mergeKeys: Record<string, string> = {
  ...Object.fromEntries(
    ["containers", "initContainers", "env", "volumes", "imagePullSecrets", "secrets", "webhooks"].map((field) => [field, "name"]),
  ),
  volumeMounts: "mountPath",
  hostAliases: "ip",
  topologySpreadConstraints: "topologyKey",
  ports: "containerPort",
};

/** Kustomize has no schema for a custom resource, and so replaces its lists whole. */
function mergeKeyOf({ apiVersion, kind }: Resource, field: unknown): string | undefined {
  if (!/^([a-z]+|.*\.k8s\.io)?$/.test(groupOf(apiVersion)) || !Object.hasOwn(mergeKeys, String(field))) return undefined;
  return kind === "Service" && field === "ports" ? "port" : mergeKeys[String(field)];
}

/** One place in the document, beside the same place in the resource as it renders and as it is wanted. */
interface Place {
  own: Json | undefined;
  current: Json | undefined;
  wanted: Json | undefined;
  /** Set for a list that is merged item by item. */
  key?: string;
  /** Set within a map that the patch replaces whole. */
  isReplaced?: boolean;
}

function indexOfItem(list: Json | undefined, key: string, item: Json | undefined): number {
  return Array.isArray(list) ? list.findIndex((each) => valueAt(each, [key]) === valueAt(item, [key])) : -1;
}

/** An item is looked for by its new key too, since an earlier edit may have changed that. */
function ownIndexOf({ own, current, wanted, key }: Place, step: number): number {
  return [current, wanted].map((list) => indexOfItem(own, key!, valueAt(list, [step]))).find((index) => index >= 0) ?? -1;
}

function below(resource: Resource, place: Place, step: string | number): Place {
  const { own, current, wanted, key } = place;
  return {
    own: valueAt(own, [key && typeof step === "number" ? ownIndexOf(place, step) : step]),
    current: valueAt(current, [step]),
    wanted: valueAt(wanted, [step]),
    key: mergeKeyOf(resource, step),
    isReplaced: place.isReplaced || valueAt(own, ["$patch"]) !== undefined,
  };
}

/** Kustomize puts a patch's items first. So the patch has a say in a list's new shape if anything changes among those. */
function shapesList({ own, key }: Place, { before, after }: FieldChange): boolean {
  if (!Array.isArray(own) || !Array.isArray(before) || !Array.isArray(after)) return true;
  const count = own.filter((item) => indexOfItem(before, key!, item) >= 0).length;
  return count === before.length || !deepEqual(before.slice(0, count), after.slice(0, count));
}

function decides(resource: Resource, place: Place, [step, ...rest]: Path, change: FieldChange): boolean {
  const { own, key } = place;
  if (own === undefined) return false;
  if (step === undefined) return !key || shapesList(place, change);
  const isMerged = Array.isArray(own) ? key !== undefined : isJsonObject(own) && own.$patch === undefined;
  return !isMerged || decides(resource, below(resource, place, step), rest, change);
}

interface Writing {
  resource: Resource;
  isManifest: boolean;
  isSetBelow: boolean;
  /** It is a layer of Helm values, which has no directives. */
  isValues: boolean;
}

/** Writes only the items that differ, so that the others keep coming from where they do. */
function writtenItems(writing: Writing, { own, key }: Place, before: Json[], after: Json[]): Json[] {
  const itemIn = (list: Json | undefined, item: Json): Json | undefined => valueAt(list, [indexOfItem(list, key!, item)]);
  const kept = after.flatMap((wanted): Json[] => {
    const [current, mine] = [itemIn(before, wanted), itemIn(own, wanted)];
    if (current === undefined) return [wanted];
    const edit = (item: Json | undefined, change: FieldChange): Json | undefined =>
      written(writing, { own: item ?? { [key!]: valueAt(wanted, [key!]) }, current, wanted }, change.path, change);
    const edited = changesBetween(current, wanted).reduce(edit, mine);
    return edited === undefined ? [] : [edited];
  });
  const inherited = writing.isManifest ? [] : before.filter((item) => itemIn(after, item) === undefined && itemIn(own, item) === undefined);
  // An item that a patch removes further up, or that this patch removes, is in neither list and stays as it is.
  const unseen = Array.isArray(own) ? own.filter((item) => itemIn(before, item) === undefined && itemIn(after, item) === undefined) : [];
  return [...kept, ...unseen, ...inherited.map((item) => ({ [key!]: valueAt(item, [key!]), $patch: "delete" }))];
}

function written(writing: Writing, place: Place, [step, ...rest]: Path, change: FieldChange): Json | undefined {
  const { own, current, wanted, key, isReplaced } = place;
  const { before, after } = change;
  if (step === undefined) {
    if (key && !isReplaced && Array.isArray(before) && Array.isArray(after)) return writtenItems(writing, place, before, after);
    if (writing.isManifest) return after;
    // Where the patch has removed a map, merging into it again would bring back its old keys.
    if (isJsonObject(after) && own === null && !writing.isValues) return { $patch: "replace", ...after };
    return after === undefined && writing.isSetBelow && !isReplaced ? null : after;
  }
  if (typeof step === "string") return withValue(own, [step], written(writing, below(writing.resource, place, step), rest, change));
  if (!key) return own === undefined ? wanted : withValue(own, [step, ...rest], after);
  const [list, index] = [Array.isArray(own) ? own : [], ownIndexOf(place, step)];
  const item = { ...below(writing.resource, place, step), own: list[index] ?? { [key]: valueAt(current, [step, key]) } };
  return withValue(list, [index < 0 ? list.length : index], written(writing, item, rest, change));
}

/** In a patch, null removes a field. A layer of `values` stands for the resource's `spec`. */
export function documentSetter(
  resource: Resource,
  { location, value }: WrittenValue<Json | undefined>,
  wanted: Json,
  role: "manifest" | "dedicated" | "broad" | "values",
): Omit<Setter, "isShared"> {
  const root = role === "values" ? ["spec"] : [];
  const placeOf = (own: Json | undefined): Place => ({ own, current: valueAt(resource, root), wanted: valueAt(wanted, root) });
  return {
    location,
    isDedicated: role !== "broad",
    acceptsAnyField: role !== "broad",
    pathTo(field) {
      let place = placeOf(value);
      return field.slice(root.length).map((step) => {
        const own = place.key && typeof step === "number" ? ownIndexOf(place, step) : step;
        place = below(resource, place, step);
        return own;
      });
    },
    sets: (change) => startsWith(change.path, root) && decides(resource, placeOf(value), change.path.slice(root.length), change),
    revised(document, change, isSetBelow) {
      const writing = { resource, isManifest: role === "manifest", isValues: role === "values", isSetBelow };
      return written(writing, placeOf(document), change.path.slice(root.length), change);
    },
  };
}
