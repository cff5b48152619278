// The directories that an environment's paths stand for.
import { posix } from "node:path";
import { pathsOf, type Environment } from "@/lib/config/platform-config";
import { Tree } from "@/lib/git/tree";
import { unlessRefused } from "@/lib/model/errors";
import { childPath, isInside } from "@/lib/model/paths";

/** A path, cut around its `*`: `apps/svc-` and `/overlays/dev`, say. */
function partsOf(pattern: string): [head: string, tail: string] | undefined {
  const [head, tail] = pattern.split("*");
  return tail === undefined ? undefined : [head!, tail];
}

export function hasWildcard(pattern: string): boolean {
  return pattern.includes("*");
}

/** The directory that the syncer reads for a resource of that name. */
export function rootFor(pattern: string, name: string): string {
  return partsOf(pattern)?.join(name) ?? pattern;
}

export interface PatternMatch {
  pattern: string;
  directory: string;
  wildcard?: string;
}

/** The directory of the pattern that is, or holds, that path. */
function matchPattern(pattern: string, path: string): PatternMatch | undefined {
  const parts = partsOf(pattern);
  if (!parts) return isInside(pattern, path) ? { pattern, directory: pattern } : undefined;
  const [head, tail] = parts;
  const name = path.startsWith(head) ? path.slice(head.length).split("/")[0]! : "";
  const wildcard = name.slice(0, name.length - tail.split("/")[0]!.length);
  const directory = rootFor(pattern, wildcard);
  return wildcard !== "" && isInside(directory, path) ? { pattern, directory, wildcard } : undefined;
}

export function matchEnvironment(environment: Environment, path: string): PatternMatch | undefined {
  return pathsOf(environment)
    .map((pattern) => matchPattern(pattern, path))
    .find(Boolean);
}

/** The directories that may be roots: all of them, or only those that hold one of the paths. */
export async function possibleRoots(tree: Tree, pattern: string, paths?: string[]): Promise<string[]> {
  const parts = partsOf(pattern);
  if (!parts) return [pattern];
  const parent = posix.dirname(`${parts[0]}*`);
  const [prefix, suffix] = [parts[0].slice(parts[0].lastIndexOf("/") + 1), parts[1].split("/")[0]!];
  const found = await unlessRefused(tree.find(parent));
  if (!found) return [parent];
  const start = childPath(found.path, "").length;
  const names =
    paths?.filter((path) => isInside(found.path, path)).map((path) => path.slice(start).split("/")[0]!) ??
    (await tree.list(found.entry)).keys();
  return [...new Set(names)]
    .filter(
      (name) => !name.startsWith(".") && name.startsWith(prefix) && name.endsWith(suffix) && name.length > prefix.length + suffix.length,
    )
    .map((name) => rootFor(pattern, name.slice(prefix.length, name.length - suffix.length)));
}
