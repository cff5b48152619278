// The schema of a form for a Helm release's values. It guides the form, and Helm itself has the last word when the change is proven.
import { readManifests } from "@/lib/manifests/read";
import type { Schema } from "@/lib/model/crd";
import { imagePartsOf } from "@/lib/model/helm-images";
import { isJsonObject, valueAt, type Json, type Path } from "@/lib/model/resource";
import { pick, textAt } from "@/lib/syncers/spec";

const mostDepth = 12;
/** A schema that refers to itself in several places would otherwise grow without end. The rest is edited as YAML. */
const mostFields = 3000;
const open = { "x-kubernetes-preserve-unknown-fields": true } as const;
const copiedKeywords = ["title", "description", "enum", "minimum", "maximum", "minLength", "maxLength", "pattern", "minItems", "maxItems"];

export interface ValuesSources {
  /** The release's values, with the chart's defaults. */
  values: Json | undefined;
  /** The chart's `values.schema.json`. */
  jsonSchema?: Json;
  /** The texts of its files of values, whose comments are the help. The first that has one counts. */
  texts?: string[];
}

/** The comment just above each key. */
function commentsIn(text: string): (path: Path) => string | undefined {
  const [document] = readManifests(text).documents;
  const lines = text.split(/\r?\n/);
  return (path) => {
    if (!document || valueAt(document.value, path) === undefined) return undefined;
    const above = lines.slice(0, document.locate(path, "key").line - 1);
    const comment = above.slice(above.findLastIndex((line) => !/^\s*#/.test(line) || line.includes("yaml-language-server")) + 1);
    // helm-docs starts a description with two dashes, and Bitnami's charts with @param and the key.
    return (
      comment
        .map((line) => line.replace(/^\s*#+\s*(--|@param \S+)?\s*/, ""))
        .join(" ")
        .trim() || undefined
    );
  };
}

function typeOf(value: Json | undefined): string | undefined {
  return value === undefined || value === null ? undefined : Array.isArray(value) ? "array" : typeof value;
}

export function valuesSchemaOf({ values, jsonSchema, texts = [] }: ValuesSources): Schema {
  const comments = texts.map(commentsIn);

  let fields = 0;

  function schemaAt(path: Path, value: Json | undefined, written: Json | undefined): Schema {
    const reference = textAt(written, "$ref");
    const stated = reference?.startsWith("#/") ? valueAt(jsonSchema, reference.split("/").slice(1)) : written;
    const statedType = valueAt(stated, ["type"]);
    const type =
      path.length > mostDepth || ++fields > mostFields
        ? undefined
        : typeof statedType === "string" && statedType !== "null"
          ? statedType
          : typeOf(value);
    const description = comments.map((commentAt) => commentAt(path)).find(Boolean);
    const schema: Schema = {
      description: path.length > 0 ? description : undefined,
      ...pick(stated, copiedKeywords),
      type,
      nullable: value === null || undefined,
    };
    if (type === "array") {
      const isText = Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === "string");
      return { ...schema, items: schemaAt([...path, 0], isText ? "" : undefined, valueAt(stated, ["items"])) };
    }
    if (type !== "object") return type ? schema : { ...schema, ...open };
    const named = valueAt(stated, ["properties"]);
    const keys = Object.keys({ ...(isJsonObject(value) ? value : {}), ...(isJsonObject(named) ? named : {}) });
    // Labels and annotations are keys that people choose, and not settings of the chart.
    if (keys.length === 0 || keys.some((key) => /[./]/.test(key))) return { ...schema, ...open };
    const imageParts = imagePartsOf(path.at(-1), value);
    // A tag that happens to be a number now says nothing about the next one.
    const exampleOf = (key: string): Json | undefined => (imageParts?.includes(key) ? undefined : valueAt(value, [key]));
    const properties = keys.map((key) => [key, schemaAt([...path, key], exampleOf(key), valueAt(named, [key]))]);
    return { ...schema, ...open, properties: Object.fromEntries(properties), ...(imageParts && { "x-slipway-image-parts": imageParts }) };
  }
  return schemaAt([], values ?? {}, jsonSchema);
}
