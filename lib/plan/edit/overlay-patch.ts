import { posix } from "node:path";
import { withValue } from "@/lib/manifests/edit";
import { upToList } from "@/lib/manifests/value-changes";
import { toYaml } from "@/lib/manifests/write";
import type { FieldChange } from "@/lib/model/merge-patch";
import { groupOf, valueAt, type Json, type JsonObject } from "@/lib/model/resource";
import { stringsAt } from "@/lib/render/kustomize/references";
import { affixesOf, identityAfter } from "@/lib/render/kustomize/renames";
import { matchOrigins, type Origin } from "@/lib/render/origins";
import type { PlanContext } from "../context";
import { isContainerImage, isReplicaCount } from "../setters/configurations";
import { documentSetter } from "../setters/document";
import { generatorsOf, literalFor } from "../setters/generator";
import { imageEntryFor } from "../setters/image";
import { operationFor } from "../setters/json-patch";
import { renameAnnotations } from "../setters/patches";
import type { Draft } from "./draft";
import { listOperations } from "./list-operations";

/** A strategic merge reads better than operations do, until it repeats a list of more lines than this. */
const longestRepeat = 8;
/** The lines that a strategic merge patch needs to identify its resource. */
const headingLines = 4;

interface Selector {
  name: string;
  namespace?: string;
}

/** The name before a layer gave it its prefix and suffix. Undefined if it has neither. */
export function nameWithout([prefix, suffix]: [string, string], name: string): string | undefined {
  const fits = name.startsWith(prefix) && name.endsWith(suffix) && name.length > prefix.length + suffix.length;
  return fits ? name.slice(prefix.length, name.length - suffix.length) : undefined;
}

/**
 * A target also selects by the name and namespace that a document was written with, and so reaches its renamed or moved copies, such as a
 * canary. A label tells them apart, or else what kustomize has noted of their renaming.
 */
function selectorsExcludingCopies(
  { rendered, origin, origins, neighbours, target }: PlanContext,
  { name, namespace }: Selector,
): JsonObject {
  const own = rendered!.metadata.labels ?? {};
  const renameAnnotationsOf = ({ written, source }: Origin): Record<string, string> =>
    renameAnnotations(written, source.chain.slice(0, -1));
  const ownAnnotations = origin ? renameAnnotationsOf(origin) : {};
  const requirement = (key: string, value: string | undefined): string => (value === undefined ? `!${key}` : `${key}=${value}`);
  const [byLabel, byRenaming] = [new Set<string>(), new Set<string>()];
  for (const [copy, from] of matchOrigins([rendered!, ...neighbours], origins)) {
    const known = [from.written.metadata, identityAfter(from.written, from.source.chain.slice(0, -1))];
    const isReached = known.some((each) => each.name === name) && known.some((each) => !namespace || each.namespace === namespace);
    if (copy === rendered || copy.kind !== target.kind || !isReached) continue;
    const { labels = {} } = copy.metadata;
    const key = Object.keys({ ...own, ...labels }).find((each) => own[each] !== labels[each]);
    // A selector's value cannot hold a comma.
    const annotation = Object.entries(renameAnnotationsOf(from)).find(
      ([each, value]) => ownAnnotations[each] !== value && !ownAnnotations[each]?.includes(","),
    )?.[0];
    if (key) byLabel.add(requirement(key, own[key]));
    else if (annotation) byRenaming.add(requirement(annotation, ownAnnotations[annotation]));
  }
  return { labelSelector: [...byLabel].join(",") || undefined, annotationSelector: [...byRenaming].join(",") || undefined };
}

/** How the root's own patches know the target: they run before the root or its transformers rename it or set its namespace. */
function earlySelectorOf({ inputs, overlay: top, rendered, origin, target }: PlanContext): Selector {
  if (top !== inputs.top) {
    const { name, namespace } = identityAfter(origin!.written, origin!.source.chain.slice(0, origin!.source.chain.indexOf(top!)));
    return { name, namespace: namespace || undefined };
  }
  const mayRenameLate = stringsAt(top!.settings, "transformers", "replacements").length > 0 || top!.renames.some(({ isLate }) => isLate);
  const early = { ...top!, renames: top!.renames.filter(({ isLate }) => !isLate) };
  const predicted = origin && mayRenameLate ? identityAfter(origin.written, origin.source.chain.with(-1, early)) : rendered!.metadata;
  const namespace = stringsAt(top!.settings, "namespace").length > 0 ? undefined : predicted.namespace || undefined;
  return { name: nameWithout(affixesOf(top!), predicted.name) ?? target.name, namespace };
}

function targetFor(context: PlanContext, selector: Selector): JsonObject {
  const { neighbours, target } = context;
  const hasNamesake = neighbours.some(({ apiVersion, kind }) => kind === target.kind && groupOf(apiVersion) !== target.group);
  return {
    group: hasNamesake ? target.group : undefined,
    kind: target.kind,
    name: selector.name.replaceAll(".", "\\."),
    namespace: selector.namespace,
    ...selectorsExcludingCopies(context, selector),
  };
}

