import { createHash } from "node:crypto";
import type { V1DeploymentSpec, V1EnvVar, V1PodSpec, V1ServiceSpec } from "@kubernetes/client-node";
import type { OperatorSettings } from "@/lib/config/operator-settings";
import { ownerLabel, type JsonObject } from "@/lib/model/resource";
import { manager, managerLabel, nameLabel, type Child, type Microservice } from "./kinds";

/** Holds a digest of the spec that the operator applied. It reveals when a field was dropped, and tells current pods from older ones. */
export const digestAnnotation = "platform.example.io/digest";

export function digestOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

function variablesFor({ metadata }: Microservice, { env, openTelemetry }: OperatorSettings): V1EnvVar[] {
  const attributes = { "service.namespace": metadata.namespace!, "k8s.deployment.name": metadata.name, ...openTelemetry.attributes };
  const variables = {
    OTEL_SERVICE_NAME: metadata.name,
    OTEL_RESOURCE_ATTRIBUTES: Object.entries(attributes)
      .map(([key, value]) => `${key}=${encodeURIComponent(value)}`)
      .join(","),
    OTEL_EXPORTER_OTLP_ENDPOINT: openTelemetry.endpoint,
    OTEL_EXPORTER_OTLP_PROTOCOL: openTelemetry.protocol,
    ...env,
  };
  return Object.entries(variables).flatMap(([name, value]) => (value === undefined ? [] : [{ name, value }]));
}

function podSpecFor(service: Microservice, settings: OperatorSettings): V1PodSpec {
  const { image, port } = service.spec!;
  const { readiness, liveness, startup } = settings.probes;
  const container = {
    name: "app",
    image,
    ports: [{ name: "http", containerPort: port, protocol: "TCP" }],
    env: variablesFor(service, settings),
    resources: settings.resources,
    securityContext: settings.securityContext,
    readinessProbe: readiness ?? undefined,
    livenessProbe: liveness ?? undefined,
    startupProbe: startup ?? undefined,
  };
  return {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    securityContext: settings.podSecurityContext,
    imagePullSecrets: settings.imagePullSecrets.length > 0 ? settings.imagePullSecrets.map((name) => ({ name })) : undefined,
    containers: [container],
  };
}

/**
 * Only the owner label is copied from the Microservice. If Argo CD's or Flux's tracking labels and annotations were copied too, the syncer
 * would treat the children as its own.
 */
export function childrenOf(service: Microservice, settings: OperatorSettings): [deployment: Child, service: Child] {
  const { name, namespace, uid, labels: given } = service.metadata;
  const selector = { [nameLabel]: name, [managerLabel]: manager };
  // The owner label is left off the pods and out of the digest, so that changing a service's owner does not restart it.
  const podLabels = { ...settings.labels, ...selector };
  const labels = given?.[ownerLabel] ? { ...podLabels, [ownerLabel]: given[ownerLabel] } : podLabels;
  const ownerReferences = [
    { apiVersion: service.apiVersion, kind: service.kind, name, uid: uid!, controller: true, blockOwnerDeletion: true },
  ];

  function child<Spec extends object>(apiVersion: string, kind: string, spec: Spec): Child {
    const annotations = { [digestAnnotation]: digestOf([podLabels, spec]) };
    return { apiVersion, kind, metadata: { name, namespace, labels, annotations, ownerReferences }, spec: spec as JsonObject };
  }

  const podSpec = podSpecFor(service, settings);
  const annotations = { ...settings.podAnnotations, [digestAnnotation]: digestOf(podSpec) };
  return [
    child<V1DeploymentSpec>("apps/v1", "Deployment", {
      replicas: settings.replicas ?? undefined,
      progressDeadlineSeconds: settings.progressDeadlineSeconds,
      // Rollbacks go through Git, so a few old ReplicaSets are kept only for inspection.
      revisionHistoryLimit: 3,
      strategy: { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 0, maxSurge: "25%" } },
      selector: { matchLabels: selector },
      template: { metadata: { labels: podLabels, annotations }, spec: podSpec },
    }),
    // The target is the port's name, so old pods keep serving while a new port rolls out.
    child<V1ServiceSpec>("v1", "Service", {
      type: "ClusterIP",
      selector,
      ports: [{ name: "http", port: service.spec!.port, targetPort: "http", protocol: "TCP" }],
    }),
  ];
}
