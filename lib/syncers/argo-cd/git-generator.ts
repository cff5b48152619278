import { posix } from "node:path";
import { deepEqual } from "fast-equals";
import pLimit from "p-limit";
import { isPortalError } from "@/lib/model/errors";
import { isJsonObject, valueAt, type Json, type JsonObject } from "@/lib/model/resource";
import { compileGlob, type Glob } from "../go-glob";
import { listAt, normalisePath, textAt } from "../spec";
import { normalizeName } from "./go-template/text-functions";
import { checkCount, fail, type Budget } from "./limits";
import {
  childOf,
  failAsAnotherApplication,
  flattened,
  interpolated,
  parameterSet,
  valueAfter,
  withValues,
  type GeneratorContext,
  type GeneratorFiles,
  type ParameterSet,
  type Written,
} from "./parameter-set";
import type { Parameters } from "./templates";

type Repository = NonNullable<Awaited<ReturnType<GeneratorFiles["at"]>>>;

const concurrentReads = 16;

/** A matrix asks again for each of its outer parameters, so the paths are listed and sorted only once. */
export function withSortedPaths(files: GeneratorFiles): GeneratorFiles {
  const known = new Map<string, Promise<Repository | undefined>>();
  const load = async (repoUrl: string, revision: string): Promise<Repository | undefined> => {
    const repository = await files.at(repoUrl, revision);
    if (!repository) return undefined;
    // Argo CD does not look inside a directory whose name starts with a dot.
    const directories = repository.directories.filter((path) => path && !/(^|\/)\./.test(path)).sort();
    return { directories, files: repository.files.toSorted(), read: (path) => repository.read(path) };
  };
  return {
    at(repoUrl, revision) {
      const key = `${repoUrl}\n${revision}`;
      if (!known.has(key)) known.set(key, load(repoUrl, revision));
      return known.get(key)!;
    },
  };
}

/** Argo CD gives a file pattern to `git ls-files`, where `*` also matches slashes and a directory stands for all that it holds. */
function fileGlobs(pattern: string): (Glob | undefined)[] {
  const glob = normalisePath(pattern).replaceAll("[!", "[^");
  return [compileGlob(glob === "." ? "*" : glob), /[*?[]/.test(glob) ? undefined : compileGlob(`${glob}/*`)];
}

function pathsStartingWith(sorted: string[], prefix: string): string[] {
  const firstFrom = (bound: string): number => {
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = sorted[middle]! < bound ? [middle + 1, high] : [low, middle];
    }
    return low;
  };
  return sorted.slice(firstFrom(prefix), firstFrom(`${prefix}\uffff`));
}

function select(
  sorted: string[],
  items: Json[],
  globsOf: (pattern: string) => (Glob | undefined)[],
  budget: Budget,
): Record<"kept" | "dropped", string[]> {
  const matching = (isExclusion: boolean): Set<string> => {
    const patterns = items
      .filter((item) => (valueAt(item, ["exclude"]) === true) === isExclusion)
      .flatMap((item) => textAt(item, "path") ?? []);
    const globs = patterns.flatMap(globsOf).filter((glob) => glob !== undefined);
    const matches = (glob: Glob): string[] => {
      const candidates = pathsStartingWith(sorted, glob.prefix);
      budget.spend(candidates.length * 10);
      return candidates.filter(glob.matches);
    };
    return new Set(globs.flatMap(matches));
  };
  const [included, excluded] = [[...matching(false)].sort(), matching(true)];
  return { kept: included.filter((path) => !excluded.has(path)), dropped: included.filter((path) => excluded.has(path)) };
}

function pathParameters(directory: string, filename: string | undefined, prefix: string | undefined, isGo: boolean): Parameters {
  const basename = posix.basename(directory);
  const segments = directory.split("/");
  const names = {
    basename,
    basenameNormalized: normalizeName(basename),
    ...(filename && { filename, filenameNormalized: normalizeName(filename) }),
  };
  if (isGo) {
    const path = { path: directory, segments, ...names };
    return prefix ? { [prefix]: { path } } : { path };
  }
  const key = prefix ? `${prefix}.path` : "path";
  const parameters: Parameters = { [key]: directory };
  for (const [name, value] of Object.entries(names)) parameters[`${key}.${name}`] = value;
  for (const [index, segment] of segments.entries()) parameters[`${key}[${index}]`] = segment;
  return parameters;
}

/** Argo CD reads only the first document, which is an object or a list of them. */
async function objectsIn(repository: Repository, file: string): Promise<Written[]> {
  const [document] = await repository.read(file).catch((error: unknown) => {
    if (!isPortalError(error, "refused")) throw error;
    return fail(`${file} cannot be read (${error.message.replace(/\.$/, "")})`);
  });
  const whole: Written = { file, path: [], value: document ?? {} };
  const objects = Array.isArray(document) ? document.map((_, index) => childOf(whole, index)) : [whole];
  return objects.every(({ value }) => isJsonObject(value)) ? objects : fail(`${file} holds neither an object nor a list of objects`);
}

export async function gitParameters(generator: Written, context: GeneratorContext): Promise<ParameterSet[]> {
  const { isGo, budget } = context.templates;
  const { values: _values, template: _template, ...selection } = generator.value as JsonObject;
  const selectionAfter = (edit?: Written): Json | undefined => interpolated({ ...generator, value: selection }, context, edit);
  const settings = selectionAfter();
  const repoUrl = textAt(settings, "repoURL") ?? fail("its Git generator has no repoURL");
  const repository = await context.files.at(repoUrl, textAt(settings, "revision") ?? "HEAD");
  // The URL is not shown, since it may hold a token.
  if (!repository) fail("its Git generator reads another repository");
  const prefix = textAt(settings, "pathParamPrefix");
  const values = childOf(generator, "values");
  const shared = [values];
  const setFor = (generatedFor: string, own: Written[], parameters: (edit?: Written) => Parameters): ParameterSet =>
    parameterSet(
      (edit) =>
        edit && !deepEqual(selectionAfter(edit), settings)
          ? failAsAnotherApplication()
          : withValues(parameters(edit), values, context, edit),
      { own, shared, generatedFor },
    );

  const [directories, files] = [listAt(settings, "directories"), listAt(settings, "files")];
  if (directories.length > 0) {
    const { kept, dropped } = select(repository.directories, directories, (pattern) => [compileGlob(pattern, "/")], budget);
    checkCount(kept.length);
    for (const directory of dropped) context.excluded.add(directory);
    return kept.map((directory) => setFor(directory, [], () => pathParameters(directory, undefined, prefix, isGo)));
  }
  if (files.length === 0) fail("its Git generator has neither directories nor files");
  const { kept } = select(repository.files, files, fileGlobs, budget);
  checkCount(kept.length);
  const objects = (await pLimit(concurrentReads).map(kept, (file) => objectsIn(repository, file))).flat();
  checkCount(objects.length);
  return objects.map((object) =>
    setFor(object.file!, [object], (edit) => {
      const content = valueAfter(object, edit) as Parameters;
      return {
        ...(isGo ? content : flattened(content)),
        ...pathParameters(posix.dirname(object.file!), posix.basename(object.file!), prefix, isGo),
      };
    }),
  );
}
