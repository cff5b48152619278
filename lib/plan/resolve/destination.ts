// Where a new resource goes, and what it gets there.
import { pathsOf, type Environment } from "@/lib/config/platform-config";
import { Tree } from "@/lib/git/tree";
import { PortalError } from "@/lib/model/errors";
import { isHelmValues } from "@/lib/model/helm-values";
import { refOf, type Resource } from "@/lib/model/resource";
import { environmentIn, resourcesIn, type RenderedResource } from "@/lib/render/index/render-index";
import { hasWildcard, rootFor } from "@/lib/render/index/roots";
import { kustomizationNames } from "@/lib/render/kustomize/references";
import { readInputs } from "@/lib/render/render";
import type { Layer } from "@/lib/render/renderer";
import type { Source } from "@/lib/render/source";
import type { Workspace } from "@/lib/render/workspace";
import { withCommonMetadata } from "@/lib/syncers/flux/kustomization";
import { commonMetadataOf, type CommonMetadata } from "../setters/patches";
import { buildMatching, type Lookup } from "./lookup";

export interface Destination {
  source: Source;
  /** The kustomization that a new resource passes through, if its root has one. */
  top?: Layer;
  /** The resource that is most like it. */
  near?: RenderedResource;
}

export async function hasKustomization(tree: Tree, directory: string): Promise<boolean> {
  const listing = await tree.list((await tree.find(directory)).entry);
  return kustomizationNames.some((name) => listing.has(name));
}

export async function destinationIn(workspace: Workspace, tree: Tree, source: Source, near?: RenderedResource): Promise<Destination> {
  const isBuilt = source.sync?.syncer.tool === "Flux" || (await hasKustomization(tree, source.path));
  return { source, near, top: isBuilt ? (await readInputs(workspace, tree, source)).top : undefined };
}

/** The labels and annotations that every resource gets there. */
export function inheritedMetadataOf({ top, source }: Destination): CommonMetadata {
  const given = { apiVersion: "", kind: "", metadata: { name: "", ...commonMetadataOf(top) } };
  const { name: _name, ...metadata } = withCommonMetadata(given, source.sync?.settings ?? {}).metadata;
  return metadata;
}

/** Higher for a resource that a new one more likely belongs beside. The namespace counts most, and then what tells of one app. */
function likeness({ kind, metadata }: Resource, { resource: other }: RenderedResource): number {
  const words = String(other.metadata.name).split("-");
  const sharedWords = metadata.name.split("-").findIndex((word, index) => word !== words[index]);
  const sharedLabels = Object.entries(metadata.labels ?? {}).filter(([key, value]) => other.metadata.labels?.[key] === value).length;
  const nameScore = sharedWords < 0 ? 4 : Math.min(sharedWords, 3);
  return Number(metadata.namespace === other.metadata.namespace) * 1000 + sharedLabels * 20 + nameScore * 2 + Number(kind === other.kind);
}

/** The directory for a new resource: its own where the environment has one for each, and otherwise where its neighbours are. */
export async function placeFor(
  lookup: Lookup,
  environment: Environment,
  resource: Resource,
): Promise<{ root: string; near?: RenderedResource }> {
  const { name } = resource.metadata;
  const { roots, selection } = environmentIn(lookup.index, environment.name);
  const patterns = pathsOf(environment);
  const own = patterns.filter(hasWildcard).map((pattern) => rootFor(pattern, name));
  if (selection.synced.size === 0 && patterns.length === 1) return { root: own[0] ?? patterns[0]! };
  const editable = [...roots.values()].filter(({ source }) => !source.sync?.pin && !source.sync?.chart && !source.isUnread);
  const existing = own.find((path) => editable.some(({ source }) => source.path === path));
  // An ApplicationSet picks up a new directory, and a hand-written syncer does not.
  const takesNewDirectories =
    selection.syncedPatterns.size === 0 || editable.some(({ source }) => source.wildcard && source.sync?.generatedFor);
  const plain = patterns.some((pattern) => !hasWildcard(pattern));
  if (own[0] && !existing && takesNewDirectories && !plain) return { root: own[0] };

  await buildMatching(lookup, environment, existing ? { name } : {});
  const candidates = resourcesIn(
    editable.filter(({ source }) => !existing || source.path === existing),
    (each) => !each.isFromChart && !isHelmValues(refOf(each.resource)),
  );
  const near = candidates.reduce<RenderedResource | undefined>(
    (best, each) => (!best || likeness(resource, each) > likeness(resource, best) ? each : best),
    undefined,
  );
  if (own[0] && !existing && takesNewDirectories && roots.get(near?.sourceKey ?? "")?.source.wildcard !== undefined)
    return { root: own[0] };
  const root = existing ?? near?.root ?? editable[0]?.source.path ?? [...roots.values()][0]?.source.path ?? own[0] ?? patterns[0];
  if (root !== undefined) return { root, near };
  throw new PortalError("refused", {
    message: `${environment.name} has no directory for a new resource.`,
    remedy: "Run `slipway doctor` to see why.",
  });
}
