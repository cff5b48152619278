// The directories that the Argo CD and Flux objects in a checkout point at.
import picomatch from "picomatch";
import { groupOf, valueAt, type Resource } from "@/lib/model/resource";
import { expandTemplate, type SelectDirectories } from "./application-set";
import { applicationSources } from "./argo-cd";
import type { SyncSource } from "./contract";
import { kustomizationSource } from "./flux";

export interface SyncedDirectory extends SyncSource {
  path: string;
  /** The object that points at it, in words, such as "the Flux Kustomization apps". */
  origin?: string;
}

export function isSyncer({ apiVersion, kind }: Resource): boolean {
  return /^(argoproj\.io\/Application(Set)?|kustomize\.toolkit\.fluxcd\.io\/Kustomization)$/.test(`${groupOf(apiVersion)}/${kind}`);
}

export function isSyncerGroup(group: string): boolean {
  return /(^|\.)(argoproj|fluxcd)\.io$/.test(group);
}

function applicationSetSources(set: Resource, directories: string[]): SyncSource[] {
  const select: SelectDirectories = ({ include, exclude }) => {
    const isMatch = picomatch(include, { ignore: exclude });
    return directories.filter((directory) => isMatch(directory));
  };
  return applicationSources(valueAt(set.spec, ["template", "spec"]))
    .flatMap((template) => expandTemplate(set, template, select))
    .flatMap(({ path = "", ...source }) => {
      // A path that is nothing but an unknown parameter could be anywhere.
      const paths = path === "*" ? [] : path.includes("*") ? select({ include: [path], exclude: [] }) : [path];
      return paths.map((each) => ({ ...source, path: each }));
    });
}

/** `directories` are those of the checkout. A path that is not among them is taken to be in another repository. */
export function syncedDirectories(syncers: Resource[], directories: string[]): SyncedDirectory[] {
  const present = new Set(directories);
  return syncers.flatMap((syncer) => {
    const { kind, spec, metadata } = syncer;
    const isFlux = kind === "Kustomization";
    const origin = `the ${isFlux ? "Flux" : "Argo CD"} ${kind} ${metadata.name}`;
    const sources = isFlux
      ? [kustomizationSource(spec)]
      : kind === "Application"
        ? applicationSources(spec)
        : applicationSetSources(syncer, directories);
    return sources.flatMap(({ path, ...source }) => (path && present.has(path) ? [{ ...source, path, origin }] : []));
  });
}
