import type { Schema } from "@/lib/model/crd";
import { isJsonObject, valueAt, type Json, type Path } from "@/lib/model/resource";
import { holdsImage } from "./images";
import { immutablePaths } from "./rules";
import { inSentence, labelFor, singular } from "./wording";

/** The hints in slipway.yaml with which a platform team arranges a kind's form. They refer to fields by `id`. */
export interface Hints {
  titles?: Record<string, string>;
  descriptions?: Record<string, string>;
  order?: string[];
  first?: string[];
  images?: string[];
  /** For a kind with so many fields that those beside the `first` ones stay folded, even with a value. */
  foldsRest?: boolean;
  /** The keys of a ConfigMap's `data` that hold a Helm release's values, with the form for each. */
  values?: Record<string, ValuesForm>;
}

export interface ValuesForm {
  schema: Schema;
  first: string[];
}

interface FieldBase {
  key: string;
  /** The dotted path, without list indexes or map keys. An item has the same id as its list. */
  id: string;
  label: string;
  /** The label in the middle of a sentence. A title that someone wrote keeps its capitals, since it may start with a name. */
  noun: string;
  schema: Schema;
  /** Whether the user must fill it in: the schema requires it and has no default. */
  required: boolean;
  /** Whether it is a list's item or a map's value. Clearing such a field keeps its row. */
  isItem: boolean;
  /** Whether the `first` hint names it. */
  first: boolean;
  folded?: boolean;
  /** Why it cannot change once it is set. */
  immutable?: string;
  /** For text that holds Helm values. */
  values?: ValuesForm;
}

export type Group = FieldBase & {
  shape: "group";
  fields: Field[];
  /** It also keeps fields that the schema does not name. */ open: boolean;
  /** The keys that are shown together as one image field. They are not among `fields`. */
  imageParts?: string[];
};
export type Collection = FieldBase & { shape: "list" | "map"; item: Field };
export type Leaf = FieldBase & { shape: "text" | "choice" | "image" | "free-form" };
export type Field = Group | Collection | Leaf;

interface BuildContext extends Pick<FieldBase, "key" | "id" | "label" | "noun" | "required" | "isItem"> {
  hints: Hints;
  /** The paths, relative to this field, that the rules of its ancestors make immutable. */
  inherited: { path: string[]; reason: string }[];
  /** The keys of the list that this field is an item of. */
  listKeys?: string[];
}

const strings: Schema = { type: "object", additionalProperties: { type: "string" } };

/** Adds `apiVersion`, `kind` and `metadata`, which every resource has and CRDs therefore leave out. */
export function withIdentity(schema: Schema, namespaced = true): Schema {
  const { apiVersion, kind, metadata, ...own } = schema.properties ?? {};
  const properties: Record<string, Schema> = {
    name: { type: "string", maxLength: 253, description: "It cannot be changed later.", ...metadata?.properties?.name },
    ...(namespaced && { namespace: { type: "string", maxLength: 63 } }),
    labels: { ...strings, description: "Short tags that selectors and tools find it by." },
    annotations: { ...strings, description: "Notes and settings for other tools." },
  };
  const identity = {
    apiVersion: { type: "string", ...apiVersion },
    kind: { type: "string", ...kind },
    metadata: { type: "object", properties },
  };
  return { ...schema, properties: { ...identity, ...own } };
}

function childrenOf(schema: Schema, { id, hints, inherited, listKeys = [] }: BuildContext): Field[] {
  const order = [...(hints.first ?? []), ...(hints.order ?? [])];
  const hinted = (field: Field): number => (order.includes(field.id) ? order.indexOf(field.id) : order.length);
  const rank = (field: Field): number => (listKeys.includes(field.key) ? 0 : field.first ? 1 : field.required ? 2 : 3);
  const fields = Object.entries(schema.properties ?? {}).map(([key, child]) => {
    const childId = id ? `${id}.${key}` : key;
    const title = hints.titles && Object.hasOwn(hints.titles, childId) ? hints.titles[childId] : child.title;
    const description = valueAt(hints.descriptions, [childId]);
    return build(typeof description === "string" ? { ...child, description } : child, {
      key,
      id: childId,
      label: title ?? labelFor(key),
      // A title may be a name, unless it only repeats the key.
      noun: title && title !== labelFor(key) ? title : inSentence(labelFor(key)),
      required: Boolean(schema.required?.includes(key)) && child.default === undefined,
      isItem: false,
      hints,
      inherited: inherited.filter(({ path }) => path[0] === key).map(({ path, reason }) => ({ path: path.slice(1), reason })),
    });
  });
  const leadsToFirst = hints.foldsRest && hints.first?.some((each) => each.startsWith(`${id}.`));
  for (const field of leadsToFirst ? fields : []) field.folded = !field.first;
  return fields.sort((one, other) => rank(one) - rank(other) || hinted(one) - hinted(other));
}

