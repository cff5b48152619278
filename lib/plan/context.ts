import type { Environment } from "@/lib/config/platform-config";
import { Tree } from "@/lib/git/tree";
import type { KindSchema } from "@/lib/model/kind-schema";
import type { ResourceRef } from "@/lib/model/resource";
import { hasIdentity, withEffectiveNamespace } from "@/lib/render/identity";
import { discoveryAt } from "@/lib/render/index/build-index";
import type { RenderIndex } from "@/lib/render/index/render-index";
import { selectionOf, sourcesAt } from "@/lib/render/index/selection";
import { readInputs } from "@/lib/render/render";
import type { Layer } from "@/lib/render/renderer";
import type { Source } from "@/lib/render/source";
import type { Workspace } from "@/lib/render/workspace";
import { ownershipOf, type Ownership } from "./ownership";
import { unitContextOf, type UnitContext } from "./setters/unit-context";

/** The resource that one item of a change is about. */
export interface PlanTarget {
  workspace: Workspace;
  /** What main renders. */
  index: RenderIndex;
  /** Main, with the edits of the change's earlier items. */
  tree: Tree;
  environment: Environment;
  kinds: KindSchema[];
  target: ResourceRef;
  root: string;
  /** Tells apart syncers that read the same root. */
  sourceKey?: string;
  /** Whether the same change is asked of that source, so that a file which they share may be edited. */
  isPeer(environment: string, source: Source): boolean;
  /** Whether other environments are among its peers. */
  isForSeveral?: boolean;
}

/** The target's unit, with what the planner needs in order to edit it. */
export interface PlanContext extends PlanTarget, UnitContext, Ownership {
  /** The kustomization that may get a new patch or entry for the target. */
  overlay?: Layer;
}

/** What reads the item's root in that tree, whose syncers an earlier edit may have changed. */
export async function sourceIn(
  { workspace, index, environment, root, sourceKey }: Pick<PlanTarget, "workspace" | "index" | "environment" | "root" | "sourceKey">,
  tree: Tree,
): Promise<Source> {
  const selection = selectionOf(environment, await discoveryAt(workspace, index, tree));
  return selection.synced.get(sourceKey ?? "") ?? sourcesAt(environment, selection, root)[0]!;
}

export async function planContextOf(item: PlanTarget, tree: Tree, path: string): Promise<PlanContext> {
  const { workspace, environment, kinds } = item;
  const inputs = await readInputs(workspace, tree, await sourceIn(item, tree), path);
  const [unit, ownership] = await Promise.all([
    unitContextOf(workspace, inputs, item.target, (resource, target) => hasIdentity(resource, target, environment, kinds)),
    ownershipOf(item, inputs),
  ]);
  // Flux makes up the outermost kustomization of a plain directory, so there is no file to add to.
  const overlay = inputs.top?.isGenerated
    ? unit.origin?.source.chain.findLast(({ isGenerated, file }) => !isGenerated && ownership.owns(file))
    : inputs.top;
  return { ...item, ...unit, ...ownership, overlay, applied: unit.applied && withEffectiveNamespace(unit.applied, environment, kinds) };
}
