import type { Syncing } from "@/lib/status/contract";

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
