import { isPortalError, PortalError } from "@/lib/model/errors";
import { groupOf, keyOf, refOf, type Resource } from "@/lib/model/resource";
import { describeResource } from "./identity";
import type { Inputs, Layer, Source } from "./kustomize/inputs";
import { build, type Built } from "./kustomize/build";
import { stringsAt } from "./kustomize/references";
import { renamed, type Identity, type Rename } from "./kustomize/renames";
import { yieldToEventLoop, documentsOf, isResource, unlessRefused, valuesIn, type Workspace } from "./workspace";

/** The document that a resource is rendered from. */
export interface Origin {
  source: Source;
  /** Among the file's documents, counting the items of a List. */
  index: number;
  written: Resource;
}

/** API groups, or undefined for all of them. */
export type Groups = string[] | undefined;

function isOf(groups: Groups, value: unknown): value is Resource {
  return isResource(value) && (!groups || groups.includes(groupOf(value.apiVersion)));
}

/** Kustomize says which identity it met twice, but not in which files. */
async function clashIn(workspace: Workspace, unit: Inputs): Promise<PortalError | undefined> {
  const files = new Map<string, string>();
  for (const { written, source } of await originsIn(workspace, unit)) {
    const ref = { ...refOf(written), ...identityAfter(written, source.chain) };
    const earlier = files.get(keyOf(ref));
    if (earlier)
      return new PortalError("refused", {
        message: `${describeResource(ref)} is declared in both ${earlier} and ${source.path}.`,
        remedy: "Remove one.",
      });
    files.set(keyOf(ref), source.path);
  }
  return undefined;
}

async function resourcesOf(workspace: Workspace, unit: Inputs, built: Built | undefined, groups: Groups): Promise<Resource[]> {
  if (unit.failure) throw new PortalError("refused", { message: unit.failure });
  if (built === undefined)
    return (await documentsOf(workspace, unit.tree, unit.sources[0]!)).filter((value) => isOf(groups, value)) as Resource[];
  if (typeof built !== "string") throw (built.message.includes("already registered id") && (await clashIn(workspace, unit))) || built;
  const resources: Resource[] = [];
  for (const text of built.split(/^---\n/m)) {
    if (text === "" || groups?.every((group) => !text.includes(`${group}/`))) continue;
    await yieldToEventLoop();
    for (const value of valuesIn(text, `The output of ${unit.path}`)) if (isOf(groups, value)) resources.push(value);
  }
  return resources;
}

/** For each unit, its resources or the reason that it has none. */
export async function renderEach(workspace: Workspace, units: Inputs[], groups: Groups): Promise<(Resource[] | PortalError)[]> {
  const built = await build(
    workspace,
    units.filter(({ top, failure }) => top && !failure),
  );
  const failure = (error: unknown): PortalError | Promise<never> => (isPortalError(error) ? error : Promise.reject(error));
  return Promise.all(units.map((unit) => resourcesOf(workspace, unit, built.get(unit), groups).catch(failure)));
}

/** Every resource of one unit, exactly as its syncer gets them. */
export async function render(workspace: Workspace, unit: Inputs): Promise<Resource[]> {
  const [result] = await renderEach(workspace, [unit], undefined);
  if (isPortalError(result)) throw result;
  return result!;
}

export function affixesOf({ settings }: Layer): [prefix: string, suffix: string] {
  return [stringsAt(settings, "namePrefix").join(""), stringsAt(settings, "nameSuffix").join("")];
}

/** A document's name and namespace once it has passed through those layers. */
export function identityAfter(written: Resource, layers: Layer[]): Identity {
  let identity = { name: written.metadata.name, namespace: written.metadata.namespace ?? "" };
  for (const layer of layers) {
    const renames = (isLate: boolean): Rename[] => layer.renames.filter((rename) => rename.isLate === isLate);
    const { name, namespace } = renamed(written, identity, renames(false));
    identity = { name: affixesOf(layer).join(name), namespace: stringsAt(layer.settings, "namespace")[0] ?? namespace };
    identity = renamed(written, identity, renames(true));
  }
  return identity;
}

/** Whether the document has that name at any stage of its rendering. */
export function hasBeenCalled({ written, source: { chain } }: Origin, name: unknown): boolean {
  return written.metadata.name === name || chain.some((_, index) => identityAfter(written, chain.slice(0, index + 1)).name === name);
}

/** The resources that a unit's files declare, before any layer has changed them. */
export async function originsIn(workspace: Workspace, { tree, sources }: Inputs): Promise<Origin[]> {
  const perFile = sources.map(async (source) => {
    // Kustomize has accepted the file, so one that is refused here only loses its place as a source.
    const values = (await unlessRefused(documentsOf(workspace, tree, source))) ?? [];
    return values.flatMap((written, index) => (isResource(written) ? [{ source, index, written }] : []));
  });
  return (await Promise.all(perFile)).flat();
}

/** Pairs rendered resources with their documents. A generated or remote one has none. */
export function trace(resources: Resource[], origins: Origin[]): Map<Resource, Origin> {
  const typeOf = ({ apiVersion, kind }: Resource): string => `${groupOf(apiVersion)}/${kind}`;
  const keys: ((resource: Resource, layers: Layer[]) => string)[] = [
    (resource, layers) => `${typeOf(resource)}/${Object.values(identityAfter(resource, layers)).join("/")}`,
    (resource, layers) => `${typeOf(resource)}/${identityAfter(resource, layers).name}`,
  ];
  const traced = new Map<Resource, Origin>();
  const free = new Set(origins);
  const pair = (resource: Resource, origin: Origin | undefined): void =>
    void (origin && free.delete(origin) && traced.set(resource, origin));
  const untraced = (): Resource[] => resources.filter((resource) => !traced.has(resource));
  for (const keyOf of keys) {
    const byKey = new Map<string, Origin[]>();
    for (const origin of free) {
      const key = keyOf(origin.written, origin.source.chain);
      byKey.set(key, [...(byKey.get(key) ?? []), origin]);
    }
    for (const resource of untraced()) pair(resource, byKey.get(keyOf(resource, []))?.shift());
  }
  // What is left was renamed by a replacement or a transformer, so the likeliest name has to do.
  for (const resource of untraced()) {
    const candidates = [...free].filter(({ written }) => typeOf(written) === typeOf(resource));
    const likeness = ({ written: { metadata } }: Origin): number =>
      String(resource.metadata.name).includes(metadata.name) ? String(metadata.name).length : 0;
    pair(resource, candidates.sort((one, other) => likeness(other) - likeness(one))[0]);
  }
  return traced;
}
