// Evaluates one policy's expressions against one request and one parameter object.
import { CostExceeded, costLimits } from "@/lib/cel/cost";
import { quote, trimSpace } from "@/lib/cel/go/print";
import type { Compiled } from "@/lib/cel/programs";
import { CelError, CelMap, Undecidable, type Slot, type Value } from "@/lib/cel/values";
import type { Path } from "@/lib/model/resource";
import { oneLine, plainEvaluationError, usableMessage } from "@/lib/validation/cel-messages";
import { asSentence } from "@/lib/validation/plain-messages";
import { inputNames } from "./inputs";
import type { Policy } from "./policy";

export interface CompiledPolicy extends Policy {
  programs: Map<string, Compiled>;
  /** The field at which to show the denial of each validation. */
  paths: Path[];
}

export type CompiledRules = Pick<CompiledPolicy, "programs" | "variables">;

export function expressionsOf({ matchConditions, variables, validations }: Omit<Policy, "name" | "bindings">): string[] {
  const parts = [matchConditions, variables, validations].flatMap((list) => list?.map(({ expression }) => expression) ?? []);
  return [...parts, ...(validations?.flatMap(({ messageExpression }) => messageExpression || []) ?? [])];
}

/** `text` is the API server's wording, and `plain` is the sentence for people. */
export type Violation =
  | { kind: "failed"; text: string; plain: string; path: Path; expression?: string; reason?: string; missingKey?: string }
  | { kind: "undecided"; rule: string; why: string; path: Path };

type Evaluate = (expression: string) => Slot;

/** A variable is evaluated when it is first read, so an error in an unused variable does not fail the policy. */
class Variables extends CelMap {
  private readonly values = new Map<Value, Slot>();

  constructor(
    private readonly definitions: NonNullable<Policy["variables"]>,
    private readonly evaluate: Evaluate,
  ) {
    super();
  }

  keys(): string[] {
    return this.definitions.map(({ name }) => name);
  }

  find(name: Value): Slot | undefined {
    const definition = this.definitions.find((variable) => variable.name === name);
    if (definition && !this.values.has(name)) {
      this.values.set(name, new CelError("it refers to itself"));
      const value = this.evaluate(definition.expression);
      const failed = value instanceof CelError && !(value instanceof Undecidable);
      this.values.set(
        name,
        failed
          ? new CelError(`composited variable ${quote(definition.name)} fails to evaluate: ${value.message}`, value.missingKey)
          : value,
      );
    }
    return this.values.get(name);
  }
}

export function evaluator({ programs, variables: definitions }: CompiledRules, inputs: Slot[]): Evaluate {
  const budget = { remaining: costLimits.request };
  const evaluate: Evaluate = (expression) => {
    if (budget.remaining < 0)
      return new CelError("validation failed due to running out of cost budget, no further validation rules will be run");
    try {
      return programs.get(expression)!.run([...inputs, variables], budget);
    } catch (error) {
      if (error instanceof CostExceeded) return new CelError(error.message);
      throw error;
    }
  };
  const variables = new Variables(definitions ?? [], evaluate);
  return evaluate;
}

export function ruleName(policy: Policy, expression: string): string {
  return `Policy ${policy.name}: ${oneLine(expression)}`;
}

function errorText(expression: string, { message }: CelError): string {
  return `expression '${expression}' resulted in error: ${message}`;
}

function validate(policy: CompiledPolicy, evaluate: Evaluate): Violation[] {
  return (policy.validations ?? []).flatMap(({ expression, message, messageExpression, reason }, index): Violation[] => {
    const [result, path] = [evaluate(expression), policy.paths[index] ?? []];
    if (result === true) return [];
    if (result instanceof Undecidable) return [{ kind: "undecided", rule: ruleName(policy, expression), why: result.message, path }];
    if (result instanceof CelError) {
      const plain = plainEvaluationError(result, message ?? expression);
      return policy.failurePolicy === "Ignore"
        ? []
        : [{ kind: "failed", text: errorText(expression, result), plain, path, expression, missingKey: result.missingKey }];
    }
    const written = (messageExpression && usableMessage(evaluate(messageExpression))) || trimSpace(message ?? "");
    const plain = written ? asSentence(written) : `The policy "${policy.name}" requires ${oneLine(expression)}`;
    return [{ kind: "failed", text: written || `failed expression: ${trimSpace(expression)}`, plain, path, expression, reason }];
  });
}

export function evaluatePolicy(policy: CompiledPolicy, inputs: Slot[]): Violation[] {
  // The API server evaluates match conditions before it looks up the namespace, so `namespaceObject` is null in them.
  const evaluate = evaluator(policy, inputs.with(inputNames.indexOf("namespaceObject"), null));
  const conditions = (policy.matchConditions ?? []).map(({ expression }) => ({ expression, result: evaluate(expression) }));
  if (conditions.some(({ result }) => result === false)) return [];
  const problems = conditions.filter(
    (condition): condition is { expression: string; result: CelError } => condition.result instanceof CelError,
  );
  const undecided = problems.find(({ result }) => result instanceof Undecidable);
  const broken = problems.filter(({ result }) => !(result instanceof Undecidable));
  if (broken.length > 0 && policy.failurePolicy === "Ignore") return [];

  const texts = [...new Set(broken.map(({ expression, result }) => errorText(expression, result)))];
  const plain = broken[0] && plainEvaluationError(broken[0].result, broken[0].expression);
  const violations: Violation[] = plain
    ? [
        {
          kind: "failed",
          text: texts.length > 1 ? `[${texts.join(", ")}]` : texts[0]!,
          plain,
          path: [],
          missingKey: broken[0]?.result.missingKey,
        },
      ]
    : validate(policy, evaluator(policy, inputs));
  // A resource that satisfies the policy passes whether or not the policy applies to it.
  if (!undecided || violations.length === 0) return violations;
  return [{ kind: "undecided", rule: ruleName(policy, undecided.expression), why: undecided.result.message, path: violations[0]!.path }];
}
