import type { Environment } from "@/lib/config/platform-config";
import { Tree } from "@/lib/git/tree";
import { discoveryAt, inspectRoot, touchedSources } from "./index/build-index";
import type { RenderIndex } from "./index/render-index";
import { selectionOf } from "./index/selection";
import { readInputs } from "./render";
import type { Inputs } from "./renderer";
import type { Source } from "./source";
import type { Workspace } from "./workspace";

/** The units of one environment that differ between an index's tree and another tree. */
export interface ChangedUnits {
  environment: Environment;
  before: Inputs[];
  after: Inputs[];
  /** The sources that the other tree no longer has. */
  removedRoots: Source[];
}

/** Finds what has to be rendered to compare two trees, and renders nothing but syncers. `paths` are the files that differ. */
export async function changedUnits(workspace: Workspace, index: RenderIndex, tree: Tree, paths: string[]): Promise<ChangedUnits[]> {
  const discovery = await discoveryAt(workspace, index, tree);
  const changed = index.environments.map(async (indexed) => {
    const units: ChangedUnits = { environment: indexed.environment, before: [], after: [], removedRoots: [] };
    for (const [key, source] of await touchedSources(indexed, selectionOf(indexed.environment, discovery), tree, paths)) {
      const known = indexed.roots.get(key);
      const { root, pending } = await inspectRoot(workspace, tree, known, source, { retries: false });
      const kept = new Set(root?.units);
      for (const unit of known?.units.filter((each) => !kept.has(each)) ?? [])
        units.before.push(unit.unbuilt ?? (await readInputs(workspace, index.tree, known!.source, unit.path)));
      for (const { inputs } of pending) units.after.push(inputs);
      if (!root && known) units.removedRoots.push(known.source);
    }
    return units;
  });
  return Promise.all(changed);
}
