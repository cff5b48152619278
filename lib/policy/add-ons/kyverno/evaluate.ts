// Evaluates one ValidatingPolicy against one request.
import { fromJson } from "@/lib/cel/json";
import { CelError, Undecidable, type Slot } from "@/lib/cel/values";
import { oneLine } from "@/lib/validation/cel-messages";
import { evaluator, type CompiledRules } from "../../admission-policy/evaluate";
import { inputsFor } from "../../admission-policy/inputs";
import { fieldOfFailure, undecidedByDefaults } from "../cel-rules";
import type { Outcome, Subject } from "../contract";
import type { KyvernoPolicy, PolicyException } from "./policy";

export const inputNames = ["object", "oldObject", "request", "namespaceObject", "authorizer", "exceptions", "variables"];

export interface CompiledKyvernoPolicy extends KyvernoPolicy, Pick<CompiledRules, "programs"> {
  exceptions: PolicyException[];
  /** It neither denies nor warns. */
  onlyAudits: boolean;
}

function allHold(conditions: { expression: string }[], evaluate: (expression: string) => Slot): boolean | CelError {
  const results = conditions.map(({ expression }) => evaluate(expression));
  if (results.includes(false)) return false;
  const errors = results.filter((result) => result instanceof CelError);
  return errors.find((error) => error instanceof Undecidable) ?? errors[0] ?? true;
}

/** Kyverno enforces an error as it would a violation. In an audit, it reports that the policy could not be evaluated. */
function outcomeOfError(policy: CompiledKyvernoPolicy, subject: Subject, error: CelError): Outcome {
  if (error instanceof Undecidable) return { kind: "undecided", why: error.message };
  if (policy.onlyAudits) return { kind: "undecided", why: `Its rule fails on this resource (${error.message}).` };
  return undecidedByDefaults(subject, error) ?? { kind: "violated", text: `The rule fails on this resource (${error.message})`, path: [] };
}

function validate(policy: CompiledKyvernoPolicy, subject: Subject, inputs: Slot[]): Outcome[] {
  const evaluate = evaluator(policy, inputs);
  const outcomes: Outcome[] = [];
  for (const { expression, message, messageExpression } of policy.validations) {
    const result = evaluate(expression);
    if (result === true) continue;
    if (result instanceof CelError) {
      // Kyverno stops at the first rule that fails, so a rule may rely on those before it.
      if (outcomes.length > 0) continue;
      const outcome = outcomeOfError(policy, subject, result);
      outcomes.push(outcome.kind === "violated" ? { ...outcome, path: fieldOfFailure(policy, inputs, subject, expression, "") } : outcome);
      continue;
    }
    const computed = messageExpression && evaluate(messageExpression);
    const text = oneLine((typeof computed === "string" && computed) || message || `It requires ${expression}`);
    outcomes.push({ kind: "violated", text, path: fieldOfFailure(policy, inputs, subject, expression, text) });
  }
  return outcomes;
}

export function evaluateKyvernoPolicy(policy: CompiledKyvernoPolicy, subject: Subject): Outcome[] {
  const given = inputsFor(subject.request, subject.request.version, subject.namespace);
  const withExceptions = (granted: PolicyException[]): Slot[] => [
    ...given,
    fromJson({
      allowedImages: granted.flatMap(({ images }) => images),
      allowedValues: granted.flatMap(({ allowedValues }) => allowedValues),
    }),
  ];
  const exempt = policy.exceptions.map(({ matchConditions }) => allHold(matchConditions, evaluator(policy, withExceptions([]))));
  const granted = policy.exceptions.filter((_exception, index) => exempt[index] === true);
  // An exception that lists no images or values exempts from the whole policy.
  if (granted.some(({ images, allowedValues }) => images.length + allowedValues.length === 0)) return [];

  const inputs = withExceptions(granted);
  const applies = allHold(policy.matchConditions ?? [], evaluator(policy, inputs));
  if (applies === false) return [];
  const isBroken = applies instanceof CelError && !(applies instanceof Undecidable);
  if (isBroken && policy.failurePolicy === "Ignore") return [];
  const outcomes = isBroken ? [outcomeOfError(policy, subject, applies)] : validate(policy, subject, inputs);
  // A resource that satisfies the policy passes whether or not the policy applies to it.
  const doubt = [isBroken || applies, ...exempt].find((result) => result instanceof CelError);
  return doubt && outcomes.length > 0 ? [{ kind: "undecided", why: doubt.message }] : outcomes;
}
