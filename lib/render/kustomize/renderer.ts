import { orPortalError, PortalError } from "@/lib/model/errors";
import { keyOf, refOf, type Resource } from "@/lib/model/resource";
import { describeResource } from "../identity";
import { originsIn } from "../origins";
import { isInGroups, type Groups, type Inputs, type Renderer } from "../renderer";
import { valuesIn, type Workspace } from "../workspace";
import { yieldToEventLoop } from "../yield";
import { build, type Built } from "./build";
import { identityAfter } from "./renames";
import { walkKustomization } from "./walk";

/** Kustomize says which identity it met twice, but not in which files. */
async function duplicateIn(workspace: Workspace, unit: Inputs): Promise<PortalError | undefined> {
  const files = new Map<string, string>();
  for (const { written, source } of await originsIn(workspace, unit)) {
    const ref = { ...refOf(written), ...identityAfter(written, source.chain) };
    const earlier = files.get(keyOf(ref));
    if (earlier)
      return new PortalError("refused", {
        message: `${describeResource(ref)} is declared in both ${earlier} and ${source.path}.`,
        remedy: "Remove one.",
        files: [earlier, source.path],
      });
    files.set(keyOf(ref), source.path);
  }
  return undefined;
}

async function resourcesOf(workspace: Workspace, unit: Inputs, built: Built, groups: Groups): Promise<Resource[]> {
  if (typeof built !== "string") throw (built.isDuplicate && (await duplicateIn(workspace, unit))) || built.error;
  const resources: Resource[] = [];
  for (const text of built.split(/^---\n/m)) {
    if (text === "" || groups?.every((group) => group && !text.includes(`${group}/`))) continue;
    await yieldToEventLoop();
    for (const value of valuesIn(text, `The output of ${unit.path}`)) if (isInGroups(groups, value)) resources.push(value);
  }
  return resources;
}

/** A directory with a kustomization file, built by the real kustomize. */
export const kustomizeRenderer: Renderer = {
  readInputs: walkKustomization,

  async render(workspace, units, groups) {
    const built = await build(workspace, units);
    return Promise.all(units.map((unit) => orPortalError(resourcesOf(workspace, unit, built.get(unit)!, groups))));
  },
};
