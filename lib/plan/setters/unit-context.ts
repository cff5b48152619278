import type { Resource, ResourceRef } from "@/lib/model/resource";
import { generatedNamesIn, withoutHashes } from "@/lib/render/kustomize/generated-names";
import { matchOrigins, originsIn, type Origin } from "@/lib/render/origins";
import { render } from "@/lib/render/render";
import type { Inputs } from "@/lib/render/renderer";
import type { Workspace } from "@/lib/render/workspace";

/** One resource, in the unit that renders it. No name in it ends in a hash, since no file may. */
export interface UnitContext {
  workspace: Workspace;
  inputs: Inputs;
  target: ResourceRef;
  /** The documents that the unit's files declare. */
  origins: Origin[];
  /** The target, exactly as its renderer gives it. */
  rendered?: Resource;
  /** The target, as its syncer applies it. */
  applied?: Resource;
  origin?: Origin;
  /** The unit's other resources. */
  neighbours: Resource[];
  generatedNames: string[];
}

/** Renders the unit. `isTarget` is given each resource as it is applied, and the target with its name's hash left out likewise. */
export async function unitContextOf(
  workspace: Workspace,
  inputs: Inputs,
  ref: ResourceRef,
  isTarget: (resource: Resource, target: ResourceRef) => boolean,
): Promise<UnitContext> {
  const [hashed, origins] = await Promise.all([render(workspace, inputs), originsIn(workspace, inputs)]);
  const generatedNames = generatedNamesIn(
    inputs,
    hashed.map(({ resource }) => resource),
  );
  const [outputs, target] = [withoutHashes(hashed, generatedNames), withoutHashes(ref, generatedNames)];
  const found = outputs.find(({ resource }) => isTarget(resource, target));
  const built = outputs.map((output) => output.built);
  const [rendered, applied] = [found?.built, found?.resource];
  const neighbours = built.filter((resource) => resource !== rendered);
  return {
    workspace,
    inputs,
    target,
    origins,
    rendered,
    applied,
    origin: rendered && matchOrigins(built, origins).get(rendered),
    neighbours,
    generatedNames,
  };
}
