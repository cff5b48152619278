import type { V1DeploymentSpec, V1PodDisruptionBudgetSpec, V1ServiceSpec, V2HorizontalPodAutoscalerSpec } from "@kubernetes/client-node";
import { settingsIn, type OperatorSettings } from "@/lib/config/operator-settings";
import { hostProblem } from "@/lib/model/microservice";
import { ownerLabel, type JsonObject } from "@/lib/model/resource";
import { digestAnnotation, digestOf } from "./digest";
import { collections, manager, managerLabel, nameLabel, type Child, type ChildKind, type Microservice } from "./kinds";
import { podSpecFor } from "./pod";
import { routeFor } from "./route";
import { hasSeveralReplicas, sizeOf } from "./size";

/** A rollout starts this share of the replicas beside the old ones, rounded up, and takes none away before those are ready. */
export const surgePercent = 25;

/**
 * The Deployment, the Service, and then whichever other children the service needs. `running` is its Deployment, if there is one.
 *
 * Only the owner label is copied from the Microservice. If Argo CD's or Flux's tracking labels and annotations were copied too, the syncer
 * would treat the children as its own.
 */
export function childrenOf(service: Microservice, all: OperatorSettings, running?: Child): [Child, Child, ...Child[]] {
  const { name, namespace, uid, labels: given } = service.metadata;
  const { port, host } = service.spec!;
  const settings = settingsIn(all, namespace!);
  const { replicas } = sizeOf(service.spec!, settings);
  const selector = { [nameLabel]: name, [managerLabel]: manager };
  // The owner label is left off the pods and out of the digest, so that changing a service's owner does not restart it.
  const podLabels = { ...settings.labels, ...selector };
  const labels = given?.[ownerLabel] ? { ...podLabels, [ownerLabel]: given[ownerLabel] } : podLabels;
  const ownerReferences = [
    { apiVersion: service.apiVersion, kind: service.kind, name, uid: uid!, controller: true, blockOwnerDeletion: true },
  ];

  function child<Spec extends object>(kind: ChildKind, spec: Spec, notes?: Record<string, string>): Child {
    const annotations = { ...notes, [digestAnnotation]: digestOf(notes ? [podLabels, spec, notes] : [podLabels, spec]) };
    const { apiVersion } = collections[kind];
    return { apiVersion, kind, metadata: { name, namespace, labels, annotations, ownerReferences }, spec: spec as JsonObject };
  }

  const podSpec = podSpecFor(service, settings, selector, running);
  const annotations = { ...settings.podAnnotations, [digestAnnotation]: digestOf(podSpec) };
  const children: [Child, Child, ...Child[]] = [
    child<V1DeploymentSpec>("Deployment", {
      replicas: typeof replicas === "number" ? replicas : undefined,
      progressDeadlineSeconds: settings.progressDeadlineSeconds,
      // Rollbacks go through Git, so a few old ReplicaSets are kept only for inspection.
      revisionHistoryLimit: 3,
      strategy: { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 0, maxSurge: `${surgePercent}%` } },
      selector: { matchLabels: selector },
      template: { metadata: { labels: podLabels, annotations }, spec: podSpec },
    }),
    // The target is the port's name, so old pods keep serving while a new port rolls out.
    child<V1ServiceSpec>("Service", { type: "ClusterIP", selector, ports: [{ name: "http", port, targetPort: "http", protocol: "TCP" }] }),
  ];
  if (hasSeveralReplicas(replicas)) {
    // A pod that is not ready may always be evicted, so that a broken service cannot keep a node from being drained.
    const budget = { maxUnavailable: 1, unhealthyPodEvictionPolicy: "AlwaysAllow", selector: { matchLabels: selector } };
    children.push(child<V1PodDisruptionBudgetSpec>("PodDisruptionBudget", budget));
  }
  if (replicas && typeof replicas === "object") {
    const target = { type: "Utilization", averageUtilization: replicas.targetCpuPercent };
    children.push(
      child<V2HorizontalPodAutoscalerSpec>("HorizontalPodAutoscaler", {
        scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name },
        minReplicas: replicas.min,
        maxReplicas: replicas.max,
        metrics: [{ type: "Resource", resource: { name: "cpu", target } }],
      }),
    );
  }
  if (host && !hostProblem(host, settings.hosts.domains)) children.push(child(...routeFor(service, settings), settings.hosts.annotations));
  return children;
}
