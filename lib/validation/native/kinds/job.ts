import type { V1Job, V1JobSpec, V1PodTemplateSpec } from "@kubernetes/client-node";
import { dnsLabel } from "@/lib/cel/names";
import { matchesSelector } from "@/lib/policy/match";
import type { Field } from "../field";
import type { KindRules, Native } from "../kind-rules";
import { checkSelector, checkSelectsTemplate } from "../labels";
import { labelText } from "../text-rules";
import { checkUnchanged, maxInt32, without } from "../values";
import { checkJobSpec, prepareJobSpec } from "./job-spec";

type Job = Native<V1Job>;

const uidLabel = "batch.kubernetes.io/controller-uid";
const unknownUid = "00000000-0000-0000-0000-000000000000";
const fixedFields = ["selector", "completionMode", "podFailurePolicy", "backoffLimitPerIndex", "managedBy", "successPolicy"] as const;

/** The labels that tie a Job to its pods, unless it has a manual selector. */
function generatedLabels({ metadata: { name, uid = unknownUid } }: Job): Record<string, string> {
  return { "job-name": name, "batch.kubernetes.io/job-name": name, "controller-uid": uid, [uidLabel]: uid };
}

function generateSelector(job: Job): void {
  const [{ spec }, labels] = [job, generatedLabels(job)];
  spec.template.metadata = { ...spec.template.metadata, labels: { ...labels, ...spec.template.metadata?.labels } };
  spec.selector = { ...spec.selector, matchLabels: { [uidLabel]: labels[uidLabel]!, ...spec.selector?.matchLabels } };
}

function checkGeneratedSelector(job: Job, at: Field): void {
  const [{ selector, template }, generated] = [job.spec, generatedLabels(job)];
  // This repeats the error in the generated labels, and so moves it to the name that they came from.
  at.root.alias("spec.template.labels", "metadata", "name").matches(job.metadata.name, labelText);
  for (const [key, value] of Object.entries(generated)) {
    const labelAt = at.to("template", "metadata").to("labels").key(key);
    const written = template.metadata?.labels?.[key];
    if (written === undefined) labelAt.required(`must be '${value}'`, "A Job that began with manualSelector must keep it.");
    else if (written !== value)
      labelAt.invalid(template.metadata!.labels, `must be '${value}'`, "Remove this label, which Kubernetes sets.");
  }
  if (at.passes(() => checkSelector(selector, at.to("selector"))) && !matchesSelector(selector, generated))
    at.to("selector").invalid(
      selector,
      "`selector` not auto-generated",
      "Remove the selector, which Kubernetes generates, or set manualSelector to true.",
    );
}

/** A suspended Job that has not started may still be steered to other nodes. */
function withoutScheduling({ metadata = {}, spec }: V1PodTemplateSpec): object {
  return {
    metadata: without(metadata, "labels", "annotations"),
    spec: { ...without(spec!, "nodeSelector", "tolerations", "schedulingGates"), affinity: without(spec!.affinity ?? {}, "nodeAffinity") },
  };
}

function checkCompletionsChange({ completions, completionMode, parallelism }: V1JobSpec, old: V1JobSpec, at: Field): void {
  if (completionMode !== "Indexed") checkUnchanged(completions, old.completions, at);
  else if (completions !== undefined && completions !== old.completions && completions !== parallelism)
    at.invalid(
      completions,
      "can only be modified in tandem with spec.parallelism",
      "This can change only to the same value as parallelism.",
    );
}

export const job: KindRules<V1Job> = {
  prepare(job, at, old) {
    const { metadata, spec } = job;
    // The default stays through an update that adds parallelism.
    if (spec.parallelism === undefined || (old?.spec.completions === 1 && old.spec.parallelism === 1)) spec.completions ??= 1;
    spec.parallelism ??= 1;
    spec.backoffLimit ??= spec.backoffLimitPerIndex === undefined ? 6 : maxInt32;
    spec.completionMode ??= "NonIndexed";
    spec.suspend ??= false;
    spec.manualSelector ??= false;
    spec.podReplacementPolicy ??= spec.podFailurePolicy ? "Failed" : "TerminatingOrFailed";
    for (const { onPodConditions = [] } of spec.podFailurePolicy?.rules ?? [])
      for (const pattern of onPodConditions) pattern.status ||= "True";
    prepareJobSpec(spec, at.to("spec"));
    const inheritsLabels = !metadata.labels && spec.template.metadata?.labels;
    if (old?.metadata.uid) metadata.uid = old.metadata.uid;
    // What was generated stays through an update, since a patch does not remove it.
    if (!(old ?? job).spec.manualSelector) generateSelector(job);
    if (inheritsLabels) metadata.labels = spec.template.metadata!.labels;
  },
  check(job, root, old) {
    const [{ metadata, spec }, at] = [job, root.to("spec")];
    checkJobSpec(spec, at);
    if (!spec.manualSelector) checkGeneratedSelector(job, at);
    at.to("selector").needs(spec.selector);
    if (at.passes(() => checkSelector(spec.selector, at.to("selector"))))
      checkSelectsTemplate(spec.selector, spec.template.metadata?.labels, at.to("template"));
    const hostname = `${metadata.name}-${spec.completions! - 1}`;
    if (!old && spec.completionMode === "Indexed" && spec.completions! > 0 && dnsLabel(hostname).length > 0) {
      const plain = `An indexed Job names its pods like ${hostname}, which must have no dots and 63 characters or fewer.`;
      root.to("metadata", "name").invalid(metadata.name, `will not able to create pod with invalid DNS label: ${hostname}`, plain);
    }
  },
  checkChange({ spec }, root, old) {
    const at = root.to("spec");
    checkCompletionsChange(spec, old.spec, at.to("completions"));
    for (const key of fixedFields) checkUnchanged(spec[key], old.spec[key], at.to(key));
    const fixedPart = old.spec.suspend && !old.status?.startTime ? withoutScheduling : (template: V1PodTemplateSpec) => template;
    checkUnchanged(fixedPart(spec.template), fixedPart(old.spec.template), at.to("template"));
  },
};
