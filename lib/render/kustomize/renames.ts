import { valueAt, type Json, type Resource } from "@/lib/model/resource";
import type { Layer } from "../renderer";
import { stringsAt } from "./references";
import { matchesTarget, type Identity } from "./target";

/** A patch that gives its targets another name or namespace. */
export interface Rename {
  target: Json | undefined;
  field: keyof Identity;
  value: string;
  /** It runs after its layer's own namespace, prefix and suffix. */
  isLate: boolean;
}

/** What the documents of one entry of `patches` or `patchesJson6902` rename. */
export function renamesIn(entry: Json, documents: Json[], isLate: boolean): Rename[] {
  const target = valueAt(entry, ["target"]);
  const mergesName = target !== undefined && stringsAt(entry, "options.allowNameChange").includes("true");
  return documents.flatMap((document): Rename[] => {
    if (!Array.isArray(document))
      return mergesName ? stringsAt(document, "metadata.name").map((value) => ({ target, field: "name", value, isLate })) : [];
    return document.flatMap((operation) => {
      const field = (["name", "namespace"] as const).find((each) => valueAt(operation, ["path"]) === `/metadata/${each}`);
      const value = valueAt(operation, ["value"]);
      return field && typeof value === "string" && valueAt(operation, ["op"]) !== "test" ? [{ target, field, value, isLate }] : [];
    });
  });
}

function renamed({ apiVersion, kind, metadata }: Resource, identity: Identity, renames: Rename[]): Identity {
  const candidate = { apiVersion, kind, labels: [metadata.labels ?? {}], annotations: [metadata.annotations ?? {}] };
  return renames.reduce(
    (current, { target, field, value }) =>
      matchesTarget(target, { ...candidate, identities: [metadata, current] }) ? { ...current, [field]: value } : current,
    identity,
  );
}

export function affixesOf({ settings }: Layer): [prefix: string, suffix: string] {
  return [stringsAt(settings, "namePrefix").join(""), stringsAt(settings, "nameSuffix").join("")];
}

/** A document's name and namespace once it has passed through those layers. */
export function identityAfter(written: Resource, layers: Layer[]): Identity {
  let identity = { name: written.metadata.name, namespace: written.metadata.namespace ?? "" };
  for (const layer of layers) {
    const renames = (isLate: boolean): Rename[] => layer.renames.filter((rename) => rename.isLate === isLate);
    const { name, namespace } = renamed(written, identity, renames(false));
    identity = { name: affixesOf(layer).join(name), namespace: stringsAt(layer.settings, "namespace")[0] ?? namespace };
    identity = renamed(written, identity, renames(true));
  }
  return identity;
}
