// Reads what an Application's Helm source is made of: the chart's files, and the layers of values.
import { isDirectory, type TreeEntry } from "@/lib/git/tree";
import { childPath, pathFrom } from "@/lib/model/paths";
import { isJsonObject, valueAt, type Json, type JsonObject, type Path } from "@/lib/model/resource";
import { helmFilePath, valueFilesOf } from "@/lib/syncers/argo-cd/application";
import { listAt, textAt } from "@/lib/syncers/spec";
import { refuse, unsupported, type InputRecorder } from "../input-recorder";
import { describeSync } from "../source";
import { documentsOf, valuesIn } from "../workspace";
import { mergeValues, parameterPath, parameterValue, withParameter } from "./values";

const mostNestedCharts = 8;

/** One document of values: in a file of the repository, or else at `setting` among the Application's settings. */
export interface ValueLayer {
  values: JsonObject;
  file?: string;
  setting?: Path;
  document: number;
}

export interface Parameter {
  name: string;
  path: Path;
  value: Json;
  /** Where the Application's settings have it. It is absent for a value that is a file's content. */
  setting?: Path;
}

export interface Release {
  /** The chart's own `values.yaml`, where the chart is at hand. */
  defaults?: ValueLayer;
  /** The weaker first. */
  layers: ValueLayer[];
  parameters: Parameter[];
  /** The chart's files, by their paths within it. It is absent when the templates cannot be rendered. */
  chart?: Map<string, TreeEntry>;
  /** Why they cannot. */
  missing?: string;
}

async function documentsAt(recorder: InputRecorder, path: string): Promise<ValueLayer[] | undefined> {
  const { path: file, entry } = await recorder.find(path);
  if (!entry || isDirectory(entry)) return undefined;
  const documents = await documentsOf(recorder.workspace, recorder.inputs.tree, { path: file, entry });
  if (documents.some((values) => !isJsonObject(values))) refuse(file, "must hold a map of values.");
  return (documents.length > 0 ? documents : [{}]).map((values, document) => ({ values: values as JsonObject, file, document }));
}

/** Adds the chart's files under `prefix`, with the charts that it takes from elsewhere in the repository. Resolves to one that is not in it. */
async function gatherChart(
  recorder: InputRecorder,
  directory: string,
  prefix: string,
  files: Map<string, TreeEntry>,
  depth = 0,
): Promise<string | undefined> {
  const { tree } = recorder.inputs;
  const [manifest] = (await documentsAt(recorder, childPath(directory, "Chart.yaml"))) ?? refuse(directory, "has no Chart.yaml.");
  if (depth === mostNestedCharts) refuse(manifest!.file!, `is nested in more than ${mostNestedCharts} charts.`);
  const root = await recorder.find(directory);
  const start = childPath(root.path, "").length;
  const names = (await tree.filesIn(root)).map(({ path }) => path.slice(start));
  const templates = await Promise.all(
    names
      .filter((name) => name.startsWith("templates/"))
      .map(async (name) => {
        const { entry } = await tree.find(childPath(root.path, name));
        return entry && !isDirectory(entry) && (await tree.read(entry)).includes(".Files");
      }),
  );
  // A chart's folder often holds every environment's value files too, and those count as read only if a template may open them.
  const isRead = (name: string): boolean =>
    templates.includes(true) ||
    /^((templates|charts|crds)\/|(Chart|values|requirements)\.yaml$|values\.schema\.json$|\.helmignore$)/.test(name);
  for (const name of names.filter(isRead)) {
    const { entry } = await recorder.find(childPath(root.path, name));
    if (entry && !isDirectory(entry)) files.set(prefix + name, entry);
  }
  for (const dependency of listAt(manifest!.values, "dependencies")) {
    const [name = "", repository = ""] = [textAt(dependency, "name"), textAt(dependency, "repository")];
    if (names.some((file) => file === `charts/${name}/Chart.yaml` || (file.startsWith(`charts/${name}-`) && file.endsWith(".tgz"))))
      continue;
    const local =
      repository.startsWith("file://") && /^[\w-][\w.-]*$/.test(name) ? pathFrom(root.path, repository.slice("file://".length)) : undefined;
    if (local !== undefined && files.has(`${prefix}charts/${name}/Chart.yaml`)) continue;
    const missing = local === undefined ? name : await gatherChart(recorder, local, `${prefix}charts/${name}/`, files, depth + 1);
    if (missing !== undefined) return missing;
  }
  return undefined;
}

