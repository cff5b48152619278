// A kind's hints: those of its entry in slipway.yaml, over the ones that Slipway has for workloads.
import type { KindNames } from "@/lib/model/kind-schema";
import { withGroup } from "@/lib/model/resource";
import { isEntryFor } from "./kind-entries";
import type { KindHints } from "./platform-config";

const template = "spec.template.spec";

/** Where each kind of workload has its pod, and the field that says how much of it runs. */
const workloads = new Map<string, [pod: string, scale?: string]>([
  ["Deployment.apps", [template, "spec.replicas"]],
  ["StatefulSet.apps", [template, "spec.replicas"]],
  ["Rollout.argoproj.io", [template, "spec.replicas"]],
  ["DaemonSet.apps", [template]],
  ["Job.batch", [template]],
  ["CronJob.batch", ["spec.jobTemplate.spec.template.spec", "spec.schedule"]],
]);

/** Only Slipway's own hints can replace a field's description. A platform team edits its CRD for that. */
export type OfferedHints = KindHints & { descriptions?: Record<string, string> };

function ownHints({ group, kind }: KindNames): Partial<OfferedHints> {
  const [pod, scale] = workloads.get(withGroup(kind, group)) ?? [];
  if (!pod) return {};
  const containers = `${pod}.containers`;
  const images = [`${containers}.image`, `${pod}.initContainers.image`];
  return {
    first: [...(scale ? [scale] : []), containers, ...["image", "env", "resources"].map((key) => `${containers}.${key}`)],
    titles: { [containers]: "Containers", [`${containers}.env`]: "Variables" },
    // Kubernetes' own words for these are about Go pointers and running pods, and say that containers cannot be added.
    descriptions: {
      "spec.replicas": "How many copies run. Leave it empty if an autoscaler decides.",
      [containers]: "What runs in each copy. Most workloads have one container.",
      [`${containers}.name`]: "Lower-case letters, digits and hyphens.",
      [`${containers}.resources`]: "The CPU and memory that are reserved for it (requests), and the most that it may use (limits).",
    },
    images,
  };
}

export function hintsFor(entries: KindHints[], kind: KindNames): OfferedHints {
  const given = entries.find((entry) => isEntryFor(entry, kind)) ?? { titles: {}, order: [], first: [], presets: [] };
  const own = ownHints(kind);
  return { ...own, ...given, titles: { ...own.titles, ...given.titles }, first: given.first.length > 0 ? given.first : (own.first ?? []) };
}
