// How far a change has come in the cluster. This is pure: what it needs to remember is in the value that it returns.
import { deepEqual } from "fast-equals";
import { conditionsOf, messageOf } from "@/lib/health/conditions";
import { allConditionsOf, namesGeneration } from "@/lib/health/health";
import { isNative } from "@/lib/health/stored-form";
import { type Condition, type Json, type Resource } from "@/lib/model/resource";
import type { Observation } from "@/lib/status/contract";
import { hasChange, type Goal } from "./goal";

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
  /** Why the resource cannot be watched, or its cluster could not show that the change has arrived. */
  unwatchedBecause?: string;
}

export const unwatched: Progress = { level: "absent", live: false };

export function hasReached({ level }: Pick<Progress, "level">, wanted: Progress["level"]): boolean {
  return levels.indexOf(level) >= levels.indexOf(wanted);
}

/** Whether its status could be about the spec from before the change, with nothing in it to say so. */
function isUndated(object: Resource, goal: Goal): boolean {
  const changesSpec = goal.paths.some(([field]) => field !== "metadata") && object.metadata.generation !== 1;
  // A kind with no status at all is judged by its spec, which cannot be old. So are the native kinds that name no generation.
  return changesSpec && object.status !== undefined && !isNative(object) && !namesGeneration(object);
}

function turnedSince(time: string | undefined, { lastTransitionTime = "" }: Condition): boolean {
  return Date.parse(lastTransitionTime) > Date.parse(time ?? "");
}

/** A controller that cannot apply a new spec may leave `Ready` as it was, and report the error in a condition of its own invention. */
function newErrorOf(object: Resource, oldStatus: Json, mergedAt: string | undefined): Condition | undefined {
  const old = conditionsOf({ status: oldStatus });
  const isNew = (condition: Condition): boolean => turnedSince(mergedAt, condition) || !old.some((each) => deepEqual(each, condition));
  return conditionsOf(object).find(
    (each) => each.status === "False" && /(?<!^No)(Error|Failed|Failure)$/.test(each.reason ?? "") && isNew(each),
  );
}

type Reading = Pick<Progress, "level" | "cause" | "oldStatus" | "statusIsNew">;

function read({ object, observed, health, cause }: Observation, goal: Goal, earlier: Progress, mergedAt: string | undefined): Reading {
  if (!goal.after) return { level: !object ? "ready" : object.metadata.deletionTimestamp ? "synced" : "absent", cause };
  const status = object?.status ?? null;
  if (!object || !hasChange(object, goal)) return { level: "absent", oldStatus: status };
  const oldStatus = earlier.oldStatus === undefined ? status : earlier.oldStatus;
  // If the change was seen to arrive, a condition that had turned by then was about the earlier spec, even if that was after the merge.
  const turnedUnseen = earlier.oldStatus === undefined && allConditionsOf(object).some((condition) => turnedSince(mergedAt, condition));
  const statusIsNew = earlier.statusIsNew || turnedUnseen || !deepEqual(status, oldStatus);
  const memory = { oldStatus, statusIsNew };
  if (!observed) return { ...memory, level: "synced", cause };
  if (isUndated(object, goal)) {
    const undated = "Its controller does not say which version its status is about, and that status has not changed since this arrived.";
    if (!statusIsNew) return { ...memory, level: "synced", cause: undated };
    const error = health === "ready" && newErrorOf(object, oldStatus, mergedAt);
    if (error) return { ...memory, level: "observed", cause: messageOf(error) };
  }
  return { ...memory, level: health === "ready" || health === "failed" ? health : "observed", cause };
}

export function advance(
  earlier: Progress,
  observation: Observation,
  goal: Goal,
  { now, mergedAt }: { now: string; mergedAt?: string },
): Progress {
  if (observation.connection !== "live") return { ...earlier, live: false, unwatchedBecause: observation.unwatchedBecause };
  const reading = read(observation, goal, earlier, mergedAt);
  const timeOf = (level: Progress["level"], known: string | undefined): string | undefined => {
    if (!hasReached(reading, level)) return undefined;
    return hasReached(earlier, level) ? known : earlier.live ? now : undefined;
  };
  const reachedAt = reading.level === earlier.level ? earlier.reachedAt : earlier.live ? now : undefined;
  return {
    ...reading,
    live: true,
    ...(observation.unwatchedBecause && { unwatchedBecause: observation.unwatchedBecause }),
    syncedAt: timeOf("synced", earlier.syncedAt),
    observedAt: timeOf("observed", earlier.observedAt),
    reachedAt,
  };
}
