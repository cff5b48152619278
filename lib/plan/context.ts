import { posix } from "node:path";
import { deepEqual } from "fast-equals";
import type { Environment } from "@/lib/config/platform-config";
import type { Crd } from "@/lib/model/crd";
import type { Resource, ResourceRef } from "@/lib/model/resource";
import { hasIdentity } from "@/lib/render/identity";
import { inputsOfUnit, type Inputs } from "@/lib/render/kustomize/inputs";
import { originsIn, render, trace, type Origin } from "@/lib/render/render";
import { wildcardOf } from "@/lib/render/index/roots";
import { unitsOf, type RenderIndex, type Unit } from "@/lib/render/index/render-index";
import { unlessRefused, type Workspace } from "@/lib/render/workspace";
import { childPath, isDirectory, isInside, type Tree } from "@/lib/git/tree";

/** What a plan is about, and the repository that it starts from. */
export interface PlanTarget {
  workspace: Workspace;
  survey: RenderIndex;
  environment: Environment;
  crds: Crd[];
  target: ResourceRef;
  root: string;
}

/** One unit as it renders from some tree. */
export interface PlanContext extends PlanTarget {
  inputs: Inputs;
  origins: Origin[];
  /** The target, exactly as rendered. */
  rendered?: Resource;
  origin?: Origin;
  neighbours: Resource[];
  /** Files that others read as well. */
  shared: Set<string>;
  /** Whether the file is this environment's to edit. */
  owns(file: string): boolean;
}

/** Overlays that `slipway.yaml` does not list may still be deployed by someone, so their base is not ours. */
async function readByUnlistedSiblings({ workspace, survey, root }: PlanTarget): Promise<string[]> {
  const { tree, environments } = survey;
  const parent = await unlessRefused(tree.find(posix.dirname(root)));
  const files: string[] = [];
  for (const [name, entry] of await tree.list(parent?.entry)) {
    const path = childPath(posix.dirname(root), name);
    if (!isDirectory(entry) || environments.some(({ roots }) => roots.has(path))) continue;
    const isBase = [...unitsOf(environments.map(({ roots }) => roots.get(root)))].some((unit) =>
      unit.files.some((file) => isInside(path, file)),
    );
    if (!isBase) files.push(...(await inputsOfUnit(workspace, tree, path)).files.keys());
  }
  return files;
}

export function isNamedAfter(file: string, home: string): boolean {
  return ["/", "-"].some((before) => ["/", "."].some((after) => `/${file}`.includes(before + home + after)));
}

async function ownership(job: PlanTarget, inputs: Inputs): Promise<Pick<PlanContext, "shared" | "owns">> {
  const { top } = inputs;
  const shared = new Set<string>();
  const foreign = new Set<string>();
  const note = ({ files }: Pick<Unit, "files">): void => {
    const common = files.filter((file) => inputs.files.has(file));
    // An environment that is built on this one does not take its files from it. The proof tells whether an edit reaches that far.
    const buildsOnUs = top && common.includes(top.file);
    for (const file of common) {
      shared.add(file);
      if (!buildsOnUs || !isInside(top.directory, file)) foreign.add(file);
    }
  };
  for (const { environment, roots } of job.survey.environments) {
    const isOurs = deepEqual(environment, job.environment);
    for (const { units } of roots.values()) for (const unit of units) if (!isOurs || unit.path !== inputs.path) note(unit);
  }
  if (!top) return { shared, owns: () => true };

  const home = wildcardOf(job.environment, job.root);
  const outside = [...inputs.files.keys()].filter((file) => !isInside(top.directory, file));
  // A template for directories per resource stays a template while only one of them uses it.
  if (home) note({ files: outside.filter((file) => !isNamedAfter(file, home)) });
  if (outside.some((file) => !foreign.has(file)))
    note({ files: (await readByUnlistedSiblings(job)).filter((file) => !isInside(top.directory, file)) });
  return { shared, owns: (file) => !foreign.has(file) };
}

export async function planContextOf(job: PlanTarget, tree: Tree, unit: string): Promise<PlanContext> {
  const inputs = await inputsOfUnit(job.workspace, tree, unit);
  const [resources, origins, owned] = await Promise.all([
    render(job.workspace, inputs),
    originsIn(job.workspace, inputs),
    ownership(job, inputs),
  ]);
  const rendered = resources.find((resource) => hasIdentity(resource, job.target, job.environment, job.crds));
  const neighbours = resources.filter((resource) => resource !== rendered);
  return { ...job, ...owned, inputs, origins, rendered, origin: rendered && trace(resources, origins).get(rendered), neighbours };
}
