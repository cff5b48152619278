import type { Syncing } from "@/lib/status/contract";
import { environmentNamed } from "@/lib/config/platform-config";
import type { Plan } from "@/lib/render/contract";
import type { User } from "@/lib/model/user";
import type { Verdict } from "@/lib/model/verdict";
import type { Parts } from "../parts";
import { addressOf } from "../record/record";

/** What would keep a merged change out of the cluster. It is said before submitting, and again while the change waits. */
export function syncerObstacles({ seen, syncer }: Syncing, root: string, deletes: boolean): string[] {
  if (!seen) return [];
  const remedy = "Ask your platform team, unless new folders are picked up automatically.";
  if (!syncer) return [`Neither Argo CD nor Flux reads ${root} yet, so merging does not change the cluster. ${remedy}`];
  const { tool, name, state, automatic, prunes, message } = syncer;
  const who = `${tool} (${name})`;
  const obstacles: string[] = [];
  if (state === "failed") obstacles.push(`${who} is failing to sync, which can hold this change back${message ? `: ${message}` : "."}`);
  if (state === "suspended") obstacles.push(`${who} is suspended, so nothing reaches the cluster until someone resumes it.`);
  else if (!automatic) obstacles.push(`${who} syncs only by hand, so someone has to start a sync after the merge.`);
  if (deletes && !prunes) obstacles.push(`${who} does not remove what is deleted from Git, so this keeps running until someone prunes it.`);
  return obstacles;
}

function remarksOf({ warnings, unchecked }: Verdict): string[] {
  const reasons = [...new Set(unchecked.map(({ field, why }) => `Not checked${field && ` (${field})`}: ${why}`))];
  return [...warnings.map(({ field, plain }) => (field ? `${field}: ${plain}` : plain)), ...reasons];
}

export async function warningsFor({ catalog, status }: Parts, user: User, plan: Plan, verdict: Verdict | undefined): Promise<string[]> {
  const { environment, root, target, before, after } = plan;
  const warnings = syncerObstacles(await status.syncerOf(user, addressOf(plan), root), root, !after);
  const { object } = status.observe(addressOf(plan));
  if (after && !object && target.namespace) {
    const namespaces = catalog.namespaces(environmentNamed(catalog.config(), environment));
    // One that a glob covers is listed only if it exists or is in use.
    const clusterTells = namespaces.some(({ exists }) => exists !== undefined);
    const missing = clusterTells && !namespaces.some(({ name, exists }) => exists && name === target.namespace);
    if (missing)
      warnings.push(
        `Namespace ${target.namespace} does not exist in the cluster, and ${target.name} cannot be created there until it does.`,
      );
  }
  if (!before && object) warnings.push(`${target.name} already runs in ${environment} without being in Git. Merging takes it over.`);
  return [...warnings, ...(verdict ? remarksOf(verdict) : [])];
}
