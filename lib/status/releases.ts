// Finds the workloads of each Helm release in its cluster, and judges the release by them.
import type { WatchDelta } from "@/lib/cluster/contract";
import { assessApplication } from "@/lib/health/argo-cd";
import { textIn } from "@/lib/health/conditions";
import { driftBetween } from "@/lib/health/drift";
import { assess, type Assessment } from "@/lib/health/health";
import { assessFluxRelease, worstOf, type WorkloadHealth } from "@/lib/health/release";
import { isHelmValues } from "@/lib/model/helm-values";
import type { FieldChange } from "@/lib/model/merge-patch";
import type { Resource } from "@/lib/model/resource";
import type { Declared } from "@/lib/render/contract";
import { argoCdTrackingIdOf } from "@/lib/syncers/argo-cd";
import { stateOf, watchingWorkload, type EnvironmentKind, type ResourceLocation } from "./environment-kinds";
import type { Rollouts } from "./rollouts";
import { assessAbsence, entryKey, type LiveRelease } from "./status-entry";
import type { SyncerIndex } from "./syncer-index";

export interface Releases {
  /** Undefined for any other kind, and for a release of which the cluster shows nothing. */
  read(location: ResourceLocation, object: Resource | undefined, declared: Declared | undefined): LiveRelease | undefined;
  /** Takes note of workloads that came, changed or went, and returns the releases that they belong to. */
  withWorkloads(cluster: string, delta: WatchDelta<Resource>): ResourceLocation[];
  ofApplication(name: string): ResourceLocation[];
  /** Forgets which releases there are, until they are read again. */
  clear(): void;
}

const notYetSeen: Assessment = { health: "progressing", observed: false, message: "Its controller has not seen it yet." };

const addressOf = ({ kind, metadata }: Resource, namespace = metadata.namespace): string => `${kind}/${namespace}/${metadata.name}`;

/** The marks of the releases that a workload says it is from. They count only in the namespace that the release installs to. */
function marksOn(workload: Resource): string[] {
  const { namespace, labels = {} } = workload.metadata;
  const [application, release] = [argoCdTrackingIdOf(workload), labels["helm.toolkit.fluxcd.io/name"]];
  return [
    ...(application ? [`${namespace} Application ${application}`] : []),
    ...(release ? [`${namespace} HelmRelease ${labels["helm.toolkit.fluxcd.io/namespace"]}/${release}`] : []),
  ];
}

function marksOf({ namespace, name }: ResourceLocation, object: Resource | undefined, declared: Declared | undefined): string[] {
  if (object) return [`${textIn(object.spec, "targetNamespace") ?? namespace} HelmRelease ${namespace}/${name}`];
  const { name: application, namespace: home } = declared!.syncer!;
  return [application, `${home}_${application}`].map((id) => `${namespace} Application ${id}`);
}

export function liveWorkload({ envKind, namespace }: ResourceLocation, { kind, metadata }: Resource): Resource | undefined {
  return envKind.workloadWatches?.get(kind)?.get(metadata.namespace ?? namespace, metadata.name);
}

/** The viewer's rights are for the release's namespace, so the values of a workload in another one are left out. */
function driftOf(location: ResourceLocation, wanted: Resource): FieldChange[] {
  const live = liveWorkload(location, wanted);
  return (live ? driftBetween(wanted, live) : []).map((field) => ({
    ...(live!.metadata.namespace === location.namespace && field),
    path: [`${wanted.kind} ${wanted.metadata.name}`, ...field.path],
  }));
}

function withoutWorkloads(isChartKnown: boolean): Assessment {
  const why = isChartKnown
    ? "Its chart makes no Deployment, StatefulSet or DaemonSet"
    : "No workload in its namespace is marked as its own";
  return { health: "unknown", observed: false, message: `${why}, and the portal does not see its Application.` };
}

