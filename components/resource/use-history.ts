"use client";
import type { ApiResult } from "@/components/api";
import { useApi } from "@/components/use-api";
import type { Change, HistoryEntry } from "@/lib/model/change";
import type { Problem } from "@/lib/model/errors";
import { resourcePath } from "@/lib/model/links";
import { fieldChanges, type FieldChange } from "@/lib/model/merge-patch";
import { valueAt } from "@/lib/model/resource";
import type { ResourceDetail } from "@/lib/model/status";

/** Undefined while it loads. */
export type History = ApiResult<{ items: HistoryEntry[] }> | undefined;

/** Changes with everything about a resource that its history or a preview can depend on. */
export function versionOf({ declared, health, drift, generation, stale }: ResourceDetail): string {
  return JSON.stringify([declared?.resource, health, drift, generation, stale]);
}

export function useHistory(resource: ResourceDetail, changes: Change[], problem: Problem | undefined): History {
  const merged = changes.flatMap(({ mergeCommit, stage }) => (mergeCommit ? [mergeCommit, stage] : []));
  const version = [versionOf(resource), problem?.detail, ...merged].join();
  return useApi<{ items: HistoryEntry[] }>(`/api${resourcePath(resource)}/history`, { version }).latest;
}

/** What going back to that revision would change. */
export function rollbackFields(revision: HistoryEntry, { declared }: ResourceDetail): FieldChange[] {
  if (!revision.resource || !declared) return [];
  return fieldChanges(valueAt(declared.resource, ["spec"]), valueAt(revision.resource, ["spec"]), ["spec"]);
}

export function rollbackChoices(history: History, resource: ResourceDetail): HistoryEntry[] {
  return (history?.value?.items ?? []).filter((revision) => rollbackFields(revision, resource).length > 0);
}

/** The last version that was ready or, without one, the last that nothing speaks against. */
export function safestOf(choices: HistoryEntry[]): HistoryEntry | undefined {
  return choices.find(({ status }) => status?.state === "ready") ?? choices.find(({ status }) => status?.state === "unknown");
}
