// The spec of a Job, which a CronJob also holds.
import type { V1JobSpec } from "@kubernetes/client-node";
import type { Field } from "../field";
import { checkTemplate, prepareTemplate } from "../pod/spec";
import { subdomain } from "../text-rules";
import { checkFailurePolicy, checkSuccessPolicy } from "./job-policies";

const counts = [
  "parallelism",
  "completions",
  "activeDeadlineSeconds",
  "backoffLimit",
  "ttlSecondsAfterFinished",
  "backoffLimitPerIndex",
  "maxFailedIndexes",
] as const;
const maxIndexes = 100_000;
const maxWithManyCompletions = 10_000;

function checkManagedBy(name: string, at: Field): void {
  const [, host, path] = /^([^/]+)\/(.+)$/s.exec(name) ?? [];
  if (name.length > 63) at.tooLong(63);
  if (!at.needs(name)) return;
  if (!host) return at.invalid(name, 'must be a domain-prefixed path (such as "acme.io/foo")');
  at.matches(host, subdomain);
  if (!/^[A-Za-z0-9/\-._~%!$&'()*+,;=:]+$/.test(path!))
    at.invalid(path, "Invalid path (regex used for validation is '[A-Za-z0-9/\\-._~%!$&'()*+,;=:]+')", "Must be a path.");
}

function checkIndexes(spec: V1JobSpec, at: Field): void {
  const { completions, parallelism = 0, backoffLimitPerIndex, maxFailedIndexes } = spec;
  const failedAt = at.to("maxFailedIndexes");
  at.to("completionMode").oneOf(spec.completionMode, ["NonIndexed", "Indexed"]);
  if (maxFailedIndexes !== undefined && backoffLimitPerIndex === undefined)
    at.to("backoffLimitPerIndex").required("when maxFailedIndexes is specified");
  if (spec.completionMode !== "Indexed") {
    for (const key of ["backoffLimitPerIndex", "maxFailedIndexes"] as const)
      if (spec[key] !== undefined)
        at.to(key).invalid(spec[key], "requires indexed completion mode", 'This needs completionMode: "Indexed".');
    return;
  }
  if (completions === undefined) at.to("completions").required("when completion mode is Indexed");
  if (parallelism > maxIndexes)
    at.to("parallelism").invalid(parallelism, `must be less than or equal to ${maxIndexes} when completion mode is Indexed`);
  if (maxFailedIndexes! > completions!) failedAt.invalid(maxFailedIndexes, "must be less than or equal to completions");
  if (maxFailedIndexes! > maxIndexes) failedAt.invalid(maxFailedIndexes, `must be less than or equal to ${maxIndexes}`);
  if (!(completions! > maxIndexes) || backoffLimitPerIndex === undefined) return;
  const when = `when completions are above ${maxIndexes} and used with backoff limit per index`;
  if (maxFailedIndexes === undefined) failedAt.required(`must be specified when completions is above ${maxIndexes}`);
  for (const key of ["parallelism", "maxFailedIndexes"] as const)
    if (spec[key]! > maxWithManyCompletions)
      at.to(key).invalid(spec[key], `must be less than or equal to ${maxWithManyCompletions} ${when}`);
}

function checkRestartPolicy({ template, podFailurePolicy }: V1JobSpec, at: Field): void {
  const policy = template.spec!.restartPolicy!;
  if (policy === "Always")
    at.required('valid values: "OnFailure", "Never"', 'The pods of a Job need restartPolicy: "OnFailure" or "Never".');
  else if (policy !== "OnFailure" && policy !== "Never") at.unsupported(policy, ["OnFailure", "Never"]);
  else if (podFailurePolicy && policy !== "Never") at.invalid(policy, 'only "Never" is supported when podFailurePolicy is specified');
}

export function prepareJobSpec(spec: V1JobSpec, at: Field): void {
  prepareTemplate(spec.template, at.to("template"));
}

export function checkJobSpec(spec: V1JobSpec, at: Field): void {
  for (const key of counts) at.to(key).notNegative(spec[key]);
  if (spec.managedBy !== undefined) checkManagedBy(spec.managedBy, at.to("managedBy"));
  checkIndexes(spec, at);
  if (spec.podFailurePolicy) checkFailurePolicy(spec, at.to("podFailurePolicy"));
  if (spec.successPolicy) checkSuccessPolicy(spec, at.to("successPolicy"));
  at.to("podReplacementPolicy").oneOf(spec.podReplacementPolicy, spec.podFailurePolicy ? ["Failed"] : ["Failed", "TerminatingOrFailed"]);
  checkTemplate(spec.template, at.to("template"));
  checkRestartPolicy(spec, at.to("template", "spec").to("restartPolicy"));
}
