// A cluster's folder holds a few syncers among megabytes of controllers. Building only the syncers takes a fraction of the time.
import { isDirectory } from "@/lib/git/tree";
import { pathFrom } from "@/lib/model/paths";
import { valueAt, type Json, type JsonObject } from "@/lib/model/resource";
import { listAt } from "@/lib/syncers/spec";
import { InputRecorder, type ReadOptions } from "../input-recorder";
import type { Layer } from "../renderer";
import { outlineOf } from "../workspace";
import { inlineDocuments, stringsAt } from "./references";
import { matchesWhole } from "./target";

type Focus = NonNullable<ReadOptions["focus"]>;

/** Whether a patch is plainly for some other kind. */
async function isForOthers(recorder: InputRecorder, { directory }: Layer, { kinds }: Focus, entry: Json): Promise<boolean> {
  const target = valueAt(entry, ["target"]);
  if (target) return !kinds.some((kind) => matchesWhole(valueAt(target, ["kind"]), kind));
  const [reference] = stringsAt(entry, "path");
  const { path, entry: file } = await recorder.find(pathFrom(directory, reference ?? ".") ?? ".");
  const documents =
    file && !isDirectory(file)
      ? await outlineOf(recorder.workspace, recorder.inputs.tree, { path, entry: file })
      : inlineDocuments(stringsAt(entry, "patch").join(""));
  return Boolean(documents?.length && documents.every((document) => !kinds.includes(String(valueAt(document, ["kind"])))));
}

/** The layer's settings without what has no bearing on the kinds in focus. If a setting needed what was left out, the build fails. */
export async function focusedSettings(recorder: InputRecorder, layer: Layer, focus: Focus): Promise<JsonObject> {
  const { replicas: _replicas, secretGenerator: _secrets, ...settings } = layer.settings;
  const mayHoldThem = async (reference: Json): Promise<boolean> => {
    const path = pathFrom(layer.directory, String(reference));
    // The scan does not follow links, so what is behind one is not known.
    return path === undefined || focus.paths.has(path) || (await recorder.inputs.tree.find(path)).links.length > 0;
  };
  const keep = async (field: string, isWanted: (item: Json) => Promise<boolean>): Promise<void> => {
    const items = listAt(settings, field);
    const verdicts = await Promise.all(items.map(isWanted));
    if (items.length > 0) settings[field] = items.filter((_, index) => verdicts[index]);
  };
  await keep("resources", mayHoldThem);
  await keep("bases", mayHoldThem);
  await keep("patches", async (entry) => !(await isForOthers(recorder, layer, focus, entry)));
  return settings;
}
