// The policy engine for ValidatingAdmissionPolicies. This file needs no CEL, and loads dispatch.ts only when a policy can match.
import { wholeResource, type Admission, type Unchecked } from "@/lib/model/verdict";
import type { PolicyEngine, PolicyResult } from "../engine";
import { ruleCoversPodsOf, ruleCoversResource } from "../match";
import { attributesOf } from "../request";
import { findMalformedKey, findMissingKey, type Binding, type Policy } from "./policy";

/** A policy applies only through a binding. */
function boundPolicies({ policies, bindings }: Admission): Policy[] {
  const all = bindings.map(({ metadata, spec }) => ({ ...spec, name: metadata.name }) as Binding);
  return policies
    .map(({ metadata: { name }, spec }): Policy => ({ ...spec, name, bindings: all.filter(({ policyName }) => policyName === name) }))
    .filter((policy) => policy.bindings.length > 0);
}

export const admissionPolicyEngine: PolicyEngine = async (admission, kind) => {
  const skipped: Unchecked[] = [];
  const skip = (rule: string, why: string): void => void skipped.push({ field: wholeResource, rule, why });
  for (const name of admission.unreadable ?? [])
    skip(`Policy binding ${name}`, "Its parameters are not at hand, so the cluster may still refuse the resource.");
  const policies = boundPolicies(admission).filter((policy) => {
    const key = findMalformedKey(policy) ?? findMissingKey(policy);
    if (key) skip(`Policy ${policy.name}`, `Kubernetes would refuse its ${key}, or its binding's.`);
    return (
      !key &&
      policy.matchConstraints?.resourceRules?.some((rule) => !kind || ruleCoversResource(rule, kind) || ruleCoversPodsOf(rule, kind))
    );
  });
  const dispatch = policies.length > 0 ? await (await import("./dispatch")).compileDispatch(policies, admission) : undefined;

  return (request) => {
    const result: PolicyResult = { errors: [], warnings: [], unchecked: [...skipped] };
    const attributes = dispatch && attributesOf(request);
    // The API server exempts policies and bindings, so that a policy can never block its own removal.
    const isExempt = attributes?.group === "admissionregistration.k8s.io" && request.plural.includes("admissionpolic");
    if (attributes && !isExempt) dispatch(result, attributes);
    return result;
  };
};
