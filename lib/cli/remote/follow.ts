import { setTimeout as delay } from "node:timers/promises";
import type { Change, Stage } from "@/lib/model/change";
import type { Target } from "@/lib/model/change-request";
import { isPortalError } from "@/lib/model/errors";
import { resourcePath } from "@/lib/model/links";
import type { ResourceDetail, ResourceItem } from "@/lib/model/status";
import type { ResourcePage } from "@/lib/status/contract";
import { printable } from "../terminal";
import type { PortalClient } from "./portal-client";

/** The result of one poll. `progress` is printed whenever it differs from the previous poll's. */
interface PollResult<Subject> {
  subject?: Subject;
  progress: string;
  outcome?: "ready" | "not-ready";
  retryAfterSeconds?: number;
}

export interface WaitResult<Subject> {
  subject?: Subject;
  /** Why the subject is not ready. It is absent when it is ready. */
  cause?: string;
}

const stageLabels: Record<Stage, string> = {
  "in-review": "In review",
  declined: "Declined",
  merged: "Merged",
  synced: "Synced",
  ready: "Ready",
  failed: "Failed",
  superseded: "Superseded",
};

const finalCauses: Partial<Record<Stage, string>> = {
  declined: "Its pull request was closed without merging.",
  failed: "The change's page has the details.",
  superseded: "A later commit changed the same resource first.",
};

export function describeStage({ stage, cause = finalCauses[stage], stale }: Pick<Change, "stage" | "cause"> & { stale?: boolean }): string {
  return printable(`${stageLabels[stage]}${stale ? " (last known state)" : ""}${cause && stage !== "ready" ? `: ${cause}` : ""}`);
}

/** Keeps polling while the portal restarts or is rate-limited, because a review can take longer than either. */
async function pollUntilDone<Subject>(
  poll: (signal: AbortSignal) => Promise<PollResult<Subject>>,
  timeoutMs: number,
): Promise<WaitResult<Subject>> {
  const started = Date.now();
  const signal = AbortSignal.timeout(Math.min(timeoutMs, 2 ** 31 - 1));
  let last: PollResult<Subject> = { progress: "The portal has not answered." };
  let changedAt = started;
  while (!signal.aborted) {
    const result = await poll(signal).catch((error: unknown): PollResult<Subject> => {
      if (signal.aborted) return last;
      if (!isPortalError(error, "unavailable") && !isPortalError(error, "rate-limited")) throw error;
      return { subject: last.subject, progress: error.message, retryAfterSeconds: error.facts.retryAfterSeconds };
    });
    if (result.outcome === "not-ready") return { subject: result.subject, cause: result.progress };
    if (result.progress !== last.progress) {
      changedAt = Date.now();
      console.error(`${`${Math.round((changedAt - started) / 1000)}s`.padStart(6)}  ${result.progress}`);
    }
    if (result.outcome) return { subject: result.subject };
    last = result;
    // Poll often just after a change in progress, and less often during a long review.
    const pauseMs = Math.max(Math.min(500 + (Date.now() - changedAt) / 10, 5000), (result.retryAfterSeconds ?? 0) * 1000);
    await delay(pauseMs, undefined, { signal }).catch(() => {});
  }
  return { subject: last.subject, cause: `Timed out. ${last.progress}` };
}

export function followChange(portal: PortalClient, id: number, timeoutMs: number): Promise<WaitResult<Change>> {
  return pollUntilDone(async (signal) => {
    const change = await portal.call<Change>(`/api/changes/${id}`, { signal });
    const outcome = change.stage === "ready" ? "ready" : finalCauses[change.stage] ? "not-ready" : undefined;
    return { subject: change, progress: describeStage(change), outcome };
  }, timeoutMs);
}

export async function listResources(
  portal: PortalClient,
  query: Record<string, string | undefined>,
  signal?: AbortSignal,
): Promise<Pick<ResourcePage, "items" | "stale">> {
  const items: ResourceItem[] = [];
  let stale = false;
  let cursor: string | undefined;
  do {
    const page = await portal.call<ResourcePage>("/api/resources", {
      query: { ...query, limit: "1000", cursor },
      signal,
    });
    items.push(...page.items);
    stale ||= page.stale;
    cursor = page.next ?? undefined;
  } while (cursor);
  return { items, stale };
}

export async function findResources(
  portal: PortalClient,
  environment: string,
  target: Target,
  signal?: AbortSignal,
): Promise<ResourceItem[]> {
  const { group, kind, namespace, name } = target;
  const { items } = await listResources(portal, { environment, kind, namespace, q: name }, signal);
  return items.filter((item) => item.name === name && (!group || item.group === group));
}

/** Waits for a resource when Git already has what was asked, as when a pipeline runs again. The cluster may not have it yet. */
export function followResource(
  portal: PortalClient,
  environment: string,
  target: Target,
  timeoutMs: number,
): Promise<WaitResult<ResourceItem>> {
  return pollUntilDone(async (signal): Promise<PollResult<ResourceItem>> => {
    const [listed] = await findResources(portal, environment, target, signal);
    if (!listed || listed.stale) return { subject: listed, progress: "Waiting for the cluster to report on it" };
    // Only the resource's own route looks through its history for the fields that Git has removed.
    const item = await portal.call<ResourceDetail>(`/api${resourcePath(listed)}`, { signal });
    if (item.drifted || item.unmanaged) return { subject: item, progress: "Waiting for the cluster to match Git" };
    if (item.comparing || item.stale || !item.declared) return { subject: item, progress: "Waiting for the portal to compare it with Git" };
    const progress = printable(
      `${item.health[0]!.toUpperCase()}${item.health.slice(1)}${item.message && item.health !== "ready" ? `: ${item.message}` : ""}`,
    );
    return { subject: item, progress, outcome: item.health === "ready" ? "ready" : item.health === "failed" ? "not-ready" : undefined };
  }, timeoutMs);
}

export function reportWaitResult({ cause }: WaitResult<unknown>): void {
  if (!cause) return;
  console.error(`slipway: ${cause}`);
  process.exitCode = 1;
}
