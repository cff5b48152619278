// What a Flux Kustomization reads, and what it does to the resources once they are built.
import { isJsonObject, valueAt, type JsonObject, type Resource } from "@/lib/model/resource";
import type { RepositoryRef, SyncInstructions } from "../contract";
import { listAt, normalisePath, pick, textAt } from "../spec";

export const fluxSettings = [
  "patches",
  "patchesStrategicMerge",
  "patchesJson6902",
  "images",
  "components",
  "ignoreMissingComponents",
  "targetNamespace",
  "namePrefix",
  "nameSuffix",
  "commonMetadata",
  "postBuild",
];

/** It leaves out the repository, which is in the object that `sourceRefOf` names. */
export function kustomizationSource({ metadata, spec }: Resource): SyncInstructions {
  return {
    syncer: { tool: "Flux", kind: "Kustomization", namespace: metadata.namespace ?? "", name: String(metadata.name) },
    path: normalisePath(textAt(spec, "path") ?? "."),
    recurses: true,
    namespace: textAt(spec, "targetNamespace"),
    overridesNamespace: true,
    remote: Boolean(valueAt(spec, ["kubeConfig"])),
    remoteCluster: textAt(spec, "kubeConfig", "secretRef", "name") ?? textAt(spec, "kubeConfig", "configMapRef", "name"),
    settings: pick(spec, fluxSettings),
    settingsPath: ["spec"],
    prunes: valueAt(spec, ["prune"]) === true,
  };
}

export function sourceRefOf({ metadata, spec }: Resource): { kind: string; namespace: string; name: string } {
  return {
    kind: textAt(spec, "sourceRef", "kind") ?? "GitRepository",
    namespace: textAt(spec, "sourceRef", "namespace") ?? metadata.namespace ?? "",
    name: textAt(spec, "sourceRef", "name") ?? "",
  };
}

/** What a GitRepository fetches. Its `ref` has several ways to say it, in this order of precedence. */
export function repositoryOfSource({ spec }: Resource): RepositoryRef {
  const revision = ["commit", "name", "semver", "tag", "branch"].map((key) => textAt(spec, "ref", key)).find(Boolean);
  return { repositoryUrl: textAt(spec, "url"), revision };
}

/** The ConfigMaps and Secrets that give variables, the stronger last. */
export function variableReferencesOf(settings: JsonObject): { kind: string; name: string; isOptional: boolean }[] {
  return listAt(settings, "postBuild", "substituteFrom").map((entry) => ({
    kind: textAt(entry, "kind") ?? "",
    name: textAt(entry, "name") ?? "",
    isOptional: valueAt(entry, ["optional"]) === true,
  }));
}

export function textValuesOf(map: unknown): Record<string, string> {
  return Object.fromEntries(Object.entries(isJsonObject(map) ? map : {}).map(([name, value]) => [name, String(value ?? "")]));
}

/** Unlike kustomize's common labels and annotations, these reach neither selectors nor pod templates. */
export function withCommonMetadata(resource: Resource, settings: JsonObject): Resource {
  if (!settings.commonMetadata) return resource;
  const metadata = { ...resource.metadata };
  for (const field of ["labels", "annotations"] as const) {
    const pairs = textValuesOf(valueAt(settings, ["commonMetadata", field]));
    if (Object.keys(pairs).length > 0) metadata[field] = { ...metadata[field], ...pairs };
  }
  return { ...resource, metadata };
}
