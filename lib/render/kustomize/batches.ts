// Which directories can share a call of kustomize, and still come out as they would alone.
import { keyOf, refOf } from "@/lib/model/resource";
import { originsIn } from "../origins";
import type { Groups, Inputs } from "../renderer";
import type { Workspace } from "../workspace";
import { hasGenerators } from "./generated-names";
import { stringsAt } from "./references";
import { identityAfter } from "./renames";

/** Kustomize slows down with the square of what it holds, so past this many resources a call saves nothing. */
const mostResources = 64;
/** Kustomize points these at a namesake in any namespace. */
const refersAcrossNamespaces = /^((Cluster)?RoleBinding|\w+WebhookConfiguration|APIService)$/;

function changesNames(unit: Inputs): boolean {
  const isRenaming = unit.layers.some(
    ({ settings, renames }) => renames.length > 0 || stringsAt(settings, "namePrefix", "nameSuffix", "transformers").length > 0,
  );
  return isRenaming || hasGenerators(unit);
}

/** Without `configurations`, kustomize rewrites references only in Kubernetes' own kinds. */
function wantsNativeKinds(groups: Groups): boolean {
  return groups?.some((group) => !group.includes(".") || group.endsWith(".k8s.io")) ?? true;
}

interface Batch {
  units: Inputs[];
  identities: Set<string>;
}

export async function batchesFor(workspace: Workspace, units: Inputs[], groups: Groups): Promise<Inputs[][]> {
  if (units.length === 1) return [units];
  const alone: Inputs[][] = [];
  const batches: Batch[] = [];
  for (const unit of units) {
    const origins = await originsIn(workspace, unit);
    // The outermost kustomization rewrites references, and would point one directory's at another's renamed resources.
    const mayMix =
      wantsNativeKinds(groups) && (changesNames(unit) || origins.some(({ written }) => refersAcrossNamespaces.test(written.kind)));
    if (unit.buildsAlone || unit.usesRemote || mayMix) {
      alone.push([unit]);
      continue;
    }
    const identities = origins.map(({ written, source }) => keyOf({ ...refOf(written), ...identityAfter(written, source.chain) }));
    const fits = (batch: Batch): boolean =>
      batch.identities.size + identities.length <= mostResources &&
      batch.units[0]!.loadsOutsideRoot === unit.loadsOutsideRoot &&
      !identities.some((identity) => batch.identities.has(identity));
    const batch = batches.find(fits) ?? batches[batches.push({ units: [], identities: new Set() }) - 1]!;
    batch.units.push(unit);
    for (const identity of identities) batch.identities.add(identity);
  }
  return [...alone, ...batches.map((batch) => batch.units)];
}
