import { groupedBy } from "@/lib/model/grouped-by";
import { groupOf, isResource, type Resource } from "@/lib/model/resource";
import { identityAfter } from "./kustomize/renames";
import type { Inputs, Layer, ManifestSource, Output } from "./renderer";
import { outlineOf, type Workspace } from "./workspace";

/** The document that a resource is rendered from. */
export interface Origin {
  source: ManifestSource;
  /** Among the file's documents, counting the items of a List. */
  index: number;
  written: Resource;
}

/** Whether the document has that name at any stage of its rendering. */
export function hasHadName({ written, source: { chain } }: Origin, name: unknown): boolean {
  return written.metadata.name === name || chain.some((_, index) => identityAfter(written, chain.slice(0, index + 1)).name === name);
}

/** The resources that a unit's files declare, before any layer has changed them. */
export async function originsIn(workspace: Workspace, { tree, sources }: Inputs): Promise<Origin[]> {
  const perFile = sources.map(async (source) => {
    // Kustomize has accepted the file, so one that is refused here only loses its place as a source.
    const values = await outlineOf(workspace, tree, source);
    return values.flatMap((written, index) => (isResource(written) ? [{ source, index, written }] : []));
  });
  return (await Promise.all(perFile)).flat();
}

/** Pairs rendered resources with their documents. A generated or remote one has none. */
export function matchOrigins(resources: Resource[], origins: Origin[]): Map<Resource, Origin> {
  const typeOf = ({ apiVersion, kind }: Resource): string => `${groupOf(apiVersion)}/${kind}`;
  const keys: ((resource: Resource, layers: Layer[]) => string)[] = [
    (resource, layers) => `${typeOf(resource)}/${Object.values(identityAfter(resource, layers)).join("/")}`,
    (resource, layers) => `${typeOf(resource)}/${identityAfter(resource, layers).name}`,
  ];
  const matched = new Map<Resource, Origin>();
  const free = new Set(origins);
  const pair = (resource: Resource, origin: Origin | undefined): void =>
    void (origin && free.delete(origin) && matched.set(resource, origin));
  const unmatched = (): Resource[] => resources.filter((resource) => !matched.has(resource));
  for (const keyOf of keys) {
    const byKey = groupedBy(free, ({ written, source }) => keyOf(written, source.chain));
    for (const resource of unmatched()) pair(resource, byKey.get(keyOf(resource, []))?.shift());
  }
  // What is left was renamed by a replacement or a transformer, so it is matched by the most similar name.
  for (const resource of unmatched()) {
    const candidates = [...free].filter(({ written }) => typeOf(written) === typeOf(resource));
    const likeness = ({ written: { metadata } }: Origin): number =>
      String(resource.metadata.name).includes(metadata.name) ? String(metadata.name).length : 0;
    pair(resource, candidates.sort((one, other) => likeness(other) - likeness(one))[0]);
  }
  return matched;
}

export async function originsOfOutputs(workspace: Workspace, inputs: Inputs, outputs: Output[]): Promise<Map<Output, Origin>> {
  const matched = matchOrigins(
    outputs.map(({ built }) => built),
    outputs.length > 0 ? await originsIn(workspace, inputs) : [],
  );
  return new Map(outputs.flatMap((output) => (matched.has(output.built) ? [[output, matched.get(output.built)!]] : [])));
}

/** The file to name for a resource that has no manifest: the kustomization, or the release's strongest file of values. */
export function mainFileOf({ top, layers, release, source, path }: Inputs): string {
  const values = release?.layers.findLast(({ file }) => file) ?? (release?.layers.length ? undefined : release?.defaults);
  return (top?.isGenerated ? layers[1] : top)?.file ?? values?.file ?? source.sync?.declaration?.file ?? path;
}
