import type { V1ContainerStatus } from "@kubernetes/client-node";
import type { ClusterEvent, Pod, Raw } from "@/lib/model/native";
import type { Resource } from "@/lib/model/resource";
import type { EventSummary, PodSummary } from "@/lib/model/status";

/** The workloads that a resource owns, and their events. */
export interface Workloads {
  /** Deployments, ReplicaSets, StatefulSets, DaemonSets and Jobs. */
  controllers: Resource[];
  pods: Pod[];
  events: ClusterEvent[];
}

export const noWorkloads: Workloads = { controllers: [], pods: [], events: [] };

/** The candidates that the owner owns, either directly or through other candidates. */
export function ownedBy<Child extends Pick<Resource, "metadata">>(owner: Pick<Resource, "metadata">, candidates: Child[]): Child[] {
  const ownerUids = new Set([owner.metadata.uid]);
  const isOwned = ({ metadata }: Child): boolean => metadata.ownerReferences?.some(({ uid }) => ownerUids.has(uid)) ?? false;
  for (let known = 0; known < ownerUids.size;) {
    known = ownerUids.size;
    for (const child of candidates) if (isOwned(child)) ownerUids.add(child.metadata.uid);
  }
  return candidates.filter(isOwned);
}

/** A StatefulSet and a DaemonSet own their pods directly, and label each with the version that it was made from. */
function isOfEarlierVersion({ metadata: { labels = {} } }: Pod, { kind, metadata, status }: Resource): boolean {
  const [own, present] =
    kind === "StatefulSet"
      ? [labels["controller-revision-hash"], status?.updateRevision]
      : [labels["pod-template-generation"], metadata.annotations?.["deprecated.daemonset.template.generation"]];
  return own !== undefined && present !== undefined && own !== present;
}

/** The pods of a workload's earlier revisions, whose state says nothing about the present one. */
function outdatedPods({ controllers, pods }: Workloads): Set<Pod> {
  const revisionOf = ({ metadata }: Resource): string | undefined => metadata.annotations?.["deployment.kubernetes.io/revision"];
  const replaced = controllers
    .filter(({ kind }) => kind === "Deployment")
    .flatMap((deployment) => ownedBy(deployment, controllers).filter((replicaSet) => revisionOf(replicaSet) !== revisionOf(deployment)));
  const relabelled = controllers
    .filter(({ kind }) => kind === "StatefulSet" || kind === "DaemonSet")
    .flatMap((owner) => ownedBy(owner, pods).filter((pod) => isOfEarlierVersion(pod, owner)));
  return new Set([...replaced.flatMap((replicaSet) => ownedBy(replicaSet, pods)), ...relabelled]);
}

export function currentPods(workloads: Workloads): Pod[] {
  const outdated = outdatedPods(workloads);
  return workloads.pods.filter((pod) => !outdated.has(pod) && !pod.metadata.deletionTimestamp);
}

export function containersOf({ status }: Pod): Raw<V1ContainerStatus>[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

export function isPodReady({ status }: Pod): boolean {
  return status?.conditions?.some((condition) => condition.type === "Ready" && condition.status === "True") ?? false;
}

function summarisePod(pod: Pod, outdated: boolean): PodSummary {
  const containers = containersOf(pod);
  const reasons = containers.map(
    ({ state }) => state?.waiting?.reason ?? (state?.terminated?.exitCode ? state.terminated.reason : undefined),
  );
  return {
    name: pod.metadata.name,
    state: pod.metadata.deletionTimestamp ? "Terminating" : (pod.status?.reason ?? reasons.find(Boolean) ?? pod.status?.phase ?? "Pending"),
    ready: isPodReady(pod),
    outdated,
    restarts: containers.reduce((sum, { restartCount = 0 }) => sum + restartCount, 0),
    image: pod.spec?.containers?.[0]?.image,
    createdAt: pod.metadata.creationTimestamp,
  };
}

/** Pods that are not ready come first. */
export function summarisePods(workloads: Workloads): PodSummary[] {
  const outdated = outdatedPods(workloads);
  return workloads.pods.map((pod) => summarisePod(pod, outdated.has(pod))).sort((a, b) => Number(a.ready) - Number(b.ready));
}

/** Newest first. */
export function summariseEvents(events: ClusterEvent[]): EventSummary[] {
  return events
    .map(({ type = "Normal", reason = "", message = "", involvedObject, count, series, lastTimestamp, eventTime, metadata }) => ({
      type,
      reason,
      message,
      object: `${involvedObject.kind}/${involvedObject.name}`,
      count: series?.count ?? count ?? 1,
      at: series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp,
    }))
    .sort((a, b) => (b.at ?? "").localeCompare(a.at ?? ""));
}
