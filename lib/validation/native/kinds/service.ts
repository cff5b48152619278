import type { V1Service, V1ServiceSpec } from "@kubernetes/client-node";
import type { Field } from "../field";
import type { KindRules } from "../kind-rules";
import { checkLabelMap } from "../labels";
import { label, letterFirstLabel, namingOf, qualified, subdomain } from "../text-rules";
import { cannotChange, checkPort, checkPortNumber, protocols } from "../values";
import { checkClusterIps, checkExternalIp, checkSourceRanges, clusterIpField, isHeadless } from "./service-addresses";
import { carryOver, defaultService, hasClusterIp, hasHealthCheckPort, hasNodePorts, isBalanced, isExternal } from "./service-defaults";

const topologyAnnotations = ["service.kubernetes.io/topology-mode", "service.kubernetes.io/topology-aware-hints"] as const;

function checkNodePort(nodePort: number, spec: V1ServiceSpec, at: Field): void {
  if (spec.type === "ClusterIP") at.forbidden("may not be used when `type` is 'ClusterIP'", 'Remove this, or use the type "NodePort".');
  else if (at.passes(() => checkPortNumber(nodePort, at)) && hasNodePorts(spec) && (nodePort < 30000 || nodePort > 32767))
    at.warn("Unless the cluster has a wider range, it takes only node ports from 30000 to 32767.");
}

function checkPorts(spec: V1ServiceSpec, at: Field): void {
  const { ports = [] } = spec;
  const [names, taken, nodePorts] = [new Set<string>(), new Set<string>(), new Set<string>()];
  if (hasClusterIp(spec) && !isHeadless(spec)) at.to("ports").needs(ports.length);
  at.each("ports", ports, ({ name, port, protocol, targetPort, appProtocol, nodePort }, at) => {
    if (!name && ports.length > 1) at.to("name").required(undefined, "Each port needs a name when there are several.");
    at.to("name").matches(name, label);
    if (name) at.to("name").unique(name, names);
    checkPortNumber(port, at.to("port"));
    at.to("protocol").oneOf(protocol, protocols);
    checkPort(targetPort!, at.to("targetPort"));
    at.to("appProtocol").matches(appProtocol, qualified);
    at.unnamed("port").unique(`${port}/${protocol}`, taken);
    if (!nodePort) return;
    checkNodePort(nodePort, spec, at.to("nodePort"));
    if (nodePorts.size === nodePorts.add(`${nodePort}/${protocol}`).size) at.to("nodePort").duplicate(nodePort);
  });
}

/** On creation, two ports can share a node port only if they differ in nothing but their protocol. */
function checkSharedNodePorts({ ports = [] }: V1ServiceSpec, at: Field): void {
  const portByNodePort = new Map<number, number>();
  at.each("ports", ports, ({ port, nodePort }, at) => {
    if (!nodePort) return;
    if ((portByNodePort.get(nodePort) ?? port) !== port)
      at.to("nodePort").invalid(nodePort, "provided port is already allocated", "Another port of this Service has this node port.");
    portByNodePort.set(nodePort, port);
  });
}

function checkTraffic(spec: V1ServiceSpec, at: Field): void {
  const { externalTrafficPolicy, healthCheckNodePort, sessionAffinity } = spec;
  const [externalAt, healthAt] = [at.to("externalTrafficPolicy"), at.to("healthCheckNodePort")];
  if (isExternal(spec)) externalAt.oneOf(externalTrafficPolicy, ["Cluster", "Local"]);
  else if (externalTrafficPolicy)
    externalAt.invalid(
      externalTrafficPolicy,
      "may only be set for externally-accessible services",
      "Only a NodePort or LoadBalancer Service, or one with externalIPs, can have this.",
    );
  if (hasHealthCheckPort(spec)) checkPortNumber(healthCheckNodePort, healthAt);
  else if (healthCheckNodePort)
    healthAt.invalid(healthCheckNodePort, "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'");
  at.to("internalTrafficPolicy").oneOf(spec.internalTrafficPolicy, ["Cluster", "Local"]);
  at.to("trafficDistribution").oneOf(spec.trafficDistribution, ["PreferClose", "PreferSameZone", "PreferSameNode"]);
  at.to("sessionAffinity").oneOf(sessionAffinity, ["ClientIP", "None"]);
  const timeout = spec.sessionAffinityConfig?.clientIP?.timeoutSeconds;
  if (sessionAffinity === "ClientIP" && (timeout! <= 0 || timeout! > 86400))
    at.to("sessionAffinityConfig", "clientIP")
      .to("timeoutSeconds")
      .invalid(timeout, "must be greater than 0 and less than 86400", "Must be from 1 to 86400.");
}

