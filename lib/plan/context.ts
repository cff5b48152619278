import { posix } from "node:path";
import { deepEqual } from "fast-equals";
import type { Environment } from "@/lib/config/platform-config";
import { childPath, isDirectory, isInside, type Tree } from "@/lib/git/tree";
import { unlessRefused } from "@/lib/model/errors";
import type { KindSchema } from "@/lib/model/kind-schema";
import type { ResourceRef } from "@/lib/model/resource";
import { hasIdentity } from "@/lib/render/identity";
import { unitsOf, type RenderIndex, type Unit } from "@/lib/render/index/render-index";
import { wildcardOf } from "@/lib/render/index/roots";
import { matchOrigins, originsIn } from "@/lib/render/origins";
import { readInputs, render } from "@/lib/render/render";
import type { Inputs } from "@/lib/render/renderer";
import type { Workspace } from "@/lib/render/workspace";
import type { UnitContext } from "./setters/unit-context";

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
}

/** The target's unit, with what the planner needs in order to edit it. */
export interface PlanContext extends PlanTarget, UnitContext {
  /** Files that others read as well. */
  shared: Set<string>;
  /** Whether the file is this environment's to edit. */
  owns(file: string): boolean;
}

/** Overlays that `slipway.yaml` does not list may still be deployed by someone, so their base is not ours. */
async function readByUnlistedSiblings({ workspace, index, root }: PlanTarget): Promise<string[]> {
  const { tree, environments } = index;
  const parent = await unlessRefused(tree.find(posix.dirname(root)));
  const files: string[] = [];
  for (const [name, entry] of await tree.list(parent?.entry)) {
    const path = childPath(posix.dirname(root), name);
    if (!isDirectory(entry) || environments.some(({ roots }) => roots.has(path))) continue;
    const isBase = [...unitsOf(environments.map(({ roots }) => roots.get(root)))].some((unit) =>
      unit.files.some((file) => isInside(path, file)),
    );
    if (!isBase) files.push(...(await readInputs(workspace, tree, path)).files.keys());
  }
  return files;
}

export function isNamedAfter(file: string, wildcard: string): boolean {
  return ["/", "-"].some((before) => ["/", "."].some((after) => `/${file}`.includes(before + wildcard + after)));
}

async function ownership(item: PlanTarget, inputs: Inputs): Promise<Pick<PlanContext, "shared" | "owns">> {
  const { top } = inputs;
  const shared = new Set<string>();
  const foreign = new Set<string>();
  const markShared = ({ files }: Pick<Unit, "files">): void => {
    const common = files.filter((file) => inputs.files.has(file));
    // The files stay ours when another environment is built on this one. The proof shows whether an edit changes that environment too.
    const buildsOnUs = top && common.includes(top.file);
    for (const file of common) {
      shared.add(file);
      if (!buildsOnUs || !isInside(top.directory, file)) foreign.add(file);
    }
  };
  for (const { environment, roots } of item.index.environments) {
    const isOurs = deepEqual(environment, item.environment);
    for (const { units } of roots.values()) for (const unit of units) if (!isOurs || unit.path !== inputs.path) markShared(unit);
  }
  if (!top) return { shared, owns: () => true };

  const wildcard = wildcardOf(item.environment, item.root);
  const outside = [...inputs.files.keys()].filter((file) => !isInside(top.directory, file));
  // A template for `*` directories counts as shared even while only one of them uses it.
  if (wildcard) markShared({ files: outside.filter((file) => !isNamedAfter(file, wildcard)) });
  if (outside.some((file) => !foreign.has(file)))
    markShared({ files: (await readByUnlistedSiblings(item)).filter((file) => !isInside(top.directory, file)) });
  return { shared, owns: (file) => !foreign.has(file) };
}

export async function planContextOf(item: PlanTarget, tree: Tree, unit: string): Promise<PlanContext> {
  const inputs = await readInputs(item.workspace, tree, unit);
  const [resources, origins, owned] = await Promise.all([
    render(item.workspace, inputs),
    originsIn(item.workspace, inputs),
    ownership(item, inputs),
  ]);
  const rendered = resources.find((resource) => hasIdentity(resource, item.target, item.environment, item.kinds));
  const neighbours = resources.filter((resource) => resource !== rendered);
  return { ...item, ...owned, inputs, origins, rendered, origin: rendered && matchOrigins(resources, origins).get(rendered), neighbours };
}
