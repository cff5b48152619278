// The layers of a Helm release's values.
import { withValue } from "@/lib/manifests/edit";
import { overlaps } from "@/lib/manifests/value-changes";
import { isHelmValues } from "@/lib/model/helm-values";
import { refOf, valueAt, type Json, type JsonObject } from "@/lib/model/resource";
import type { Parameter, ValueLayer } from "@/lib/render/helm/release";
import { parameterValue } from "@/lib/render/helm/values";
import { syncerFile, type Location } from "../edit/draft";
import { documentSetter } from "./document";
import type { Setter } from "./setters";
import type { UnitContext } from "./unit-context";

function parameterSetter({ path: own, value, setting }: Parameter, settings: JsonObject): Setter {
  const field = ["spec", ...own];
  const isText = valueAt(settings, [...(setting ?? []), "forceString"]) === true;
  return {
    location: { file: syncerFile, document: 0, path: setting ?? [] },
    isDedicated: true,
    isShared: () => false,
    isFixed: !setting,
    acceptsAnyField: false,
    sets: ({ path }) => overlaps(path, field),
    revised(entry, { path, after }) {
      const wanted =
        path.length > field.length ? withValue(value, path.slice(field.length), after) : valueAt(after, field.slice(path.length));
      if (wanted === undefined) return undefined;
      const text = Array.isArray(wanted) ? `{${wanted.join(",")}}` : String(wanted).replaceAll("\\", "\\\\");
      // Helm reads the text 12 or true as a number or a boolean unless it is told not to.
      const needsForce = typeof wanted === "string" && parameterValue(text, false) !== wanted;
      return withValue(
        withValue(entry, ["value"], text),
        ["forceString"],
        needsForce || (isText && typeof wanted === "string") || undefined,
      );
    },
  };
}

function locationOf({ file, setting = [], document }: ValueLayer): Location {
  if (file) return { file, document, path: [] };
  return { file: syncerFile, document: 0, path: setting, inner: setting.at(-1) === "values" ? { document, path: [] } : undefined };
}

/** The weakest first. The chart's defaults are always there, since leaving a value out uncovers them. */
export function valueSetters({ inputs: { release, settings }, rendered }: UnitContext, wanted: Json): Setter[] {
  if (!rendered || !isHelmValues(refOf(rendered))) return [];
  const { defaults, layers, parameters } = release!;
  const ofLayer = (layer: ValueLayer): Setter => ({
    ...documentSetter(rendered, { location: locationOf(layer), value: layer.values }, wanted, "values"),
    isShared: () => false,
  });
  const unwritten: ValueLayer = { values: {}, setting: ["helm", "valuesObject"], document: 0 };
  return [
    { ...ofLayer(defaults ?? unwritten), isFixed: !defaults, isDefault: true },
    ...layers.map(ofLayer),
    // An Application that has no values of its own yet can be given some.
    ...(layers.some(({ setting }) => setting) ? [] : [ofLayer(unwritten)]),
    ...parameters.map((parameter) => parameterSetter(parameter, settings)),
  ];
}
