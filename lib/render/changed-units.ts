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
      const { root, pending } = await inspectRoot(workspace, tree, known, source);
      const kept = new Set(root?.units);
      // The index tries a unit again after a failure such as a missing helm. With the same inputs, it is no part of this change.
      const retried = new Set<Inputs>();
      for (const unit of known?.units.filter((each) => !kept.has(each)) ?? []) {
        const before = unit.unbuilt ?? (await readInputs(workspace, index.tree, known!.source, unit.path));
        const mayBeRetry = unit.failure?.isTransient && known!.source.digest === source?.digest;
        const same = mayBeRetry && pending.find(({ inputs }) => inputs.path === before.path && inputs.digest === before.digest);
        if (same) retried.add(same.inputs);
        else units.before.push(before);
      }
      for (const { inputs } of pending) if (!retried.has(inputs)) units.after.push(inputs);
      if (!root && known) units.removedRoots.push(known.source);
    }
    return units;
  });
  return Promise.all(changed);
}
