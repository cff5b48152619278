import { orPortalError } from "@/lib/model/errors";
import type { Resource } from "@/lib/model/resource";
import { isInGroups, type Inputs, type Renderer } from "../renderer";
import { documentsOf } from "../workspace";

/** A file that the syncer applies as it is written. */
export const plainRenderer: Renderer = {
  async readInputs({ inputs }, file) {
    inputs.sources.push({ ...file, reference: inputs.path, chain: [] });
  },

  render(workspace, units, groups) {
    const read = async ({ tree, sources }: Inputs): Promise<Resource[]> =>
      ((await documentsOf(workspace, tree, sources[0]!)) as unknown[]).filter((value) => isInGroups(groups, value));
    return Promise.all(units.map((unit) => orPortalError(read(unit))));
  },
};