function checkType(spec: V1ServiceSpec, at: Field): void {
  at.to("type").oneOf(spec.type, ["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"]);
  if (hasNodePorts(spec) && isHeadless(spec)) clusterIpField(at, 0).invalid("None", `may not be set to 'None' for ${spec.type} services`);
  const name = spec.externalName?.replace(/\.$/, "");
  if (!hasClusterIp(spec) && at.to("externalName").needs(name)) at.to("externalName").matches(name, subdomain);
  if (isBalanced(spec)) return at.to("loadBalancerClass").matches(spec.loadBalancerClass, qualified);
  for (const key of ["allocateLoadBalancerNodePorts", "loadBalancerClass"] as const)
    if (spec[key] !== undefined) at.to(key).forbidden("may only be used when `type` is 'LoadBalancer'");
}

function checkAddressChange(spec: V1ServiceSpec, old: V1ServiceSpec, at: Field): void {
  if (!hasClusterIp(spec) || !hasClusterIp(old) || !spec.clusterIP || spec.clusterIP === old.clusterIP) return;
  if (old.clusterIP ?? isHeadless(spec)) clusterIpField(at, 0).invalid(spec.clusterIPs, "may not change once set", cannotChange);
  else at.to("clusterIP").undecided("Setting clusterIP", "The cluster accepts it only if it is the address that the Service already has.");
}

export const service: KindRules<V1Service> = {
  naming: namingOf(letterFirstLabel),
  lacksDefaults: true,
  prepare({ spec }, _at, old) {
    defaultService(spec);
    if (old) carryOver(spec, old.spec);
  },
  check({ metadata: { annotations }, spec }, root, old) {
    const at = root.to("spec");
    checkType(spec, at);
    if (at.passes(() => checkPorts(spec, at)) && !old && hasNodePorts(spec)) checkSharedNodePorts(spec, at);
    checkLabelMap(spec.selector, at.to("selector"));
    checkClusterIps(spec, at);
    at.each("externalIPs", spec.externalIPs, checkExternalIp);
    checkSourceRanges(spec, annotations, root);
    checkTraffic(spec, at);
    const [mode, hints] = topologyAnnotations.map((key) => annotations?.[key]);
    if (mode !== undefined && hints !== undefined && mode !== hints)
      root
        .to("metadata", "annotations")
        .key(topologyAnnotations[0])
        .invalid(mode, `must match annotations[${topologyAnnotations[1]}] when both are specified`);
  },
  checkChange({ spec }, root, { spec: old }) {
    const at = root.to("spec");
    checkAddressChange(spec, old, at);
    const [family, oldFamily] = [spec.ipFamilies?.[0], old.ipFamilies?.[0]];
    if (family && oldFamily && family !== oldFamily && !isHeadless(spec))
      at.to("ipFamilies", 0).invalid(spec.ipFamilies, "may not change once set", cannotChange);
    if (family && !oldFamily)
      at.to("ipFamilies").undecided("Setting ipFamilies", "The first must be the family that the Service already has.");
    if (isBalanced(spec) && isBalanced(old) && spec.loadBalancerClass !== old.loadBalancerClass)
      at.to("loadBalancerClass").invalid(spec.loadBalancerClass, "may not change once set", cannotChange);
    if (hasHealthCheckPort(spec) && hasHealthCheckPort(old) && spec.healthCheckNodePort !== old.healthCheckNodePort) {
      const healthAt = at.to("healthCheckNodePort");
      if (old.healthCheckNodePort) healthAt.forbidden("field is immutable", cannotChange);
      else healthAt.undecided("Setting healthCheckNodePort", "It must be the port that the cluster gave the Service.");
    }
  },
};
