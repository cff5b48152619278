import { posix } from "node:path";
import { isDirectory, type ResolvedPath, type Tree, type TreeFile } from "@/lib/git/tree";
import { readManifests } from "@/lib/manifests/read";
import { unlessRefused } from "@/lib/model/errors";
import { childPath, isInside, pathFrom } from "@/lib/model/paths";
import { isJsonObject, type Json, type JsonObject } from "@/lib/model/resource";
import type { SyncerRef } from "@/lib/syncers/contract";
import { addedSettings, mergedKustomization, skipsMissingComponents } from "@/lib/syncers/kustomize-settings";
import { refuse, unsupported, type InputRecorder } from "../input-recorder";
import { listingRules, listUnits } from "../plain/listing";
import type { Inputs, Layer, ManifestSource } from "../renderer";
import { documentsOf, type Workspace } from "../workspace";
import { focusedSettings } from "./focus";
import {
  filesNamedBy,
  filesNamedByPlugin,
  inlineDocuments,
  isAllowedRemote,
  isRemote,
  kustomizationNames,
  settingsAt,
  stringsAt,
  withoutRemotes,
} from "./references";
import { renamesIn } from "./renames";

const mostLayers = 50_000;

/** Follows every reference that kustomize would, so that it can be handed those files and nothing else. */
class Walk {
  private readonly inputs: Inputs;
  private readonly workspace: Workspace;
  private readonly tree: Tree;

  constructor(private readonly recorder: InputRecorder) {
    ({ inputs: this.inputs, workspace: this.workspace } = recorder);
    this.tree = this.inputs.tree;
  }

  /** A component also transforms the resources that its parent has gathered so far, which are `given`. */
  async visit(directory: TreeFile, above: Layer[], given: ManifestSource[] = []): Promise<ManifestSource[]> {
    const written = await this.layerIn(directory, above);
    const layer = await this.asBuilt(written, above.length === 0 && this.inputs.path === this.inputs.source.path);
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
      this.inputs.failure ??= unsupported(
        layer.file,
        "inflates a Helm chart, which Slipway does not run. Move the chart to a directory of its own.",
      );
    }
    return sources.map((source) => ({ ...source, chain: [...source.chain, layer] }));
  }

  private async layerIn({ path: directory, entry }: TreeFile, above: Layer[]): Promise<Layer> {
    if (above.some((layer) => layer.directory === directory)) refuse(above.at(-1)!.file, `leads in a circle, back to ${directory}.`);
    if (this.inputs.layers.length === mostLayers)
      refuse(this.inputs.path, `includes more than ${mostLayers} kustomizations, which is the most that Slipway follows.`);
    const listing = await this.tree.list(entry);
    const names = kustomizationNames.filter((name) => listing.has(name) && !this.recorder.ignores(childPath(directory, name)));
    if (names.length === 0 && above.length === 0 && this.inputs.source.sync?.syncer.tool === "Flux")
      return this.generated({ path: directory, entry });
    if (names.length !== 1) refuse(directory, `must have exactly one kustomization file, and has ${names.join(" and ") || "none"}.`);
    const found = await this.recorder.find(childPath(directory, names[0]!));
    if (!found.entry || isDirectory(found.entry)) refuse(found.path, "is not a file.");
    const [settings] = await documentsOf(this.workspace, this.tree, { path: found.path, entry: found.entry });
    return { directory, file: found.path, settings: isJsonObject(settings) ? settings : {}, renames: [] };
  }

  /** The kustomization that Flux makes for a directory that has none. */
  private async generated({ path: directory, entry }: TreeFile): Promise<Layer> {
    const { source, settings } = this.inputs;
    const units = await listUnits(this.tree, source, { path: directory, entry }, listingRules(source, settings));
    const resources = units.map(({ path }) => `./${posix.relative(`/${directory}`, `/${path}`)}`);
    return { directory, file: childPath(directory, kustomizationNames[0]!), settings: { resources }, isGenerated: true, renames: [] };
  }

  private async addedBySyncer({ directory }: Layer, tool: SyncerRef["tool"]): Promise<JsonObject> {
    const added = addedSettings(tool, this.inputs.settings);
    if (!skipsMissingComponents(this.inputs.settings) || !added.components) return added;
    const components: string[] = [];
    for (const reference of stringsAt(added, "components"))
      if ((await this.tree.find(pathFrom(directory, reference) ?? ".")).entry) components.push(reference);
    return { ...added, components };
  }

  /** The layer as kustomize is to be given it. */
  private async asBuilt(layer: Layer, isTop: boolean): Promise<Layer> {
    const own = layer.settings;
    const tool = isTop ? this.inputs.source.sync?.syncer.tool : undefined;
    const added = tool ? await this.addedBySyncer(layer, tool) : {};
    if (Object.keys(added).length > 0)
      layer = { ...layer, settings: mergedKustomization(tool!, own, added), merged: { tool: tool!, own, added } };
    const { skipsRemotes, focus } = this.recorder.options;
    if (skipsRemotes) layer = { ...layer, settings: withoutRemotes(layer.settings) };
    if (focus) layer = { ...layer, settings: await focusedSettings(this.recorder, layer, focus) };
    if (layer.settings !== own || layer.isGenerated) {
      (this.inputs.rewritten ??= []).push(layer);
      this.recorder.note(layer.settings);
    }
    return layer;
  }

  private follow(layer: Layer, reference: string, then?: (found: TreeFile) => Promise<void>): Promise<void> {
    return this.recorder.attempt(async () => {
      if (isRemote(reference)) {
        const shown = reference.replace(/\/\/[^/]*@/, "//");
        if (this.workspace.isUntrusted) throw unsupported(layer.file, `refers to the remote ${shown}, which is not fetched for a branch.`);
        if (!isAllowedRemote(reference, this.workspace.remotes))
          throw unsupported(
            layer.file,
            `refers to the remote ${shown}. Copy it into the repository, or allow it in SLIPWAY_KUSTOMIZE_REMOTES.`,
          );
        this.inputs.usesRemote = true;
        return;
      }
      const { path, entry } = await this.recorder.find(
        pathFrom(layer.directory, reference) ?? refuse(layer.file, `refers to ${reference}, which is outside the repository.`),
      );
      if (!entry) refuse(layer.file, `refers to ${reference}, which ${this.recorder.ignores(path) ? "Flux ignores" : "does not exist"}.`);
      if (!isDirectory(entry) && !isInside(layer.directory, path)) this.inputs.loadsOutsideRoot = true;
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
          throw unsupported(
            editor.file,
            `edits the settings of a kustomize plugin, which Slipway cannot check. Have it list resources only.`,
          );
        await this.checkPlugins(layer, await documentsOf(this.workspace, this.tree, file), file.path);
      }
    });
  }

  private async checkPlugins(layer: Layer, plugins: Json[], file: string): Promise<void> {
    for (const plugin of plugins) {
      const kind = stringsAt(plugin, "kind").join();
      if (stringsAt(plugin, "apiVersion").join() !== "builtin" || /helm/i.test(kind)) {
        this.inputs.failure ??= unsupported(
          file,
          `uses the kustomize plugin ${kind}, which Slipway does not run. Move it to a directory of its own.`,
        );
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

export async function walkKustomization(recorder: InputRecorder, { path, entry }: ResolvedPath): Promise<void> {
  recorder.inputs.sources = await new Walk(recorder).visit({ path, entry: entry! }, []);
}
