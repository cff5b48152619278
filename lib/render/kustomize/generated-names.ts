// Kustomize ends a generated ConfigMap's or Secret's name in a hash of its content, and rewrites every reference to it.
import { hashSuffix, withoutHash } from "@/lib/model/generated-name";
import { mapStrings } from "@/lib/model/json-walk";
import type { Resource } from "@/lib/model/resource";
import type { Inputs, Layer } from "../renderer";
import { stringsAt } from "./references";

export function generatorNamesIn({ settings }: Layer): string[] {
  return stringsAt(settings, "configMapGenerator.name", "secretGenerator.name");
}

export function hasGenerators({ layers }: Inputs): boolean {
  return layers.some((layer) => generatorNamesIn(layer).length > 0 || stringsAt(layer.settings, "generators").length > 0);
}

/** Whether the resource's own name is one of its unit's hashed names. */
export function isGenerated({ resource, generatedNames }: { resource: Resource; generatedNames?: string[] }): boolean {
  return generatedNames?.includes(resource.metadata.name) ?? false;
}

/** The hashed names among a unit's resources. Only these are taken for hashes, since an image's tag can end the same way. */
export function generatedNamesIn(inputs: Inputs, resources: Resource[]): string[] {
  if (!hasGenerators(inputs)) return [];
  const isHashed = ({ apiVersion, kind, metadata }: Resource): boolean =>
    apiVersion === "v1" && ["ConfigMap", "Secret"].includes(kind) && hashSuffix.test(metadata.name);
  return resources.filter(isHashed).map(({ metadata }) => metadata.name);
}

/** The value with those names as a file would have them, whichever hash they end in. */
export function withoutHashes<Value>(value: Value, names: string[] = []): Value {
  const stems = new Set(names.map(withoutHash));
  return stems.size === 0 ? value : mapStrings(value, (text) => (stems.has(withoutHash(text)) ? withoutHash(text) : text));
}

/** The value with each of those names ending in the hash that it has in `names`. With `known`, other generated names lose theirs. */
export function withHashes<Value>(value: Value, names: string[] = [], known: string[] = []): Value {
  const current = new Map([...known.map(withoutHash), ...names].map((name) => [withoutHash(name), name]));
  return current.size === 0
    ? value
    : mapStrings(value, (text) => (hashSuffix.test(text) ? (current.get(withoutHash(text)) ?? text) : text));
}
