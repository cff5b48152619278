// Chooses the renderer for each part of a source, as its syncer does.
import { isDirectory, type ResolvedPath, type Tree } from "@/lib/git/tree";
import { isPortalError, orPortalError, PortalError } from "@/lib/model/errors";
import { applyMergePatch } from "@/lib/model/merge-patch";
import { childPath } from "@/lib/model/paths";
import { isJsonObject } from "@/lib/model/resource";
import { overrideFileNames, statedTools, toolSettings } from "@/lib/syncers/argo-cd/application";
import { addedSettings } from "@/lib/syncers/kustomize-settings";
import { pick } from "@/lib/syncers/spec";
import { asApplied } from "./applied";
import { helmRenderer } from "./helm/renderer";
import { InputRecorder, refuse, unsupported, type ReadOptions } from "./input-recorder";
import { kustomizationNames } from "./kustomize/references";
import { kustomizeRenderer } from "./kustomize/renderer";
import { listingRules, listUnits, type UnitListing } from "./plain/listing";
import { plainRenderer } from "./plain/renderer";
import type { Built, Groups, Inputs, Output, Renderer } from "./renderer";
import { describePin, describeSync, type Source } from "./source";
import { documentsOf, type Workspace } from "./workspace";

/** Flux builds a plain directory with kustomize, which takes minutes for thousands of files. Past this many, each is read by itself. */
const mostFilesBuiltTogether = 300;

async function readOverrides(recorder: InputRecorder, directory: string): Promise<void> {
  const { inputs, workspace } = recorder;
  for (const name of overrideFileNames(inputs.source.sync!)) {
    const { path, entry } = await recorder.find(childPath(directory, name));
    const [written] = entry && !isDirectory(entry) ? await documentsOf(workspace, inputs.tree, { path, entry }) : [];
    if (!isJsonObject(written)) continue;
    inputs.overrides.push({ file: path, settings: written });
    inputs.settings = pick(applyMergePatch(inputs.settings, written), toolSettings);
  }
}

/** The renderer that takes the directory as one unit, or undefined if its files are read one by one. */
async function rendererOf(recorder: InputRecorder, directory: ResolvedPath): Promise<Renderer | undefined> {
  const { tree, source, path, settings } = recorder.inputs;
  const listing = await tree.list(directory.entry);
  const hasKustomization = kustomizationNames.some((name) => listing.has(name) && !recorder.ignores(childPath(path, name)));
  const { sync } = source;
  if (sync?.syncer.tool === "Argo CD") {
    const [stated, another] = statedTools(settings);
    if (another) refuse(path, `has settings for both ${stated} and ${another} from ${describeSync(sync)}. Keep one of them.`);
    if (stated === "plugin") throw unsupported(path, `is rendered by a plugin for ${describeSync(sync)}, and Slipway runs no plugins.`);
    if (stated ? stated === "kustomize" : hasKustomization) return kustomizeRenderer;
    return (stated ? stated === "helm" : listing.has("Chart.yaml")) ? helmRenderer : undefined;
  }
  if (hasKustomization) return kustomizeRenderer;
  if (!sync && listing.has("Chart.yaml"))
    throw unsupported(
      childPath(path, "Chart.yaml"),
      `makes ${path} a Helm chart, and no Application in Git gives its values. Change it by hand.`,
    );
  if (!sync) return undefined;
  if (Object.keys(addedSettings("Flux", settings)).length > 0) return kustomizeRenderer;
  const units = await listUnits(tree, source, { path, entry: directory.entry! }, listingRules(source, settings));
  return units.length <= mostFilesBuiltTogether ? kustomizeRenderer : undefined;
}

interface OpenUnit {
  recorder: InputRecorder;
  found?: ResolvedPath;
  renderer?: Renderer;
}

/** Finds the unit in the revision that its syncer reads, and the renderer for it. What goes wrong is recorded in its inputs. */
async function open(workspace: Workspace, main: Tree, source: Source, path: string, options?: ReadOptions): Promise<OpenUnit> {
  const { sync } = source;
  const tree = sync?.pin?.commit ? await workspace.repository.objects.treeAt(sync.pin.commit) : main;
  const unit: OpenUnit = { recorder: new InputRecorder(workspace, { renderer: plainRenderer, tree, source, path }, options) };
  await unit.recorder.attempt(async () => {
    if (sync?.chart) return Object.assign(unit, { found: { path, links: [] }, renderer: helmRenderer });
    if (sync?.pin && !sync.pin.commit) throw unsupported(path, `is read at a revision that is not at hand: ${describePin(sync)}.`);
    const found = (unit.found = await unit.recorder.find(path));
    if (sync && path === source.path && !isDirectory(found.entry))
      refuse(path, `is not a directory, so ${describeSync(sync)} cannot sync it.`);
    if (!found.entry) refuse(path, `leads to ${found.path}, which does not exist.`);
    if (sync?.syncer.tool === "Argo CD" && path === source.path) await readOverrides(unit.recorder, found.path);
    unit.renderer = isDirectory(found.entry) ? await rendererOf(unit.recorder, found) : plainRenderer;
  });
  return unit;
}

export interface SourceListing {
  /** Free of symbolic links. */
  directory: string;
  units: UnitListing[];
}

/** The units of a source. Undefined when there is no such directory, and no syncer that would miss it. */
export async function unitsIn(workspace: Workspace, tree: Tree, source: Source): Promise<SourceListing | undefined> {
  const { path } = source;
  const { recorder, found, renderer } = await open(workspace, tree, source, path);
  if (!source.sync && found && !isDirectory(found.entry)) return undefined;
  const { inputs } = recorder;
  // Reading the inputs of a unit that failed here meets the same refusal, and records it.
  const units =
    renderer || inputs.failure
      ? [{ path }]
      : await listUnits(inputs.tree, source, { path, entry: found!.entry! }, listingRules(source, inputs.settings));
  return { directory: found?.path ?? path, units };
}

export async function readInputs(
  workspace: Workspace,
  tree: Tree,
  source: Source,
  path = source.path,
  options?: ReadOptions,
): Promise<Inputs> {
  const { recorder, found, renderer } = await open(workspace, tree, source, path, options);
  if (renderer) await recorder.attempt(() => (recorder.inputs.renderer = renderer).readInputs(recorder, found!));
  else recorder.inputs.failure ??= new PortalError("refused", { message: `${path} has no kustomization.` });
  return recorder.finish();
}

/** Gives each unit's resources, or the reason that it has none. */
export async function renderEach(workspace: Workspace, units: Inputs[], groups: Groups): Promise<(Output[] | PortalError)[]> {
  const results = new Map<Inputs, Built[] | PortalError>();
  const rendering = [...new Set(units.map((unit) => unit.renderer))].map(async (renderer) => {
    const own = units.filter((unit) => unit.renderer === renderer && !unit.failure);
    (await renderer.render(workspace, own, groups)).forEach((result, index) => results.set(own[index]!, result));
  });
  await Promise.all(rendering);
  const finish = async (unit: Inputs): Promise<Output[] | PortalError> => {
    const result = unit.failure ?? results.get(unit)!;
    return isPortalError(result) ? result : result.map((built) => asApplied(built, unit.source.sync));
  };
  return Promise.all(units.map((unit) => orPortalError(finish(unit))));
}

/** Every resource of one unit. */
export async function render(workspace: Workspace, unit: Inputs, groups?: Groups): Promise<Output[]> {
  const [result] = await renderEach(workspace, [unit], groups);
  if (isPortalError(result)) throw result;
  return result!;
}
