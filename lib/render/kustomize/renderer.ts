import { orPortalError, PortalError } from "@/lib/model/errors";
import { keyOf, refOf } from "@/lib/model/resource";
import { describeResource } from "../identity";
import { originsIn } from "../origins";
import { resourcesPrinted } from "../program";
import type { Built, Groups, Inputs, Renderer } from "../renderer";
import type { Workspace } from "../workspace";
import { build, type Printed } from "./build";
import { hasGenerators } from "./generated-names";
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

async function resourcesOf(workspace: Workspace, unit: Inputs, printed: Printed, groups: Groups): Promise<Built[]> {
  if (typeof printed !== "string") throw (printed.isDuplicate && (await duplicateIn(workspace, unit))) || printed.error;
  // Generated ConfigMaps and Secrets tell which names end in a hash.
  return resourcesPrinted(printed, groups && hasGenerators(unit) ? [...groups, ""] : groups, unit.path);
}

/** A directory with a kustomization, built by the real kustomize. */
export const kustomizeRenderer: Renderer = {
  readInputs: walkKustomization,

  async render(workspace, units, groups) {
    const printed = await build(workspace, units, groups);
    return Promise.all(units.map((unit) => orPortalError(resourcesOf(workspace, unit, printed.get(unit.digest)!, groups))));
  },
};
