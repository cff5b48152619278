import { createHash } from "node:crypto";
import { readManifests } from "@/lib/manifests/read";
import { explain, isPortalError, PortalError } from "@/lib/model/errors";
import { isJsonObject, type Json, type JsonObject } from "@/lib/model/resource";
import {
  childPath,
  isDirectory,
  isInside,
  linkMode,
  pathFrom,
  type TreeEntry,
  type ResolvedPath,
  type TreeFile,
  type Tree,
} from "@/lib/git/tree";
import {
  filesNamedBy,
  filesNamedByPlugin,
  inlineDocuments,
  isAllowedRemote,
  isRemote,
  kustomizationNames,
  settingsAt,
  stringsAt,
} from "./references";
import { renamesIn, type Rename } from "./renames";
import { yieldToEventLoop, documentsOf, unlessRefused, type Workspace } from "../workspace";

const mostLayers = 50_000;

/** One kustomization. */
export interface Layer {
  directory: string;
  file: string;
  settings: JsonObject;
  renames: Rename[];
}

/** A file of resources. */
export interface Source extends TreeFile {
  /** The layers that it passes through, in order. The first one lists it. */
  chain: Layer[];
  /** How that first layer spells it. */
  reference: string;
}

/** All that decides how a unit renders. A unit is a kustomize directory, or one file of a plain directory. */
export interface Inputs {
  tree: Tree;
  path: string;
  /** Absent for a plain file. */
  top?: Layer;
  layers: Layer[];
  files: Map<string, TreeEntry & { target?: string }>;
  sources: Source[];
  digest: string;
  /** Why it must not be, or cannot be, rendered. */
  failure?: string;
  usesRemote?: boolean;
  /** It loads a file from outside a kustomization's own directory, as Flux allows. */
  reachesOut?: boolean;
  /** Its settings would leak into other directories built in the same call. */
  buildsAlone?: boolean;
}

function refuse(message: string): never {
  throw new PortalError("refused", { message });
}

/** Follows every reference that kustomize would, so that it can be handed those files and nothing else. */
class Walk {
  readonly inputs: Inputs;

  constructor(
    private readonly workspace: Workspace,
    private readonly tree: Tree,
    path: string,
  ) {
    this.inputs = { tree, path, layers: [], files: new Map(), sources: [], digest: "" };
  }

  /** The walk goes on past a refusal, since even a broken directory's files are not another's to edit. */
  async attempt(step: () => Promise<unknown>): Promise<void> {
    try {
      await step();
    } catch (error) {
      if (!isPortalError(error, "refused")) throw error;
      this.inputs.failure ??= explain(error);
    }
  }

  async find(path: string): Promise<ResolvedPath> {
    const found = await this.tree.find(path);
    for (const link of found.links) this.inputs.files.set(link.path, { ...link.entry, target: link.target });
    if (found.entry && !isDirectory(found.entry)) this.inputs.files.set(found.path, found.entry);
    return found;
  }

  finish(): Inputs {
    const hash = createHash("sha1").update(`${this.inputs.path}\0${this.inputs.failure}`);
    for (const [path, { id }] of this.inputs.files) hash.update(`\0${path}\0${id}`);
    this.inputs.digest = hash.digest("base64");
    return this.inputs;
  }

  /** A component is given what its parent has gathered so far. */
  async visit(directory: TreeFile, above: Layer[], given: Source[] = []): Promise<Source[]> {
    const layer = await this.layerIn(directory, above);
    this.inputs.top ??= layer;
    this.inputs.layers.push(layer);
    const below = [...above, layer];
    let sources = [...given];
    for (const reference of stringsAt(layer.settings, "resources", "bases")) {
      await this.follow(layer, reference, async (found) => {
        sources.push(...(isDirectory(found.entry) ? await this.visit(found, below) : [{ ...found, reference, chain: [] }]));
      });
    }
    for (const reference of stringsAt(layer.settings, "components")) {
      await this.follow(layer, reference, async (found) => void (sources = await this.visit(found, below, sources)));
    }
    for (const reference of filesNamedBy(layer.settings)) await this.follow(layer, reference);
    for (const reference of stringsAt(layer.settings, "generators", "transformers", "validators"))
      await this.visitPlugins(layer, reference, below);
    await this.noteSharedSettings(layer);
    await this.noteRenames(layer);
    if (stringsAt(layer.settings, "helmCharts", "helmChartInflationGenerator").length > 0) {
      this.inputs.failure ??= `${layer.file} inflates a Helm chart, which Slipway does not run. Move the chart to a directory of its own.`;
    }
    return sources.map((source) => ({ ...source, chain: [...source.chain, layer] }));
  }

  private async layerIn({ path: directory, entry }: TreeFile, above: Layer[]): Promise<Layer> {
    if (above.some((layer) => layer.directory === directory)) refuse(`${above.at(-1)!.file} leads in a circle, back to ${directory}.`);
    if (this.inputs.layers.length === mostLayers)
      refuse(`${this.inputs.path} includes more than ${mostLayers} kustomizations, which is the most that Slipway follows.`);
    const listing = await this.tree.list(entry);
    const names = kustomizationNames.filter((name) => listing.has(name));
    if (names.length !== 1) refuse(`${directory} must have exactly one kustomization file, and has ${names.join(" and ") || "none"}.`);
    const found = await this.find(childPath(directory, names[0]!));
    if (!found.entry || isDirectory(found.entry)) refuse(`${found.path} is not a file.`);
    const [settings] = await documentsOf(this.workspace, this.tree, { path: found.path, entry: found.entry });
    return { directory, file: found.path, settings: isJsonObject(settings) ? settings : {}, renames: [] };
  }

