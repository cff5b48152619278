import { environmentNamed, type Environment } from "@/lib/config/platform-config";
import type { Tree } from "@/lib/git/tree";
import { applyMergePatch } from "@/lib/model/merge-patch";
import { refOf, type JsonObject, type Resource } from "@/lib/model/resource";
import { defaultNamespace, withEffectiveNamespace } from "@/lib/render/identity";
import { resourcesIn } from "@/lib/render/index/render-index";
import { rootFor, wildcardOf } from "@/lib/render/index/roots";
import { kustomizationNames, stringsAt } from "@/lib/render/kustomize/references";
import { readInputs } from "@/lib/render/render";
import type { Layer } from "@/lib/render/renderer";
import type { Workspace } from "@/lib/render/workspace";
import type { Resolution, ResolvedItem } from "../contract";
import { checkEditableFields, checkName, checkNamespace } from "../limits";
import { commonMetadataOf } from "../setters/patches";
import type { Lookup } from "./lookup";

/** The kustomization that a new resource is listed in, if its root has one. */
export async function topLayerOf(workspace: Workspace, tree: Tree, root: string): Promise<Layer | undefined> {
  const listing = await tree.list((await tree.find(root)).entry);
  return kustomizationNames.some((name) => listing.has(name)) ? (await readInputs(workspace, tree, root)).top : undefined;
}

/** A resource of that identity that says nothing of its own, and so has only what the layer gives to all. */
export function blankResource({ apiVersion, kind, metadata: { name, namespace } }: Resource, top: Layer | undefined): Resource {
  return { apiVersion, kind, metadata: { ...commonMetadataOf(top), name, namespace } };
}

function withCommonMetadata(resource: Resource, top: Layer | undefined): Resource {
  const merged = applyMergePatch(commonMetadataOf(top), resource.metadata as unknown as JsonObject);
  return { ...resource, metadata: { ...resource.metadata, ...merged } };
}

export async function resolveCreate(
  { repository, index, kinds }: Lookup,
  environment: Environment,
  given: Resource,
): Promise<ResolvedItem> {
  const kind = kinds[0]!;
  const after = withEffectiveNamespace(given, environment, kinds);
  const target = refOf(after);
  const { namespace = "" } = given.metadata;
  checkName({ ...target, namespace: typeof namespace === "string" ? namespace : JSON.stringify(namespace) });
  checkNamespace(environment, target, kind);
  const root = rootFor(environment, target.name);
  const top = await topLayerOf(repository.workspace, index.tree, root);
  checkEditableFields(blankResource(after, top), withCommonMetadata(after, top));
  return { environment: environment.name, target, root, kind, after, given };
}

/**
 * The planner makes a new resource render exactly as it was given. Someone who fills in a form has not asked to be spared what the
 * overlay gives to every resource, so the portal first adds that to their request: labels, annotations and the namespace.
 */
export async function withInheritedMetadata(resolution: Resolution): Promise<Resolution> {
  const { repository, index, items } = resolution;
  const complete = async (item: ResolvedItem): Promise<ResolvedItem> => {
    if (!item.given) return item;
    const top = await topLayerOf(repository.workspace, index.tree, item.root);
    const after = withCommonMetadata(item.after!, top);
    // Kustomize gives a namespace even to a cluster-scoped custom resource. The cluster ignores it.
    const namespace = item.kind.namespaced ? after.metadata.namespace : stringsAt(top?.settings, "namespace")[0];
    return { ...item, after, given: namespace ? { ...after, metadata: { ...after.metadata, namespace } } : after };
  };
  return { ...resolution, items: await Promise.all(items.map(complete)) };
}

/** Where the resources are that a new one would share its `*` directory with, in any environment. */
export async function directoryOccupants(
  { repository, index, config }: Resolution,
  { environment, root }: ResolvedItem,
): Promise<{ environment: string; namespace: string }[]> {
  const wildcard = wildcardOf(environmentNamed(config, environment), root);
  if (wildcard === undefined) return [];
  const occupants = index.environments.map(async ({ environment, roots }) => {
    const path = rootFor(environment, wildcard);
    if (wildcardOf(environment, path) === undefined || !roots.has(path)) return [];
    const forced = stringsAt((await topLayerOf(repository.workspace, index.tree, path))?.settings, "namespace");
    const used = resourcesIn([roots.get(path)]).flatMap(
      ({ resource }) => resource.metadata.namespace ?? defaultNamespace(environment) ?? [],
    );
    return [...new Set([...forced, ...used])].map((namespace) => ({ environment: environment.name, namespace }));
  });
  return (await Promise.all(occupants)).flat();
}
