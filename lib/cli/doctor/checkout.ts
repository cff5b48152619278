import { relative } from "node:path";
import { describeLocation, type PlatformConfig } from "@/lib/config/platform-config";
import { isInside } from "@/lib/model/paths";
import { isResource, refOf, type Resource } from "@/lib/model/resource";
import { firstFew } from "@/lib/model/words";
import type { RenderedCheckout } from "@/lib/render/checkout";
import { describeProblem, type DefinitionProblem } from "@/lib/render/definition-problems";
import { looksUndeployed } from "@/lib/render/discovery/entry-points";
import { describeResource } from "@/lib/render/identity";
import { isInEnvironment } from "@/lib/render/index/render-index";
import { describeSync, sourceOf } from "@/lib/render/source";
import { controlsSyncing } from "@/lib/syncers/kinds";
import { missingConfig } from "../checkout";
import { isForAnotherTool, kustomizationName, manifestFilesIn, readManifestFile } from "../manifest-files";
import { counted } from "../terminal";
import { ok, problem, warning, type Check } from "./check";

/** Argo CD and Flux objects are applied from elsewhere. */
const isDeployable = (resource: Resource): boolean => !controlsSyncing(refOf(resource)) && !isForAnotherTool(resource.apiVersion);

async function unrenderedManifests(
  root: string,
  { filesRead, index }: RenderedCheckout,
  { crds, policies }: PlatformConfig,
): Promise<string[]> {
  const lines: string[] = [];
  for (const file of manifestFilesIn(root)) {
    const path = relative(root, file);
    if (
      filesRead.has(path) ||
      index.discovery.filesRead.has(path) ||
      looksUndeployed(path) ||
      kustomizationName.test(path) ||
      [...crds, ...policies].some((folder) => isInside(folder, path))
    )
      continue;
    const values: unknown[] = (await readManifestFile(file)).documents.map(({ value }) => value);
    const names = values
      .filter(isResource)
      .filter(isDeployable)
      .map(({ kind, metadata }) => `${kind} ${metadata.name}`);
    if (names.length > 0) lines.push(`${path}: ${firstFew(names)}`);
  }
  return lines;
}

function checkEnvironments({ environments }: PlatformConfig, { documents, failures }: RenderedCheckout): Check[] {
  return environments.flatMap((each) => {
    const [{ name, cluster, namespaces }, path] = [each, describeLocation(each)];
    const count = documents.filter(({ environment }) => environment === name).length;
    const own = failures.filter(({ environment }) => environment === name);
    const [broken, unsupported] = [false, true].map((each) =>
      own.filter(({ isUnsupported }) => isUnsupported === each).map(({ message }) => message),
    ) as [string[], string[]];
    const neighbours = environments.filter((other) => other.name !== name && other.cluster === cluster);
    const overlapping = neighbours
      .filter((other) => !namespaces || namespaces.some((namespace) => other.namespaces?.includes(namespace)))
      .map((other) => other.name);
    const rendering =
      count > 0
        ? ok(`${name} renders ${counted(count, "resource")} from ${path}.`)
        : warning(`${name} renders nothing from ${path}. Check the path, unless it is still empty.`);
    return [
      broken.length > 0 ? problem(`Part of ${name} does not render:`, broken) : rendering,
      ...(unsupported.length > 0 ? [warning(`Slipway cannot render these parts of ${name}, and so cannot change them:`, unsupported)] : []),
      ...(overlapping.length > 0
        ? [
            warning(
              `${name} cannot be told from ${firstFew(overlapping)} in their cluster. Give it namespaces or a cluster of its own in slipway.yaml.`,
            ),
          ]
        : []),
    ];
  });
}

/** What is left to decide about the syncers: which environment each belongs to, and what reads the directories that have none. */
function checkSyncers({ index: { discovery, environments } }: RenderedCheckout): Check[] {
  const parents = new Set(discovery.syncs.flatMap(({ declaration }) => declaration?.source.key ?? []));
  const unlisted = discovery.syncs
    .filter((sync) => !isInEnvironment(environments, sync) && !parents.has(sourceOf(sync).key))
    .map(describeSync);
  const unsynced = environments.filter(({ selection }) => selection.synced.size === 0).map(({ environment }) => environment.name);
  const problems = discovery.problems.map(({ file, message }) => `${file}: ${message}`);
  return [
    ...(unlisted.length > 0
      ? [
          warning("These are in no environment. Add their paths or entry points to one, if their services belong in the portal:", [
            ...new Set(unlisted),
          ]),
        ]
      : []),
    ...(problems.length > 0 ? [warning("These syncers cannot be followed from Git alone:", [...new Set(problems)])] : []),
    ...(unsynced.length > 0 && discovery.syncs.length > 0
      ? [
          warning(
            `No syncer in Git reads ${firstFew(unsynced)}, so unless the portal finds one in the cluster, proofs cover the directories only.`,
          ),
        ]
      : []),
  ];
}

function checkOf(found: DefinitionProblem): Check {
  return found.severity === "error"
    ? problem(`A CRD or policy cannot be read. ${describeProblem(found)}`)
    : warning(describeProblem(found));
}

export async function checkCheckout(root: string, checkout: RenderedCheckout): Promise<Check[]> {
  const { config, configError } = checkout.definitions;
  if (!config) return [problem(missingConfig(configError).message)];
  const twice = checkout.duplicates.map(({ environment, ref, files }) => `${describeResource(ref)} in ${environment}: ${files.join(", ")}`);
  const unrendered = await unrenderedManifests(root, checkout, config);
  return [
    ...checkout.definitions.problems.map(checkOf),
    ...checkEnvironments(config, checkout),
    ...checkSyncers(checkout),
    twice.length > 0
      ? problem("These are declared more than once, so no change to them can be proven. Keep one of each:", twice)
      : ok("No identity is declared twice."),
    unrendered.length > 0
      ? warning("No environment renders these manifests. List them in a kustomization, move them or remove them:", unrendered)
      : ok("Every manifest is read by an environment."),
  ];
}
