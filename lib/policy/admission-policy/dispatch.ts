// Runs each policy that matches a request, once for each of its bindings and parameter objects.
import { fromJson } from "@/lib/cel/json";
import { compileAll } from "@/lib/cel/programs";
import { formatPath, type Path, type Resource } from "@/lib/model/resource";
import { noFindings, wholeResource, type Admission, type FieldError } from "@/lib/model/verdict";
import { podRequestOf, templatePathOf } from "../add-ons/workloads";
import type { PolicyResult } from "../engine";
import { matchedVersion, matchesNamespace, ruleCoversPodsOf } from "../match";
import type { RequestAttributes } from "../request";
import { guessDeniedFields } from "./denied-field";
import { evaluatePolicy, expressionsOf, ruleName, type CompiledPolicy, type Violation } from "./evaluate";
import { inputNames, inputsFor, unknownNamespace } from "./inputs";
import { matchesParamRef, type Binding, type Policy } from "./policy";

/** The policy must pass with each of these. A policy without parameters runs once, with null. */
function paramsFor({ paramKind }: Policy, { paramRef }: Binding, request: RequestAttributes, known: Resource[]): (Resource | null)[] {
  if (!paramKind || !paramRef) return [null];
  const namespace = paramRef.namespace || request.namespace;
  return known.filter((param) => matchesParamRef(param, paramKind, { ...paramRef, namespace }));
}

function missingParams(policy: Policy, { paramRef }: Binding): Violation[] {
  if (paramRef?.parameterNotFoundAction === "Allow" || policy.failurePolicy === "Ignore") return [];
  const wanted = `${policy.paramKind?.kind}${paramRef?.name ? ` "${paramRef.name}"` : ""}`;
  const text = "failed to configure binding: no params found for policy binding with `Deny` parameterNotFoundAction";
  return [
    {
      kind: "failed",
      text,
      plain: `The policy "${policy.name}" refuses everything until its ${wanted} exists. Tell the platform team.`,
      path: [],
    },
  ];
}

/** A failure proves nothing if the policy may not apply to the namespace, or if the API server may fill in the field that was missing. */
function undecidedIfUncertain(violation: Violation, policy: Policy, request: RequestAttributes, mayNotApply: boolean): Violation {
  if (violation.kind !== "failed") return violation;
  const { plain, path, missingKey } = violation;
  if (mayNotApply) return { kind: "undecided", rule: ruleName(policy, plain), why: unknownNamespace(request.namespace), path };
  if (!request.lacksDefaults || missingKey === undefined) return violation;
  const why = "It reads a field that is absent here, and that the API server may fill in.";
  return { kind: "undecided", rule: `ValidatingAdmissionPolicy '${policy.name}'`, why, path };
}

function record(result: PolicyResult, violation: Violation, policy: Policy, binding: Binding, actions: string[]): void {
  const field = formatPath(violation.path) || wholeResource;
  if (violation.kind === "undecided") {
    const { rule, why } = violation;
    if (!result.unchecked.some((other) => other.rule === rule)) result.unchecked.push({ field, rule, why });
    return;
  }
  const source = `ValidatingAdmissionPolicy '${policy.name}' with binding '${binding.name}'`;
  const add = (list: FieldError[], reason: string, message: string): void => {
    if (!list.some((other) => other.message === message))
      list.push({ field, reason, message, path: violation.path, plain: violation.plain });
  };
  if (actions.includes("Deny")) add(result.errors, violation.reason ?? "Invalid", `${source} denied request: ${violation.text}`);
  if (actions.includes("Warn")) add(result.warnings, "Warning", `Validation failed for ${source}: ${violation.text}`);
}

function dispatchPolicy(
  result: PolicyResult,
  policy: CompiledPolicy,
  request: RequestAttributes,
  params: Resource[],
  namespace?: Resource,
): void {
  const version = matchedVersion(policy.matchConstraints, request);
  if (!version) return;
  for (const binding of policy.bindings) {
    const selected = [policy.matchConstraints, binding.matchResources].map((match) => matchesNamespace(match, request, namespace));
    if (selected.includes(false) || !matchedVersion(binding.matchResources, request)) continue;
    const found = paramsFor(policy, binding, request, params);
    // The API server denies a request when the parameters are missing, even if the binding only warns.
    const actions = found.length === 0 ? ["Deny"] : (binding.validationActions ?? []);
    if (!actions.includes("Deny") && !actions.includes("Warn")) continue;

    const inputs = inputsFor(request, version, namespace);
    const violations =
      found.length === 0 ? missingParams(policy, binding) : found.flatMap((param) => evaluatePolicy(policy, [...inputs, fromJson(param)]));
    for (const violation of violations)
      record(result, undecidedIfUncertain(violation, policy, request, selected.includes(undefined)), policy, binding, actions);
  }
}

/** It is only a warning, since the workload is admitted, and the cluster may add to a pod what the policy asks for. */
function aboutTemplate(error: FieldError, template: Path): FieldError {
  const path = [...template, ...error.path];
  return {
    ...error,
    path,
    field: formatPath(path),
    reason: "PodPolicy",
    plain: `Its pods would be refused as they are written. ${error.plain}`,
  };
}

async function compilePolicy(policy: Policy): Promise<CompiledPolicy> {
  const programs = await compileAll(expressionsOf(policy), inputNames);
  return { ...policy, programs, paths: guessDeniedFields(policy, programs) };
}

export async function compileDispatch(
  policies: Policy[],
  { params, namespaces }: Admission,
): Promise<(result: PolicyResult, request: RequestAttributes) => void> {
  const compiled = await Promise.all(policies.map(compilePolicy));
  const namespacesByName = new Map(namespaces.map((namespace) => [namespace.metadata.name, namespace]));
  return (result, request) => {
    const namespace = namespacesByName.get(request.namespace);
    for (const policy of compiled) dispatchPolicy(result, policy, request, params, namespace);
    const onPods = compiled.filter(({ matchConstraints }) =>
      matchConstraints?.resourceRules?.some((rule) => ruleCoversPodsOf(rule, request)),
    );
    const pod = onPods.length > 0 ? podRequestOf(request) : undefined;
    if (!pod) return;
    // What cannot be decided of the pod is noted with the rest.
    const ofPod = { ...noFindings(), unchecked: result.unchecked };
    for (const policy of onPods) dispatchPolicy(ofPod, policy, pod, params, namespace);
    result.warnings.push(...ofPod.errors.map((error) => aboutTemplate(error, templatePathOf(request)!)));
  };
}
