// Collects what `validate` checks: what a checkout's environments render, and any other files as they are written.
import { dirname, resolve } from "node:path";
import { misconfigured } from "@/lib/config/check";
import { isCrd } from "@/lib/model/crd";
import type { Json } from "@/lib/model/resource";
import { checkoutAround, displayPath, isFolder } from "../manifest-files";
import { standardInput } from "../text-file";
import { readDefinitions, readFiles } from "./files";
import type { Batch, Inputs } from "./findings";

export interface InputOptions {
  crds?: string[];
  base?: string;
  allowMissingSchemas?: boolean;
}

/** Finds the checkout that holds the paths, if there is one. `inside` lists the paths that are in it. */
function findCheckout(paths: string[]): { root?: string; inside: string[] } {
  const byFolder = new Map<string, string | undefined>();
  const rootOf = (path: string): string | undefined => {
    const folder = path === standardInput ? "." : isFolder(path) ? path : dirname(resolve(path));
    if (!byFolder.has(folder)) byFolder.set(folder, checkoutAround(folder));
    return byFolder.get(folder);
  };
  const inside = paths.filter((path) => path !== standardInput && rootOf(path));
  const [root, other] = new Set(inside.map(rootOf));
  if (other)
    throw misconfigured(`${displayPath(root!)} and ${displayPath(other)} each have a slipway.yaml.`, "Validate one checkout at a time.");
  return { root: root ?? (paths.includes(standardInput) ? rootOf(standardInput) : undefined), inside };
}

export async function collectInputs(paths: string[], options: InputOptions, clusterDefinitions: Json[]): Promise<Inputs> {
  const { base } = options;
  const { root, inside } = findCheckout(paths);
  const { documents: given, findings: unusable } = await readDefinitions(options.crds ?? []);
  if (options.crds && given.length + unusable.length === 0) throw misconfigured("--crds holds no documents.", "Check the path.");
  const rendered = root ? await (await import("./rendered")).gatherRendered(root, inside, options) : undefined;
  const files = await readFiles([...paths.filter((path) => !inside.includes(path)), ...(rendered?.unread ?? [])]);
  const resources = [...files.resources.values()].flat();
  const written = resources.map(({ resource }) => resource);

  const findings = [...unusable, ...(rendered?.findings ?? []), ...files.findings];
  for (const path of rendered?.unread ?? []) {
    findings.push({
      severity: "warning",
      reason: "Unread",
      plain: `No environment reads ${path}, so it is validated as it is written and would not be deployed.`,
    });
  }
  const asWritten: Batch = { resources, definitions: [...written, ...given, ...(rendered?.definitions ?? [])] };
  if (base !== undefined && (resources.length > 0 || !rendered)) {
    const { earlier, unselected } = await (await import("./files-at-base")).pairWithBase(base, files.resources, asWritten.definitions);
    Object.assign(asWritten, { resources: [...resources, ...(rendered ? [] : unselected)], earlierDefinitions: earlier });
  }
  const batches = [
    ...(rendered?.batches ?? []).map((batch) => ({ ...batch, definitions: [...written, ...batch.definitions, ...given] })),
    asWritten,
  ];
  for (const batch of batches) {
    // A CRD that only --crds provides is not part of the change, so it counts as having been there at --base too.
    const inGit = new Set((batch.earlierDefinitions as unknown[] | undefined)?.filter(isCrd).map(({ metadata }) => metadata?.name));
    batch.earlierDefinitions?.push(...given.filter((document) => isCrd(document) && !inGit.has(document.metadata?.name)));
    batch.definitions = [...batch.definitions, ...clusterDefinitions];
  }
  return { batches, findings };
}