  private follow(layer: Layer, reference: string, then?: (found: TreeFile) => Promise<void>): Promise<void> {
    return this.attempt(async () => {
      if (isRemote(reference)) {
        const shown = reference.replace(/\/\/[^/]*@/, "//");
        if (!isAllowedRemote(reference, this.workspace.remotes))
          refuse(`${layer.file} refers to the remote ${shown}. Copy it into the repository, or allow it in SLIPWAY_KUSTOMIZE_REMOTES.`);
        this.inputs.usesRemote = true;
        return;
      }
      const { path, entry } = await this.find(
        pathFrom(layer.directory, reference) ?? refuse(`${layer.file} refers to ${reference}, which is outside the repository.`),
      );
      if (!entry) refuse(`${layer.file} refers to ${reference}, which does not exist.`);
      if (!isDirectory(entry) && !isInside(layer.directory, path)) this.inputs.reachesOut = true;
      await then?.({ path, entry });
    });
  }

  private async visitPlugins(layer: Layer, reference: string, above: Layer[]): Promise<void> {
    const inline = inlineDocuments(reference);
    if (inline) return this.checkPlugins(layer, inline, layer.file);
    await this.follow(layer, reference, async (found) => {
      const files = isDirectory(found.entry) ? await this.visit(found, above) : [{ ...found, chain: [] }];
      for (const file of files) {
        // Patches could turn a plugin's settings into ones that were never checked.
        const editor = file.chain.find(({ settings }) =>
          Object.keys(settings).some((key) => !/^(apiVersion|kind|metadata|resources)$/.test(key)),
        );
        if (editor)
          refuse(`${editor.file} edits the settings of a kustomize plugin, which Slipway cannot check. Have it list resources only.`);
        await this.checkPlugins(layer, await documentsOf(this.workspace, this.tree, file), file.path);
      }
    });
  }

  private async checkPlugins(layer: Layer, plugins: Json[], file: string): Promise<void> {
    for (const plugin of plugins) {
      const kind = stringsAt(plugin, "kind").join();
      if (stringsAt(plugin, "apiVersion").join() !== "builtin" || /helm/i.test(kind)) {
        this.inputs.failure ??= `${file} uses the kustomize plugin ${kind}, which Slipway does not run. Move it to a directory of its own.`;
      }
      for (const reference of filesNamedByPlugin(plugin)) await this.follow(layer, reference);
    }
  }

  private async noteRenames(layer: Layer): Promise<void> {
    for (const field of ["patches", "patchesJson6902"]) {
      for (const entry of settingsAt(layer.settings, field)) {
        const documents = stringsAt(entry, "patch").flatMap((text) => readManifests(text).documents.map(({ value }) => value));
        for (const reference of stringsAt(entry, "path")) {
          await this.follow(layer, reference, async (file) => {
            if (!isDirectory(file.entry)) documents.push(...((await unlessRefused(documentsOf(this.workspace, this.tree, file))) ?? []));
          });
        }
        layer.renames.push(...renamesIn(entry, documents, field !== "patches"));
      }
    }
  }

  private async noteSharedSettings(layer: Layer): Promise<void> {
    if (stringsAt(layer.settings, "vars", "crds", "openapi", "buildMetadata").length > 0) this.inputs.buildsAlone = true;
    for (const reference of stringsAt(layer.settings, "configurations")) {
      await this.follow(layer, reference, async (file) => {
        if (isDirectory(file.entry)) return;
        if (settingsAt(await documentsOf(this.workspace, this.tree, file), "nameReference").length > 0) this.inputs.buildsAlone = true;
      });
    }
  }
}

export async function inputsOfUnit(workspace: Workspace, tree: Tree, path: string): Promise<Inputs> {
  const walk = new Walk(workspace, tree, path);
  await walk.attempt(async () => {
    const { path: real, entry } = await walk.find(path);
    if (!entry) refuse(`${path} leads to ${real}, which does not exist.`);
    if (!isDirectory(entry)) return void walk.inputs.sources.push({ path: real, entry, reference: path, chain: [] });
    const listing = await tree.list(entry);
    if (listing.has("Chart.yaml") && !kustomizationNames.some((name) => listing.has(name))) {
      refuse(`${childPath(path, "Chart.yaml")} makes ${path} a Helm chart, whose templates Slipway cannot edit. Change it by hand.`);
    }
    walk.inputs.sources = await walk.visit({ path: real, entry }, []);
  });
  return walk.finish();
}

export interface UnitPlace {
  path: string;
  /** Known without a walk for a regular file, of which a directory may hold thousands. */
  digest?: string;
}

/** The units of the directory that a syncer reads. Undefined when there is no such directory. */
export async function unitsIn(tree: Tree, root: string, recurse: boolean): Promise<{ directory: string; units: UnitPlace[] } | undefined> {
  const units: UnitPlace[] = [];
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
    // Walking it meets the same refusal, and records it.
    return { directory: root, units: [{ path: root }] };
  }
}
