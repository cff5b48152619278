import { overlaps } from "@/lib/manifests/value-changes";
import { isJsonObject, valueAt, type Json, type Path } from "@/lib/model/resource";
import { settingsAt, stringsAt } from "@/lib/render/kustomize/references";
import { matchesTarget } from "@/lib/render/kustomize/target";
import type { Origin } from "@/lib/render/origins";
import type { Layer } from "@/lib/render/renderer";
import { locationBelow, type Location } from "../edit/draft";
import { candidateAt, documentsNamed, fieldOf, itemsOf, listedIn, type WrittenValue } from "./patches";
import type { Setter } from "./setters";
import type { UnitContext } from "./unit-context";

/** Reads a replacement's notation, such as `spec.env.[name=MODE].value` or `metadata.labels.[example.io/tier]`, against a resource. */
function pathOf(notation: string, resource: unknown): Path {
  const path: Path = [];
  for (const word of notation.match(/\[[^\]]*\]|(\\\.|[^.])+/g) ?? []) {
    const step = word.replace(/^\[|\]$/g, "").replaceAll("\\.", ".");
    const parent = valueAt(resource, path);
    if (!Array.isArray(parent)) path.push(step);
    else if (/^\d+$/.test(step)) path.push(Number(step));
    else {
      const [key = "", value] = step.split("=");
      const index = parent.findIndex((item) => String(key ? valueAt(item, [key]) : item) === value);
      // A wildcard reaches every item.
      if (index < 0) return path;
      path.push(index);
    }
  }
  return path;
}

function selects(selector: Json | undefined, layer: Layer, origin: Origin): boolean {
  return (
    isJsonObject(selector) && origin.source.chain.includes(layer) && matchesTarget(selector, candidateAt({ layer, isLate: true }, origin))
  );
}

async function replacementsOf(context: UnitContext, layer: Layer): Promise<WrittenValue[]> {
  const replacements: WrittenValue[] = [];
  for (const item of listedIn(layer, "replacements")) {
    const reference = valueAt(item.value, ["path"]);
    const documents = reference ? await documentsNamed(context, layer, reference) : [item];
    replacements.push(...documents.flatMap((document) => (Array.isArray(document.value) ? itemsOf(document) : [document])));
  }
  return replacements;
}

const sourceFieldOf = (replacement: Json): string => stringsAt(replacement, "source.fieldPath")[0] ?? "metadata.name";

/** Where the copied value is written, unless that is a resource which is deployed, and so must stay as it is. */
function sourceLocationOf({ origins }: UnitContext, layer: Layer, replacement: WrittenValue): Location | undefined {
  const literal = fieldOf(replacement, "sourceValue");
  if (literal.value !== undefined) return literal.location;
  const origin = origins.find((each) => selects(valueAt(replacement.value, ["source"]), layer, each));
  if (!origin?.written.metadata.annotations?.["config.kubernetes.io/local-config"]) return undefined;
  const location = { file: origin.source.path, document: origin.index, path: [] };
  return locationBelow(location, ...pathOf(sourceFieldOf(replacement.value), origin.written));
}

/** The piece of a text that a target's `delimiter` and `index` stand for. */
function pieceOf(whole: Json | undefined, target: Json): Json | undefined {
  const [delimiter] = stringsAt(target, "options.delimiter");
  return delimiter ? String(whole).split(delimiter)[Number(valueAt(target, ["options", "index"]) ?? 0)] : whole;
}

/** A layer's `replacements` that write to the target. One that copies within the target follows from its own fields, and is left out. */
export async function replacementSetters(context: UnitContext, layer: Layer, origin: Origin): Promise<Setter[]> {
  const setters: Setter[] = [];
  for (const replacement of await replacementsOf(context, layer)) {
    if (selects(valueAt(replacement.value, ["source"]), layer, origin)) continue;
    const targets = settingsAt(replacement.value, "targets");
    const writesTo = (target: Json, other: Origin): boolean =>
      selects(valueAt(target, ["select"]), layer, other) && !settingsAt(target, "reject").some((each) => selects(each, layer, other));
    const location = sourceLocationOf(context, layer, replacement);
    const isShared = (): boolean => context.origins.some((other) => other !== origin && targets.some((target) => writesTo(target, other)));
    for (const target of targets.filter((each) => writesTo(each, origin))) {
      const fields = stringsAt(target, "fieldPaths").map((notation) => pathOf(notation, context.rendered));
      setters.push({
        location: location ?? replacement.location,
        isFixed: !location,
        isDedicated: false,
        isShared,
        acceptsAnyField: false,
        sets: ({ path, before, after }) =>
          fields.some((field) => overlaps(field, path)) && (before === after || pieceOf(before, target) !== pieceOf(after, target)),
        revised(old, { after }) {
          const piece = pieceOf(after, target) ?? old;
          // Kustomize gives a copied text the type of the field that it lands in, and a ConfigMap holds only text.
          return typeof old === "string" && typeof piece !== "object" ? String(piece) : piece;
        },
      });
    }
  }
  return setters;
}

/** The target's fields that replacements copy elsewhere. */
export async function copiedFieldsOf(context: UnitContext): Promise<Path[]> {
  const fields: Path[] = [];
  for (const layer of context.origin?.source.chain ?? []) {
    for (const { value } of await replacementsOf(context, layer))
      if (selects(valueAt(value, ["source"]), layer, context.origin!)) fields.push(pathOf(sourceFieldOf(value), context.rendered));
  }
  return fields;
}
