import { groupOf, isJsonObject, type Condition, type Resource } from "@/lib/model/resource";
import type { Health } from "@/lib/model/status";
import { assessApplication } from "./argo-cd";
import { conditionsOf, messageOf, observedGenerationOf, textIn } from "./conditions";
import { objectionOf, readinessTypesOf } from "./conventions";
import { conditionsOfParts, silentParentOf } from "./gateway-api";
import { assessBackupTarget, assessVolume } from "./longhorn";
import { assessNative } from "./native";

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

/** Kinds that report their health in fields of their own. */
const byKind = new Map<string, (object: Resource) => Assessment | undefined>([
  ["Application.argoproj.io", assessApplication],
  ["Volume.longhorn.io", assessVolume],
  ["BackupTarget.longhorn.io", assessBackupTarget],
]);

/** The object's own conditions, and those of its listeners or parents. */
export function allConditionsOf(object: Resource): Condition[] {
  return [...conditionsOf(object), ...conditionsOfParts(object)];
}

function readinessAmong(conditions: Condition[], object: Resource): Condition[] {
  const deciding = readinessTypesOf(object).find((wanted) => conditions.some(({ type }) => type === wanted));
  return conditions.filter(({ type }) => type === deciding);
}

/** Crossplane's providers date `Synced`, and often not `Ready`. */
function datingAmong(conditions: Condition[], object: Resource): Condition[] {
  const readiness = readinessAmong(conditions, object);
  return readiness.length > 0 ? [...readiness, ...conditions.filter(({ type }) => type === "Synced")] : conditions;
}

/** Whether its status says which generation it is about. If it does not, its health may be that of an earlier spec. */
export function namesGeneration(object: Resource): boolean {
  const isCurrent = ({ observedGeneration }: Condition): boolean => observedGeneration === object.metadata.generation;
  return observedGenerationOf(object) !== undefined || datingAmong(allConditionsOf(object), object).some(isCurrent);
}

/** A CRD can default the status, which Flux marks with the generation -1, and Gateway API with the year 1970. */
function hasNoStatus(object: Resource, conditions: Condition[]): boolean {
  const isDefault = conditions.length > 0 && conditions.every(({ lastTransitionTime }) => lastTransitionTime?.startsWith("1970-"));
  return !isJsonObject(object.status) || Object.keys(object.status).length === 0 || isDefault;
}

function isOutdated(observed: number | undefined, { metadata }: Resource): boolean {
  return observed !== undefined && metadata.generation !== undefined && observed !== metadata.generation;
}

function awaitingController({ metadata, spec }: Resource): Assessment {
  const why = spec?.suspend === true ? "It is suspended, so its controller has not" : "Its controller has not yet";
  return { health: "progressing", observed: false, message: `${why} reported on generation ${metadata.generation}.` };
}

function byObjections(conditions: Condition[], object: Resource): Assessment | undefined {
  const objections = conditions.filter((condition) => objectionOf(condition, object));
  // Between Stalled and Reconciling, kstatus takes whichever is listed first.
  const worst = objections.find((each) => each.type !== "Stalled" && objectionOf(each, object) === "failed") ?? objections[0];
  return worst && { health: objectionOf(worst, object)!, observed: true, message: messageOf(worst) };
}

function byConditions(conditions: Condition[], object: Resource): Assessment | undefined {
  const outdated = conditions.filter(({ observedGeneration }) => isOutdated(observedGeneration, object));
  const current = conditions.filter((condition) => !outdated.includes(condition));
  const objection = byObjections(current, object);
  if (objection) return objection;
  const silentParent = silentParentOf(object);
  if (silentParent)
    return { health: "progressing", observed: false, message: `Its parent ${silentParent} has not reported on it, and may not exist.` };
  const readiness = readinessAmong(conditions, object);
  const bearing =
    readiness.length > 0 ? datingAmong(conditions, object) : conditions.filter(({ type }) => /^(Reconciling|Stalled)$/.test(type));
  if (bearing.some((condition) => outdated.includes(condition))) return awaitingController(object);
  const unready = readiness.find(({ status }) => status !== "True");
  if (unready) return { health: "progressing", observed: true, message: messageOf(unready) };
  if (readiness.length > 0) return { health: "ready", observed: true };
  // kstatus lets a controller do without Ready, and say only that it has finished with this generation.
  const finished = current.some(({ type, status }) => type === "Reconciling" && status === "False");
  if (!finished || observedGenerationOf(object) === undefined) return undefined;
  // A controller that has finished may still have failed, so a known phase takes precedence.
  const phased = byPhase(object);
  return phased.health === "unknown" ? { health: "ready", observed: true } : phased;
}

function byPhase({ status }: Resource): Assessment {
  const phase = textIn(status, "phase");
  const health = phases.get(phase?.toLowerCase() ?? "") ?? "unknown";
  if (health === "ready") return { health, observed: true };
  return { health, observed: true, message: phase ? `Its phase is ${phase}.` : "Its status has no Ready condition." };
}

/** The kstatus rules and the conventions of common controllers, except that a status which says nothing is `unknown`, not healthy. */
export function assess(object: Resource, rule?: HealthRule): Assessment {
  const { deletionTimestamp, finalizers = [], generation } = object.metadata;
  if (deletionTimestamp) {
    const message = finalizers.length > 0 ? `Its deletion is waiting for ${finalizers.join(", ")}.` : "It is being deleted.";
    return { health: "terminating", observed: true, message };
  }
  const conditions = allConditionsOf(object);
  const reportedOn = observedGenerationOf(object);
  if (reportedOn === -1 || isOutdated(reportedOn, object)) {
    // Flux moves the status's generation only on success, so until then only the conditions are about the new one.
    const current = rule ? [] : conditions.filter(({ observedGeneration }) => observedGeneration === generation);
    return byObjections(current, object) ?? (reportedOn === -1 ? unseen : awaitingController(object));
  }
  // A kind that has no status at all can still be given a rule, such as plain 'ready'.
  const ruled = rule ? rule(object) : assessNative(object);
  if (hasNoStatus(object, conditions) && (!ruled || ruled.health === "unknown")) return unseen;
  return (
    ruled ?? byKind.get(`${object.kind}.${groupOf(object.apiVersion)}`)?.(object) ?? byConditions(conditions, object) ?? byPhase(object)
  );
}
