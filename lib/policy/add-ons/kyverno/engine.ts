// The engine for Kyverno's ValidatingPolicies.
import type { Library } from "@/lib/cel/library/overloads";
import { compileAll } from "@/lib/cel/programs";
import { valueAt, type Resource } from "@/lib/model/resource";
import { expressionsOf } from "../../admission-policy/evaluate";
import { unknownNamespace } from "../../admission-policy/inputs";
import { matchedVersion, matchesNamespace } from "../../match";
import type { RequestAttributes } from "../../request";
import { undecidedCheck, type AddOnEngine, type Check, type Subject } from "../contract";
import { groups, inGroup } from "../gather";
import { readShape } from "../shapes";
import { evaluateKyvernoPolicy, inputNames, type CompiledKyvernoPolicy } from "./evaluate";
import { kyvernoLibrary } from "./library";
import { exceptionShape, policyShape, workloadPolicies, type PolicyException } from "./policy";

const title = "Kyverno policy";

/** Kyverno's chart keeps requests in these from its policies, unless it was told otherwise. */
const usuallyExempt = ["kube-system", "kyverno"];

/** Whether the policy sees requests at all, and those of this one's namespace. One in Git that names no namespace may be applied to any. */
export function actsOnAdmission({ kind, metadata, spec }: Resource, { namespace }: RequestAttributes): boolean {
  if (valueAt(spec, ["evaluation", "admission", "enabled"]) === false || valueAt(spec, ["evaluation", "mode"]) === "JSON") return false;
  return !/^(Namespaced|Policy$)/.test(kind) || (namespace !== "" && (metadata.namespace ?? namespace) === namespace);
}

function doubtOf({ kind, metadata }: Resource, { namespace }: RequestAttributes, isSelected: boolean | undefined): string | undefined {
  if (!isSelected) return unknownNamespace(namespace);
  if (kind.startsWith("Namespaced") && !metadata.namespace) return "The resource breaks it, but it does not say which namespace it is for.";
  return usuallyExempt.includes(namespace) ? `The resource breaks it, but Kyverno is usually set to leave out ${namespace}.` : undefined;
}

async function compilePolicy(
  document: Resource,
  allExceptions: PolicyException[],
  library: Library,
): Promise<(subject: Subject) => Check[]> {
  const { name } = document.metadata;
  const { value: policy, why } = readShape(policyShape, document.spec, ["spec"]);
  if (!policy) return ({ request }) => (actsOnAdmission(document, request) ? [undecidedCheck(title, name, why)] : []);
  const actions = policy.validationActions;
  const action = actions.length === 0 || actions.includes("Deny") ? "deny" : actions.includes("Warn") ? "warn" : "audit";
  const exceptions = allExceptions.filter(({ policyRefs }) => policyRefs.some((ref) => ref.name === name && ref.kind === document.kind));

  const variants = [policy, ...workloadPolicies(policy)];
  const conditions = exceptions.flatMap(({ matchConditions }) => matchConditions.map(({ expression }) => expression));
  const programs = await compileAll([...variants.flatMap(expressionsOf), ...conditions], inputNames, library);
  const compiled = variants.map((variant): CompiledKyvernoPolicy => ({ ...variant, programs, exceptions, onlyAudits: action === "audit" }));
  const facts = { title, name, action, source: expressionsOf(policy).join("\n"), prefix: `Policy ${name} failed: ` } as const;
  // Kyverno matches only the version that a request was made in.
  const variantFor = (request: RequestAttributes): CompiledKyvernoPolicy | undefined =>
    compiled.find(({ matchConstraints }) => matchedVersion({ ...matchConstraints, matchPolicy: "Exact" }, request));

  return (subject) => {
    const { request, namespace, workload } = subject;
    const variant = actsOnAdmission(document, request) && !(workload && variantFor(workload)) ? variantFor(request) : undefined;
    const isSelected = variant && matchesNamespace(variant.matchConstraints, request, namespace);
    if (!variant || isSelected === false) return [];
    return [{ policy: facts, doubt: doubtOf(document, request, isSelected), outcomes: evaluateKyvernoPolicy(variant, subject) }];
  };
}

export const kyvernoEngine: AddOnEngine = async (policies) => {
  const exceptions = inGroup(policies, groups.kyverno, /^PolicyException$/).flatMap(
    ({ spec }) => readShape(exceptionShape, spec, []).value ?? [],
  );
  const library = kyvernoLibrary(policies.declared);
  const documents = inGroup(policies, groups.kyverno, /^(Namespaced)?ValidatingPolicy$/);
  const compiled = await Promise.all(documents.map((document) => compilePolicy(document, exceptions, library)));
  return (subject) => compiled.flatMap((check) => check(subject));
};
