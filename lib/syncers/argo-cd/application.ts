// What an Argo CD Application reads, and the settings that it renders each source with.
import picomatch from "picomatch";
import { leavesOf } from "@/lib/model/json-walk";
import { pathFrom } from "@/lib/model/paths";
import { valueAt, type Json, type JsonObject, type Path, type Resource } from "@/lib/model/resource";
import type { RepositoryRef, SyncInstructions } from "../contract";
import { listAt, normalisePath, pick, textAt } from "../spec";

export const resourcesFinalizer = "resources-finalizer.argocd.argoproj.io";
const imageList = "argocd-image-updater.argoproj.io/image-list";

/** The annotations that Slipway reads of a syncer. The others can be large, and change often. */
export function annotationsRead({ metadata: { annotations } }: Resource): Record<string, string> | undefined {
  return annotations?.[imageList] ? { [imageList]: annotations[imageList] } : undefined;
}

export const toolSettings = ["helm", "kustomize", "directory", "plugin"];

/** The tools that a source asks for. Argo CD drops settings that say nothing, such as `directory: {recurse: false}`, and then detects the tool. */
export function statedTools(settings: JsonObject): string[] {
  const saysSomething = ([, value]: [Path, Json | undefined]): boolean => typeof value !== "object" && Boolean(value);
  return toolSettings.filter((tool) => settings[tool] && (tool === "plugin" || leavesOf(settings[tool]).some(saysSomething)));
}

function sourcePathsOf(application: Resource): Path[] {
  if (valueAt(application, ["spec", "sourceHydrator", "drySource"])) return [["spec", "sourceHydrator", "drySource"]];
  const sources = listAt(application, "spec", "sources");
  return sources.length > 0 ? sources.map((_, index) => ["spec", "sources", index]) : [["spec", "source"]];
}

function repositoryOf(source: unknown): RepositoryRef {
  return { repositoryUrl: textAt(source, "repoURL"), revision: textAt(source, "targetRevision") };
}

/** One for each source, in their order. A source that is only there to lend its value files has neither `path` nor `chart`. */
export function applicationSources(application: Resource): SyncInstructions[] {
  const { spec, metadata } = application;
  const remoteCluster = [textAt(spec, "destination", "name"), textAt(spec, "destination", "server")].find(
    (cluster) => cluster && cluster !== "in-cluster" && !cluster.startsWith("https://kubernetes.default.svc"),
  );
  const paths = sourcePathsOf(application);
  const sources = paths.map((path) => valueAt(application, path));
  const lenders = sources.filter((source) => textAt(source, "ref")).map((source) => [textAt(source, "ref")!, repositoryOf(source)]);
  const releases = sources.filter((source) => textAt(source, "chart") ?? valueAt(source, ["helm"]));
  return sources.map((source, index) => {
    const [path, chart] = [textAt(source, "path"), textAt(source, "chart")];
    return {
      syncer: { tool: "Argo CD", kind: "Application", namespace: metadata.namespace ?? "", name: String(metadata.name) },
      ...repositoryOf(source),
      path: path && !chart ? normalisePath(path) : undefined,
      chart,
      releaseSuffix: releases.indexOf(source) > 0 ? `-${releases.indexOf(source) + 1}` : undefined,
      refs: lenders.length > 0 ? Object.fromEntries(lenders) : undefined,
      recurses: valueAt(source, ["directory", "recurse"]) === true,
      namespace: textAt(spec, "destination", "namespace"),
      remote: remoteCluster !== undefined,
      remoteCluster,
      settings: pick(source, toolSettings),
      settingsPath: paths[index]!,
      refusesEmpty: valueAt(spec, ["syncPolicy", "automated", "allowEmpty"]) !== true,
      prunes:
        valueAt(spec, ["syncPolicy", "automated", "prune"]) === true && valueAt(spec, ["syncPolicy", "automated", "enabled"]) !== false,
      hasImageUpdater: Boolean(metadata.annotations?.[imageList]),
      cascades: listAt(application, "metadata", "finalizers").some((finalizer) => String(finalizer).startsWith(resourcesFinalizer)),
    };
  });
}

/** The files in a source's directory that override its settings, the stronger last. */
export function overrideFileNames({ syncer: { namespace, name } }: SyncInstructions): string[] {
  // An Application outside Argo CD's own namespace is known by its namespace as well.
  return [".argocd-source.yaml", `.argocd-source-${name}.yaml`, `.argocd-source-${namespace}_${name}.yaml`];
}

/** Argo CD's `*` does not stop at a slash here, and braces may hold a single choice. */
function globOf(pattern: string): (path: string) => boolean {
  return picomatch(pattern.replace(/\{([^,{}]*)\}/g, "$1"), { bash: true, dot: true, nonegate: true, noextglob: true });
}

/** Which files `directory.include` and `directory.exclude` let through, by their paths within the source's directory. */
export function directoryFilter(settings: JsonObject): (path: string) => boolean {
  const [include, exclude] = ["include", "exclude"].map((key) => textAt(settings, "directory", key)).map((glob) => glob && globOf(glob));
  return (path) => !(exclude && exclude(path)) && (!include || include(path));
}

/** Where a file that a Helm source names is in the repository. It is undefined for one that is in a remote chart, or elsewhere. */
export function helmFilePath({ path, refs = {} }: SyncInstructions, reference: string): string | undefined {
  const [, ref, rest] = /^\$([^/]+)\/(.*)$/.exec(reference) ?? [];
  if (ref !== undefined) return Object.hasOwn(refs, ref) ? pathFrom(".", rest!) : undefined;
  if (path === undefined || reference.includes("://")) return undefined;
  return reference.startsWith("/") ? pathFrom(".", `.${reference}`) : pathFrom(path, reference);
}

export function valueFilesOf(settings: JsonObject): string[] {
  return listAt(settings, "helm", "valueFiles").map(String);
}

/** Whether the resource's sync options forbid that, or want it confirmed first. */
export function optsOutOf(removal: "Prune" | "Delete", { metadata }: Resource): boolean {
  return new RegExp(`\\b${removal}=(false|confirm)\\b`).test(String(metadata.annotations?.["argocd.argoproj.io/sync-options"]));
}

/** Whether the resource keeps running once the Application that applied it is deleted. */
export function outlivesApplication(resource: Resource, { cascades }: SyncInstructions): boolean {
  return !cascades || optsOutOf("Delete", resource);
}
