import { childPath, isDirectory, isInside, pathFrom, type Tree, type TreeFile } from "@/lib/git/tree";
import { readManifests } from "@/lib/manifests/read";
import { unlessRefused } from "@/lib/model/errors";
import { isJsonObject, type Json } from "@/lib/model/resource";
import { refusal, refuse, type InputRecorder } from "../input-recorder";
import type { Inputs, Layer, ManifestSource } from "../renderer";
import { documentsOf, type Workspace } from "../workspace";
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
      this.inputs.failure ??= refusal(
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
    const names = kustomizationNames.filter((name) => listing.has(name));
    if (names.length !== 1) refuse(directory, `must have exactly one kustomization file, and has ${names.join(" and ") || "none"}.`);
    const found = await this.recorder.find(childPath(directory, names[0]!));
    if (!found.entry || isDirectory(found.entry)) refuse(found.path, "is not a file.");
    const [settings] = await documentsOf(this.workspace, this.tree, { path: found.path, entry: found.entry });
    return { directory, file: found.path, settings: isJsonObject(settings) ? settings : {}, renames: [] };
  }

  private follow(layer: Layer, reference: string, then?: (found: TreeFile) => Promise<void>): Promise<void> {
    return this.recorder.attempt(async () => {
      if (isRemote(reference)) {
        const shown = reference.replace(/\/\/[^/]*@/, "//");
        if (!isAllowedRemote(reference, this.workspace.remotes))
          refuse(layer.file, `refers to the remote ${shown}. Copy it into the repository, or allow it in SLIPWAY_KUSTOMIZE_REMOTES.`);
        this.inputs.usesRemote = true;
        return;
      }
      const { path, entry } = await this.recorder.find(
        pathFrom(layer.directory, reference) ?? refuse(layer.file, `refers to ${reference}, which is outside the repository.`),
      );
      if (!entry) refuse(layer.file, `refers to ${reference}, which does not exist.`);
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
          refuse(editor.file, `edits the settings of a kustomize plugin, which Slipway cannot check. Have it list resources only.`);
        await this.checkPlugins(layer, await documentsOf(this.workspace, this.tree, file), file.path);
      }
    });
  }

  private async checkPlugins(layer: Layer, plugins: Json[], file: string): Promise<void> {
    for (const plugin of plugins) {
      const kind = stringsAt(plugin, "kind").join();
      if (stringsAt(plugin, "apiVersion").join() !== "builtin" || /helm/i.test(kind)) {
        this.inputs.failure ??= refusal(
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

export async function walkKustomization(recorder: InputRecorder, directory: TreeFile): Promise<void> {
  recorder.inputs.sources = await new Walk(recorder).visit(directory, []);
}
