import { environmentNamed } from "@/lib/config/platform-config";
import type { User } from "@/lib/model/user";
import type { Verdict } from "@/lib/model/verdict";
import type { PlanItem } from "@/lib/plan/contract";
import type { Parts } from "../parts";
import { addressOf } from "../record/record";
import { syncerObstacles } from "../text/syncer-obstacles";

function remarksOf({ warnings, unchecked }: Verdict): string[] {
  const reasons = [...new Set(unchecked.map(({ field, why }) => `Not checked${field && ` (${field})`}: ${why}`))];
  return [...warnings.map(({ field, plain }) => (field ? `${field}: ${plain}` : plain)), ...reasons];
}

export async function warningsFor({ catalog, status }: Parts, user: User, item: PlanItem, verdict: Verdict | undefined): Promise<string[]> {
  const { environment, root, target, before, after } = item;
  const warnings = syncerObstacles(await status.syncerOf(user, addressOf(item), root), root, !after);
  const { object } = status.observe(addressOf(item));
  if (after && !object && target.namespace) {
    const namespaces = catalog.namespaces(environmentNamed(catalog.config(), environment));
    // A namespace that matches a glob is listed only if it exists or is in use.
    const clusterAnswers = namespaces.some(({ exists }) => exists !== undefined);
    const missing = clusterAnswers && !namespaces.some(({ name, exists }) => exists && name === target.namespace);
    if (missing)
      warnings.push(
        `Namespace ${target.namespace} does not exist in the cluster, and ${target.name} cannot be created there until it does.`,
      );
  }
  if (!before && object) warnings.push(`${target.name} already runs in ${environment} without being in Git. Merging takes it over.`);
  return [...warnings, ...(verdict ? remarksOf(verdict) : [])];
}
