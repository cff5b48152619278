import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { workingTree } from "@/lib/git/working-tree";
import { flowText, stringText } from "@/lib/manifests/write";
import { isClusterScoped } from "@/lib/model/cluster-scoped";
import { groupedBy } from "@/lib/model/grouped-by";
import { helmValuesApiVersion, helmValuesKind } from "@/lib/model/helm-values";
import { childPath } from "@/lib/model/paths";
import { refOf, type Resource } from "@/lib/model/resource";
import { firstFew } from "@/lib/model/words";
import { isAddOnPolicy } from "@/lib/policy/add-ons/gather";
import { discover, discoveryOptionsOf, type Discovery } from "@/lib/render/discovery/discovery";
import { OwnRepository } from "@/lib/render/own-repository";
import { sourceOf, type Sync } from "@/lib/render/source";
import { createWorkspace } from "@/lib/render/workspace";
import { controlsSyncing, describeSyncer, isSyncer, repositoryNameOf } from "@/lib/syncers/kinds";
import { printable } from "../terminal";
import { definitionPlaces, foldersHolding, readContents, resourcesUnder, type Contents } from "./contents";
import type { DraftEnvironment, Member } from "./draft-environment";
import { syncedEnvironments } from "./environments";
import { guessEnvironments } from "./guess";
import { draftKinds, type DraftKinds } from "./kinds";
import { inPromotionOrder, stageOf } from "./stages";

/** More namespaces than this are a whole cluster's, and new ones come and go. */
const mostNamespaces = 12;

/** A fork's or a mirror's address is not the one that its syncers have. Then they are told by whether their paths are here. */
async function discoverIn(root: string): Promise<Discovery> {
  const options = discoveryOptionsOf({ environments: [], repositoryUrls: [] });
  const run = (url?: string): Promise<Discovery> =>
    discover(createWorkspace(new OwnRepository(root, { url }), tmpdir(), []), workingTree(root), options);
  const byAddress = await run();
  return byAddress.scan.size === 0 || byAddress.syncs.some(({ path, chart }) => path ?? !chart) ? byAddress : run("");
}

function memberOf(contents: Contents, sync: Sync): Member {
  const { path, recurse } = sourceOf(sync);
  const isRelease = Boolean(sync.chart ?? sync.settings.helm) || contents.resources.has(childPath(path, "Chart.yaml"));
  const release = { apiVersion: helmValuesApiVersion, kind: helmValuesKind.kind, metadata: { name: sync.syncer.name } };
  const resources = (isRelease ? [release] : resourcesUnder(contents, path, recurse)).map((resource) => {
    const namespace = (sync.overridesNamespace && sync.namespace) || (resource as Resource).metadata.namespace || sync.namespace;
    return { ...resource, metadata: { ...resource.metadata, namespace } };
  });
  return { path, recurses: recurse, resources, sync };
}

function isForPlatform(resource: Resource): boolean {
  return isSyncer(resource) || /^(CustomResourceDefinition|ValidatingAdmission|Namespace|GitRepository|AppProject)/.test(resource.kind);
}

/** Drops the directories that hold only the platform itself. With a contract, it keeps only those that hold it or seem meant for it. */
function deployedAmong(members: Member[], contents: Contents, { isOffered, hasContract }: DraftKinds): Member[] {
  const parents = new Set(members.filter(({ resources }) => resources.some(isOffered)).map(({ path }) => posix.dirname(path)));
  return members.filter(({ path, resources, sync }) => {
    if (resources.length === 0) return sync !== undefined || contents.kustomizations.has(path);
    if (sync) return !resources.every((resource) => controlsSyncing(refOf(resource)));
    const isSiblingStage = parents.has(posix.dirname(path)) && stageOf(posix.basename(path)) >= 0;
    return resources.some(isOffered) || ((!hasContract || isSiblingStage) && !resources.every(isForPlatform));
  });
}

function namespacesOf({ members }: DraftEnvironment, { isOffered, hasContract }: DraftKinds): string[] {
  const names = members.flatMap(({ resources, sync }) => {
    const own = resources.filter((resource) => (hasContract ? isOffered(resource) : !isClusterScoped(refOf(resource))));
    return resources.length === 0 ? [sync?.namespace] : own.map(({ metadata }) => metadata.namespace);
  });
  return [...new Set(names.flatMap((name) => (name ? String(name) : [])))].sort();
}

