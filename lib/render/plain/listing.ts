// Which files of a directory without a kustomization are read. Each syncer has its own rules.
import { isDirectory, linkMode, type Tree, type TreeEntry, type TreeFile } from "@/lib/git/tree";
import { childPath } from "@/lib/model/paths";
import { valueAt, type JsonObject } from "@/lib/model/resource";
import { directoryFilter } from "@/lib/syncers/argo-cd/application";
import { isIgnored } from "@/lib/syncers/flux/source-ignore";
import { kustomizationNames } from "../kustomize/references";
import type { Source } from "../source";
import { yieldToEventLoop } from "../yield";

export interface ListingRules {
  recurses: boolean;
  /** A subfolder that has one of these is read whole, as one unit. */
  unitMarkers: string[];
  /** Takes the path within the repository. */
  reads(file: string): boolean;
}

export function listingRules({ path, recurse, sync }: Source, settings: JsonObject): ListingRules {
  if (!sync)
    return { recurses: recurse, unitMarkers: ["Chart.yaml", ...kustomizationNames], reads: (file) => /\.(ya?ml|json)$/.test(file) };
  if (sync.syncer.tool === "Flux")
    return {
      recurses: true,
      unitMarkers: kustomizationNames,
      reads: (file) => /\.ya?ml$/.test(file) && !isIgnored(sync.ignore ?? [], file),
    };
  const isIncluded = directoryFilter(settings);
  return {
    recurses: valueAt(settings, ["directory", "recurse"]) === true,
    unitMarkers: [],
    reads: (file) => /\.(ya?ml|json|jsonnet)$/.test(file) && isIncluded(file.slice(childPath(path, "").length)),
  };
}

export interface UnitListing {
  path: string;
  /** A regular file's digest is known without reading it, which matters in a directory of thousands. */
  digest?: string;
}

export async function listUnits(tree: Tree, { sync }: Source, root: TreeFile, rules: ListingRules): Promise<UnitListing[]> {
  const units: UnitListing[] = [];
  async function gather(path: string, directory: TreeEntry): Promise<void> {
    const listing = await tree.list(directory);
    const marker = rules.unitMarkers.find((name) => listing.has(name) && !(sync?.ignore && isIgnored(sync.ignore, childPath(path, name))));
    if (marker) return void units.push({ path });
    await yieldToEventLoop();
    for (const [name, entry] of listing) {
      const child = childPath(path, name);
      if (isDirectory(entry)) await (rules.recurses && gather(child, entry));
      else if (rules.reads(child)) units.push({ path: child, digest: entry.mode === linkMode ? undefined : entry.id });
    }
  }
  await gather(root.path, root.entry);
  return units;
}
