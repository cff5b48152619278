// What a pod may share with its node, and what its operating system allows.
import type { V1Container, V1PodSpec } from "@kubernetes/client-node";
import type { Field } from "../field";

export type Placed = [V1Container, Field];

const notOnWindows = ["appArmorProfile", "seLinuxOptions", "seccompProfile", "runAsUser", "runAsGroup"] as const;
const podNotOnWindows = [
  "fsGroup",
  "fsGroupChangePolicy",
  "sysctls",
  "supplementalGroups",
  "supplementalGroupsPolicy",
  "seLinuxChangePolicy",
] as const;
const containerNotOnWindows = ["capabilities", "readOnlyRootFilesystem", "privileged", "allowPrivilegeEscalation", "procMount"] as const;

function forbidEach<Holder>(holder: Holder | undefined, keys: readonly (keyof Holder & string)[], detail: string, at: Field): void {
  for (const key of keys) if (holder?.[key] !== undefined) at.to(key).forbidden(detail);
}

function checkOperatingSystem(spec: V1PodSpec, containers: Placed[], at: Field): void {
  const { name } = spec.os!;
  if (at.to("os", "name").needs(name)) at.to("os").unnamed("name").oneOf(name, ["linux", "windows"]);
  if (name === "linux") {
    for (const [{ securityContext }, holder] of [[spec, at] as const, ...containers])
      forbidEach(securityContext, ["windowsOptions"], "windows options cannot be set for a linux pod", holder.to("securityContext"));
  }
  if (name !== "windows") return;
  const detail = "cannot be set for a windows pod";
  forbidEach(spec, ["hostUsers", "hostPID", "hostIPC", "shareProcessNamespace"], detail, at);
  forbidEach(spec.securityContext, [...notOnWindows, ...podNotOnWindows], detail, at.to("securityContext"));
  for (const [{ securityContext }, at] of containers)
    forbidEach(securityContext, [...notOnWindows, ...containerNotOnWindows], detail, at.to("securityContext"));
}

function checkHostProcess(spec: V1PodSpec, containers: Placed[], at: Field): void {
  const ofPod = spec.securityContext?.windowsOptions?.hostProcess;
  let count = 0;
  for (const [{ securityContext }, at] of containers) {
    const own = securityContext?.windowsOptions?.hostProcess;
    if (own ?? ofPod) count++;
    if (ofPod === undefined || own === undefined || own === ofPod) continue;
    at.to("securityContext", "windowsOptions")
      .to("hostProcess")
      .invalid(own, `pod hostProcess value must be identical if both are specified, was ${ofPod}`);
  }
  if (count === 0) return;
  if (count < containers.length)
    at.invalid("", "If pod contains any hostProcess containers then all containers must be HostProcess containers");
  if (!spec.hostNetwork) at.to("hostNetwork").invalid(false, "hostNetwork must be true if pod contains any hostProcess containers");
}

export function checkHost(spec: V1PodSpec, containers: Placed[], at: Field): void {
  if (spec.os) checkOperatingSystem(spec, containers, at);
  checkHostProcess(spec, containers, at);
  if (spec.hostUsers !== false) return;
  const [detail, plain] = ["when `hostUsers` is false", "This cannot be used when hostUsers is false."];
  for (const [key, name] of [
    ["hostNetwork", "hostNetwork"],
    ["hostPID", "HostPID"],
    ["hostIPC", "HostIPC"],
  ] as const)
    if (spec[key]) at.alias(name, key).forbidden(detail, plain);
  for (const [{ volumeDevices }, at] of containers) if (volumeDevices) at.to("volumeDevices").forbidden(detail, plain);
}
