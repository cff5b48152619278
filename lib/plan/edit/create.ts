import { posix } from "node:path";
import { childPath } from "@/lib/git/tree";
import { toYaml } from "@/lib/manifests/write";
import { PortalError } from "@/lib/model/errors";
import { groupOf, keyOf, refOf, type Json, type Resource } from "@/lib/model/resource";
import { withEffectiveNamespace } from "@/lib/render/identity";
import { environmentIn } from "@/lib/render/index/render-index";
import { wildcardOf } from "@/lib/render/index/roots";
import { kustomizationNames, stringsAt } from "@/lib/render/kustomize/references";
import { affixesOf, identityAfter } from "@/lib/render/kustomize/renames";
import { matchOrigins } from "@/lib/render/origins";
import type { Layer } from "@/lib/render/renderer";
import { planContextOf, type PlanContext, type PlanTarget } from "../context";
import { appliesTo, commonMetadataOf, isDedicated, isDeletion, patchesOf, removePatches, type CommonMetadata } from "../setters/patches";
import { Draft } from "./draft";
import { nameWithout } from "./overlay-patch";
import { updateAttempts, type Attempts } from "./update";

/** The manifest to write, so that the layer turns it into the wanted resource. */
function beforeLayer(wanted: Resource, layer: Layer | undefined, isNamespaced: boolean): Resource {
  const { apiVersion, kind, metadata, ...rest } = wanted;
  const [prefix, suffix] = layer ? affixesOf(layer) : ["", ""];
  const name = nameWithout([prefix, suffix], metadata.name);
  if (!name) {
    const message = `${layer!.file} adds a prefix or suffix to every name, so this resource would not be called "${metadata.name}".`;
    throw new PortalError("refused", { field: "metadata.name", message, remedy: `Name it "${prefix}${metadata.name}${suffix}".` });
  }
  const [forced] = stringsAt(layer?.settings, "namespace");
  if (forced && isNamespaced && forced !== metadata.namespace) {
    const message = `${layer!.file} puts everything in the namespace ${forced}, so this resource would not come out as asked.`;
    throw new PortalError("refused", { field: "metadata.namespace", message, remedy: `Choose the namespace ${forced}.` });
  }
  const given = commonMetadataOf(layer);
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
function needsKustomization({ index, environment, root }: PlanTarget): boolean {
  const { roots } = environmentIn(index, environment.name);
  if (roots.has(root)) return false;
  if (wildcardOf(environment, root) !== undefined)
    for (const [path, { units }] of roots) if (units.length > 0) return units[0]!.path === path;
  return root.split("/").includes("overlays");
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
    if (deletions.length === 0 || !deletions.every((patch) => context.owns(patch.entry.file) && isDedicated(patch, origin, context)))
      continue;
    const draft = new Draft(context.inputs.tree);
    await removePatches(draft, context, deletions);
    return draft;
  }
  return undefined;
}

async function added(item: PlanTarget, top: Layer | undefined, wanted: Resource, writtenName?: string): Promise<Draft> {
  const draft = new Draft(item.tree);
  const directory = (await draft.tree.find(item.root)).path;
  const written = beforeLayer(wanted, top, item.kinds[0]!.namespaced);
  if (writtenName) written.metadata.name = writtenName;
  const { name, namespace } = written.metadata;
  const file = await draft.freePath(directory, [
    name,
    `${name}-${wanted.kind.toLowerCase()}`,
    ...(namespace ? [`${name}-${namespace}`] : []),
  ]);
  await draft.write(file, toYaml(written));
  if (top) await draft.revise({ file: top.file, document: 0, path: ["resources"] }, (entries) => listed(entries, posix.basename(file)));
  else if (needsKustomization(item)) {
    const kustomization = { apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization", resources: [posix.basename(file)] };
    await draft.write(childPath(directory, kustomizationNames[0]!), toYaml(kustomization));
  }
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

export async function* createAttempts(item: PlanTarget, top: Layer | undefined, wanted: Resource): Attempts {
  let draft = (top && (await restored(await planContextOf(item, item.tree, item.root)))) ?? (await added(item, top, wanted));
  yield draft.tree;
  if (!top) return;
  let context = await planContextOf(item, draft.tree, item.root);
  const name = context.rendered ? undefined : await nameThatFits(context, wanted);
  if (name) {
    draft = await added(item, top, wanted, name);
    yield draft.tree;
    context = await planContextOf(item, draft.tree, item.root);
  }
  // The root's patches or `images:` may have changed the new resource. An update puts that right, unless other resources need them.
  const keepsCommonMetadata = Object.entries(commonMetadataOf(top)).every(([field, pairs]) =>
    Object.keys(pairs).every((key) => wanted.metadata[field as keyof CommonMetadata]?.[key] === pairs[key]),
  );
  if (context.rendered) yield* updateAttempts(context, wanted, { editsCommonSettings: keepsCommonMetadata });
}
