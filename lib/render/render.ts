// Chooses the renderer for each part of a directory, as a syncer does.
import { childPath, isDirectory, linkMode, type Tree, type TreeEntry } from "@/lib/git/tree";
import { isPortalError, type PortalError } from "@/lib/model/errors";
import type { Resource } from "@/lib/model/resource";
import { InputRecorder, refuse } from "./input-recorder";
import { kustomizationNames } from "./kustomize/references";
import { kustomizeRenderer } from "./kustomize/renderer";
import { plainRenderer } from "./plain/renderer";
import type { Groups, Inputs } from "./renderer";
import type { Workspace } from "./workspace";
import { yieldToEventLoop } from "./yield";

export interface UnitListing {
  path: string;
  /** A regular file's digest is known without reading it, which matters in a directory of thousands. */
  digest?: string;
}

/** The units of the directory that a syncer reads. Undefined when there is no such directory. */
export async function unitsIn(
  tree: Tree,
  root: string,
  recurse: boolean,
): Promise<{ directory: string; units: UnitListing[] } | undefined> {
  const units: UnitListing[] = [];
  async function gather(path: string, directory: TreeEntry): Promise<void> {
    const listing = await tree.list(directory);
    if (["Chart.yaml", ...kustomizationNames].some((name) => listing.has(name))) return void units.push({ path });
    await yieldToEventLoop();
    for (const [name, entry] of listing) {
      if (isDirectory(entry)) await (recurse && gather(childPath(path, name), entry));
      else if (/\.(ya?ml|json)$/.test(name))
        units.push({ path: childPath(path, name), digest: entry.mode === linkMode ? undefined : entry.id });
    }
  }
  try {
    const { path: directory, entry } = await tree.find(root);
    if (!isDirectory(entry)) return undefined;
    await gather(root, entry);
    return { directory, units };
  } catch (error) {
    if (!isPortalError(error, "refused")) throw error;
    // Reading this unit's inputs meets the same refusal, and records it.
    return { directory: root, units: [{ path: root }] };
  }
}

export async function readInputs(workspace: Workspace, tree: Tree, path: string): Promise<Inputs> {
  const recorder = new InputRecorder(workspace, { renderer: plainRenderer, tree, path });
  await recorder.attempt(async () => {
    const { path: real, entry } = await recorder.find(path);
    if (!entry) refuse(path, `leads to ${real}, which does not exist.`);
    const listing = await tree.list(entry);
    if (listing.has("Chart.yaml") && !kustomizationNames.some((name) => listing.has(name)))
      refuse(childPath(path, "Chart.yaml"), `makes ${path} a Helm chart, whose templates Slipway cannot edit. Change it by hand.`);
    if (isDirectory(entry)) recorder.inputs.renderer = kustomizeRenderer;
    await recorder.inputs.renderer.readInputs(recorder, { path: real, entry });
  });
  return recorder.finish();
}

/** Gives each unit's resources, or the reason that it has none. */
export async function renderEach(workspace: Workspace, units: Inputs[], groups: Groups): Promise<(Resource[] | PortalError)[]> {
  const results = new Map<Inputs, Resource[] | PortalError>();
  for (const renderer of new Set(units.map((unit) => unit.renderer))) {
    const own = units.filter((unit) => unit.renderer === renderer && !unit.failure);
    (await renderer.render(workspace, own, groups)).forEach((result, index) => results.set(own[index]!, result));
  }
  return units.map((unit) => unit.failure ?? results.get(unit)!);
}

/** Every resource of one unit, exactly as its syncer gets them. */
export async function render(workspace: Workspace, unit: Inputs): Promise<Resource[]> {
  const [result] = await renderEach(workspace, [unit], undefined);
  if (isPortalError(result)) throw result;
  return result!;
}
