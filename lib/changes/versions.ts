// Whether a version of a resource worked in an environment. This is pure, and `version-history.ts` gathers the evidence for it.
import { deepEqual } from "fast-equals";
import { driftBetween } from "@/lib/health/drift";
import { withValue } from "@/lib/manifests/edit";
import type { VersionStatus } from "@/lib/model/change";
import { valueAt, type Json, type Path, type Resource } from "@/lib/model/resource";
import type { Observation } from "@/lib/status/contract";
import type { Outcome } from "./record/record";

/** The values that a resource has at some fields: those that a promotion copies, or its whole `spec`. */
export interface Version {
  resource: Resource;
  paths: Path[];
}

/** One commit's declaration of the resource. */
export interface Deployed {
  at: string;
  /** Absent when the commit removed it. */
  resource?: Resource;
  /** The change that the commit merged, with the fields that it set. */
  change?: { id: number; paths: Path[]; outcome?: Outcome };
}

/** What is known of one resource in one environment. Resources are given with their defaults, as the API server would store them. */
export interface Evidence {
  environment: string;
  live: Observation;
  /** Newest first. */
  history: Deployed[];
}

type Finding = Pick<VersionStatus, "state"> & { cause?: string; change?: number };

/** Git's times are whole seconds. */
const commitTimeErrorMs = 1_000;

function agreeAt(paths: Path[], one: Resource | undefined, other: Resource | undefined): boolean {
  return one !== undefined && other !== undefined && paths.every((path) => deepEqual(valueAt(one, path), valueAt(other, path)));
}

function hasValuesOf(object: Resource, { resource, paths }: Version): boolean {
  const bare: Json = { metadata: {} };
  const values = paths.reduce<Json>((all, path) => withValue(all, path, valueAt(resource, path))!, bare);
  return driftBetween(values as Resource, object).length === 0;
}

/** A key that only the live object has is a webhook's, unless another version declares it. Then that version is the one that runs. */
function isLive(version: Version, { live: { object }, history }: Evidence): boolean {
  if (!object || !hasValuesOf(object, version)) return false;
  const fitsBetter = (resource: Resource): boolean =>
    hasValuesOf(object, { ...version, resource }) &&
    !agreeAt(version.paths, resource, version.resource) &&
    !hasValuesOf(version.resource, { ...version, resource });
  return !history.some(({ resource }) => resource && fitsBetter(resource));
}

/** An outcome is about its change's own fields. After a later commit has changed others, it may be about that commit's version. */
function isAboutItsVersion({ at }: Outcome, position: number, { paths }: Version, { history }: Evidence): boolean {
  const { resource, change } = history[position]!;
  const next = history.slice(0, position).findLast((later) => !agreeAt(paths, resource, later.resource));
  if (!next || !agreeAt(change!.paths, resource, next.resource)) return true;
  return Date.parse(at ?? "") < Date.parse(next.at) + commitTimeErrorMs;
}

/** What became of the version on one of the occasions that Git declared it. */
function findingAt(position: number, version: Version, evidence: Evidence): Finding {
  const { live, history } = evidence;
  const { change } = history[position]!;
  const outcome = change?.outcome;
  if (outcome && outcome.reached !== "merged") {
    if (outcome.stage === "superseded") return { state: "unknown", cause: "It was replaced before it was seen ready." };
    if (!isAboutItsVersion(outcome, position, version, evidence)) return { state: "unknown" };
    return { state: outcome.stage, cause: outcome.cause, change: change.id };
  }
  if (outcome?.stage === "superseded") return { state: "never-run", cause: "A later commit replaced it first." };
  if (live.connection !== "live") return { state: "unknown" };
  if (!live.object && change && !outcome) return { state: "never-run", cause: "The cluster does not have it." };
  const running = history.findIndex(({ resource }) => resource && isLive({ ...version, resource }, evidence));
  return running > position ? { state: "never-run", cause: "The cluster still has an earlier version." } : { state: "unknown" };
}

function findingOf(version: Version, evidence: Evidence): Finding {
  const { live, history } = evidence;
  const findings = history.flatMap(({ resource }, position) =>
    agreeAt(version.paths, resource, version.resource) ? [findingAt(position, version, evidence)] : [],
  );
  const recorded = findings.find(({ state }) => state === "ready" || state === "failed");
  const runs = isLive(version, evidence);
  if (runs && live.connection === "live") {
    if (live.health === "ready" || live.health === "failed") return { state: live.health, cause: live.cause };
    // A failing version is progressing again for a while after each restart.
    if (live.health === "progressing" && recorded?.state !== "failed") return { state: "progressing", cause: live.cause };
  }
  if (recorded) return recorded;
  if (live.connection !== "live") return { state: "unknown", cause: "The portal cannot see its cluster." };
  if (runs) return { state: "unknown", cause: live.cause };
  return findings.find(({ state }) => state === "unknown") ?? findings[0] ?? { state: "unknown" };
}

/** Whether the cluster is ready with exactly this version, in which case no history can change the answer. */
export function isRunningReady({ resource, paths }: Version, { connection, health, object }: Observation): boolean {
  return connection === "live" && health === "ready" && agreeAt(paths, resource, object);
}

/** The cluster decides for the version that it runs. For any other, the latest change that was seen ready or failed with it does. */
export function statusOfVersion(version: Version, evidence: Evidence): VersionStatus {
  const { state, cause, change } = findingOf(version, evidence);
  const where = `in ${evidence.environment}${change ? `, with change #${change}` : ""}`;
  const sentences = {
    ready: `This version became ready ${where}.`,
    progressing: `This version is not ready ${where} yet.`,
    failed: `This version failed ${where}.`,
    "never-run": `This version has not been seen to run ${where}.`,
    unknown: `It is not known whether this version worked ${where}.`,
  };
  return { state, detail: [sentences[state], state !== "ready" && cause].filter(Boolean).join(" ") };
}
