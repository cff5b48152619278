// The directories that a checkout's own Argo CD and Flux objects point at.
import { posix } from "node:path";
import picomatch from "picomatch";
import { settingsAt, stringsAt } from "@/lib/render/kustomize/references";
import { groupOf, isJsonObject, valueAt, type Json, type Resource } from "@/lib/model/resource";

/** A directory that something syncs to a cluster. */
export interface SyncedDirectory {
  path: string;
  recurse: boolean;
  /** Where resources that name no namespace go or, when `forced`, all of them. */
  namespace?: string;
  forced?: boolean;
  /** The cluster, as the syncer calls it. */
  destination?: string;
  /** What pointed at it, in words. */
  origin?: string;
}

type Parameters = Record<string, string>;

export function isSyncer({ apiVersion, kind }: Resource): boolean {
  return /^(argoproj\.io\/Application(Set)?|kustomize\.toolkit\.fluxcd\.io\/Kustomization)$/.test(`${groupOf(apiVersion)}/${kind}`);
}

function tidyPath(path: string): string {
  return posix.normalize(`./${path}`).replace(/\/$/, "");
}

function ofApplication(spec: Json | undefined, origin: string): SyncedDirectory[] {
  const sources = settingsAt(spec, "sources").length > 0 ? settingsAt(spec, "sources") : settingsAt(spec, "source");
  const [namespace] = stringsAt(spec, "destination.namespace");
  const destination = stringsAt(spec, "destination.name", "destination.server").find(
    (name) => !/^(in-cluster|https:\/\/kubernetes\.default\.svc)/.test(name),
  );
  return sources.flatMap((source) =>
    stringsAt(source, "path").map((path) => ({
      path: tidyPath(path),
      recurse: valueAt(source, ["directory", "recurse"]) === true,
      namespace,
      destination,
      origin,
    })),
  );
}

/** Both the Go-template names of a directory's parameters and the older ones. */
function directoryParameters(path: string): Parameters {
  const segments = path.split("/").flatMap((segment, index) => [
    [`path[${index}]`, segment],
    [`index .path.segments ${index}`, segment],
  ]);
  const basename = posix.basename(path);
  return { path, "path.path": path, "path.basename": basename, "path.basenameNormalized": basename, ...Object.fromEntries(segments) };
}

function filled(text: string, parameters: Parameters): string {
  return text.replace(/\{\{-?\s*\.?([^{}]*?)\s*-?\}\}/g, (whole, name: string) =>
    Object.hasOwn(parameters, name) ? parameters[name]! : whole,
  );
}

/** What a generator yields. One that needs a cluster or a forge yields a single empty set, and so leaves its placeholders open. */
function generated(generator: Json, directories: string[], known: Parameters = {}): Parameters[] {
  const elements = settingsAt(generator, "list.elements").filter(isJsonObject);
  if (elements.length > 0)
    return elements.map((element) => Object.fromEntries(Object.entries(element).map(([key, value]) => [key, String(value)])));
  const patterns = settingsAt(generator, "git.directories");
  if (patterns.length > 0) {
    const globs = (exclude: boolean): string[] =>
      patterns
        .filter((entry) => (valueAt(entry, ["exclude"]) === true) === exclude)
        .flatMap((entry) => stringsAt(entry, "path"))
        .map((path) => opened(filled(tidyPath(path), known)));
    const isMatch = picomatch(globs(false), { ignore: globs(true) });
    return directories.filter((directory) => isMatch(directory)).map(directoryParameters);
  }
  return settingsAt(generator, "matrix.generators").reduce<Parameters[]>(
    (sets, inner) => sets.flatMap((set) => generated(inner, directories, set).map((more) => ({ ...set, ...more }))),
    [{}],
  );
}

function opened(path: string): string {
  return path.replace(/\{\{.*?\}\}/g, "*");
}

function ofApplicationSet({ spec, metadata }: Resource, directories: string[]): SyncedDirectory[] {
  const sets = settingsAt(spec, "generators").flatMap((generator) => generated(generator, directories));
  const templates = ofApplication(valueAt(spec, ["template", "spec"]), `the Argo CD ApplicationSet ${metadata.name}`);
  return sets.flatMap((parameters) =>
    templates.flatMap((template) => {
      const settled = (text: string | undefined): string | undefined =>
        text && !filled(text, parameters).includes("{{") ? filled(text, parameters) : undefined;
      const path = opened(filled(template.path, parameters));
      const paths = path === "*" ? [] : path.includes("*") ? directories.filter((directory) => picomatch.isMatch(directory, path)) : [path];
      return paths.map((each) => ({
        ...template,
        path: each,
        namespace: settled(template.namespace),
        destination: settled(template.destination),
      }));
    }),
  );
}

/** `directories` are those of the checkout. A path that is not among them is in another repository. */
export function syncedDirectories(syncers: Resource[], directories: string[]): SyncedDirectory[] {
  const present = new Set(directories);
  return syncers
    .flatMap((syncer): SyncedDirectory[] => {
      const { kind, spec, metadata } = syncer;
      if (kind === "Application") return ofApplication(spec, `the Argo CD Application ${metadata.name}`);
      if (kind === "ApplicationSet") return ofApplicationSet(syncer, directories);
      const [[path = "."], [namespace]] = [stringsAt(spec, "path"), stringsAt(spec, "targetNamespace")];
      return [{ path: tidyPath(path), recurse: true, namespace, forced: true, origin: `the Flux Kustomization ${metadata.name}` }];
    })
    .filter(({ path }) => present.has(path));
}
