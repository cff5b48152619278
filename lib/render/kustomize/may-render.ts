// What can be told about a kustomize directory from its files, without building it. When in doubt, these answer yes.
import { unlessRefused } from "@/lib/model/errors";
import { pathFrom } from "@/lib/model/paths";
import { isResource, valueAt, type Json } from "@/lib/model/resource";
import type { Inputs, Layer } from "../renderer";
import { documentsOf, outlineOf, valuesIn, type Workspace } from "../workspace";
import { generatorNamesIn } from "./generated-names";
import { inlineDocuments, settingsAt, stringsAt } from "./references";
import { identityAfter } from "./renames";

async function documentsAt(workspace: Workspace, { tree }: Inputs, layer: Layer, references: string[]): Promise<Json[]> {
  const documents: Json[] = [];
  for (const reference of references) {
    const { path, entry } = await tree.find(pathFrom(layer.directory, reference)!);
    documents.push(...(await documentsOf(workspace, tree, { path, entry: entry! })));
  }
  return documents;
}

function operationMayName(operation: Json, name: string): boolean {
  const [op, path = ""] = ["op", "path"].map((key) => stringsAt(operation, key)[0]);
  if (op !== "test" && path === "/kind") return true;
  if (op === "test" || !["", "/metadata", "/metadata/name"].includes(path)) return false;
  const value = valueAt(operation, ["value"]);
  return typeof value !== "string" || name.includes(value);
}

/** Whether a patch or a replacement could give some resource that name, or another kind. Later layers only add to a name, so a part of it counts. */
async function mayRename(workspace: Workspace, inputs: Inputs, layer: Layer, name: string): Promise<boolean> {
  const { settings, file } = layer;
  const read = (...fields: string[]): Promise<Json[]> => documentsAt(workspace, inputs, layer, stringsAt(settings, ...fields));
  const replacements = [...settingsAt(settings, "replacements"), ...(await read("replacements.path"))];
  const isAimedAtName = (target: Json): boolean => {
    const paths = stringsAt(target, "fieldPaths");
    return paths.length === 0 || paths.some((path) => /^\W*(kind|metadata(\W*name)?)\W*$/.test(path));
  };
  if (settingsAt(replacements, "targets").some(isAimedAtName)) return true;
  if (stringsAt(settings, "patches.options.allowKindChange").length > 0) return true;

  const patches = [
    ...stringsAt(settings, "patches.patch", "patchesJson6902.patch").flatMap((text) => valuesIn(text, file)),
    ...(await read("patches.path", "patchesJson6902.path")),
  ];
  const mergesName = stringsAt(settings, "patches.options.allowNameChange").length > 0;
  return patches.some((patch) =>
    Array.isArray(patch)
      ? patch.some((operation) => operationMayName(operation, name))
      : mergesName && name.includes(stringsAt(patch, "metadata.name").join("")),
  );
}

/** The built-in transformers that leave names alone, unless they are pointed at one. */
const keepsNames = /^(Label|Annotations|ImageTag|ReplicaCount)Transformer$/;

async function pluginsMayRename(workspace: Workspace, inputs: Inputs, layer: Layer): Promise<boolean> {
  if (stringsAt(layer.settings, "generators").length > 0) return true;
  for (const reference of stringsAt(layer.settings, "transformers")) {
    const isFile = inputs.files.has(pathFrom(layer.directory, reference) ?? "");
    const plugins = isFile ? await documentsAt(workspace, inputs, layer, [reference]) : inlineDocuments(reference);
    if (!plugins?.every((plugin) => keepsNames.test(stringsAt(plugin, "kind").join()))) return true;
    if (stringsAt(plugins, "fieldSpecs.path").some((path) => /metadata\/name$/.test(path))) return true;
  }
  return false;
}

/** A name with a variable may become almost any, so it counts only for a manifest that may be of the kind. */
function variableMayName(written: string, writtenKind: string, name: string, kind = writtenKind): boolean {
  return written.includes("${") && name.startsWith(written.split("${")[0]!) && (writtenKind === kind || writtenKind.includes("${"));
}

async function predict(workspace: Workspace, inputs: Inputs, name: string, kind: string | undefined): Promise<boolean> {
  // Variables and name references can rewrite any field.
  if (inputs.usesRemote || inputs.buildsAlone) return true;
  for (const source of inputs.sources) {
    const documents = await outlineOf(workspace, inputs.tree, source);
    if (documents.length === 0) return true;
    for (const written of documents) {
      // Kustomize unpacks any kind of list.
      if (!isResource(written) || written.kind.endsWith("List")) return true;
      const predicted = String(identityAfter(written, source.chain).name);
      if (predicted === name || variableMayName(predicted, written.kind, name, kind)) return true;
    }
  }
  for (const layer of inputs.layers)
    if (
      generatorNamesIn(layer).some((each) => name.includes(each)) ||
      (await mayRename(workspace, inputs, layer, name)) ||
      (await pluginsMayRename(workspace, inputs, layer))
    )
      return true;
  return false;
}

/** False only if no resource of that name can come out of the directory. */
export async function mayRender(workspace: Workspace, inputs: Inputs, name: string, kind?: string): Promise<boolean> {
  return (await unlessRefused(predict(workspace, inputs, name, kind))) ?? true;
}
