import { posix } from "node:path";
import { Tree } from "@/lib/git/tree";
import { toYaml } from "@/lib/manifests/write";
import { PortalError } from "@/lib/model/errors";
import { childPath, isInside, pathFrom } from "@/lib/model/paths";
import { groupOf, keyOf, refOf, type Json, type Resource } from "@/lib/model/resource";
import { isKustomizationFile } from "@/lib/render/discovery/scan";
import { withEffectiveNamespace } from "@/lib/render/identity";
import { environmentIn } from "@/lib/render/index/render-index";
import { withoutHashes } from "@/lib/render/kustomize/generated-names";
import { kustomizationNames, stringsAt } from "@/lib/render/kustomize/references";
import { affixesOf, identityAfter } from "@/lib/render/kustomize/renames";
import { matchOrigins } from "@/lib/render/origins";
import { listingRules } from "@/lib/render/plain/listing";
import { readInputs } from "@/lib/render/render";
import { describeSync, type Source } from "@/lib/render/source";
import { ignoreFileName } from "@/lib/syncers/flux/source-ignore";
import { textAt } from "@/lib/syncers/spec";
import { planContextOf, type PlanContext, type PlanTarget } from "../context";
import { isNamedAfter } from "../ownership";
import { hasKustomization, inheritedMetadataOf, type Destination } from "../resolve/destination";
import { appliesTo, isDedicated, isDeletion, patchesOf, removePatches, type CommonMetadata } from "../setters/patches";
import { Draft, syncerFile } from "./draft";
import { nameWithout } from "./overlay-patch";
import { updateAttempts, type Attempts } from "./update";

const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** The manifest to write, so that the layer turns it into the wanted resource. */
function beforeLayer(wanted: Resource, place: Destination, isNamespaced: boolean): Resource {
  const { top: layer, source } = place;
  const setterOf = (field: string): string => (layer?.merged?.added[field] ? capitalised(describeSync(source.sync!)) : layer!.file);
  const { apiVersion, kind, metadata, ...rest } = wanted;
  const [prefix, suffix] = layer ? affixesOf(layer) : ["", ""];
  const name = nameWithout([prefix, suffix], metadata.name);
  if (!name) {
    const message = `${setterOf(prefix ? "namePrefix" : "nameSuffix")} adds a prefix or suffix to every name, so this resource would not be called "${metadata.name}".`;
    throw new PortalError("refused", { field: "metadata.name", message, remedy: `Name it "${prefix}${metadata.name}${suffix}".` });
  }
  const [forced] = stringsAt(layer?.settings, "namespace");
  if (forced && isNamespaced && forced !== metadata.namespace) {
    const message = `${setterOf("namespace")} puts everything in the namespace ${forced}, so this resource would not come out as asked.`;
    throw new PortalError("refused", { field: "metadata.namespace", message, remedy: `Choose the namespace ${forced}.` });
  }
  const given = inheritedMetadataOf(place);
  const [labels, annotations] = (["labels", "annotations"] as const).map((field) => {
    const own = Object.entries(metadata[field] ?? {}).filter(([key, value]) => given[field]?.[key] !== value);
    return own.length > 0 || (metadata[field] && !given[field]) ? Object.fromEntries(own) : undefined;
  });
  return { apiVersion, kind, metadata: { name, namespace: isNamespaced ? metadata.namespace : undefined, labels, annotations }, ...rest };
}

/** Keeps a sorted list sorted, which also lets more pull requests merge without a conflict. */
function listed(entries: Json | undefined, name: string): Json[] {
  const list = Array.isArray(entries) ? entries.map(String) : [];
  const entry = list.some((each) => each.startsWith("./")) && list.every((each) => each.startsWith(".")) ? `./${name}` : name;
  const isSorted = list.length > 2 && list.every((each, index) => index === 0 || list[index - 1]! <= each);
  const index = isSorted ? list.findIndex((each) => each > entry) : -1;
  return index < 0 ? [...list, entry] : list.toSpliced(index, 0, entry);
}

