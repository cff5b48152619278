// What a checkout holds, read from its files alone.
import { posix, relative } from "node:path";
import { readManifests } from "@/lib/manifests/read";
import { groupedBy } from "@/lib/model/grouped-by";
import { isInside, pathFrom } from "@/lib/model/paths";
import { isResource, type Json, type Resource } from "@/lib/model/resource";
import { stringsAt } from "@/lib/render/kustomize/references";
import { withoutCrdSchemas } from "@/lib/render/workspace";
import { kustomizationName, manifestFilesIn } from "../manifest-files";
import { readTextFile } from "../text-file";

/** A checkout's documents by file, and its kustomizations by directory. */
export interface Contents {
  resources: Map<string, Resource[]>;
  kustomizations: Map<string, Json>;
  filesIn: Map<string, string[]>;
}

export async function readContents(root: string): Promise<Contents> {
  const contents: Contents = { resources: new Map(), kustomizations: new Map(), filesIn: new Map() };
  for (const location of manifestFilesIn(root)) {
    const path = relative(root, location);
    const { text = "" } = await readTextFile(location);
    const values = readManifests(withoutCrdSchemas(text) ?? text).documents.map(({ value }) => value);
    if (kustomizationName.test(path)) contents.kustomizations.set(posix.dirname(path), values[0] ?? {});
    else {
      contents.resources.set(path, (values as unknown[]).filter(isResource));
      if (!contents.filesIn.has(posix.dirname(path))) contents.filesIn.set(posix.dirname(path), []);
      contents.filesIn.get(posix.dirname(path))!.push(path);
    }
  }
  return contents;
}

export function includedBy(directory: string, settings: Json): string[] {
  return stringsAt(settings, "resources", "bases", "components").flatMap((reference) => pathFrom(directory, reference) ?? []);
}

/** The resources that a path includes, in the namespaces that its kustomizations set. A draft needs no more, so kustomize is not run. */
export function resourcesUnder(contents: Contents, path: string, recurse: boolean, seen = new Set<string>()): Resource[] {
  if (seen.has(path)) return [];
  seen.add(path);
  const settings = contents.kustomizations.get(path);
  if (settings === undefined) {
    const folders = recurse
      ? [...contents.kustomizations.keys(), ...contents.filesIn.keys()].filter((folder) => folder !== path && isInside(path, folder))
      : [];
    const isBuiltAbove = (folder: string): boolean =>
      folder !== path && (contents.kustomizations.has(posix.dirname(folder)) || isBuiltAbove(posix.dirname(folder)));
    const below = [...(contents.filesIn.get(path) ?? []), ...folders.filter((folder) => !isBuiltAbove(folder))];
    return contents.resources.get(path) ?? below.flatMap((each) => resourcesUnder(contents, each, false, seen));
  }
  const [namespace] = stringsAt(settings, "namespace");
  const resources = includedBy(path, settings).flatMap((each) => resourcesUnder(contents, each, false, seen));
  return namespace ? resources.map((resource) => ({ ...resource, metadata: { ...resource.metadata, namespace } })) : resources;
}

export function foldersHolding({ resources }: Contents, isWanted: (resource: Resource) => boolean): string[] {
  const locations = [...resources]
    .filter(([, documents]) => documents.some(isWanted))
    .map(([file]) => (file.includes("/") ? posix.dirname(file) : file));
  return [...new Set(locations)].filter((location, _index, all) => !all.some((other) => other !== location && isInside(other, location)));
}

/** One place for each definition: its folder, or only its file where the folder holds other things, as that of a controller does. */
export function definitionPlaces({ resources, filesIn }: Contents, isWanted: (resource: Resource) => boolean): string[] {
  const found = [...resources].flatMap(([file, documents]) =>
    documents.filter(isWanted).map(({ metadata }) => ({ file, name: metadata.name })),
  );
  const files = [...groupedBy(found, ({ name }) => name).values()].map(
    (all) => all.map(({ file }) => file).sort((a, b) => a.length - b.length)[0]!,
  );
  const onlyDefines = (file: string): boolean => resources.get(file)!.every(({ kind }) => kind.endsWith("ResourceDefinition"));
  return [
    ...new Set(
      files.map((file) => (file.includes("/") && filesIn.get(posix.dirname(file))!.every(onlyDefines) ? posix.dirname(file) : file)),
    ),
  ];
}
