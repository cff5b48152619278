import { orPortalError, unlessRefused } from "@/lib/model/errors";
import { unsupported } from "../input-recorder";
import { isInGroups, type Built, type Groups, type Inputs, type Renderer } from "../renderer";
import { documentsOf, type Workspace } from "../workspace";

/** Argo CD passes over a file that asks for it, and one that neither parses nor looks like a manifest. */
async function isSkipped(workspace: Workspace, { tree, source, sources: [file] }: Inputs): Promise<boolean> {
  if (source.sync?.syncer.tool !== "Argo CD") return false;
  const text = String(await tree.read(file!.entry));
  if (text.includes("+argocd:skip-file-rendering")) return true;
  const looksLikeManifest = ["apiVersion", "kind", "metadata"].every((key) => new RegExp(`${key}"?:`).test(text));
  return !looksLikeManifest && !(await unlessRefused(documentsOf(workspace, tree, file!)));
}

async function read(workspace: Workspace, unit: Inputs, groups: Groups): Promise<Built[]> {
  const values: unknown[] = (await isSkipped(workspace, unit)) ? [] : await documentsOf(workspace, unit.tree, unit.sources[0]!);
  return values.filter((value) => isInGroups(groups, value)).map((built) => ({ built }));
}

/** A file that the syncer applies as it is written. */
export const plainRenderer: Renderer = {
  async readInputs({ inputs }, { path, entry }) {
    if (path.endsWith(".jsonnet")) throw unsupported(path, "is Jsonnet, which Slipway does not run.");
    inputs.sources.push({ path, entry: entry!, reference: inputs.path, chain: [] });
  },

  render: (workspace, units, groups) => Promise.all(units.map((unit) => orPortalError(read(workspace, unit, groups)))),
};
