// The controls of the baseline level, which forbids the known ways to escalate privileges.
import { addedCapabilities, inContext, unconfinedSeccomp, type Control } from "./control";

const defaultCapabilities =
  "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT".split(" ");

/** Each with the minor version that first allowed it. */
const safeSysctls = new Map([
  ["kernel.shm_rmid_forced", 0],
  ["net.ipv4.ip_local_port_range", 0],
  ["net.ipv4.ip_unprivileged_port_start", 0],
  ["net.ipv4.ping_group_range", 0],
  ["net.ipv4.tcp_syncookies", 0],
  ["net.ipv4.ip_local_reserved_ports", 27],
  ["net.ipv4.tcp_fin_timeout", 29],
  ["net.ipv4.tcp_keepalive_intvl", 29],
  ["net.ipv4.tcp_keepalive_probes", 29],
  ["net.ipv4.tcp_keepalive_time", 29],
  ["net.ipv4.tcp_rmem", 32],
  ["net.ipv4.tcp_wmem", 32],
]);

const remove = "Remove this.";

export const baseline = {
  *appArmor({ annotations, pod, containers }) {
    const control = "forbidden AppArmor profile";
    for (const holder of [pod, ...containers]) {
      const type = holder.context.appArmorProfile?.type;
      if (type === undefined || type === "RuntimeDefault" || type === "Localhost") continue;
      yield inContext(
        holder,
        ["appArmorProfile", "type"],
        control,
        `must not set AppArmor profile type to "${type}"`,
        'Use "RuntimeDefault" or "Localhost".',
      );
    }
    for (const [key, value] of Object.entries(annotations)) {
      if (!key.startsWith("container.apparmor.security.beta.kubernetes.io/") || /^(runtime\/default$|localhost\/|$)/.test(value)) continue;
      const detail = `annotation must not set AppArmor profile type to "${key}="${value}""`;
      yield { control, detail, path: ["metadata", "annotations", key], mend: 'Use "runtime/default" or "localhost/PROFILE".' };
    }
  },

  capabilities: (facts) =>
    addedCapabilities(
      facts,
      defaultCapabilities,
      "non-default capabilities",
      "Add only capabilities that containers have by default, without a CAP_ prefix.",
    ),

  *hostNamespaces({ spec }) {
    for (const key of ["hostNetwork", "hostPID", "hostIPC"] as const)
      if (spec[key]) yield { control: "host namespaces", detail: `${key}=true`, path: ["spec", key], mend: remove };
  },

  *volumes({ spec }) {
    for (const [index, volume] of (spec.volumes ?? []).entries()) {
      const mend = "Use another sort of volume, such as a persistentVolumeClaim.";
      if (volume?.hostPath)
        yield { control: "hostPath volumes", detail: `volume "${volume.name}"`, path: ["spec", "volumes", index, "hostPath"], mend };
    }
  },

  *hostPorts({ containers }) {
    for (const { subject, container, path } of containers) {
      for (const [index, port] of (container.ports ?? []).entries()) {
        const mend = "Remove this, and reach the port through a Service.";
        if (port?.hostPort)
          yield {
            control: "hostPort",
            detail: `${subject} uses hostPort ${port.hostPort}`,
            path: [...path, "ports", index, "hostPort"],
            mend,
          };
      }
    }
  },

  *probeHosts({ containers, minor }) {
    for (const { subject, container, path } of minor >= 34 ? containers : []) {
      const probes = (["livenessProbe", "readinessProbe", "startupProbe"] as const).map((key) => [container[key], [key]] as const);
      const hooks = (["postStart", "preStop"] as const).map((key) => [container.lifecycle?.[key], ["lifecycle", key]] as const);
      for (const [handler, steps] of [...probes, ...hooks]) {
        for (const action of ["httpGet", "tcpSocket"] as const) {
          const host = handler?.[action]?.host;
          const detail = `${subject} uses probe or lifecycle host "${host}"`;
          if (host) yield { control: "probe or lifecycle host", detail, path: [...path, ...steps, action, "host"], mend: remove };
        }
      }
    }
  },

  *privileged({ containers }) {
    for (const holder of containers)
      if (holder.context.privileged)
        yield inContext(holder, ["privileged"], "privileged", "must not set securityContext.privileged=true", remove);
  },

  *procMount({ containers }) {
    for (const holder of containers) {
      const { procMount } = holder.context;
      if ((procMount ?? "Default") !== "Default")
        yield inContext(holder, ["procMount"], "procMount", `must not set securityContext.procMount to "${procMount}"`, remove);
    }
  },

  *seLinux({ pod, containers, minor }) {
    const types = ["container_t", "container_init_t", "container_kvm_t", ...(minor >= 31 ? ["container_engine_t"] : [])];
    for (const holder of [pod, ...containers]) {
      for (const key of ["type", "user", "role"] as const) {
        const value = holder.context.seLinuxOptions?.[key];
        if (!value || (key === "type" && types.includes(value))) continue;
        const demand = `set forbidden securityContext.seLinuxOptions: ${key === "type" ? `type "${value}"` : `${key} may not be set`}`;
        yield inContext(
          holder,
          ["seLinuxOptions", key],
          "seLinuxOptions",
          demand,
          key === "type" ? `Use one of ${types.join(", ")}.` : remove,
        );
      }
    }
  },

  *seccomp(facts) {
    if (facts.minor >= 19) return yield* unconfinedSeccomp(facts);
    const ofContainers = facts.containers.map(({ container }) => `container.seccomp.security.alpha.kubernetes.io/${container.name}`);
    for (const key of ["seccomp.security.alpha.kubernetes.io/pod", ...ofContainers]) {
      const value = facts.annotations[key];
      if (value === undefined || /^((runtime|docker)\/default$|localhost\/)/.test(value)) continue;
      yield {
        control: "seccompProfile",
        detail: `forbidden annotation ${key}="${value}"`,
        path: ["metadata", "annotations", key],
        mend: remove,
      };
    }
  },

  *sysctls({ pod, minor }) {
    for (const [index, sysctl] of (pod.context.sysctls ?? []).entries()) {
      if (safeSysctls.get(sysctl?.name)! <= minor) continue;
      yield {
        control: "forbidden sysctls",
        detail: sysctl?.name,
        path: ["spec", "securityContext", "sysctls", index, "name"],
        mend: remove,
      };
    }
  },

  *hostProcess({ pod, containers }) {
    for (const holder of [pod, ...containers]) {
      const demand = "must not set securityContext.windowsOptions.hostProcess=true";
      if (holder.context.windowsOptions?.hostProcess)
        yield inContext(holder, ["windowsOptions", "hostProcess"], "hostProcess", demand, remove);
    }
  },
} satisfies Record<string, Control>;