function build(schema: Schema, context: BuildContext): Field {
  const { key, id, label, noun, required, isItem, hints } = context;
  const inherited = [...context.inherited, ...immutablePaths(schema)];
  const immutable = inherited.find(({ path }) => path.length === 0)?.reason;
  const base = { key, id, label, noun, schema, required, isItem, immutable, first: !isItem && Boolean(hints.first?.includes(id)) };
  const open = Boolean(schema["x-kubernetes-preserve-unknown-fields"]) || schema.additionalProperties === true;
  const itemOf = (item: Schema): Field =>
    build(item, {
      key,
      id,
      label: singular(label),
      noun: singular(noun),
      required: false,
      isItem: true,
      hints,
      inherited: [],
      listKeys: schema["x-kubernetes-list-map-keys"],
    });

  // If a list preserves unknown fields, so do its items.
  if (schema.type === "array")
    return { ...base, shape: "list", item: itemOf({ ...schema.items, ...(open && { "x-kubernetes-preserve-unknown-fields": true }) }) };
  if (id === "data" && hints.values) {
    const fields = Object.entries(hints.values).map(([name, values]): Field => {
      return {
        ...base,
        shape: "free-form",
        key: name,
        id: `data.${name}`,
        label: name,
        noun: name,
        schema: { type: "string" },
        first: true,
        values,
      };
    });
    return { ...base, shape: "group", open: true, fields };
  }
  if (typeof schema.additionalProperties === "object") return { ...base, shape: "map", item: itemOf(schema.additionalProperties) };
  if (schema.type === "object" ? !open || schema.properties : !schema.type && schema.properties) {
    const known = schema["x-kubernetes-embedded-resource"] ? withIdentity(schema) : schema;
    const imageParts = schema["x-slipway-image-parts"];
    const fields = childrenOf(known, { ...context, inherited }).filter((field) => !imageParts?.includes(field.key));
    return { ...base, shape: "group", open, fields, ...(imageParts && { imageParts }) };
  }
  if (schema.type === "object" || !(schema.type || schema["x-kubernetes-int-or-string"])) return { ...base, shape: "free-form" };
  if (schema.enum || schema.type === "boolean") return { ...base, shape: "choice" };
  return { ...base, shape: holdsImage(schema, id, hints.images) ? "image" : "text" };
}

export function fieldOf(schema: Schema, hints: Hints = {}): Field {
  return build(schema, { key: "", id: "", label: "", noun: "", required: true, isItem: false, hints, inherited: [] });
}

export function childOf(field: Field | undefined, step: Path[number]): Field | undefined {
  if (field?.shape === "group") return field.fields.find(({ key }) => key === step);
  return field && "item" in field ? field.item : undefined;
}

export function fieldAt(root: Field, path: Path): Field | undefined {
  return path.reduce<Field | undefined>(childOf, root);
}

/** The named fields directly inside a field, looking through lists and maps. */
export function fieldsIn(field: Field): Field[] {
  if (field.shape === "group") return field.fields;
  return "item" in field ? fieldsIn(field.item) : [];
}

export function isSplitImage(field: Field): field is Group {
  return field.shape === "group" && field.imageParts !== undefined;
}

export function isScalar({ shape }: Field): boolean {
  return shape === "text" || shape === "choice" || shape === "image";
}

/** Whether the field's control can show the value. A value that it cannot show is kept until the user removes it. */
export function fits(field: Field, value: Json | undefined): boolean {
  // A key with nothing after it is null, which the API server reads as unset unless the field is nullable.
  if (value === undefined || value === null || field.shape === "free-form") return true;
  if (isScalar(field)) return typeof value !== "object";
  return field.shape === "list" ? Array.isArray(value) : isJsonObject(value);
}

/** The entries of an object that its group has no field for. */
export function unknownEntries({ fields, imageParts = [] }: Group, value: Json | undefined): [string, Json][] {
  const entries = Object.entries(isJsonObject(value) ? value : {}) as [string, Json][];
  return entries.filter(([key]) => !imageParts.includes(key) && !fields.some((field) => field.key === key));
}