function environmentLines(environment: DraftEnvironment, all: DraftEnvironment[], contents: Contents, kinds: DraftKinds): string[] {
  const { name, paths, entryPoints, syncers, members } = environment;
  const unique = (pick: (sync: Sync) => string | undefined): string[] =>
    [...new Set(members.flatMap(({ sync }) => (sync && pick(sync)) ?? []))].sort();
  const origins = unique(({ syncer, declaration }) => describeSyncer({ ...syncer, ...declaration?.ref }));
  const destinations = unique(({ remoteCluster }) => remoteCluster);
  const namespaces = namespacesOf(environment, kinds);
  const isShared = all.some(
    (other) => other !== environment && namespacesOf(other, kinds).some((namespace) => namespaces.includes(namespace)),
  );
  // Namespaces tell apart the environments of one cluster. Elsewhere they would only keep changes out of new ones.
  const listsNamespaces =
    namespaces.length > 0 &&
    !namespaces.join().includes("${") &&
    (kinds.hasContract || (all.length > 1 && !isShared && namespaces.length <= mostNamespaces));
  const why =
    destinations.length > 0
      ? `Argo CD sends it to ${firstFew(destinations)}`
      : isShared && "another environment uses the same namespaces, so this is probably another cluster";
  const list = (key: string, items: string[] | undefined): string[] =>
    !items?.length
      ? []
      : flowText(items).length < 100
        ? [`    ${key}: ${flowText(items)}`]
        : [`    ${key}:`, ...items.map((item) => `      - ${stringText(item)}`)];
  return [
    ...(origins.length > 0 && !entryPoints ? [`  # From ${printable(firstFew(origins, 2))}.`] : []),
    `  - name: ${stringText(name)}`,
    ...(paths.length === 1 ? [`    path: ${stringText(paths[0]!)}`] : list("path", paths)),
    ...list("entryPoints", entryPoints),
    ...list("syncers", syncers),
    ...(members.some(({ recurses, path }) => paths.length > 0 && recurses && !contents.kustomizations.has(path))
      ? ["    recurse: true"]
      : []),
    ...list("namespaces", listsNamespaces ? namespaces : []),
    ...(why ? [`    # cluster: CONTEXT  # name its kubeconfig context: ${printable(why)}`] : []),
  ];
}

/** The address that most syncers read this repository by, without any credentials in it. */
function addressOf({ syncs }: Discovery): string | undefined {
  const urls = syncs.flatMap(({ path, repositoryUrl }) =>
    path && repositoryUrl && !/\$\{|\{\{/.test(repositoryUrl) ? [repositoryUrl] : [],
  );
  const [commonest] = [...groupedBy(urls, repositoryNameOf).values()].sort((one, other) => other.length - one.length);
  return commonest?.[0]!.replace(/^(https?:\/\/)[^/]*@/, "$1");
}

/** Undefined when nothing in the checkout looks deployed. */
export async function draftConfig(root: string): Promise<string | undefined> {
  const [contents, discovery] = await Promise.all([readContents(root), discoverIn(root)]);
  const all = [...contents.resources.values()].flat();
  const isHere = (sync: Sync): boolean => sync.path === undefined || existsSync(join(root, sync.path));
  const synced = discovery.syncs.filter(isHere).map((sync) => memberOf(contents, sync));
  const kinds = draftKinds(
    all,
    synced.some(({ resources }) => !resources.every(isForPlatform)) ? synced.flatMap(({ resources }) => resources) : all,
  );
  const keep = (members: Member[]): Member[] => deployedAmong(members, contents, kinds);
  const namesIn = ({ resources }: Member): string[] => resources.filter(kinds.isOffered).map(({ metadata }) => String(metadata.name));
  const isSynced = keep(synced).some(({ resources }) => resources.length === 0 || !resources.every(isForPlatform));
  const drafts = isSynced ? syncedEnvironments(keep(synced), discovery, namesIn) : guessEnvironments(contents, keep, namesIn);
  // What belongs to no stage is the platform's own, unless it holds something for service owners.
  const isForServices = ({ name, members }: DraftEnvironment): boolean =>
    members.some((member) => namesIn(member).length > 0) ||
    (name !== "shared" && !members.every(({ resources }) => resources.length > 0 && resources.every(isForPlatform)));
  const environments = inPromotionOrder(drafts.filter(isForServices));
  if (environments.length === 0) return undefined;

  const crdFolders = definitionPlaces(contents, kinds.defines);
  // These apply to every environment, so one stage's own are left to be read from its cluster.
  const policyFolders = foldersHolding(contents, (each) => each.kind.startsWith("ValidatingAdmissionPolicy") || isAddOnPolicy(each)).filter(
    (folder) => environments.length === 1 || folder.split("/").every((name) => stageOf(name) < 0),
  );
  const address = isSynced ? addressOf(discovery) : undefined;
  const kindLines = [...kinds.offered.map((entry) => `  - ${entry}`), ...kinds.others.map((entry) => `  # - ${printable(entry)}`)];
  return [
    "version: 1",
    ...(address ? [`repositoryUrls: ${flowText([address])}`] : []),
    ...(crdFolders.length > 0 ? [`crds: ${flowText(crdFolders)}`] : []),
    ...(policyFolders.length > 0 ? [`policies: ${flowText(policyFolders)}`] : []),
    ...(kindLines.length > 0
      ? [
          "",
          "# What the portal offers. The kinds in comments are in use here too.",
          kinds.offered.length > 0 ? "kinds:" : "# kinds:",
          ...kindLines,
        ]
      : []),
    "",
    `# In promotion order.${isSynced ? "" : " No Argo CD or Flux object here points at them, so they are guessed from the layout."}`,
    "environments:",
    ...environments.flatMap((environment) => environmentLines(environment, environments, contents, kinds)),
    "",
  ].join("\n");
}