/** A new `*` directory has a kustomization if the others do. The first one gets a kustomization if it is an overlay. */
function needsKustomization({ index, environment, root }: PlanTarget, { source }: Destination): boolean {
  const { roots } = environmentIn(index, environment.name);
  if (roots.has(source.key)) return false;
  for (const { units, source: other } of source.wildcard === undefined ? [] : roots.values())
    if (other.wildcard !== undefined && units.length > 0) return units[0]!.files.some(isKustomizationFile);
  return root.split("/").includes("overlays");
}

/** A free name for the manifest, of those that the syncer would read. */
async function fileFor(
  draft: Draft,
  { source, top, near }: Destination,
  { kind, metadata: { name, namespace } }: Resource,
): Promise<string> {
  const root = (await draft.tree.find(source.path)).path;
  const isListed = top !== undefined && !top.isGenerated;
  const isNearPlain =
    near && source.sync && !isListed && isInside(root, near.file) && !(await hasKustomizationAbove(draft.tree, near.file, root));
  const directory = isNearPlain ? posix.dirname(near.file) : root;
  const stems = [name, `${name}-${kind.toLowerCase()}`, ...(namespace ? [`${name}-${namespace}`] : [])];
  const usual = await draft.freePath(directory, stems);
  const include = textAt(source.sync?.settings, "directory", "include");
  const { reads } = listingRules(source, source.sync?.settings ?? {});
  if (isListed || reads(usual)) return usual;
  const globs = include?.replace(/^\{(.*)\}$/, "$1").split(/,(?![^{]*\})/) ?? [];
  for (const stem of stems) {
    for (const glob of globs) {
      const path = pathFrom(
        root,
        glob
          .replace(/\{([^,}]*)[^}]*\}/g, "$1")
          .replace(/\*\*\//g, "")
          .replace(/\*+/, stem),
      );
      if (path && isInside(root, path) && !/[*?[]/.test(path) && reads(path) && !(await draft.has(path))) return path;
    }
  }
  const rule = source.sync!.syncer.tool === "Flux" ? ignoreFileName : "directory.include or directory.exclude";
  const message = `A new file such as ${usual} would not be read, because of the ${rule} of ${describeSync(source.sync!)}.`;
  throw new PortalError("refused", { message, remedy: "Ask your platform team to let it through." });
}

async function hasKustomizationAbove(tree: Tree, file: string, root: string): Promise<boolean> {
  const directory = posix.dirname(file);
  return directory !== root && ((await hasKustomization(tree, directory)) || hasKustomizationAbove(tree, directory, root));
}

