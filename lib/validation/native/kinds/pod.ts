import type { V1Container, V1Pod, V1PodSpec } from "@kubernetes/client-node";
import type { KindRules } from "../kind-rules";
import { checkPodAnnotations } from "../pod/annotations";
import { defaultPod } from "../pod/defaults";
import { checkPodSpec, preparePodSpec } from "../pod/spec";
import { cannotChange, firstDifference, forbidChange, without } from "../values";

/** Whether these may change depends on what the cluster has added to the Pod, and on whether it is scheduled yet. */
const conditionalFields = [
  "activeDeadlineSeconds",
  "tolerations",
  "schedulingGates",
  "terminationGracePeriodSeconds",
  "priority",
  "preemptionPolicy",
] as const;
const placementFields = ["nodeSelector", "affinity"] as const;

function fixedPart(spec: V1PodSpec, leftOut: readonly (keyof V1PodSpec)[]): object {
  const withoutImages = (containers: V1Container[] = []): object[] => containers.map((container) => without(container, "image"));
  return { ...without(spec, ...leftOut), containers: withoutImages(spec.containers), initContainers: withoutImages(spec.initContainers) };
}

export const pod: KindRules<V1Pod> = {
  lacksDefaults: true,
  prepare({ spec }, at) {
    if (spec.terminationGracePeriodSeconds! < 0) spec.terminationGracePeriodSeconds = 1;
    preparePodSpec(spec, at.to("spec"));
    defaultPod(spec);
  },
  check({ metadata, spec }, root, old) {
    const at = root.to("spec");
    const containers = checkPodSpec(spec, at);
    checkPodAnnotations(metadata.annotations ?? {}, root.to("metadata", "annotations"), spec, at, containers);
    for (const [{ image }, at] of containers)
      if (image && image.trim() !== image) at.to("image").invalid(image, "must not have leading or trailing whitespace");
    if (old) return;
    if (spec.ephemeralContainers) at.to("ephemeralContainers").forbidden("cannot be set on create");
    if (spec.nodeName && spec.schedulingGates) at.to("nodeName").forbidden("cannot be set until all schedulingGates have been cleared");
  },
  checkChange({ spec }, at, old) {
    for (const list of ["containers", "initContainers"] as const)
      if (spec[list]?.length !== old.spec[list]?.length)
        return at.to("spec", list).forbidden("pod updates may not add or remove containers", cannotChange);
    const conditional = [...conditionalFields, ...(old.spec.schedulingGates ? placementFields : [])];
    const why = "A Pod allows only some changes here, and they depend on the Pod in the cluster.";
    for (const key of conditional) if (firstDifference(spec[key], old.spec[key])) at.to("spec", key).undecided(`Changing ${key}`, why);
    const detail =
      "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`," +
      "`spec.tolerations` (only additions to existing tolerations),`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)";
    forbidChange(fixedPart(spec, conditional), fixedPart(old.spec, conditional), at.to("spec"), detail);
  },
};
