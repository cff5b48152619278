import type { Stage } from "@/lib/model/change";

export const stages: Stage[] = ["in-review", "merged", "synced", "ready", "failed", "declined", "superseded"];

export interface ChangesFilter {
  stage?: Stage;
  environment?: string;
  mine?: boolean;
  cursor?: string;
}

/** Invalid values in a hand-edited URL are ignored. */
export function changesFilterOf({ stage, environment, mine, cursor }: Record<string, string | undefined>): ChangesFilter {
  return {
    stage: stages.find((name) => name === stage),
    environment,
    mine: mine === "true" || undefined,
    cursor: cursor?.match(/^\d{1,10}$/)?.[0],
  };
}
