// Helm values that are the text of one field, as in a ConfigMap that a HelmRelease takes its values from.
import { editManifest } from "@/lib/manifests/edit";
import { readManifests } from "@/lib/manifests/read";
import { toYaml } from "@/lib/manifests/write";
import { isJsonObject, type Json, type JsonObject } from "@/lib/model/resource";

/** Undefined unless the text is one map of values, or has none. */
export function readValues(text: Json | undefined): JsonObject | undefined {
  if (typeof text !== "string") return undefined;
  const { documents, errors } = readManifests(text);
  const { value = {} } = documents[0] ?? {};
  return errors.length === 0 && documents.length <= 1 && isJsonObject(value) ? value : undefined;
}

export function withValuesWritten(text: string, values: JsonObject): string {
  if (readManifests(text).documents.length > 0) return editManifest(text, 0, values);
  return Object.keys(values).length > 0 ? text.replace(/(?<=[^\n])$/, "\n") + toYaml(values) : text;
}
