import { posix } from "node:path";
import type { Environment } from "@/lib/config/platform-config";
import { childPath, isInside, type Tree } from "@/lib/git/tree";
import { unlessRefused } from "@/lib/model/errors";

/** An environment's path, cut around its `*`: `apps/svc-` and `/overlays/dev`, say. */
function partsOf({ path }: Environment): [head: string, tail: string] | undefined {
  const [head, tail] = path.split("*");
  return tail === undefined ? undefined : [head!, tail];
}

/** The directory that the syncer reads for a resource of that name. */
export function rootFor(environment: Environment, name: string): string {
  return partsOf(environment)?.join(name) ?? environment.path;
}

/** What the `*` stands for in a root. */
export function wildcardOf(environment: Environment, root: string): string | undefined {
  const parts = partsOf(environment);
  return parts && root.slice(parts[0].length, root.length - parts[1].length);
}

/** The directories that may be roots: all of them, or only those that hold one of the paths. */
export async function possibleRoots(tree: Tree, environment: Environment, paths?: string[]): Promise<string[]> {
  const parts = partsOf(environment);
  if (!parts) return [environment.path];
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
    .map((name) => rootFor(environment, name.slice(prefix.length, name.length - suffix.length)));
}
