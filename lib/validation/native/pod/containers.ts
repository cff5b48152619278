import type { V1Container, V1PodSpec } from "@kubernetes/client-node";
import type { Field } from "../field";
import { label, portName } from "../text-rules";
import { checkPortNumber, protocols } from "../values";
import { checkEnvironment } from "./environment";
import type { Placed } from "./host";
import { checkMounts, type Volumes } from "./mounts";
import { checkProbesAndHooks, probeNames } from "./probes";
import { checkResources } from "./resources";
import { checkContainerSecurity } from "./security-context";

function checkPorts({ ports }: V1Container, hostPorts: Set<string>, at: Field): void {
  const [names, numbers] = [new Set<string>(), new Set<string>()];
  at.each("ports", ports, ({ name, containerPort, hostPort, hostIP = "", protocol }, at) => {
    if (name && at.passes(() => at.to("name").matches(name, portName))) at.to("name").unique(name, names);
    if (at.to("containerPort").needs(containerPort)) checkPortNumber(containerPort, at.to("containerPort"));
    at.to("containerPort").warnOfRepeat(`${containerPort}/${protocol}`, numbers);
    checkPortNumber(hostPort, at.to("hostPort"));
    at.to("protocol").oneOf(protocol, protocols);
    if (hostPort) at.to("hostPort").unique(`${protocol}/${hostIP}/${hostPort}`, hostPorts);
  });
}

function checkResizePolicy({ resizePolicy }: V1Container, pod: V1PodSpec, list: Field): void {
  const seen = new Set<string>();
  resizePolicy?.forEach(({ resourceName, restartPolicy }, index) => {
    const [nameAt, policyAt] = [list.unnamed(index, "resourceName"), list.unnamed(index, "restartPolicy")];
    list.to(index).unique(resourceName, seen);
    if (nameAt.needs(resourceName)) nameAt.oneOf(resourceName, ["cpu", "memory"]);
    if (policyAt.needs(restartPolicy)) policyAt.oneOf(restartPolicy, ["NotRequired", "RestartContainer"]);
    if (pod.restartPolicy === "Never" && restartPolicy !== "NotRequired")
      policyAt.invalid(restartPolicy, "must be 'NotRequired' when `restartPolicy` is 'Never'");
  });
}

function checkContainer(container: V1Container, pod: V1PodSpec, volumes: Volumes, at: Field): void {
  if (at.to("name").needs(container.name)) at.to("name").matches(container.name, label);
  at.to("image").needs(container.image);
  at.to("terminationMessagePolicy").oneOf(container.terminationMessagePolicy, ["File", "FallbackToLogsOnError"]);
  at.to("imagePullPolicy").oneOf(container.imagePullPolicy, ["Always", "IfNotPresent", "Never"]);
  checkEnvironment(container, at);
  checkMounts(container, volumes, at);
  checkResources(container.resources ?? {}, pod, at.to("resources"));
  checkResizePolicy(container, pod, at.to("resizePolicy"));
  if (container.securityContext) checkContainerSecurity(container.securityContext, pod, at.to("securityContext"));
}

function checkInitContainer(container: V1Container, gracePeriod: number, at: Field): void {
  if (container.restartPolicy === "Always") return checkProbesAndHooks(container, gracePeriod, at);
  const plain = 'Only a sidecar can have this. Remove it, or give the init container restartPolicy: "Always".';
  for (const key of ["lifecycle", ...probeNames] as const)
    if (container[key]) at.to(key).forbidden("may not be set for init containers without restartPolicy=Always", plain);
}

function checkOnHostNetwork({ ports }: V1Container, at: Field): void {
  at.each("ports", ports, ({ hostPort, containerPort }, at) => {
    if (hostPort && hostPort !== containerPort)
      at.to("hostPort").invalid(hostPort, "must match `containerPort` when `hostNetwork` is true");
  });
}

/** Returns the containers and the init containers, each with its place. */
export function checkContainers(spec: V1PodSpec, volumes: Volumes, at: Field): Placed[] {
  const [placed, names, hostPorts] = [[] as Placed[], new Set<string>(), new Set<string>()];
  const gracePeriod = spec.terminationGracePeriodSeconds!;
  at.to("containers").needs(spec.containers);
  for (const list of ["containers", "initContainers"] as const) {
    at.each(list, spec[list], (container, at) => {
      const isInit = list === "initContainers";
      placed.push([container, at]);
      checkContainer(container, spec, volumes, at);
      if (container.name) at.to("name").unique(container.name, names);
      // Init containers run one at a time, so they may take the same port.
      checkPorts(container, isInit ? new Set() : hostPorts, at);
      if (isInit) return checkInitContainer(container, gracePeriod, at);
      checkProbesAndHooks(container, gracePeriod, at);
      if (spec.hostNetwork) checkOnHostNetwork(container, at);
    });
  }
  return placed;
}
