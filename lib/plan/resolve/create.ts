import { environmentNamed, type Environment } from "@/lib/config/platform-config";
import { PortalError } from "@/lib/model/errors";
import { isHelmValues } from "@/lib/model/helm-values";
import { applyMergePatch } from "@/lib/model/merge-patch";
import { refOf, type JsonObject, type Resource } from "@/lib/model/resource";
import { defaultNamespace, withEffectiveNamespace } from "@/lib/render/identity";
import { environmentIn, resourcesIn } from "@/lib/render/index/render-index";
import { matchEnvironment } from "@/lib/render/index/roots";
import { sourcesAt } from "@/lib/render/index/selection";
import { stringsAt } from "@/lib/render/kustomize/references";
import type { Resolution, ResolvedItem } from "../contract";
import { checkEditableFields, checkName, checkNamespace } from "../limits";
import { destinationIn, inheritedMetadataOf, placeFor, type Destination } from "./destination";
import type { Lookup } from "./lookup";

/** A resource of that identity that says nothing of its own, and so has only what its destination gives to all. */
export function blankResource({ apiVersion, kind, metadata: { name, namespace } }: Resource, place: Destination): Resource {
  return { apiVersion, kind, metadata: { ...inheritedMetadataOf(place), name, namespace } };
}

function withInherited(resource: Resource, place: Destination): Resource {
  const merged = applyMergePatch(inheritedMetadataOf(place), resource.metadata as unknown as JsonObject);
  return { ...resource, metadata: { ...resource.metadata, ...merged } };
}

function destinationAt({ repository, index }: Lookup, name: string, root: string): Promise<Destination> {
  const { environment, selection } = environmentIn(index, name);
  return destinationIn(repository.workspace, index.tree, sourcesAt(environment, selection, root)[0]!);
}

export async function resolveCreate(lookup: Lookup, environment: Environment, asked: Resource): Promise<ResolvedItem> {
  const { kinds } = lookup;
  const kind = kinds[0]!;
  const { namespace = "" } = asked.metadata;
  checkName({ ...refOf(asked), namespace: typeof namespace === "string" ? namespace : JSON.stringify(namespace) });
  if (isHelmValues(kind))
    throw new PortalError("refused", {
      message: "A new Helm release needs an Application, which a request cannot create.",
      remedy: "Add it by hand.",
    });
  const { root, near } = await placeFor(lookup, environment, withEffectiveNamespace(asked, environment, kinds));
  const place = await destinationAt(lookup, environment.name, root);
  const filled = kind.namespaced && !namespace ? place.source.sync?.namespace : undefined;
  const given = filled ? { ...asked, metadata: { ...asked.metadata, namespace: filled } } : asked;
  const after = withEffectiveNamespace(given, environment, kinds);
  const target = refOf(after);
  checkNamespace(environment, target, kind);
  checkEditableFields(blankResource(after, place), withInherited(after, place));
  return { environment: environment.name, target, root, kind, after, given, near };
}

/**
 * The planner makes a new resource render exactly as it was given. Someone who fills in a form has not asked to be spared what the
 * overlay gives to every resource, so the portal first adds that to their request: labels, annotations and the namespace.
 */
export async function withInheritedMetadata(resolution: Resolution): Promise<Resolution> {
  const complete = async (item: ResolvedItem): Promise<ResolvedItem> => {
    if (!item.given) return item;
    const place = await destinationAt(resolution, item.environment, item.root);
    const after = withInherited(item.after!, place);
    // Kustomize gives a namespace even to a cluster-scoped custom resource. The cluster ignores it.
    const namespace = item.kind.namespaced ? after.metadata.namespace : stringsAt(place.top?.settings, "namespace")[0];
    return { ...item, after, given: namespace ? { ...after, metadata: { ...after.metadata, namespace } } : after };
  };
  return { ...resolution, items: await Promise.all(resolution.items.map(complete)) };
}

/** Where the resources are that a new one would share its `*` directory with, in any environment. */
export async function directoryOccupants(
  resolution: Resolution,
  item: ResolvedItem,
): Promise<{ environment: string; namespace: string }[]> {
  const wildcard = matchEnvironment(environmentNamed(resolution.config, item.environment), item.root)?.wildcard;
  // A resource that joins its neighbours' directory does not claim that directory's name.
  if (wildcard !== item.target.name) return [];
  const occupants: { environment: string; namespace: string }[] = [];
  for (const { environment, roots } of resolution.index.environments) {
    for (const root of [...roots.values()].filter(({ source }) => source.wildcard === wildcard)) {
      const forced = stringsAt(
        (await destinationIn(resolution.repository.workspace, resolution.index.tree, root.source)).top?.settings,
        "namespace",
      );
      const used = resourcesIn([root]).flatMap(({ resource }) => resource.metadata.namespace ?? defaultNamespace(environment) ?? []);
      occupants.push(...[...new Set([...forced, ...used])].map((namespace) => ({ environment: environment.name, namespace })));
    }
  }
  return occupants;
}
