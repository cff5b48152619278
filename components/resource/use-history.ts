"use client";
import type { ApiResult } from "@/components/api";
import { useApi } from "@/components/use-api";
import { resourcePath } from "@/lib/model/links";
import { fieldChanges } from "@/lib/model/merge-patch";
import { formatPath, valueAt } from "@/lib/model/resource";
import type { ResourceDetail, Revision } from "@/lib/model/status";

/** Undefined while it loads. */
export type History = ApiResult<{ items: Revision[] }> | undefined;

export function useHistory(resource: ResourceDetail): History {
  const version = JSON.stringify(resource.declared?.resource);
  return useApi<{ items: Revision[] }>(`/api${resourcePath(resource)}/history`, { version }).latest;
}

/** What going back to that revision would set, in a line. Empty when it would change nothing. */
export function rollbackSummary(revision: Revision, { declared }: ResourceDetail): string {
  if (!revision.resource || !declared) return "";
  const shown = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? "not set"));
  return fieldChanges(valueAt(declared.resource, ["spec"]), valueAt(revision.resource, ["spec"]))
    .map(({ path, after }) => `${formatPath(path)}: ${shown(after)}`)
    .join(", ");
}
