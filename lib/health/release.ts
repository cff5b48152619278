// A Helm release is as healthy as its workloads, and they also show which of its values a cluster has.
import { deepEqual } from "fast-equals";
import { changesBetween, overlaps } from "@/lib/manifests/value-changes";
import type { ReleaseOutline } from "@/lib/model/helm-values";
import { applyMergePatch } from "@/lib/model/merge-patch";
import { keyOf, refOf, type Json, type Path, type Resource } from "@/lib/model/resource";
import { healths } from "@/lib/model/status";
import { conditionsOf } from "./conditions";
import { driftBetween, leftoversIn } from "./drift";
import type { Assessment } from "./health";

export interface WorkloadHealth extends Assessment {
  kind: string;
  name: string;
  /** For a failure that its pods show, when the failing pod was created. */
  since?: string;
}

/** The worst of them, with its name in the message. Undefined when there are none. */
export function worstOf(workloads: WorkloadHealth[]): Assessment | undefined {
  const [worst] = workloads.toSorted((one, other) => healths.indexOf(one.health) - healths.indexOf(other.health));
  if (!worst) return undefined;
  const { health, observed, kind, name, message } = worst;
  return { health, observed, message: message && `${kind} ${name}: ${message}` };
}

/** Flux reports on its last install or upgrade, and does not look at the workloads again afterwards. */
export function assessFluxRelease(release: Resource, own: Assessment, workloads: WorkloadHealth[]): Assessment {
  if (!own.observed) return own;
  if (own.health === "ready") return worstOf(workloads) ?? own;
  // While Helm upgrades, the pods of the version before may still be failing.
  const startedAt = conditionsOf(release).find(({ type }) => type === "Reconciling")?.lastTransitionTime;
  const isOfThisUpgrade = ({ since = "" }: WorkloadHealth): boolean => Date.parse(since) >= Date.parse(startedAt ?? "");
  return own.health === "progressing" ? (worstOf(workloads.filter(isOfThisUpgrade)) ?? own) : own;
}

/** One version of a HelmValues. */
export interface ReleaseVersion {
  resource: Resource;
  release?: ReleaseOutline;
}

export interface ReleaseEvidence {
  /** Newest first. It ends in undefined where it goes back to the release's creation. */
  versions: (ReleaseVersion | undefined)[];
  live(workload: Resource): Resource | undefined;
  /** Whether Argo CD says that it has synced that version. */
  isSynced(version: ReleaseVersion): boolean;
}

const workloadsOf = (version: ReleaseVersion | undefined): Resource[] => version?.release?.workloads ?? [];

function twinIn(version: ReleaseVersion | undefined, workload: Resource): Resource | undefined {
  const twin = workloadsOf(version).find((other) => keyOf(refOf(other)) === keyOf(refOf(workload)));
  // A chart leaves the count out once an autoscaler has it, and the cluster then keeps whichever it had.
  return twin?.spec && workload.spec?.replicas === undefined ? applyMergePatch(twin, { spec: { replicas: null } }) : twin;
}

/** Whether the workloads alone can show that a cluster has moved from one version to the next. */
export function changesWorkloads(version: ReleaseVersion, earlier: ReleaseVersion | undefined): boolean {
  if (earlier && !earlier.release?.workloads) return false;
  return workloadsOf(version).some((workload) => !deepEqual(workload, twinIn(earlier, workload)));
}

/** Only the fields that some version changed count, since an autoscaler or a webhook may have altered others for good. */
function runsWorkload(workload: Resource, older: (ReleaseVersion | undefined)[], live: Resource | undefined): boolean {
  if (!live) return false;
  const twins = older.flatMap((version) => twinIn(version, workload) ?? []);
  const changed = twins.flatMap((twin, age): Path[] => {
    const paths = changesBetween(twin as Json, workload as Json).map(({ path }) => path);
    return paths.filter((path) => age === 0 || !overlaps(path, ["spec", "replicas"]));
  });
  const differences = [...driftBetween(workload, live), ...leftoversIn(live, workload, twins.slice(0, 1), (version) => version)];
  return !differences.some(({ path }) => changed.some((other) => overlaps(path, other)));
}

/** The newest version that the cluster is known to have. A version that changes no workload needs Argo CD's word. */
export function arrivedVersion({ versions, live, isSynced }: ReleaseEvidence): ReleaseVersion | undefined {
  return versions.slice(0, -1).find((version, age) => {
    const older = versions.slice(age + 1);
    if (!version || !workloadsOf(version).every((workload) => runsWorkload(workload, older, live(workload)))) return false;
    return changesWorkloads(version, older[0]) || isSynced(version);
  });
}