function freeFile(draft: Draft, { overlay: top, target }: PlanContext, name: string, purpose: string): Promise<string> {
  return draft.freePath(top!.directory, [`${name}-${purpose}`, `${name}-${target.kind.toLowerCase()}-${purpose}`]);
}

function append(draft: Draft, { overlay: top }: PlanContext, field: string, entry: Json): Promise<void> {
  return draft.revise({ file: top!.file, document: 0, path: [field] }, (entries) => [...(Array.isArray(entries) ? entries : []), entry]);
}

/** Adds a patch for the target, in a file of its own, as the last of the root's. A list is JSON 6902, and fields are a strategic merge. */
export async function addPatch(draft: Draft, context: PlanContext, purpose: string, body: JsonObject | JsonObject[]): Promise<void> {
  const selector = earlySelectorOf(context);
  const { apiVersion, kind } = context.rendered!;
  const file = await freeFile(draft, context, selector.name, purpose);
  const withIdentity = (fields: JsonObject): Json | undefined =>
    withValue({ apiVersion, kind, metadata: {}, ...fields }, ["metadata"], { name: selector.name, ...(fields.metadata as JsonObject) });
  await draft.write(file, toYaml(Array.isArray(body) ? body : withIdentity(body)));
  await append(draft, context, "patches", { path: posix.basename(file), target: targetFor(context, selector) });
}

/** The root's labels, annotations and replacements come after its `patches`, so only one of its `transformers` can override them. */
export async function addPatchTransformer(draft: Draft, context: PlanContext, changes: FieldChange[]): Promise<void> {
  const { name, namespace } = context.rendered!.metadata;
  const file = await freeFile(draft, context, name, "override");
  const transformer = {
    apiVersion: "builtin",
    kind: "PatchTransformer",
    metadata: { name: posix.basename(file, ".yaml") },
    target: targetFor(context, { name, namespace }),
    patch: toYaml(changes.map(operationFor)),
  };
  await draft.write(file, toYaml(transformer));
  await append(draft, context, "transformers", posix.basename(file));
}

export type PatchFormat = "entries" | "merge" | "operations";

/** Adds what a person would for an image, a count or a generated value. It answers the changes that no such entry can make. */
async function addEntries(draft: Draft, context: PlanContext, changes: FieldChange[]): Promise<FieldChange[]> {
  const { name } = earlySelectorOf(context);
  const isGenerated = !context.origin && generatorsOf(context).length > 0;
  const isSet = changes.filter(({ after }) => after !== undefined);
  const images = isSet.filter(({ path, before }) => isContainerImage(path) && typeof before === "string");
  const counts = isSet.filter(({ path }) => isReplicaCount(context.rendered!, path));
  const pairs = isSet.filter(({ path }) => isGenerated && path.length === 2 && path[0] === "data");
  // An init container often runs the same image as its container.
  for (const entry of new Set(images.map((change) => JSON.stringify(imageEntryFor(change)))))
    await append(draft, context, "images", JSON.parse(entry) as Json);
  for (const { after } of counts) await append(draft, context, "replicas", { name, count: after });
  const literals = pairs.map(({ path, after }) => literalFor(String(path[1]), after!));
  if (pairs.length > 0) await append(draft, context, "configMapGenerator", { name, behavior: "merge", literals });
  return changes.filter((change) => ![...images, ...counts, ...pairs].includes(change));
}

/** Overrides values that come from files which are not this environment's to edit. */
export async function addOverlayPatch(
  draft: Draft,
  context: PlanContext,
  changes: FieldChange[],
  wanted: Json,
  form: PatchFormat,
): Promise<void> {
  if (form === "entries") {
    const left = await addEntries(draft, context, changes);
    return left.length > 0 ? addOverlayPatch(draft, context, left, wanted, "merge") : undefined;
  }
  if (form === "operations") return addPatch(draft, context, "patch", changes.map(operationFor));
  const blank = documentSetter(context.rendered!, { location: { file: "", document: 0, path: [] }, value: {} }, wanted, "dedicated");
  const fields = changes.reduce<Json | undefined>((patch, change) => blank.revised(patch, change, true), {});
  const operations = listOperations(changes, context.rendered as Json);
  const length = (body: Json | undefined): number => toYaml(body).split("\n").length - 1;
  const isListed = changes.some(({ path }) => Array.isArray(valueAt(context.rendered, upToList(path))));
  const repeatsTooMuch = isListed && length(fields) > longestRepeat && length(operations) < length(fields) + headingLines;
  return addPatch(draft, context, "patch", repeatsTooMuch ? operations : (fields as JsonObject));
}
