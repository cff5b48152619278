// The controls of the restricted level. They add to the baseline's, and replace those of the same name.
import { baseline } from "./baseline";
import { addedCapabilities, inContext, unconfinedSeccomp, type Control, type PodFacts } from "./control";

const volumeTypes = ["configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image", "persistentVolumeClaim", "projected", "secret"];

/** A Windows pod cannot have the fields that some controls ask for. */
const isExemptWindows = ({ spec, minor }: PodFacts): boolean => minor >= 25 && spec.os?.name === "windows";

export const restricted: Record<string, Control> = {
  ...baseline,

  *escalation(facts) {
    for (const holder of facts.minor < 8 || isExemptWindows(facts) ? [] : facts.containers) {
      if (holder.context.allowPrivilegeEscalation === false) continue;
      const [control, demand] = ["allowPrivilegeEscalation != false", "must set securityContext.allowPrivilegeEscalation=false"];
      yield inContext(holder, ["allowPrivilegeEscalation"], control, demand, "Set this to false.");
    }
  },

  *capabilities(facts) {
    if (facts.minor < 22) return yield* baseline.capabilities(facts);
    if (isExemptWindows(facts)) return;
    const control = "unrestricted capabilities";
    for (const holder of facts.containers) {
      if (holder.context.capabilities?.drop?.includes("ALL")) continue;
      yield inContext(
        holder,
        ["capabilities", "drop"],
        control,
        'must set securityContext.capabilities.drop=["ALL"]',
        'List "ALL" here, in capitals.',
      );
    }
    yield* addedCapabilities(facts, ["NET_BIND_SERVICE"], control, "Add no capability but NET_BIND_SERVICE.");
  },

  *volumes({ spec }) {
    for (const [index, volume] of (spec.volumes ?? []).entries()) {
      const [type] = Object.entries(volume ?? {}).find(([key, source]) => key !== "name" && source && !volumeTypes.includes(key)) ?? [];
      if (!type) continue;
      const detail = `volume "${volume.name}" uses restricted volume type "${type}"`;
      yield {
        control: "restricted volume types",
        detail,
        path: ["spec", "volumes", index, type],
        mend: "Mount it through a persistentVolumeClaim.",
      };
    }
  },

  *runAsNonRoot({ pod, containers }) {
    const control = "runAsNonRoot != true";
    for (const holder of [pod, ...containers])
      if (holder.context.runAsNonRoot === false)
        yield inContext(holder, ["runAsNonRoot"], control, "must not set securityContext.runAsNonRoot=false", "Set this to true.");
    const silent = containers.find(({ context }) => typeof (context.runAsNonRoot ?? pod.context.runAsNonRoot) !== "boolean");
    const demand = `or ${silent?.subject} must set securityContext.runAsNonRoot=true`;
    if (silent) yield inContext(pod, ["runAsNonRoot"], control, demand, "Set this to true, here or in every container.");
  },

  *runAsUser({ pod, containers, minor }) {
    for (const holder of minor >= 23 ? [pod, ...containers] : [])
      if (holder.context.runAsUser === 0)
        yield inContext(holder, ["runAsUser"], "runAsUser=0", "must not set runAsUser=0", "Run as a user other than root.");
  },

  *seccomp(facts) {
    if (facts.minor < 19) return yield* baseline.seccomp(facts);
    if (isExemptWindows(facts)) return;
    yield* unconfinedSeccomp(facts);
    const silent = facts.containers.find(({ context }) => !context.seccompProfile && !facts.pod.context.seccompProfile);
    const demand = `or ${silent?.subject} must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost"`;
    if (silent)
      yield inContext(
        facts.pod,
        ["seccompProfile", "type"],
        "seccompProfile",
        demand,
        'Set this to "RuntimeDefault", here or in every container.',
      );
  },
};
