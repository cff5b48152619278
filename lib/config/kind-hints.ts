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

function ownHints({ group, kind }: KindNames): Partial<KindHints> {
  const [pod, scale] = workloads.get(withGroup(kind, group)) ?? [];
  if (!pod) return {};
  const containers = `${pod}.containers`;
  const images = [`${containers}.image`, `${pod}.initContainers.image`];
  return {
    first: [...(scale ? [scale] : []), containers, ...["image", "env", "resources"].map((key) => `${containers}.${key}`)],
    titles: { [containers]: "Containers", [`${containers}.env`]: "Variables" },
    images,
  };
}

export function hintsFor(entries: KindHints[], kind: KindNames): KindHints {
  const given = entries.find((entry) => isEntryFor(entry, kind)) ?? { titles: {}, order: [], first: [], presets: [] };
  const own = ownHints(kind);
  return { ...own, ...given, titles: { ...own.titles, ...given.titles }, first: given.first.length > 0 ? given.first : (own.first ?? []) };
}
