// The security contexts of a pod and of its containers.
import type {
  V1AppArmorProfile,
  V1PodSecurityContext,
  V1PodSpec,
  V1SeccompProfile,
  V1SecurityContext,
  V1WindowsSecurityContextOptions,
} from "@kubernetes/client-node";
import { exceedsBytes, trimSpace } from "@/lib/cel/go/print";
import type { Field } from "../field";
import { relativePath, subdomain } from "../text-rules";
import { maxInt32 } from "../values";

const profileTypes = ["Localhost", "RuntimeDefault", "Unconfined"];
const sysctlPattern = "^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$";
const sysctlName = new RegExp(sysctlPattern);
const ipcSysctl = /^(kernel\.(sem|shm(all|max|mni|_rmid_forced)?|msg(max|mnb|mni)?)$|fs\.mqueue\.)/;

function checkSeccomp({ type, localhostProfile }: V1SeccompProfile, at: Field): void {
  const profileAt = at.to("localhostProfile");
  if (at.to("type").needs(type, "type is required when seccompProfile is set")) at.to("type").oneOf(type, profileTypes);
  if (type !== "Localhost") {
    if (localhostProfile !== undefined) profileAt.invalid({ type, localhostProfile }, "can only be set when seccomp type is Localhost");
  } else if (localhostProfile === undefined) profileAt.required("must be set when seccomp type is Localhost");
  else profileAt.matches(localhostProfile, relativePath);
}

function checkAppArmor({ type, localhostProfile }: V1AppArmorProfile, at: Field): void {
  const profileAt = at.to("localhostProfile");
  if (at.to("type").needs(type, "type is required when appArmorProfile is set")) at.to("type").oneOf(type, profileTypes);
  if (type !== "Localhost") {
    if (localhostProfile !== undefined && profileTypes.includes(type))
      profileAt.invalid(localhostProfile, "can only be set when AppArmor type is Localhost");
  } else if (profileAt.needs(localhostProfile, "must be set when AppArmor type is Localhost")) {
    if (trimSpace(localhostProfile) !== localhostProfile) profileAt.invalid(localhostProfile, "must not be padded with whitespace");
    if (exceedsBytes(localhostProfile, 4095)) profileAt.tooLong(4095);
  }
}

function checkWindowsUser(name: string, at: Field): void {
  const refuse = (problem: string): void => at.invalid(name, `runAsUserName${problem}`);
  const parts = name.split("\\");
  if (!name) return refuse(" cannot be an empty string");
  if (/[^ -~\x80-\uffff]/.test(name)) return refuse(" cannot contain control characters");
  if (parts.length > 2) return refuse(" cannot contain more than one backslash");
  const [user = "", domain] = parts.reverse();
  if (domain && exceedsBytes(domain, 255)) refuse("'s Domain length must be under 256 characters");
  if (domain !== undefined && !/^[^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}$/.test(domain) && subdomain.problems(domain.toLowerCase()).length > 0)
    refuse("'s Domain doesn't match the NetBios nor the DNS format");
  if (!user) refuse("'s User cannot be empty");
  else if (exceedsBytes(user, 104)) refuse("'s User length must not be longer than 104 characters");
  if (/^[. ]+$/.test(user)) refuse("'s User cannot contain only periods or spaces");
  if (/["/\\:;|=,+*?<>@[\]]/.test(user)) refuse(`'s User cannot contain the following characters: "/\\:;|=,+*?<>@[]`);
}

function checkWindowsOptions(
  { gmsaCredentialSpecName, gmsaCredentialSpec, runAsUserName }: V1WindowsSecurityContextOptions,
  at: Field,
): void {
  at.to("gmsaCredentialSpecName").matches(gmsaCredentialSpecName, subdomain);
  if (gmsaCredentialSpec === "") at.to("gmsaCredentialSpec").invalid("", "gmsaCredentialSpec cannot be an empty string");
  if (runAsUserName !== undefined) checkWindowsUser(runAsUserName, at.to("runAsUserName"));
}

function checkShared(context: V1SecurityContext | V1PodSecurityContext, at: Field): void {
  at.to("runAsUser").between(context.runAsUser, 0, maxInt32);
  at.to("runAsGroup").between(context.runAsGroup, 0, maxInt32);
  if (context.seccompProfile) checkSeccomp(context.seccompProfile, at.to("seccompProfile"));
  if (context.appArmorProfile) checkAppArmor(context.appArmorProfile, at.to("appArmorProfile"));
  if (context.windowsOptions) checkWindowsOptions(context.windowsOptions, at.to("windowsOptions"));
}

export function checkContainerSecurity(context: V1SecurityContext, pod: V1PodSpec, at: Field): void {
  checkShared(context, at);
  at.to("procMount").oneOf(context.procMount, ["Default", "Unmasked"]);
  if (context.procMount === "Unmasked" && pod.hostUsers !== false)
    at.to("procMount").invalid("Unmasked", "`hostUsers` must be false to use `Unmasked`");
  if (context.allowPrivilegeEscalation !== false) return;
  const escalation = at.unnamed("allowPrivilegeEscalation");
  if (context.privileged) escalation.invalid(context, "cannot set `allowPrivilegeEscalation` to false and `privileged` to true");
  if (context.capabilities?.add?.includes("CAP_SYS_ADMIN"))
    escalation.invalid(context, "cannot set `allowPrivilegeEscalation` to false and `capabilities.Add` CAP_SYS_ADMIN");
}

function checkSysctl(name: string, seen: Set<string>, { hostNetwork, hostIPC }: V1PodSpec, at: Field): void {
  if (!at.needs(name)) return;
  if (name.length > 253 || !sysctlName.test(name))
    at.invalid(
      name,
      `must have at most 253 characters and match regex ${sysctlPattern}`,
      "Must be a kernel parameter, such as net.core.somaxconn.",
    );
  else at.unique(name, seen);
  const dotted = /^[^.]*\//.test(name) ? name.replace(/[./]/g, (sign) => (sign === "." ? "/" : ".")) : name;
  if (hostNetwork && dotted.startsWith("net.")) at.invalid(name, "may not be specified when 'hostNetwork' is true");
  if (hostIPC && ipcSysctl.test(dotted)) at.invalid(name, "may not be specified when 'hostIPC' is true");
}

export function checkPodSecurity(spec: V1PodSpec, specAt: Field): void {
  const [context, at, sysctls] = [spec.securityContext!, specAt.to("securityContext"), new Set<string>()];
  checkShared(context, at);
  at.to("fsGroup").between(context.fsGroup, 0, maxInt32);
  at.each("supplementalGroups", context.supplementalGroups, (group, at) => at.between(group, 0, maxInt32));
  at.each("sysctls", context.sysctls, ({ name }, at) => checkSysctl(name, sysctls, spec, at.to("name")));
  at.to("fsGroupChangePolicy").oneOf(context.fsGroupChangePolicy, ["Always", "OnRootMismatch"]);
  at.to("supplementalGroupsPolicy").oneOf(context.supplementalGroupsPolicy, ["Merge", "Strict"]);
  at.to("seLinuxChangePolicy").oneOf(context.seLinuxChangePolicy, ["Recursive"]);
  if (spec.shareProcessNamespace && spec.hostPID)
    specAt.alias("securityContext").to("shareProcessNamespace").invalid(true, "ShareProcessNamespace and HostPID cannot both be enabled");
}
