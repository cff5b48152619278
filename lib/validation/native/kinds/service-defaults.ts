// What the API server fills in or drops in a Service. Everything here modifies the spec.
import type { V1ServiceSpec } from "@kubernetes/client-node";
import { deepEqual } from "fast-equals";

export const hasClusterIp = ({ type }: V1ServiceSpec): boolean => type !== "ExternalName";
export const isBalanced = ({ type }: V1ServiceSpec): boolean => type === "LoadBalancer";
export const hasNodePorts = (spec: V1ServiceSpec): boolean => spec.type === "NodePort" || isBalanced(spec);
export const hasHealthCheckPort = (spec: V1ServiceSpec): boolean => isBalanced(spec) && spec.externalTrafficPolicy === "Local";
export const isExternal = (spec: V1ServiceSpec): boolean =>
  hasNodePorts(spec) || (spec.type === "ClusterIP" && spec.externalIPs !== undefined);

/** The fields that only some types of Service have. */
const dependentFields: [keyof V1ServiceSpec, (spec: V1ServiceSpec) => boolean][] = [
  ["ipFamilies", hasClusterIp],
  ["ipFamilyPolicy", hasClusterIp],
  ["healthCheckNodePort", hasHealthCheckPort],
  ["allocateLoadBalancerNodePorts", isBalanced],
  ["loadBalancerClass", isBalanced],
  ["externalTrafficPolicy", isExternal],
];

export function defaultService(spec: V1ServiceSpec): void {
  spec.type ??= "ClusterIP";
  if ((spec.sessionAffinity ??= "None") === "None") delete spec.sessionAffinityConfig;
  if (spec.sessionAffinity === "ClientIP")
    spec.sessionAffinityConfig = { clientIP: { timeoutSeconds: 10800, ...spec.sessionAffinityConfig?.clientIP } };
  for (const port of spec.ports ?? []) {
    port.protocol ??= "TCP";
    port.targetPort ??= port.port;
  }
  if (isExternal(spec)) spec.externalTrafficPolicy ??= "Cluster";
  if (hasClusterIp(spec)) spec.internalTrafficPolicy ??= "Cluster";
  else if (spec.internalTrafficPolicy === "Cluster" || spec.internalTrafficPolicy === "Local") delete spec.internalTrafficPolicy;
  if (isBalanced(spec)) spec.allocateLoadBalancerNodePorts ??= true;
  if (spec.clusterIP) spec.clusterIPs ??= [spec.clusterIP];
}

/** An update keeps the addresses and ports that it leaves out, and loses the unchanged fields that its new type cannot have. */
export function carryOver(spec: V1ServiceSpec, old: V1ServiceSpec): void {
  if (hasClusterIp(old) && hasClusterIp(spec) && old.clusterIP) {
    spec.clusterIP ??= old.clusterIP;
    spec.clusterIPs ??= old.clusterIPs;
  }
  if (hasHealthCheckPort(old) && hasHealthCheckPort(spec) && old.healthCheckNodePort) spec.healthCheckNodePort ??= old.healthCheckNodePort;
  if (hasClusterIp(old) && !hasClusterIp(spec) && deepEqual(spec.clusterIPs, old.clusterIPs)) {
    delete spec.clusterIP;
    delete spec.clusterIPs;
  }
  for (const [key, applies] of dependentFields) if (applies(old) && !applies(spec) && deepEqual(spec[key], old[key])) delete spec[key];
  const oldPorts = old.ports?.map(({ nodePort }) => nodePort) ?? [];
  if (hasNodePorts(old) && !hasNodePorts(spec) && spec.ports?.every(({ nodePort }) => !nodePort || oldPorts.includes(nodePort)))
    for (const port of spec.ports) delete port.nodePort;
}
