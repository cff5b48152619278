import { isJsonObject, valueAt, type Condition, type Resource } from "@/lib/model/resource";
import type { Health } from "@/lib/model/status";

export interface Assessment {
  health: Health;
  /** Whether a controller has reported on the current generation. */
  observed: boolean;
  /** Why it is not ready. */
  message?: string;
}

/** A kind's own health rule, which replaces the rules for conditions and phases. */
export type HealthRule = (object: Resource) => Assessment;

export const unseen: Assessment = { health: "unknown", observed: false, message: "No controller has seen this." };

/** Words such as Running and Active are left out: they mean "done" for one kind and "not yet" for another. */
const phases = new Map<string, Health>([
  ["ready", "ready"],
  ["available", "ready"],
  ["healthy", "ready"],
  ["pending", "progressing"],
  ["progressing", "progressing"],
  ["failed", "failed"],
  ["error", "failed"],
  ["degraded", "failed"],
]);

const textOf = (value: unknown): string | undefined => (typeof value === "string" && value !== "" ? value : undefined);

/** Some controllers write `observedGeneration` as a string. */
function generationIn(holder: unknown): number | undefined {
  const value = valueAt(holder, ["observedGeneration"]);
  return typeof value === "number" || (typeof value === "string" && /^-?\d+$/.test(value)) ? Number(value) : undefined;
}

export function observedGenerationOf(object: Resource): number | undefined {
  return generationIn(object.status);
}

/** A CRD may put anything under `status.conditions`, so only what has the usual shape is kept. */
export function conditionsOf(object: Pick<Resource<unknown, unknown>, "status">): Condition[] {
  const listed = valueAt(object.status, ["conditions"]);
  return (Array.isArray(listed) ? listed : []).filter(isJsonObject).flatMap((condition) => {
    const type = textOf(condition.type);
    if (!type) return [];
    return {
      type,
      status: textOf(condition.status) ?? "Unknown",
      reason: textOf(condition.reason),
      message: textOf(condition.message),
      observedGeneration: generationIn(condition),
      lastTransitionTime: textOf(condition.lastTransitionTime),
    };
  });
}

function hasNoStatus({ status }: Resource): boolean {
  return !isJsonObject(status) || Object.keys(status).length === 0 || generationIn(status) === -1;
}

function awaitingController({ metadata }: Resource): Assessment {
  return { health: "progressing", observed: false, message: `Its controller has not yet reported on generation ${metadata.generation}.` };
}

function byConditions(object: Resource): Assessment | undefined {
  const conditions = conditionsOf(object).filter(({ type }) => ["Ready", "Reconciling", "Stalled"].includes(type));
  const current = conditions.filter(({ observedGeneration }) => !isOutdated(observedGeneration, object));
  const fromCondition = (health: Health, { message, reason, type, status }: Condition): Assessment => {
    return { health, observed: true, message: message ?? reason ?? `${type} is ${status}.` };
  };
  const abnormal = current.find(({ type, status }) => type !== "Ready" && status === "True");
  if (abnormal) return fromCondition(abnormal.type === "Stalled" ? "failed" : "progressing", abnormal);
  const ready = current.find(({ type }) => type === "Ready");
  if (ready) return ready.status === "True" ? { health: "ready", observed: true } : fromCondition("progressing", ready);
  if (current.length < conditions.length) return awaitingController(object);
  // kstatus lets a controller do without Ready, and say only that it has finished with this generation.
  const finished = current.some(({ type, status }) => type === "Reconciling" && status === "False");
  if (!finished || observedGenerationOf(object) === undefined) return undefined;
  // A controller that has finished may still have failed, so a known phase takes precedence.
  const phased = byPhase(object);
  return phased.health === "unknown" ? { health: "ready", observed: true } : phased;
}

function byPhase({ status }: Resource): Assessment {
  const phase = textOf(status?.phase);
  const health = phases.get(phase?.toLowerCase() ?? "") ?? "unknown";
  if (health === "ready") return { health, observed: true };
  return { health, observed: true, message: phase ? `Its phase is ${phase}.` : "Its status has no Ready condition." };
}

function isOutdated(observed: number | undefined, { metadata }: Resource): boolean {
  return observed !== undefined && metadata.generation !== undefined && observed !== metadata.generation;
}

/** The kstatus rules, except that a status which says nothing is `unknown` rather than healthy. */
export function assess(object: Resource, rule?: HealthRule): Assessment {
  const { deletionTimestamp, finalizers = [] } = object.metadata;
  if (deletionTimestamp) {
    const message = finalizers.length > 0 ? `Its deletion is waiting for ${finalizers.join(", ")}.` : "It is being deleted.";
    return { health: "terminating", observed: true, message };
  }
  if (observedGenerationOf(object) === -1) return unseen;
  if (isOutdated(observedGenerationOf(object), object)) return awaitingController(object);
  // A kind that has no status at all can still be given a rule, such as plain 'ready'.
  const ruled = rule?.(object);
  if (hasNoStatus(object) && (!ruled || ruled.health === "unknown")) return unseen;
  return ruled ?? byConditions(object) ?? byPhase(object);
}
