import { withValue } from "@/lib/manifests/edit";
import { isJsonObject, valueAt, type Json, type Path } from "@/lib/model/resource";
import { settingsAt } from "@/lib/render/kustomize/references";
import { hasBeenCalled, type Origin } from "@/lib/render/render";
import { startsWith, upToList, type ValueChange } from "../value-changes";
import { configuredFields, isConfiguredField } from "./configurations";
import type { Site } from "../edit/draft";
import { imageSetter } from "./image";
import { operationsSetter } from "./json-patch";
import {
  fieldOf,
  isDedicated,
  itemsOf,
  commonMetadataSettings,
  patchesOf,
  reaches,
  reachesOthers,
  settingOf,
  type Patch,
  type Written,
} from "./patches";
import { replacementSetters } from "./replacement";
import type { PlanContext } from "../context";
import { transformersOf } from "./transformers";

/** Something that has a say in how the target renders: its manifest, a patch, an `images:` entry, a replacement or a layer's labels. */
export interface Setter {
  site: Site;
  /** It is there for the target alone. */
  isDedicated: boolean;
  /** An edit to it would change other resources too, as far as can be told without rendering. It looks at each of them, so ask it last. */
  isShared(): boolean;
  /** It takes its value from a resource that is deployed, so there is nothing to edit. */
  isFixed?: boolean;
  /** Where it is shared, it keeps those resources on one value on purpose, so it must not be overridden for one of them. */
  binds?: boolean;
  /** It can be given any field, also one that it does not set yet. */
  takesAnything: boolean;
  sets(change: ValueChange): boolean;
  /** The change that the setters below must make, where this one only alters what passes through it. */
  beneath?(change: ValueChange): ValueChange;
  /** The value at its site after the change. `isSetBelow` tells a removal that leaving the field out would uncover another value. */
  revised(value: Json | undefined, change: ValueChange, isSetBelow: boolean): Json | undefined;
}

/** A manifest or a strategic merge patch. In a patch, null removes a field. */
function documentSetter({ site, value }: Written, wanted: Json, role: "manifest" | "dedicated" | "broad"): Omit<Setter, "isShared"> {
  const isSettled = (path: Path): boolean =>
    path.some((_, length) => !isJsonObject(valueAt(value, path.slice(0, length)) ?? {}) || valueAt(value, path.slice(0, length)) === null);
  const replacesWhole = (path: Path): boolean =>
    path.some((_, length) => valueAt(value, [...path.slice(0, length), "$patch"]) !== undefined);
  return {
    site,
    isDedicated: role !== "broad",
    takesAnything: role !== "broad",
    sets: ({ path }) => valueAt(value, upToList(path)) !== undefined || isSettled(upToList(path)) || replacesWhole(path),
    revised(document, { path, after }, isSetBelow) {
      const list = upToList(path);
      if (list !== path)
        return valueAt(document, list) === undefined ? withValue(document, list, valueAt(wanted, list)) : withValue(document, path, after);
      // Where the patch has removed a map, merging into it again would bring back its old keys.
      if (role !== "manifest" && isJsonObject(after) && valueAt(document, path) === null)
        return withValue(document, path, { $patch: "replace", ...after });
      return withValue(document, path, after === undefined && isSetBelow && role !== "manifest" && !replacesWhole(path) ? null : after);
    },
  };
}

/** `commonLabels`, the `pairs` of `labels`, or `commonAnnotations`. */
function commonMetadataSetter({ site, value }: Written<Json | undefined>, field: string, isShared: () => boolean): Setter {
  return {
    site,
    isDedicated: false,
    isShared,
    takesAnything: false,
    sets: ({ path }) => startsWith(path, ["metadata", field]) && valueAt(value, path.slice(2)) !== undefined,
    revised: (marks, { path, after }) => withValue(marks, path.slice(2), after) ?? {},
  };
}

/** One entry of `replicas:`, which reaches a custom resource only through `configurations`. */
function replicasSetter(entry: Written, origin: Origin, fields: Json[]): Setter {
  const isNamed = hasBeenCalled(origin, valueAt(entry.value, ["name"]));
  return {
    site: fieldOf(entry, "count").site,
    isDedicated: true,
    isShared: () => false,
    takesAnything: false,
    sets: ({ path, after }) => isNamed && typeof after === "number" && isConfiguredField(path, origin.written.kind, fields),
    revised: (_count, { after }) => after,
  };
}

/** The target's setters, in the order that kustomize applies them: of those that set a field, the last wins. */
export async function settersOf(scene: PlanContext, wanted: Json): Promise<Setter[]> {
  const { origin, rendered } = scene;
  if (!origin) return [];
  const [imageFields, replicaFields] = await Promise.all([configuredFields(scene, "images"), configuredFields(scene, "replicas")]);
  const ofPatch = (patch: Patch): Setter[] => {
    if (!reaches(patch, origin, rendered)) return [];
    const dedicated = isDedicated(patch, origin, scene);
    const setter = Array.isArray(patch.value)
      ? operationsSetter(scene, patch, wanted, dedicated)
      : documentSetter(patch, wanted, dedicated ? "dedicated" : "broad");
    return [{ ...setter, isShared: () => reachesOthers(patch, origin, scene) }];
  };

  const manifest = { site: { file: origin.source.path, document: origin.index, path: [] }, value: origin.written as Json };
  const isIncludedOnce =
    scene.origins.filter(({ source, index }) => source.path === origin.source.path && index === origin.index).length === 1;
  const setters: Setter[] = [
    { ...documentSetter(manifest, wanted, "manifest"), isDedicated: isIncludedOnce, isShared: () => !isIncludedOnce },
  ];
  for (const layer of origin.source.chain) {
    const patches = await patchesOf(scene, layer);
    const holdsOthers = (): boolean => scene.origins.some((other) => other !== origin && other.source.chain.includes(layer));
    setters.push(
      ...patches.filter(({ isLate }) => !isLate).flatMap(ofPatch),
      ...commonMetadataSettings(layer).map((marks) => commonMetadataSetter(marks, marks.field, holdsOthers)),
      ...patches.filter(({ isLate }) => isLate).flatMap(ofPatch),
      ...itemsOf(settingOf(layer, "replicas")).map((entry) => replicasSetter(entry, origin, replicaFields)),
      ...itemsOf(settingOf(layer, "images")).map((entry) => imageSetter(scene, entry, imageFields)),
      ...(await replacementSetters(scene, layer, origin)),
    );
    for (const plugin of await transformersOf(scene, layer)) {
      const kind = valueAt(plugin.value, ["kind"]);
      setters.push(...plugin.patches.flatMap(ofPatch));
      if (kind === "ImageTagTransformer")
        setters.push(imageSetter(scene, fieldOf(plugin, "imageTag"), settingsAt(plugin.value, "fieldSpecs")));
      if (kind === "LabelTransformer") setters.push(commonMetadataSetter(fieldOf(plugin, "labels"), "labels", holdsOthers));
      if (kind === "AnnotationsTransformer") setters.push(commonMetadataSetter(fieldOf(plugin, "annotations"), "annotations", holdsOthers));
    }
  }
  return setters;
}
