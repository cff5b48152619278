import { readdirSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { builtInCrd } from "@/lib/config/built-in-crd";
import { isInside, pathFrom } from "@/lib/git/tree";
import { flowText, stringText } from "@/lib/manifests/write";
import { isCrd, microserviceCrdName, type Crd } from "@/lib/model/crd";
import { groupOf, isResource, type Json, type Resource } from "@/lib/model/resource";
import { stringsAt } from "@/lib/render/kustomize/references";
import { isSyncer, isSyncerGroup, syncedDirectories, type SyncedDirectory } from "@/lib/syncers/declared";
import { kustomizationName, manifestFilesIn, readManifestFile } from "../manifest-files";
import { firstFew, printable } from "../terminal";
import { draftEnvironments, stageOf, type DeployedDirectory, type DraftEnvironment } from "./environments";

/** A checkout's documents by file, and its kustomizations by directory. */
interface Contents {
  resources: Map<string, Resource[]>;
  kustomizations: Map<string, Json>;
  filesIn: Map<string, string[]>;
}

async function readContents(root: string): Promise<Contents> {
  const contents: Contents = { resources: new Map(), kustomizations: new Map(), filesIn: new Map() };
  for (const location of manifestFilesIn(root)) {
    const path = relative(root, location);
    const values = (await readManifestFile(location)).documents.map(({ value }) => value);
    if (kustomizationName.test(path)) contents.kustomizations.set(posix.dirname(path), values[0] ?? {});
    else {
      contents.resources.set(path, (values as unknown[]).filter(isResource));
      if (!contents.filesIn.has(posix.dirname(path))) contents.filesIn.set(posix.dirname(path), []);
      contents.filesIn.get(posix.dirname(path))!.push(path);
    }
  }
  return contents;
}

function directoriesIn(root: string, path = "."): string[] {
  const below = readdirSync(join(root, path), { withFileTypes: true }).filter(
    (entry) => entry.isDirectory() && !/^\.|^node_modules$/.test(entry.name),
  );
  return [path, ...below.flatMap(({ name }) => directoriesIn(root, posix.join(path, name)))];
}

function includedBy(directory: string, settings: Json): string[] {
  return stringsAt(settings, "resources", "bases", "components").flatMap((reference) => pathFrom(directory, reference) ?? []);
}

/** The resources that a path includes, in the namespaces that its kustomizations set. A draft needs no more, so kustomize is not run. */
function resourcesUnder(contents: Contents, path: string, recurse: boolean, seen = new Set<string>()): Resource[] {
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

const notDeployed = /(^|\/)(examples?|samples?|docs?|archive|base|components)(\/|$)|^tests(\/|$)/;

/** Where the checkout has no syncer, guesses the kustomizations that nothing includes and the plain directories outside them. */
function likelyDirectories({ kustomizations, filesIn }: Contents): SyncedDirectory[] {
  const included = new Set([...kustomizations].flatMap(([directory, settings]) => includedBy(directory, settings)));
  const isBuilt = (folder: string): boolean => kustomizations.has(folder) || (folder !== "." && isBuilt(posix.dirname(folder)));
  const plain = [...filesIn]
    .filter(([folder, files]) => !isBuilt(folder) && !files.some((file) => included.has(file)))
    .map(([folder]) => folder);
  // Whatever is below a directory that is named for a stage, such as clusters/prod, is taken to be part of it.
  const withinStage = (folder: string): SyncedDirectory => {
    const segments = folder.split("/");
    const above = segments.slice(1).map((_segment, index) => segments.slice(0, index + 1).join("/"));
    const stage = above.find((other) => filesIn.has(other) && stageOf(posix.basename(other)) >= 0);
    return { path: stage ?? folder, recurses: stage !== undefined, remote: false };
  };
  const roots = [...kustomizations.keys()]
    .filter((directory) => !included.has(directory))
    .map((path) => ({ path, recurses: false, remote: false }));
  return [...roots, ...plain.map(withinStage).sort((a, b) => Number(a.recurses) - Number(b.recurses))].filter(
    ({ path }) => !notDeployed.test(path),
  );
}

function isOf({ spec }: Crd, { apiVersion, kind }: Resource): boolean {
  return kind === spec.names.kind && groupOf(apiVersion) === spec.group;
}

function isForPlatform(resource: Resource): boolean {
  return isSyncer(resource) || /^(CustomResourceDefinition|ValidatingAdmission|Namespace|GitRepository)/.test(resource.kind);
}

/** Keeps the directories that hold offered kinds or appear to be meant for them, and drops those that hold the platform itself. */
function deployedAmong(directories: SyncedDirectory[], contents: Contents, offered: Crd[]): DeployedDirectory[] {
  const inspected = [...new Map(directories.map((each) => [each.path, each])).values()].map((each) => {
    const found = resourcesUnder(contents, each.path, each.recurses);
    return { each, found, own: found.filter((resource) => offered.some((crd) => isOf(crd, resource))) };
  });
  const parents = new Set(inspected.filter(({ own }) => own.length > 0).map(({ each }) => posix.dirname(each.path)));
  return inspected.flatMap(({ each, found, own }) => {
    const isEmpty = found.length === 0 && (each.origin !== undefined || contents.kustomizations.has(each.path));
    const isSiblingStage = parents.has(posix.dirname(each.path)) && stageOf(posix.basename(each.path)) >= 0;
    const mayHoldThem = (offered.length === 0 || isSiblingStage) && !found.every(isForPlatform);
    if (own.length === 0 && !isEmpty && !mayHoldThem) return [];
    const given = own.map(({ metadata }) => (each.overridesNamespace && each.namespace) || metadata.namespace || each.namespace);
    const namespaces = [...new Set((own.length > 0 ? given : [each.namespace]).flatMap((name) => (name ? String(name) : [])))];
    return [{ ...each, names: own.map(({ metadata }) => String(metadata.name)), namespaces }];
  });
}

function foldersHolding({ resources }: Contents, isWanted: (resource: Resource) => boolean): string[] {
  const locations = [...resources]
    .filter(([, documents]) => documents.some(isWanted))
    .map(([file]) => (file.includes("/") ? posix.dirname(file) : file));
  return [...new Set(locations)].filter((location, _index, all) => !all.some((other) => other !== location && isInside(other, location)));
}

function environmentLines({ name, path, members }: DraftEnvironment, all: DraftEnvironment[], contents: Contents): string[] {
  const unique = (pick: (member: DeployedDirectory) => string | string[] | undefined, of = members): string[] =>
    [...new Set(of.flatMap((member) => pick(member) ?? []))].sort();
  const [origins, destinations, namespaces] = [
    unique(({ origin }) => origin),
    unique(({ remoteCluster }) => remoteCluster),
    unique((member) => member.namespaces),
  ];
  const shared = all.some(
    (other) =>
      other.name !== name && unique((member) => member.namespaces, other.members).some((namespace) => namespaces.includes(namespace)),
  );
  const why =
    destinations.length > 0
      ? `Argo CD sends it to ${firstFew(destinations)}`
      : shared && "another environment uses the same namespaces, so this is probably another cluster";
  return [
    ...(origins.length > 0 ? [`  # From ${printable(firstFew(origins, 2))}.`] : []),
    `  - name: ${stringText(name)}`,
    `    path: ${stringText(path)}`,
    ...(members.some((member) => member.recurses && !contents.kustomizations.has(member.path)) ? ["    recurse: true"] : []),
    ...(namespaces.length > 0 ? [`    namespaces: ${flowText(namespaces)}`] : []),
    ...(why ? [`    # cluster: CONTEXT  # name its kubeconfig context: ${printable(why)}`] : []),
  ];
}

/** Undefined when nothing in the checkout looks deployed. */
export async function draftConfig(root: string): Promise<string | undefined> {
  const contents = await readContents(root);
  const all = [...contents.resources.values()].flat();
  const crds = [...new Map([builtInCrd(), ...(all as unknown[]).filter(isCrd)].map((crd) => [crd.metadata.name, crd])).values()];
  const used = crds.filter((crd) => !isSyncerGroup(crd.spec.group) && all.some((resource) => isOf(crd, resource)));
  // A repository also holds the CRDs of everything that the platform installs, and those should not be offered to service owners.
  const offered = used.some(({ metadata }) => metadata.name === microserviceCrdName)
    ? used.filter(({ spec }) => spec.group === builtInCrd().spec.group)
    : used;

  const inspect = (directories: SyncedDirectory[]): DeployedDirectory[] => deployedAmong(directories, contents, offered);
  const synced = inspect(syncedDirectories(all.filter(isSyncer), directoriesIn(root)));
  const environments = draftEnvironments(synced.length > 0 ? synced : inspect(likelyDirectories(contents)));
  if (environments.length === 0) return undefined;

  const crdFolders = foldersHolding(
    contents,
    (resource) =>
      isCrd(resource) && [microserviceCrdName, ...offered.map(({ metadata }) => metadata.name)].includes(resource.metadata.name),
  );
  const policyFolders = foldersHolding(contents, ({ kind }) => kind.startsWith("ValidatingAdmissionPolicy"));
  const kindLines = [
    ...offered.map(({ metadata }) => `  - crd: ${stringText(metadata.name)}`),
    ...used.filter((crd) => !offered.includes(crd)).map(({ metadata }) => `  # - crd: ${printable(metadata.name)}`),
  ];
  return [
    "version: 1",
    ...(crdFolders.length > 0 ? [`crds: ${flowText(crdFolders)}`] : []),
    ...(policyFolders.length > 0 ? [`policies: ${flowText(policyFolders)}`] : []),
    ...(kindLines.length > 0 ? ["", "# What the portal offers.", "kinds:", ...kindLines] : []),
    "",
    `# In promotion order.${synced.length > 0 ? "" : " No Argo CD or Flux object here points at them, so they are guessed from the layout."}`,
    "environments:",
    ...environments.flatMap((environment) => environmentLines(environment, environments, contents)),
    "",
  ].join("\n");
}
