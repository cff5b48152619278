// The schemas that `slipway schema` saved, as they are committed.
import { groupOfEntry, isEntryFor, kindOfEntry, nameOfEntry } from "@/lib/config/kind-entries";
import type { KindHints } from "@/lib/config/platform-config";
import {
  defaultSchemaFolder,
  savedCrdFile,
  savedFormat,
  savedIndexFile,
  savedOpenApiFile,
  type SavedIndex,
} from "@/lib/config/saved-schemas";
import type { Tree } from "@/lib/git/tree";
import { isCrd } from "@/lib/model/crd";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import type { OpenApiDefinitions } from "@/lib/model/openapi";
import { groupOf, versionOf } from "@/lib/model/resource";
import { groupOfCrd } from "@/lib/render/identity";
import { foundInCrd, foundInOpenApi, type FoundKind } from "./found-kind";

export interface SavedKinds {
  /** Equal for the same saved files and entries. */
  key: string;
  /** By the name of the entry. */
  kinds: Map<string, FoundKind>;
  isDamaged?: boolean;
}

async function readSaved<Content>(tree: Tree, file: string): Promise<Content> {
  const { entry } = await tree.find(`${defaultSchemaFolder}/${file}`);
  return JSON.parse(entry ? new TextDecoder().decode(await tree.read(entry)) : "") as Content;
}

async function savedKind(tree: Tree, index: SavedIndex, entry: KindHints): Promise<FoundKind | undefined> {
  const [group, kind] = [groupOfEntry(entry), kindOfEntry(entry)];
  for (const name of index.crds.filter((each) => (entry.crd ? each === entry.crd : groupOfCrd(each) === group))) {
    const crd = await readSaved(tree, savedCrdFile(name));
    if (isCrd(crd) && isEntryFor(entry, kindSchemaOfCrd(crd))) return foundInCrd(crd);
  }
  if (!kind) return undefined;
  const versions = index.apiVersions.filter((each) => groupOf(each) === group && versionOf(each) === (entry.version ?? versionOf(each)));
  const isStable = (apiVersion: string): number => Number(/v\d+$/.test(apiVersion));
  for (const apiVersion of versions.sort((one, other) => isStable(other) - isStable(one) || other.localeCompare(one))) {
    const definitions = await readSaved<OpenApiDefinitions>(tree, savedOpenApiFile(apiVersion));
    const found = foundInOpenApi(definitions, { group, kind }, versionOf(apiVersion));
    if (found) return found;
  }
  return undefined;
}

/** Gives `known` back while nothing that it was read from has changed. */
export async function readSavedKinds(tree: Tree, entries: KindHints[], known?: SavedKinds): Promise<SavedKinds> {
  const { entry: folder } = await tree.find(defaultSchemaFolder);
  const key = JSON.stringify([folder?.id, entries.map((entry) => [nameOfEntry(entry), entry.version])]);
  if (key === known?.key) return known;
  const kinds: SavedKinds["kinds"] = new Map();
  if (!folder) return { key, kinds };
  try {
    const index = await readSaved<SavedIndex>(tree, savedIndexFile);
    if (index.format !== savedFormat) return { key, kinds, isDamaged: true };
    for (const entry of entries) {
      const found = await savedKind(tree, index, entry);
      if (found) kinds.set(nameOfEntry(entry), found);
    }
    return { key, kinds };
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof TypeError)) throw error;
    return { key, kinds, isDamaged: true };
  }
}
