// An ApplicationSet in a cluster will read folders that do not exist yet. This tells which, from its globs alone and with no files.
import { posix } from "node:path";
import { isJsonObject, valueAt, type Json, type Resource } from "@/lib/model/resource";
import { listAt, normalisePath, textAt } from "../spec";

type Parameters = Record<string, string>;

/** Gives the directories that a Git directory generator's globs select. */
type SelectDirectories = (globs: { include: string[]; exclude: string[] }) => string[];

/** Has both the Go-template names of the parameters and the older ones. */
function directoryParameters(path: string): Parameters {
  const segments = path.split("/").flatMap((segment, index) => [
    [`path[${index}]`, segment],
    [`index .path.segments ${index}`, segment],
  ]);
  const basename = posix.basename(path);
  return { path, "path.path": path, "path.basename": basename, "path.basenameNormalized": basename, ...Object.fromEntries(segments) };
}

function fillIn(template: string, parameters: Parameters): string {
  return template.replace(/\{\{-?\s*\.?([^{}]*?)\s*-?\}\}/g, (placeholder, name: string) =>
    Object.hasOwn(parameters, name) ? parameters[name]! : placeholder,
  );
}

function fillInAsGlob(template: string, parameters: Parameters): string {
  return fillIn(template, parameters).replace(/\{\{.*?\}\}/g, "*");
}

/** A generator that needs a cluster or a forge yields one empty set of parameters, which leaves its placeholders unfilled. */
function parametersOf(generator: Json, select: SelectDirectories, inherited: Parameters = {}): Parameters[] {
  const elements = listAt(generator, "list", "elements").filter(isJsonObject);
  if (elements.length > 0)
    return elements.map((element) => Object.fromEntries(Object.entries(element).map(([key, value]) => [key, String(value)])));
  const patterns = listAt(generator, "git", "directories");
  if (patterns.length > 0) {
    const globs = (excluded: boolean): string[] =>
      patterns
        .filter((pattern) => (valueAt(pattern, ["exclude"]) === true) === excluded)
        .flatMap((pattern) => textAt(pattern, "path") ?? [])
        .map((path) => fillInAsGlob(normalisePath(path), inherited));
    return select({ include: globs(false), exclude: globs(true) }).map(directoryParameters);
  }
  // The first generator of a merge decides which Applications there are. The others only override their parameters.
  const [mergeBase] = listAt(generator, "merge", "generators");
  if (mergeBase) return parametersOf(mergeBase, select, inherited);
  return listAt(generator, "matrix", "generators").reduce<Parameters[]>(
    (sets, inner) => sets.flatMap((set) => parametersOf(inner, select, set).map((more) => ({ ...set, ...more }))),
    [{}],
  );
}

/** Globs of the folders that the set will read once they exist. Only a Git directory generator picks up new folders. */
export function generatedGlobs({ spec }: Resource, template: string): { include: string[]; exclude: string[] } {
  const pathsFor = (select: SelectDirectories): string[] =>
    listAt(spec, "generators").flatMap((generator) =>
      parametersOf(generator, select).map((parameters) => normalisePath(fillInAsGlob(template, parameters))),
    );
  const fromOtherGenerators = pathsFor(() => []);
  const include = pathsFor((globs) => globs.include);
  return {
    include: include.filter((glob) => !fromOtherGenerators.includes(glob)),
    exclude: pathsFor((globs) => globs.exclude).filter((glob) => !include.includes(glob)),
  };
}
