// ValidatingAdmissionPolicies. This module, and CEL with it, loads only when a policy can match.
import { fromJson } from "@/lib/cel/json";
import { compileAll } from "@/lib/cel/programs";
import { formatPath, type Resource } from "@/lib/model/resource";
import type { Admission, FieldError } from "@/lib/model/verdict";
import { oneLine } from "@/lib/validation/cel-messages";
import { evaluatePolicy, type CompiledPolicy, type Finding } from "./evaluate";
import { guessFields } from "./field-guess";
import { inputNames, inputsFor, unknownNamespace } from "./inputs";
import { isParam, matchedVersion, selectsNamespace } from "./match";
import type { Admit, Attributes, Binding, Policy } from "./types";

type Outcome = ReturnType<Admit>;

/** Null stands for a policy without parameters. Every object found must pass. */
function paramsFor({ paramKind }: Policy, { paramRef }: Binding, request: Attributes, known: Resource[]): (Resource | null)[] {
  if (!paramKind || !paramRef) return [null];
  const namespace = paramRef.namespace || request.namespace;
  return known.filter((param) => isParam(param, paramKind, { ...paramRef, namespace }));
}

function missingParams(policy: Policy, { paramRef }: Binding): Finding[] {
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

function record(outcome: Outcome, finding: Finding, policy: Policy, binding: Binding, actions: string[]): void {
  const field = formatPath(finding.path) || "<nil>";
  if (finding.kind === "undecided") {
    const rule = `Policy ${policy.name}: ${oneLine(finding.expression)}`;
    if (!outcome.unchecked.some((other) => other.rule === rule)) outcome.unchecked.push({ field, rule, why: finding.why });
    return;
  }
  const source = `ValidatingAdmissionPolicy '${policy.name}' with binding '${binding.name}'`;
  const add = (list: FieldError[], reason: string, message: string): void => {
    if (!list.some((other) => other.message === message)) list.push({ field, reason, message, path: finding.path, plain: finding.plain });
  };
  if (actions.includes("Deny")) add(outcome.errors, finding.reason ?? "Invalid", `${source} denied request: ${finding.text}`);
  if (actions.includes("Warn")) add(outcome.warnings, "Warning", `Validation failed for ${source}: ${finding.text}`);
}

function dispatchPolicy(outcome: Outcome, policy: CompiledPolicy, request: Attributes, params: Resource[], namespace?: Resource): void {
  const version = matchedVersion(policy.matchConstraints, request);
  if (!version) return;
  for (const binding of policy.bindings) {
    const selected = [policy.matchConstraints, binding.matchResources].map((match) => selectsNamespace(match, request, namespace));
    if (selected.includes(false) || !matchedVersion(binding.matchResources, request)) continue;
    const found = paramsFor(policy, binding, request, params);
    // A mistake in the set-up denies, even through a binding that only warns.
    const actions = found.length === 0 ? ["Deny"] : (binding.validationActions ?? []);
    if (!actions.includes("Deny") && !actions.includes("Warn")) continue;

    const inputs = inputsFor(request, version, namespace);
    const findings =
      found.length === 0 ? missingParams(policy, binding) : found.flatMap((param) => evaluatePolicy(policy, [...inputs, fromJson(param)]));
    for (const finding of findings) {
      const isUncertain = selected.includes(undefined) && finding.kind === "failed";
      if (!isUncertain && request.lacksDefaults && finding.kind === "failed" && finding.missingKey !== undefined) {
        const why = "It reads a field that is absent here, and that the API server may fill in.";
        outcome.unchecked.push({ field: formatPath(finding.path) || "<nil>", rule: `ValidatingAdmissionPolicy '${policy.name}'`, why });
        continue;
      }
      const why = unknownNamespace(request.namespace);
      record(
        outcome,
        isUncertain ? { kind: "undecided", expression: finding.plain, why, path: finding.path } : finding,
        policy,
        binding,
        actions,
      );
    }
  }
}

async function compilePolicy(policy: Policy): Promise<CompiledPolicy> {
  const parts = [policy.matchConditions, policy.variables, policy.validations].flatMap(
    (list) => list?.map(({ expression }) => expression) ?? [],
  );
  const messages = policy.validations?.flatMap(({ messageExpression }) => messageExpression || []) ?? [];
  const programs = await compileAll([...parts, ...messages], inputNames);
  return { ...policy, programs, paths: guessFields(policy, programs) };
}

export async function compileDispatch(
  policies: Policy[],
  { params, namespaces }: Admission,
): Promise<(outcome: Outcome, request: Attributes) => void> {
  const compiled = await Promise.all(policies.map(compilePolicy));
  const namespacesByName = new Map(namespaces.map((namespace) => [namespace.metadata.name, namespace]));
  return (outcome, request) => {
    for (const policy of compiled) dispatchPolicy(outcome, policy, request, params, namespacesByName.get(request.namespace));
  };
}
