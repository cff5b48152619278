// The annotations of a pod that the API server reads.
import type { V1AppArmorProfile, V1PodSpec } from "@kubernetes/client-node";
import type { Field } from "../field";
import { relativePath } from "../text-rules";
import { maxInt32 } from "../values";
import type { Placed } from "./host";

const appArmorPrefix = "container.apparmor.security.beta.kubernetes.io/";
const seccompPrefix = "container.seccomp.security.alpha.kubernetes.io/";
const podSeccomp = "seccomp.security.alpha.kubernetes.io/pod";

function checkEntry(key: string, value: string, spec: V1PodSpec, containers: Placed[], at: Field): void {
  if (key === "kubernetes.io/config.mirror" && !spec.nodeName)
    at.key(key).invalid(value, "must set spec.nodeName if mirror pod annotation is set");
  if (
    key === "controller.kubernetes.io/pod-deletion-cost" &&
    !(/^(0|-\d+|[1-9]\d*)$/.test(value) && Math.abs(Number(value) + 0.5) < maxInt32 + 1)
  )
    at.key(key).invalid(value, "must be a 32bit integer", "Must be a whole number.");
  if (key === podSeccomp || key.startsWith(seccompPrefix)) {
    if (value.startsWith("localhost/")) at.to(key).matches(value.slice("localhost/".length), relativePath);
    else if (!["runtime/default", "docker/default", "unconfined"].includes(value))
      at.to(key).invalid(value, "must be a valid seccomp profile");
  }
  if (!key.startsWith(appArmorPrefix)) return;
  const name = key.slice(appArmorPrefix.length);
  if (!containers.some(([container]) => container.name === name))
    at.key(key).invalid(name, "container not found", "The pod has no container of this name.");
  if (!/^(runtime\/default$|unconfined$|localhost\/|$)/.test(value))
    at.key(key).invalid(
      value,
      `invalid AppArmor profile name: ${JSON.stringify(value)}`,
      'Must be "runtime/default", "unconfined" or "localhost/PROFILE".',
    );
}

function checkAgrees(
  annotation: string | undefined,
  profile: V1AppArmorProfile | undefined,
  sort: "seccomp" | "apparmor",
  at: Field,
): void {
  if (annotation === undefined || !profile) return;
  const forbid = (key: string, what: string): void =>
    at
      .to("securityContext", sort === "seccomp" ? "seccompProfile" : "appArmorProfile")
      .to(key)
      .forbidden(`${sort} ${what} in annotation and field must match`);
  const isDefault = annotation === "runtime/default" || (sort === "seccomp" && annotation === "docker/default");
  const agrees = { Unconfined: annotation === "unconfined", RuntimeDefault: isDefault, Localhost: annotation.startsWith("localhost/") };
  if (agrees[profile.type as keyof typeof agrees] === false) forbid("type", "type");
  else if (profile.type === "Localhost" && annotation !== `localhost/${profile.localhostProfile}`) forbid("localhostProfile", "profile");
}

export function checkPodAnnotations(
  annotations: Record<string, string>,
  at: Field,
  spec: V1PodSpec,
  specAt: Field,
  containers: Placed[],
): void {
  for (const [key, value] of Object.entries(annotations)) checkEntry(key, value, spec, containers, at);
  checkAgrees(annotations[podSeccomp], spec.securityContext?.seccompProfile, "seccomp", specAt);
  for (const [{ name, securityContext }, at] of containers) {
    checkAgrees(annotations[seccompPrefix + name], securityContext?.seccompProfile, "seccomp", at);
    const profile = securityContext?.appArmorProfile ?? spec.securityContext?.appArmorProfile;
    if (spec.os?.name !== "windows") checkAgrees(annotations[appArmorPrefix + name], profile, "apparmor", at);
  }
}
