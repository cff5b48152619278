import { withValue } from "@/lib/manifests/edit";
import { isJsonObject, type Json, type JsonObject, type Path } from "@/lib/model/resource";
import { holdsOnlyText, isMap, printed, type Value } from "./go-template/values";
import { ExpansionError, fail } from "./limits";
import type { Parameters, Templates } from "./templates";

export interface GeneratorFiles {
  /** Undefined for another repository. Directories and files are all those of this repository at that revision. */
  at(
    repoUrl: string,
    revision: string,
  ): Promise<{ directories: string[]; files: string[]; read(path: string): Promise<Json[]> } | undefined>;
}

/** A value and its place: in the ApplicationSet, or else in a Git generator's file. */
export interface Written {
  file?: string;
  path: Path;
  value: Json | undefined;
}

/** What a generator gives for one Application. */
export interface ParameterSet {
  parameters: Parameters;
  /** The list elements and the files' objects that it was made from. */
  own: Written[];
  /** The generators' `values` and `elementsYaml`, which it shares with other Applications. */
  shared: Written[];
  isAssumed: boolean;
  generatedFor?: string;
  /** The parameters once that edit is made. It fails if the edit would change which Applications there are. */
  after(edit: Written): Parameters;
}

export interface GeneratorContext {
  templates: Templates;
  files: GeneratorFiles;
  excluded: Set<string>;
  /** The parameters of the matrices around this generator, outermost first. */
  outer: ParameterSet[];
  /** Clusters that the set names, and which are therefore assumed to exist. */
  namedClusters: { name: string; server: string }[];
}

export function parameterSet(
  derive: (edit?: Written) => Parameters,
  facts: Partial<Pick<ParameterSet, "own" | "shared" | "isAssumed" | "generatedFor">>,
): ParameterSet {
  return { own: [], shared: [], isAssumed: false, ...facts, parameters: derive(), after: derive };
}

export function parametersOf(set: ParameterSet, edit?: Written): Parameters {
  return edit ? set.after(edit) : set.parameters;
}

export function failAsAnotherApplication(): never {
  return fail("the edit changes which Applications there are");
}

export function childOf({ file, path, value }: Written, step: string | number): Written {
  const child = typeof value === "object" && value !== null && Object.hasOwn(value, step) ? (value as JsonObject)[step] : undefined;
  return { ...(file !== undefined && { file }), path: [...path, step], value: child };
}

export function valueAfter({ file, path, value }: Written, edit?: Written): Json | undefined {
  if (!edit || edit.file !== file || !path.every((step, index) => edit.path[index] === step)) return value;
  return withValue(value, edit.path.slice(path.length), edit.value);
}

/** A part of a generator, with the parameters of the matrices around it filled in. */
export function interpolated(written: Written, { templates, outer }: GeneratorContext, edit?: Written): Json | undefined {
  return outer.reduce((value, set) => templates.fill(value, parametersOf(set, edit)), valueAfter(written, edit));
}

/** A value that needs the generator's own parameters waits for them, whole. */
function withOuterParameters(text: string, parameters: Parameters, templates: Templates): string {
  try {
    return templates.fillText(text, parameters, "error");
  } catch (error) {
    if (error instanceof ExpansionError) return text;
    throw error;
  }
}

/** Adds a generator's `values`, which may use its other parameters. */
export function withValues(parameters: Parameters, values: Written, { templates, outer }: GeneratorContext, edit?: Written): Parameters {
  const written = valueAfter(values, edit);
  if (!isJsonObject(written) || Object.keys(written).length === 0) return parameters;
  const fields = Object.entries(written).map(([key, value]) => {
    if (typeof value !== "string") fail(`the value "${key}" is not text, and needs quotes`);
    const text = outer.reduce((each, set) => withOuterParameters(each, parametersOf(set, edit), templates), value);
    return [templates.isGo ? key : `values.${key}`, templates.fillText(text, parameters)];
  });
  return {
    ...parameters,
    ...(templates.isGo ? { values: { ...Object.fromEntries(fields), [holdsOnlyText]: true } } : Object.fromEntries(fields)),
  };
}

/** Every leaf as text, under a key such as `cluster.zones.0`. */
export function flattened(parameters: Parameters): Record<string, string> {
  const leaves = (key: string, value: Value): [string, string][] =>
    isMap(value) || Array.isArray(value)
      ? Object.entries(value).flatMap(([step, member]) => leaves(`${key}.${step}`, member))
      : [[key, printed(value)]];
  return Object.fromEntries(Object.entries(parameters).flatMap(([key, value]) => leaves(key, value)));
}
