// The engine for Gatekeeper's constraints.
import { z } from "zod";
import { fromJson } from "@/lib/cel/json";
import type { Json, Resource } from "@/lib/model/resource";
import { evaluatePolicy, type CompiledPolicy } from "../../admission-policy/evaluate";
import { inputsFor, reviewOf, unknownNamespace } from "../../admission-policy/inputs";
import { namespaceNameLabel } from "../../match";
import { fieldOfFailure, undecidedByDefaults } from "../cel-rules";
import { undecidedCheck, type AddOnEngine, type Check, type Outcome, type PolicyFacts, type RegoProgram, type Subject } from "../contract";
import { constraintKindOf, gatekeeperWebhook, groups, inGroup } from "../gather";
import { readShape, type Read } from "../shapes";
import { compileReach, gatekeeperMatchShape, matchesGatekeeper } from "./match";
import { compileTemplate, parametersOf, type Code } from "./template";

const title = "Gatekeeper constraint";

const specShape = z.object({
  match: gatekeeperMatchShape.default({}),
  enforcementAction: z.enum(["deny", "warn", "dryrun", "scoped"]).default("deny"),
  scopedEnforcementActions: z
    .array(z.object({ action: z.enum(["deny", "warn", "dryrun"]), enforcementPoints: z.array(z.object({ name: z.string() })) }))
    .default([]),
});

/** Gatekeeper enforces at admission through its webhook, or through a ValidatingAdmissionPolicy that it generates. */
const admissionPoints = ["*", gatekeeperWebhook, "vap.k8s.io"];

function actionOf({ enforcementAction, scopedEnforcementActions }: z.infer<typeof specShape>): PolicyFacts["action"] | undefined {
  const scoped = scopedEnforcementActions.filter(({ enforcementPoints }) =>
    enforcementPoints.some(({ name }) => admissionPoints.includes(name)),
  );
  const actions = enforcementAction === "scoped" ? scoped.map(({ action }) => action) : [enforcementAction];
  return actions.includes("deny") ? "deny" : actions.includes("warn") ? "warn" : actions.includes("dryrun") ? "audit" : undefined;
}

function evaluateCel(policy: CompiledPolicy, constraint: Resource, subject: Subject): Outcome[] {
  const inputs = [...inputsFor(subject.request, subject.request.version, subject.namespace), fromJson(constraint)];
  return evaluatePolicy(policy, inputs).map((violation): Outcome => {
    if (violation.kind === "undecided") return { kind: "undecided", why: violation.why };
    const { text, expression } = violation;
    const path = expression === undefined ? [] : fieldOfFailure(policy, inputs, subject, expression, text);
    return undecidedByDefaults(subject, violation) ?? { kind: "violated", text, path };
  });
}

/** One object for each subject, so that it is sent to `opa` once however many constraints match it. */
const reviews = new WeakMap<Subject, object>();

function regoReviewOf(subject: Subject): object {
  const { request, namespace } = subject;
  const admitted = (object: Resource | undefined): Resource | null =>
    object ? { ...object, metadata: { ...object.metadata, namespace: request.namespace || undefined } } : null;
  const labels = { ...namespace?.metadata.labels, [namespaceNameLabel]: request.namespace };
  const review = reviews.get(subject) ?? {
    ...reviewOf(request, request.version),
    // For a deletion, Gatekeeper shows the old object as the new one too.
    object: admitted(request.resource ?? request.previous),
    oldObject: admitted(request.previous),
    namespaceObject: namespace ? { ...namespace, metadata: { ...namespace.metadata, labels } } : null,
  };
  reviews.set(subject, review);
  return review;
}

function regoQuery(program: RegoProgram, source: string, parameters: Json, subject: Subject): Check["outcomes"] {
  const { request, namespace } = subject;
  if (request.namespace && !namespace && source.includes("namespaceObject"))
    return [{ kind: "undecided", why: unknownNamespace(request.namespace) }];
  if (/\b(creationTimestamp|managedFields|resourceVersion|metadata\.(uid|generation))\b/.test(source))
    return [{ kind: "undecided", why: "It reads metadata that the API server sets." }];
  return { program, review: regoReviewOf(subject), parameters };
}

function compileConstraint(
  constraint: Resource,
  template: Resource | undefined,
  code: Read<Code> | undefined,
): (subject: Subject) => Check[] {
  const { name } = constraint.metadata;
  const spec = readShape(specShape, constraint.spec, ["spec"]);
  if (!spec.value) return () => [undecidedCheck(title, name, spec.why)];
  const action = actionOf(spec.value);
  if (!action) return () => [];
  const parameters = template && parametersOf(constraint, template);
  const [withParameters, regoParameters] = [{ ...constraint, spec: { ...constraint.spec, parameters } }, parameters ?? {}];
  const policy = { title, name, action, source: code?.value?.source ?? "", prefix: `[${name}] ` };

  return (subject) => {
    const matches = matchesGatekeeper(spec.value.match, subject);
    if (matches === false) return [];
    if (!code)
      return [undecidedCheck(title, name, `Its ConstraintTemplate, for ${constraint.kind}, is not at hand. Keep it with the policies.`)];
    if (!code.value) return [undecidedCheck(title, name, `Its ConstraintTemplate is malformed. ${code.why}`)];
    const { cel, rego, source } = code.value;
    return [
      {
        policy,
        doubt: matches ? undefined : unknownNamespace(subject.request.namespace),
        outcomes: cel ? evaluateCel(cel, withParameters, subject) : regoQuery(rego, source, regoParameters, subject),
      },
    ];
  };
}

export const gatekeeperEngine: AddOnEngine = async (policies) => {
  const templates = new Map(inGroup(policies, groups.templates).map((template) => [constraintKindOf(template), template]));
  const codes = new Map<string, Read<Code>>();
  const constraints: ((subject: Subject) => Check[])[] = [];
  for (const constraint of inGroup(policies, groups.constraints)) {
    const template = templates.get(constraint.kind);
    if (template && !codes.has(constraint.kind)) codes.set(constraint.kind, await compileTemplate(template));
    constraints.push(compileConstraint(constraint, template, codes.get(constraint.kind)));
  }
  const unlisted = policies.unlisted.map((kind) =>
    undecidedCheck("Gatekeeper template", kind, "The cluster has not listed its constraints."),
  );
  const reaches = compileReach(policies);
  return (subject) => (reaches(subject) ? [...unlisted, ...constraints.flatMap((check) => check(subject))] : []);
};
