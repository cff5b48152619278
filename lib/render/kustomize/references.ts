import { readManifests } from "@/lib/manifests/read";
import { isJsonObject, isResource, type Json, type JsonObject } from "@/lib/model/resource";

export const kustomizationNames = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** The values at a dotted path, through any lists. Like kustomize, it takes keys in any case. */
export function settingsAt(value: Json | undefined, path: string): Json[] {
  if (Array.isArray(value)) return value.flatMap((item) => settingsAt(item, path));
  if (path === "") return value === undefined || value === null ? [] : [value];
  if (!isJsonObject(value)) return [];
  const length = path.includes(".") ? path.indexOf(".") : path.length;
  const isNamed = (key: string): boolean => key.length === length && path.toLowerCase().startsWith(key.toUpperCase().toLowerCase());
  return Object.keys(value)
    .filter(isNamed)
    .flatMap((key) => settingsAt(value[key], path.slice(length + 1)));
}

export function stringsAt(value: Json | undefined, ...paths: string[]): string[] {
  return paths.flatMap((path) => settingsAt(value, path).map(String)).filter(Boolean);
}

/** Several fields take either a path or the YAML itself. */
export function inlineDocuments(reference: string): Json[] | undefined {
  if (!/^\s*\{|\n/.test(reference)) return undefined;
  const values = readManifests(reference).documents.map(({ value }) => value);
  return values.length > 0 && values.every(isResource) ? values : undefined;
}

function generatorFiles(generator: Json): string[] {
  return [...stringsAt(generator, "files").map((source) => source.slice(source.indexOf("=") + 1)), ...stringsAt(generator, "envs", "env")];
}

/** What a kustomization loads beside its resources, components and plugins. */
export function filesNamedBy(kustomization: Json): string[] {
  return [
    ...stringsAt(kustomization, "patches.path", "patchesJson6902.path", "replacements.path", "configurations", "crds", "openapi.path"),
    ...stringsAt(kustomization, "patchesStrategicMerge").filter((reference) => !inlineDocuments(reference)),
    ...["configMapGenerator", "secretGenerator"].flatMap((field) => settingsAt(kustomization, field)).flatMap(generatorFiles),
  ];
}

/** What a built-in transformer or generator loads. */
export function filesNamedByPlugin(plugin: Json): string[] {
  const paths = stringsAt(plugin, "paths").filter((reference) => !inlineDocuments(reference));
  return [...paths, ...stringsAt(plugin, "path", "replacements.path", "targetFilePath"), ...generatorFiles(plugin)];
}

export function isRemote(reference: string): boolean {
  return /^([a-z][a-z\d+.-]*:\/\/|git::|gh:|github\.com[/:]|[\w.-]+@[^/]*[:/])/i.test(reference);
}

/** A prefix ends at a separator, so allowing `https://git.example/acme` does not allow `https://git.example/acme-fake`. */
export function isAllowedRemote(reference: string, prefixes: string[]): boolean {
  if (/\.\.|%2e|\\/i.test(reference)) return false;
  return prefixes.some(
    (prefix) => reference.startsWith(prefix) && (prefix.endsWith("/") || /^(\.git)?([/?]|$)/.test(reference.slice(prefix.length))),
  );
}

/** Returns the same object when it names no remote base. */
export function withoutRemotes(kustomization: JsonObject): JsonObject {
  const fields = ["resources", "bases", "components"].filter((field) => stringsAt(kustomization, field).some(isRemote));
  const local = fields.map((field) => [field, stringsAt(kustomization, field).filter((reference) => !isRemote(reference))]);
  return fields.length === 0 ? kustomization : { ...kustomization, ...Object.fromEntries(local) };
}
