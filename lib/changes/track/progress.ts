// How far a change has come in the cluster. This is pure: what it needs to remember is in the value that it returns.
import { deepEqual } from "fast-equals";
import { contains } from "@/lib/health/contains";
import { conditionsOf, observedGenerationOf } from "@/lib/health/health";
import { valueAt, type Condition, type Json, type Path, type Resource } from "@/lib/model/resource";
import type { Observation } from "@/lib/status/contract";

/** What the live object has to show. Without `after`, it has to be gone. */
export interface Goal {
  paths: Path[];
  /** Both as the API server would store them, with its defaults. */
  before?: Resource;
  after?: Resource;
}

const levels = ["absent", "synced", "observed", "failed", "ready"] as const;

export interface Progress {
  level: (typeof levels)[number];
  /** When this is false, the level is the last one known. */
  live: boolean;
  cause?: string;
  /** These are absent when the step was not watched as it happened. */
  syncedAt?: string;
  observedAt?: string;
  /** When it reached its present level. */
  reachedAt?: string;
  /** The status from before the change, until a controller replaces it. */
  oldStatus?: Json;
  statusIsNew?: boolean;
}

export const unwatched: Progress = { level: "absent", live: false };

export function hasReached({ level }: Pick<Progress, "level">, wanted: Progress["level"]): boolean {
  return levels.indexOf(level) >= levels.indexOf(wanted);
}

function hasChange(object: Resource, { paths, before, after }: Goal): boolean {
  return paths.every((path) => {
    const [live, old, wanted] = [object, before, after].map((side) => valueAt(side, path));
    // A key that the change removes from a list's item would otherwise pass for a webhook's addition.
    const stillOld = old !== undefined && contains(live, old) && !contains(wanted, old);
    return deepEqual(live, wanted) || (contains(live, wanted) && !stillOld);
  });
}

/** Whether its status could be about the spec from before the change, with nothing in it to say so. */
function isUndated(object: Resource, goal: Goal): boolean {
  const changesSpec = goal.paths.some(([field]) => field !== "metadata") && object.metadata.generation !== 1;
  const hasReady = conditionsOf(object).some(({ type }) => type === "Ready");
  const isCurrent = ({ type, observedGeneration }: Condition): boolean =>
    observedGeneration === object.metadata.generation && (type === "Ready" || !hasReady);
  // A kind with no status at all is judged by its spec, which cannot be old.
  return changesSpec && object.status !== undefined && observedGenerationOf(object) === undefined && !conditionsOf(object).some(isCurrent);
}

type Reading = Pick<Progress, "level" | "cause" | "oldStatus" | "statusIsNew">;

function read({ object, observed, health, cause }: Observation, goal: Goal, earlier: Progress, mergedAt: string | undefined): Reading {
  if (!goal.after) return { level: !object ? "ready" : object.metadata.deletionTimestamp ? "synced" : "absent", cause };
  const status = object?.status ?? null;
  if (!object || !hasChange(object, goal)) return { level: "absent", oldStatus: status };
  const oldStatus = earlier.oldStatus === undefined ? status : earlier.oldStatus;
  const turnedSinceMerge = conditionsOf(object).some(
    ({ lastTransitionTime = "" }) => Date.parse(lastTransitionTime) > Date.parse(mergedAt ?? ""),
  );
  const statusIsNew = earlier.statusIsNew || turnedSinceMerge || !deepEqual(status, oldStatus);
  const memory = { oldStatus, statusIsNew };
  if (!observed) return { ...memory, level: "synced", cause };
  if (isUndated(object, goal) && !statusIsNew) {
    const undated = "Its controller does not say which version its status is about, and that status has not changed since this arrived.";
    return { ...memory, level: "synced", cause: undated };
  }
  return { ...memory, level: health === "ready" || health === "failed" ? health : "observed", cause };
}

export function advance(
  earlier: Progress,
  observation: Observation,
  goal: Goal,
  { now, mergedAt }: { now: string; mergedAt?: string },
): Progress {
  if (observation.connection !== "live") return { ...earlier, live: false };
  const reading = read(observation, goal, earlier, mergedAt);
  const timeOf = (level: Progress["level"], known: string | undefined): string | undefined => {
    if (!hasReached(reading, level)) return undefined;
    return hasReached(earlier, level) ? known : earlier.live ? now : undefined;
  };
  const reachedAt = reading.level === earlier.level ? earlier.reachedAt : earlier.live ? now : undefined;
  return {
    ...reading,
    live: true,
    syncedAt: timeOf("synced", earlier.syncedAt),
    observedAt: timeOf("observed", earlier.observedAt),
    reachedAt,
  };
}