async function readValueFiles(recorder: InputRecorder): Promise<ValueLayer[]> {
  const { settings, source, path } = recorder.inputs;
  const layers: ValueLayer[] = [];
  for (const reference of valueFilesOf(settings)) {
    const file = helmFilePath(source.sync!, reference);
    const asked = `takes values from ${reference} for ${describeSync(source.sync!)}`;
    // A file inside a remote chart is part of that chart's defaults, which are not known either.
    if (file === undefined && source.sync!.chart && !/^\$|:\/\//.test(reference)) continue;
    if (file === undefined) throw unsupported(path, `${asked}, which is not on this repository's main branch.`);
    if (source.sync!.pin && reference.startsWith("$"))
      throw unsupported(path, `${asked}, while its chart is pinned. Slipway does not render a release from two revisions.`);
    const documents = await documentsAt(recorder, file);
    if (!documents && valueAt(settings, ["helm", "ignoreMissingValueFiles"]) !== true) refuse(path, `${asked}, which does not exist.`);
    if (!documents) recorder.inputs.absent.push(file);
    layers.push(...(documents ?? []));
  }
  return layers;
}

/** Argo CD does not merge the two ways to give values in the Application: the object replaces the text. */
function inlineValues({ inputs: { settings, source } }: InputRecorder): ValueLayer[] {
  const values = valueAt(settings, ["helm", "valuesObject"]);
  if (isJsonObject(values)) return [{ values, setting: ["helm", "valuesObject"], document: 0 }];
  const documents = valuesIn(textAt(settings, "helm", "values") ?? "", `helm.values of ${describeSync(source.sync!)}`);
  return documents.filter(isJsonObject).map((each, document) => ({ values: each, setting: ["helm", "values"], document }));
}

async function readParameters(recorder: InputRecorder): Promise<Parameter[]> {
  const { settings, source, tree, path } = recorder.inputs;
  const parameters = listAt(settings, "helm", "parameters").map((entry, index): Parameter => {
    const name = textAt(entry, "name") ?? "";
    const value = parameterValue(textAt(entry, "value") ?? "", valueAt(entry, ["forceString"]) === true);
    return { name, path: parameterPath(name), value, setting: ["helm", "parameters", index] };
  });
  for (const each of listAt(settings, "helm", "fileParameters")) {
    const [name = "", reference = ""] = [textAt(each, "name"), textAt(each, "path")];
    const file = helmFilePath(source.sync!, reference);
    const entry = file === undefined ? undefined : (await recorder.find(file)).entry;
    if (!entry || isDirectory(entry)) throw unsupported(path, `takes ${name} from ${reference}, which is not a file of this repository.`);
    parameters.push({ name, path: parameterPath(name), value: String(await tree.read(entry)) });
  }
  return parameters.filter((parameter) => typeof parameter.path[0] === "string");
}

export async function readRelease(recorder: InputRecorder, directory: string): Promise<Release> {
  const { chart: remote } = recorder.inputs.source.sync!;
  const chart = new Map<string, TreeEntry>();
  const missing = remote ?? (await gatherChart(recorder, directory, "", chart));
  return {
    defaults: remote ? undefined : (await documentsAt(recorder, childPath(directory, "values.yaml")))?.[0],
    layers: [...(await readValueFiles(recorder)), ...inlineValues(recorder)],
    parameters: await readParameters(recorder),
    ...(missing === undefined ? { chart } : { missing: `the chart ${missing} is not in the repository` }),
  };
}

/** All that the release gives on top of the chart's defaults. */
export function givenValues({ layers, parameters }: Release): JsonObject {
  const merged = layers.reduce((lower, { values }) => mergeValues(lower, values), {});
  return parameters.reduce<Json>((values, { path, value }) => withParameter(values, path, value), merged) as JsonObject;
}
