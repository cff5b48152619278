import type { V1EnvVar, V1PodSpec, V1Probe } from "@kubernetes/client-node";
import type { NamespaceSettings } from "@/lib/config/operator-settings";
import { digestOf, podDigestOf } from "./digest";
import type { Child, Microservice } from "./kinds";
import { hasSeveralReplicas, sizeOf } from "./size";

/** The kubelet replaces `$(NAME)` with another variable's value, and `$$` with `$`. */
const asLiteral = (value: string): string => value.replace(/\$(?=[$(])/g, "$$$$");

/** The variables whose values the platform team wrote freely, and which may therefore hold a credential. */
export function configuredVariables({ env, openTelemetry }: NamespaceSettings): Record<string, string | undefined> {
  return { OTEL_EXPORTER_OTLP_ENDPOINT: openTelemetry.endpoint, ...env };
}

/** The service's own variables come last, in order of name, and replace the platform's. A secret one replaces a plain one. */
function variablesFor({ metadata, spec }: Microservice, settings: NamespaceSettings): V1EnvVar[] {
  const attributes = {
    "service.namespace": metadata.namespace!,
    "k8s.deployment.name": metadata.name,
    ...settings.openTelemetry.attributes,
  };
  const ofPlatform = {
    OTEL_SERVICE_NAME: metadata.name,
    OTEL_RESOURCE_ATTRIBUTES: Object.entries(attributes)
      .map(([key, value]) => `${key}=${encodeURIComponent(value)}`)
      .join(","),
    // A variable's place is part of the pods' digest, so the endpoint has to come before the protocol.
    OTEL_EXPORTER_OTLP_ENDPOINT: undefined,
    OTEL_EXPORTER_OTLP_PROTOCOL: settings.openTelemetry.protocol,
    ...configuredVariables(settings),
  };
  const own = new Map<string, V1EnvVar>();
  for (const [name, value] of Object.entries(spec!.env ?? {})) own.set(name, { name, value: asLiteral(value) });
  for (const [name, { name: secret, key }] of Object.entries(spec!.secretEnv ?? {}))
    own.set(name, { name, valueFrom: { secretKeyRef: { name: secret, key } } });
  const variables = new Map<string, V1EnvVar>();
  for (const [name, value] of Object.entries(ofPlatform)) if (value !== undefined) variables.set(name, { name, value });
  // One that replaces the platform's keeps its place, since a later variable of the platform's may refer to it.
  for (const name of [...own.keys()].sort()) variables.set(name, own.get(name)!);
  return [...variables.values()];
}

/** A health path replaces what the platform's probe asks, and keeps its timing. */
function readinessProbeFor(healthPath: string | undefined, { probes: { readiness } }: NamespaceSettings): V1Probe | undefined {
  if (!healthPath) return readiness ?? undefined;
  const { tcpSocket: _tcp, httpGet: _http, exec: _exec, grpc: _grpc, ...timing } = readiness ?? {};
  return { httpGet: { path: healthPath, port: "http" }, ...timing };
}

export function podSpecFor(
  service: Microservice,
  settings: NamespaceSettings,
  selector: Record<string, string>,
  running?: Child,
): V1PodSpec {
  const { image, port, healthPath } = service.spec!;
  const { replicas, resources } = sizeOf(service.spec!, settings);
  const container = {
    name: "app",
    image,
    ports: [{ name: "http", containerPort: port, protocol: "TCP" }],
    env: variablesFor(service, settings),
    resources,
    securityContext: settings.securityContext,
    readinessProbe: readinessProbeFor(healthPath, settings),
    livenessProbe: settings.probes.liveness ?? undefined,
    startupProbe: settings.probes.startup ?? undefined,
  };
  const together = {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    securityContext: settings.podSecurityContext,
    imagePullSecrets: settings.imagePullSecrets.length > 0 ? settings.imagePullSecrets.map((name) => ({ name })) : undefined,
    containers: [container],
  };
  if (settings.spreadOver.length === 0) return together;
  const topologySpreadConstraints = settings.spreadOver.map((topologyKey) => ({
    maxSkew: 1,
    topologyKey,
    whenUnsatisfiable: "ScheduleAnyway",
    labelSelector: { matchLabels: selector },
    // Without this, the pods of the version that is going would count, and the new ones could end up on one node.
    matchLabelKeys: ["pod-template-hash"],
  }));
  const spread = { ...together, topologySpreadConstraints };
  // Spreading is not worth a restart, so pods that would differ in nothing else stay as they are until their next rollout.
  const unchanged = running && [together, spread].find((each) => digestOf(each) === podDigestOf(running));
  return unchanged ?? (hasSeveralReplicas(replicas) ? spread : together);
}
