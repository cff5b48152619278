import { withValue } from "@/lib/manifests/edit";
import { startsWith } from "@/lib/model/json-walk";
import type { FieldChange } from "@/lib/model/merge-patch";
import { valueAt, type Json, type Path } from "@/lib/model/resource";
import { settingsAt } from "@/lib/render/kustomize/references";
import { hasHadName, type Origin } from "@/lib/render/origins";
import type { Location } from "../edit/draft";
import { configuredFields, isConfiguredField, isReplicaCount } from "./configurations";
import { documentSetter } from "./document";
import { generatorSetters } from "./generator";
import { valueSetters } from "./helm";
import { imageSetter } from "./image";
import { operationsSetter } from "./json-patch";
import {
  appliesTo,
  appliesToOthers,
  commonMetadataSettings,
  fieldOf,
  isDedicated,
  listedIn,
  patchesOf,
  type Patch,
  type WrittenValue,
} from "./patches";
import { replacementSetters } from "./replacement";
import { transformersOf } from "./transformers";
import type { UnitContext } from "./unit-context";

/** Something that decides part of how the target renders: its manifest, a patch, an `images:` entry, a replacement or a layer's labels. */
export interface Setter {
  location: Location;
  /** It is there for the target alone. */
  isDedicated: boolean;
  /** An edit to it would change other resources too, as far as can be told without rendering. It looks at each of them, so ask it last. */
  isShared(): boolean;
  /** It takes its value from a resource that is deployed, so there is nothing to edit. */
  isFixed?: boolean;
  /** It is a chart's own values, which are edited only for several environments at once, or when no file of values can be. */
  isDefault?: boolean;
  /** Where it is shared, it keeps those resources on one value on purpose, so it must not be overridden for one of them. */
  keepsInStep?: boolean;
  /** It can be given any field, also one that it does not set yet. */
  acceptsAnyField: boolean;
  sets(change: FieldChange): boolean;
  /** The path, within its location, at which it writes that field. By default, the location as a whole does. */
  pathTo?(field: Path): Path;
  /** The change that the setters below must make, where this one only alters what passes through it. */
  beneath?(change: FieldChange): FieldChange;
  /** The value at its location after the change. `isSetBelow` tells a removal that leaving the field out would uncover another value. */
  revised(value: Json | undefined, change: FieldChange, isSetBelow: boolean): Json | undefined;
}

/** `commonLabels`, the `pairs` of `labels`, or `commonAnnotations`. */
function commonMetadataSetter({ location, value }: WrittenValue<Json | undefined>, field: string, isShared: () => boolean): Setter {
  return {
    location,
    isDedicated: false,
    isShared,
    acceptsAnyField: false,
    pathTo: (path) => path.slice(2),
    sets: ({ path }) => startsWith(path, ["metadata", field]) && valueAt(value, path.slice(2)) !== undefined,
    revised: (pairs, { path, after }) => withValue(pairs, path.slice(2), after) ?? {},
  };
}

/** One entry of `replicas:`, which reaches a custom resource only through `configurations`. */
function replicasSetter(entry: WrittenValue, origin: Origin, fields: Json[]): Setter {
  const isNamed = hasHadName(origin, valueAt(entry.value, ["name"]));
  return {
    location: fieldOf(entry, "count").location,
    isDedicated: true,
    isShared: () => false,
    acceptsAnyField: false,
    sets: ({ path, after }) =>
      isNamed &&
      typeof after === "number" &&
      (isReplicaCount(origin.written, path) || isConfiguredField(path, origin.written.kind, fields)),
    revised: (_count, { after }) => after,
  };
}

/** The target's setters, in the order that kustomize applies them: of those that set a field, the last wins. */
export async function settersOf(context: UnitContext, wanted: Json): Promise<Setter[]> {
  const { origin, rendered } = context;
  if (context.inputs.release) return valueSetters(context, wanted);
  if (!origin) return generatorSetters(context);
  const [imageFields, replicaFields] = await Promise.all([configuredFields(context, "images"), configuredFields(context, "replicas")]);
  const ofPatch = (patch: Patch): Setter[] => {
    if (!appliesTo(patch, origin, rendered)) return [];
    const dedicated = isDedicated(patch, origin, context);
    const setter = Array.isArray(patch.value)
      ? operationsSetter(context, patch, wanted, dedicated)
      : documentSetter(rendered!, patch, wanted, dedicated ? "dedicated" : "broad");
    return [{ ...setter, isShared: () => appliesToOthers(patch, origin, context) }];
  };

  const manifest = { location: { file: origin.source.path, document: origin.index, path: [] }, value: origin.written as Json };
  const isIncludedOnce =
    context.origins.filter(({ source, index }) => source.path === origin.source.path && index === origin.index).length === 1;
  const setters: Setter[] = [
    { ...documentSetter(rendered!, manifest, wanted, "manifest"), isDedicated: isIncludedOnce, isShared: () => !isIncludedOnce },
  ];
  for (const layer of origin.source.chain) {
    const patches = await patchesOf(context, layer);
    const holdsOthers = (): boolean => context.origins.some((other) => other !== origin && other.source.chain.includes(layer));
    setters.push(
      ...patches.filter(({ isLate }) => !isLate).flatMap(ofPatch),
      ...commonMetadataSettings(layer).map((pairs) => commonMetadataSetter(pairs, pairs.field, holdsOthers)),
      ...patches.filter(({ isLate }) => isLate).flatMap(ofPatch),
      ...listedIn(layer, "replicas").map((entry) => replicasSetter(entry, origin, replicaFields)),
      ...listedIn(layer, "images").map((entry) => imageSetter(context, entry, imageFields)),
      ...(await replacementSetters(context, layer, origin)),
    );
    for (const plugin of await transformersOf(context, layer)) {
      const kind = valueAt(plugin.value, ["kind"]);
      setters.push(...plugin.patches.flatMap(ofPatch));
      if (kind === "ImageTagTransformer")
        setters.push(imageSetter(context, fieldOf(plugin, "imageTag"), settingsAt(plugin.value, "fieldSpecs")));
      if (kind === "LabelTransformer") setters.push(commonMetadataSetter(fieldOf(plugin, "labels"), "labels", holdsOthers));
      if (kind === "AnnotationsTransformer") setters.push(commonMetadataSetter(fieldOf(plugin, "annotations"), "annotations", holdsOthers));
    }
  }
  return setters;
}