function newKustomization(resources: string[], namespace?: string): string {
  return toYaml({ apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization", namespace, resources });
}

/** How the other `*` directories refer to a base of their own, with the new resource's name in place of theirs. */
async function usualBaseOf({ workspace, index, environment }: PlanTarget, { wildcard }: Source): Promise<string | undefined> {
  const others = [...environmentIn(index, environment.name).roots.values()].filter(({ source }) => source.wildcard !== undefined);
  for (const { source } of others.slice(0, 10)) {
    const { top } = await readInputs(workspace, index.tree, source);
    const isOwnBase = (path = ""): boolean =>
      !isInside(source.path, path) && isNamedAfter(`${path}/`, source.wildcard!) && !/\.ya?ml$/.test(path);
    const reference = stringsAt(top?.settings, "resources", "bases").find((each) => isOwnBase(pathFrom(source.path, each)));
    if (reference)
      return reference
        .split("/")
        .map((name) => (name === source.wildcard ? wildcard : name))
        .join("/");
  }
  return undefined;
}

/** A resource that is new to several environments gets a base with overlays, where that is the repository's habit. */
async function withBase(item: PlanTarget, { source }: Destination, wanted: Resource): Promise<Draft | undefined> {
  const draft = new Draft(item.tree);
  const reference =
    item.isForSeveral && source.wildcard !== undefined && !(await draft.has(item.root)) && (await usualBaseOf(item, source));
  const base = reference && pathFrom(item.root, reference);
  // A base that main already has is some other environment's, and may hold anything.
  if (!base || (await item.index.tree.find(base)).entry) return undefined;
  const { namespace, ...metadata } = wanted.metadata;
  if (!(await draft.has(base))) {
    const file = await draft.freePath(base, [metadata.name]);
    await draft.write(file, toYaml({ ...wanted, metadata }));
    await draft.write(childPath(base, kustomizationNames[0]!), newKustomization([posix.basename(file)]));
  }
  await draft.write(childPath(item.root, kustomizationNames[0]!), newKustomization([reference], namespace));
  return draft;
}

/** A resource of a shared base that this environment deletes with a patch is restored by removing that patch. */
async function restored(context: PlanContext): Promise<Draft | undefined> {
  for (const origin of context.origins) {
    const { written, source } = origin;
    if (written.kind !== context.target.kind || groupOf(written.apiVersion) !== context.target.group) continue;
    const { name, namespace } = identityAfter(written, source.chain);
    if (
      keyOf(refOf(withEffectiveNamespace({ ...written, metadata: { name, namespace } }, context.environment, context.kinds))) !==
      keyOf(context.target)
    )
      continue;
    const patches = (await Promise.all(source.chain.map((layer) => patchesOf(context, layer)))).flat();
    const deletions = patches.filter((patch) => isDeletion(patch) && appliesTo(patch, origin));
    if (
      deletions.length === 0 ||
      !deletions.every((patch) => patch.entry.file !== syncerFile && context.owns(patch.entry.file) && isDedicated(patch, origin, context))
    )
      continue;
    const draft = new Draft(context.inputs.tree);
    await removePatches(draft, context, deletions);
    return draft;
  }
  return undefined;
}

async function added(item: PlanTarget, place: Destination, wanted: Resource, writtenName?: string): Promise<Draft> {
  const { top } = place;
  const draft = new Draft(item.tree);
  const written = beforeLayer(withoutHashes(wanted, place.near?.generatedNames), place, item.kinds[0]!.namespaced);
  if (writtenName) written.metadata.name = writtenName;
  const file = await fileFor(draft, place, written);
  await draft.write(file, toYaml(written));
  if (top && !top.isGenerated)
    await draft.revise({ file: top.file, document: 0, path: ["resources"] }, (entries) => listed(entries, posix.basename(file)));
  else if (needsKustomization(item, place))
    await draft.write(childPath(posix.dirname(file), kustomizationNames[0]!), newKustomization([posix.basename(file)]));
  return draft;
}

/** A component or a transformer may also add a prefix or suffix. The new manifest's rendered name shows what it is. */
async function nameThatFits({ tree, neighbours, origins }: PlanContext, wanted: Resource): Promise<string | undefined> {
  for (const [{ metadata }, { written, source }] of matchOrigins(neighbours, origins)) {
    if (written.kind !== wanted.kind || (await tree.find(source.path)).entry) continue;
    const start = metadata.name.lastIndexOf(written.metadata.name);
    const affixes: [string, string] = [metadata.name.slice(0, start), metadata.name.slice(start + written.metadata.name.length)];
    return start < 0 ? undefined : nameWithout(affixes, wanted.metadata.name);
  }
  return undefined;
}

export async function* createAttempts(item: PlanTarget, place: Destination, wanted: Resource): Attempts {
  const { top } = place;
  const current = top && (await planContextOf(item, item.tree, item.root));
  // An earlier item has put it in a directory that this environment reads too.
  if (current?.rendered) return yield* updateAttempts(current, wanted);
  const overlaid = await withBase(item, place, wanted);
  if (overlaid) yield* updateAttempts(await planContextOf(item, overlaid.tree, item.root), wanted);
  let draft = (current && (await restored(current))) ?? (await added(item, place, wanted));
  yield draft.tree;
  if (!top) return;
  let context = await planContextOf(item, draft.tree, item.root);
  const name = context.rendered ? undefined : await nameThatFits(context, wanted);
  if (name) {
    draft = await added(item, place, wanted, name);
    yield draft.tree;
    context = await planContextOf(item, draft.tree, item.root);
  }
  // The root's patches or `images:` may have changed the new resource. An update puts that right, unless other resources need them.
  const keepsCommonMetadata = Object.entries(inheritedMetadataOf(place)).every(([field, pairs]) =>
    Object.keys(pairs).every((key) => wanted.metadata[field as keyof CommonMetadata]?.[key] === pairs[key]),
  );
  if (context.rendered) yield* updateAttempts(context, wanted, { editsCommonSettings: keepsCommonMetadata });
}
