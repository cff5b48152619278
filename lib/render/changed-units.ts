import type { Environment } from "@/lib/config/platform-config";
import type { Tree } from "@/lib/git/tree";
import { inspectRoot, touchedRoots, type RenderIndex } from "./index/render-index";
import { readInputs } from "./render";
import type { Inputs } from "./renderer";
import type { Workspace } from "./workspace";

/** The units of one environment that differ between an index's tree and another tree. */
export interface ChangedUnits {
  environment: Environment;
  before: Inputs[];
  after: Inputs[];
  /** The roots that the other tree no longer has. */
  removedRoots: string[];
}

/** Finds what has to be rendered to compare two trees, and renders nothing. `paths` are the files that differ. */
export async function changedUnits(workspace: Workspace, index: RenderIndex, tree: Tree, paths: string[]): Promise<ChangedUnits[]> {
  const changed = index.environments.map(async (indexed) => {
    const units: ChangedUnits = { environment: indexed.environment, before: [], after: [], removedRoots: [] };
    for (const path of await touchedRoots(indexed, tree, paths)) {
      const { root, pending } = await inspectRoot(workspace, tree, indexed, path);
      const kept = new Set(root?.units);
      const replaced = indexed.roots.get(path)?.units.filter((unit) => !kept.has(unit)) ?? [];
      for (const unit of replaced) units.before.push(await readInputs(workspace, index.tree, unit.path));
      units.after.push(...pending.map(({ inputs }) => inputs));
      if (!root && indexed.roots.has(path)) units.removedRoots.push(path);
    }
    return units;
  });
  return Promise.all(changed);
}
