import { describeIssues, misconfigured } from "@/lib/config/check";
import { readManifests } from "@/lib/manifests/read";
import { portalRequestSchema, type PortalRequest } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import { parseImageReference, tidyImageReference } from "@/lib/model/image-reference";
import { isJsonObject, type Json, type JsonObject } from "@/lib/model/resource";
import { readTextFile } from "../text-file";

export interface ChangeOptions {
  environment?: string;
  namespace?: string;
  name?: string[];
  kind: string;
  image?: string;
  set?: string[];
  setString?: string[];
  unset?: string[];
  promoteFrom?: string;
  rollbackTo?: string;
  delete?: boolean;
  revert?: number;
  reason?: string;
}

const invalid = (message: string, remedy?: string): PortalError => new PortalError("invalid", { message, remedy });

/** Parses a field path as messages write it: `spec.image`, or `metadata.labels[example.com/team]` for a key with dots. */
function keysOf(path: string): string[] {
  if (!/^[^.[\]]+(\.[^.[\]]+|\[[^\]]+\])*$/.test(path))
    throw invalid(`"${path}" is not a field.`, "Write it like spec.port or metadata.labels[example.com/team].");
  if (/\[\d+\]/.test(path))
    throw invalid(`${path} is in a list, and a list can only be replaced as a whole.`, "Set all of it, as in --set 'spec.args=[a, b]'.");
  return Array.from(path.matchAll(/\[([^\]]+)\]|[^.[]+/g), ([bare, bracketed]) => bracketed ?? bare);
}

/** Sets a field in a merge patch. A null is kept, because that is how the patch removes a field. */
function withField(patch: Json | undefined, [key, ...rest]: string[], value: Json): Json {
  if (key === undefined) return value;
  const fields = isJsonObject(patch) ? patch : {};
  return { ...fields, [key]: withField(Object.hasOwn(fields, key) ? fields[key] : undefined, rest, value) };
}

function typedValue(text: string): Json {
  const { documents, errors, warnings } = readManifests(text, { warnOfSpelling: true });
  const problem = errors[0] ?? warnings.find(({ code }) => code !== "spelling");
  if (problem) throw invalid(`--set ${text}: ${problem.message}`, "--set-string takes a value as it is.");
  for (const { message } of warnings) console.error(`warning: --set: ${message}`);
  // An unset shell variable must not remove a field.
  if (documents.length !== 1) throw invalid("--set was given no value.", "Use --unset to remove a field, or --set-string for empty text.");
  return documents[0]!.value;
}

function assignment(text: string, read: (value: string) => Json): [path: string, value: Json] {
  const [, path, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (path === undefined) throw invalid(`"${text}" has no value.`, "Write it like spec.port=8080.");
  return [path.trim(), read(value!)];
}

function imageValue(pasted: string): string {
  const image = tidyImageReference(pasted);
  const { problem } = parseImageReference(image);
  if (problem) throw invalid(`--image "${image}": ${problem}`);
  return image;
}

function patchOf({ image, set = [], setString = [], unset = [] }: ChangeOptions): JsonObject | undefined {
  const fields: [string, Json][] = [
    ...(image === undefined ? [] : [["spec.image", imageValue(image)] as [string, Json]]),
    ...set.map((text) => assignment(text, typedValue)),
    ...setString.map((text) => assignment(text, String)),
    ...unset.map((path): [string, Json] => [path.trim(), null]),
  ];
  return fields.reduce<Json | undefined>((patch, [path, value]) => withField(patch, keysOf(path), value), undefined) as
    JsonObject | undefined;
}

function actionsOf(options: ChangeOptions): JsonObject[] {
  const patch = patchOf(options);
  return [
    ...(patch ? [{ action: "update", patch }] : []),
    ...(options.promoteFrom === undefined ? [] : [{ action: "promote", from: options.promoteFrom }]),
    ...(options.rollbackTo === undefined ? [] : [{ action: "rollback", to: options.rollbackTo }]),
    ...(options.delete ? [{ action: "delete" }] : []),
  ];
}

/** Each of the file's documents is a change, or the manifest of a resource to create. */
async function readChanges(file: string, namespace: string | undefined): Promise<JsonObject[]> {
  const { text, refusal } = await readTextFile(file);
  if (text === undefined) throw invalid(`${file}: ${refusal}`);
  const { documents, errors, warnings } = readManifests(text, { warnOfSpelling: true });
  if (errors[0]) throw invalid(`${file}:${errors[0].line}:${errors[0].column}: ${errors[0].message}`);
  for (const { line, column, message } of warnings) console.error(`${file}:${line}:${column}: warning: ${message}`);
  if (documents.length === 0) throw invalid(`${file} holds no documents.`, "Give a change or a manifest.");
  return documents.map(({ value }, position) => {
    const what = documents.length > 1 ? `Document ${position + 1} of ${file}` : file;
    if (!isJsonObject(value) || !(value.action || value.apiVersion))
      throw invalid(`${what} is neither a change nor a manifest.`, "Give it an action, or an apiVersion and a kind.");
    if (!value.apiVersion) return value;
    return { action: "create", resource: namespace ? withField(value, ["metadata", "namespace"], namespace) : value };
  });
}

/** A batch's own members go to each of its items, so that it can share a pull request with other files. */
function itemsOf(change: JsonObject): JsonObject[] {
  const { action, items, ...shared } = change;
  return action === "batch" && Array.isArray(items) && items.every(isJsonObject) ? items.map((item) => ({ ...shared, ...item })) : [change];
}

async function requestedItems(files: string[], options: ChangeOptions): Promise<JsonObject[]> {
  const { namespace, name: names = [], revert } = options;
  const actions = actionsOf(options);
  const choices = "files, or one of --image/--set/--unset, --promote-from, --rollback-to, --delete and --revert";
  if (actions.length + Number(files.length > 0) + Number(revert !== undefined) !== 1)
    throw misconfigured("Say what to change, in one way.", `Give ${choices}.`);
  if (revert !== undefined) {
    if (names.length > 0 || options.environment || namespace)
      throw misconfigured("--revert undoes a whole change.", "Leave out --name, --environment and --namespace.");
    return [{ action: "revert", change: revert }];
  }
  if (files.length > 0) {
    if (names.length > 0) throw misconfigured("--name does not go with a file.", "Name the resource in the file.");
    const changes = await Promise.all([...new Set(files)].map((file) => readChanges(file, namespace)));
    return changes.flat().flatMap(itemsOf);
  }
  if (names.length === 0) throw misconfigured("Say which resource to change.", "Pass --name.");
  const [, kind, group] = /^([^.]*)\.?(.*)$/.exec(options.kind)!;
  return [...new Set(names)].map((name) => ({ ...actions[0], target: { group: group || undefined, kind, namespace, name } }));
}

/** Several names, files or documents make a batch. */
export async function changeFromOptions(files: string[], options: ChangeOptions): Promise<PortalRequest> {
  const { environment, reason } = options;
  const items = (await requestedItems(files, options)).map((item) => ({
    ...item,
    ...(environment && { environment }),
    ...(reason && { reason }),
  }));
  if (items.some((item: JsonObject) => !item.environment && item.action !== "revert" && item.action !== "batch"))
    throw misconfigured("Say which environment to change.", "Pass --environment.");
  const result = portalRequestSchema.safeParse(items.length === 1 ? items[0] : { action: "batch", items });
  if (!result.success) throw invalid(`${describeIssues(result.error)}.`, "See docs/api.md for the shape of a change.");
  return result.data;
}