export function createReleases(rollouts: Rollouts, syncers: Pick<SyncerIndex, "application">): Releases {
  /** The addresses of the workloads that have had each mark. */
  const marked = new Map<string, Set<string>>();
  /** The releases that depend on each address, mark and Application. */
  const dependents = new Map<string, Map<string, ResourceLocation>>();

  const dependentsOf = (key: string): ResourceLocation[] => [...(dependents.get(key)?.values() ?? [])];

  function dependOn(key: string, location: ResourceLocation): void {
    if (!dependents.has(key)) dependents.set(key, new Map());
    dependents.get(key)!.set(entryKey(location.envKind, location.namespace, location.name), location);
  }

  function workloadsMarked({ cluster, workloadWatches }: EnvironmentKind, mark: string): Resource[] {
    return [...(marked.get(`${cluster!.name} ${mark}`) ?? [])].sort().flatMap((address) => {
      const [kind = "", namespace = "", name = ""] = address.split("/");
      const workload = workloadWatches!.get(kind)!.get(namespace, name);
      // An operator may copy its resource's labels to the workloads that it makes, and answers for those itself.
      return workload && marksOn(workload).includes(mark) && !workload.metadata.ownerReferences?.length ? [workload] : [];
    });
  }

  function healthOf({ envKind }: ResourceLocation, workload: Resource): WorkloadHealth {
    const assessment = rollouts.assess(watchingWorkload(envKind, workload), workload);
    return { ...(assessment.health === "unknown" ? notYetSeen : assessment), kind: workload.kind, name: workload.metadata.name };
  }

  function absenceOf({ envKind, namespace }: ResourceLocation, wanted: Resource): WorkloadHealth {
    const watching = watchingWorkload(envKind, wanted);
    const absence = assessAbsence(watching, stateOf(watching, wanted.metadata.namespace ?? namespace));
    return { ...absence, kind: wanted.kind, name: wanted.metadata.name };
  }

  return {
    read(location, object, declared) {
      const { envKind, namespace } = location;
      const { cluster, workloadWatches, environment, kind } = envKind;
      if (!cluster || !workloadWatches || !(isHelmValues(kind) ? declared?.syncer : object)) return undefined;
      const wanted = declared?.release?.workloads;
      const marks = wanted ? [] : marksOf(location, object, declared);
      for (const key of wanted?.map((each) => addressOf(each, each.metadata.namespace ?? namespace)) ?? marks)
        dependOn(`${cluster.name} ${key}`, location);
      const workloads = wanted
        ? wanted.flatMap((each) => liveWorkload(location, each) ?? [])
        : marks.flatMap((mark) => workloadsMarked(envKind, mark));
      const healths = workloads.map((workload) => healthOf(location, workload));
      if (object) {
        const own = assess(object, envKind.healthRule);
        // A release with a kubeConfig has its workloads in another cluster, and a platform's own rule has the last word.
        const isOwnOnly = envKind.healthRule || object.spec?.kubeConfig;
        return { workloads, assessment: isOwnOnly ? own : assessFluxRelease(object, own, healths), drift: [] };
      }

      dependOn(declared!.syncer!.name, location);
      if (workloads.length === 0 && stateOf(envKind, namespace) !== "live") return undefined;
      const application = syncers.application(environment, declared!.syncer!);
      const absences = wanted?.flatMap((each) => (liveWorkload(location, each) ? [] : [absenceOf(location, each)])) ?? [];
      const assessment = worstOf([...healths, ...absences]) ?? (application ? assessApplication(application) : withoutWorkloads(!!wanted));
      return { workloads, application, assessment, drift: wanted?.flatMap((each) => driftOf(location, each)) ?? [] };
    },

    withWorkloads(cluster, { upserts, removals }) {
      return [...removals, ...upserts].flatMap((workload, index) => {
        const keys = marksOn(workload).map((mark) => `${cluster} ${mark}`);
        for (const key of keys) {
          const addresses = marked.get(key) ?? new Set();
          addresses[index < removals.length ? "delete" : "add"](addressOf(workload));
          if (addresses.size > 0) marked.set(key, addresses);
          else marked.delete(key);
        }
        return [...keys, `${cluster} ${addressOf(workload)}`].flatMap(dependentsOf);
      });
    },

    ofApplication: dependentsOf,
    clear: () => dependents.clear(),
  };
}
