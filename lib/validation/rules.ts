// Runs a CRD's x-kubernetes-validations. This module, and CEL with it, loads only for a CRD that has rules.
import { CostExceeded, costLimits, type Budget } from "@/lib/cel/cost";
import { quote, trimSpace } from "@/lib/cel/go/print";
import { compileAll, type Compiled } from "@/lib/cel/programs";
import { asResourceSchema, fromTypedJson, optionalOf } from "@/lib/cel/typed-json";
import { CelError, NoSuchOverload, Undecidable, type Slot } from "@/lib/cel/values";
import type { CelRule, Schema } from "@/lib/model/crd";
import { isJsonObject, type Json, type JsonObject } from "@/lib/model/resource";
import type { FieldError, Verdict } from "@/lib/model/verdict";
import { oneLine, plainEvaluationError, usableMessage } from "./cel-messages";
import { fieldError, invalid, type Explanation } from "./errors";
import { childPath, formatField, toPath, type FieldPath } from "./field-path";
import { asSentence } from "./plain-messages";
import { isUnchanged, oldField, oldItems } from "./ratchet";
import { allSchemas, childSchemas, fieldSchema, mapValueSchema, propertySchema } from "./schema-tree";

export type CheckRules = (verdict: Verdict, object: JsonObject, old: JsonObject | undefined) => void;

interface RuleRun {
  verdict: Verdict;
  budget: Budget;
  programs: Map<string, Compiled>;
  /** The schemas that have rules, or that contain a schema that has. */
  relevant: Set<Schema>;
  /** A cost limit was passed, and that has been reported. */
  stopped?: boolean;
}

interface ValueNode {
  value: Json;
  old: Json | undefined;
  schema: Schema;
  at: FieldPath;
  parent?: ValueNode;
}

/** Whether ratcheting excuses a failure here. A value with no old counterpart, such as an item of an atomic list, goes by its parent. */
function ratchets({ value, old, schema, parent }: ValueNode): boolean {
  if (!parent) return false;
  return old === undefined ? ratchets(parent) : isUnchanged(value, old, schema);
}

/** Follows a rule's `fieldPath`, such as `.a['b.c']`. The API server appends it with a dot, even when it starts with a map's key. */
function targetOf({ at, schema }: ValueNode, fieldPath = ""): Pick<FieldError, "field" | "path"> {
  let [target, current] = [undefined as FieldPath, schema as Schema | undefined];
  for (const [, plain, bracketed] of fieldPath.matchAll(/\.([^.[]+)|\['((?:\\.|[^'\\])*)'\]/g)) {
    const key = plain ?? bracketed!.replace(/\\(.)/g, "$1");
    target = childPath(target, key, !current?.properties);
    current = current && fieldSchema(current, key);
  }
  return { field: formatField(target ? childPath(at, formatField(target)) : at), path: [...toPath(at), ...toPath(target)] };
}

function failure(node: ValueNode, rule: CelRule, computed: string | undefined): FieldError {
  const written = computed ?? (rule.message ? trimSpace(rule.message) : undefined);
  const detail = written ?? `failed rule: ${trimSpace(rule.rule)}`;
  const isImmutable = /^(self ?== ?oldSelf|oldSelf ?== ?self)$/.test(rule.rule.trim());
  const plain = written
    ? asSentence(written)
    : isImmutable
      ? "Cannot be changed once it is set."
      : `Must satisfy the rule ${oneLine(rule.rule)}`;
  const type = node.schema.type ?? "";
  const messages: Record<string, string> = {
    FieldValueRequired: `Required value: ${detail}`,
    FieldValueForbidden: `Forbidden: ${detail}`,
    FieldValueDuplicate: `Duplicate value: "${type}"`,
  };
  const message = rule.reason && messages[rule.reason];
  const error = message ? fieldError(undefined, rule.reason!, message, plain) : invalid(undefined, type, detail, plain);
  return { ...error, rule: rule.rule, ...targetOf(node, rule.fieldPath) };
}

/** An error from a rule shows the schema's type where other errors show the value. */
function reportProblem({ verdict }: RuleRun, { at, schema }: ValueNode, detail: string, plain: Explanation): void {
  verdict.errors.push(invalid(at, schema.type ?? "", detail, plain));
}

const nameOf = (rule: CelRule): string => trimSpace(rule.message || rule.rule);
const tooCostly = "This is too large for its rules to be checked. Make it smaller.";

function isTransitionRule({ programs }: RuleRun, { rule }: CelRule): boolean {
  return programs.get(rule)!.parsed?.identifiers.has("oldSelf") ?? false;
}

/** A `messageExpression` that passes the cost limit replaces the rule's own error, and stops the remaining rules. */
function explainFailure(run: RuleRun, node: ValueNode, rule: CelRule, variables: Slot[]): FieldError {
  if (!rule.messageExpression) return failure(node, rule, undefined);
  try {
    return failure(node, rule, usableMessage(run.programs.get(rule.messageExpression)!.run(variables, run.budget)));
  } catch (error) {
    if (!(error instanceof CostExceeded)) throw error;
    run.stopped = true;
    const detail = "no further validation rules will be run due to call cost exceeds limit for messageExpression: ";
    return { ...failure(node, { ...rule, reason: undefined }, detail + quote(rule.messageExpression)), plain: tooCostly };
  }
}

function checkRule(run: RuleRun, node: ValueNode, rule: CelRule, self: Slot, oldSelf: Slot | undefined): void {
  const program = run.programs.get(rule.rule)!;
  const isTransition = isTransitionRule(run, rule);
  if (isTransition && oldSelf === undefined && !rule.optionalOldSelf) return;
  const plainOld = oldSelf ?? new CelError("no such attribute(s): oldSelf");
  const result = program.run([self, rule.optionalOldSelf ? optionalOf(oldSelf, node.old) : plainOld], run.budget);
  if (result === true) return;

  if (result instanceof Undecidable) run.verdict.unchecked.push({ field: formatField(node.at), rule: rule.rule, why: result.message });
  else if (result instanceof CelError) {
    const detail =
      result instanceof NoSuchOverload
        ? `'${result.message}': call arguments did not match a supported operator, function or macro signature for rule: ${nameOf(rule)}`
        : `${result.message} evaluating rule: ${nameOf(rule)}`;
    reportProblem(run, node, detail, { plain: plainEvaluationError(result, nameOf(rule)), rule: rule.rule });
  } else {
    // A `messageExpression` always gets the plain oldSelf, even when its rule has `optionalOldSelf`.
    const error = explainFailure(run, node, rule, [self, plainOld]);
    (!isTransition && ratchets(node) ? run.verdict.warnings : run.verdict.errors).push(error);
  }
}

function checkNode(run: RuleRun, node: ValueNode, rules: CelRule[]): void {
  const schema = node.parent ? node.schema : asResourceSchema(node.schema);
  const self = fromTypedJson(node.value, schema);
  // A `messageExpression` can read oldSelf only if some rule on this node reads it.
  const hasOld = node.old !== undefined && node.old !== null && rules.some((rule) => isTransitionRule(run, rule));
  const oldSelf = hasOld ? fromTypedJson(node.old!, schema) : undefined;
  for (const rule of rules) {
    try {
      checkRule(run, node, rule, self, oldSelf);
    } catch (error) {
      if (!(error instanceof CostExceeded)) throw error;
      reportProblem(
        run,
        node,
        `'${error.message}': no further validation rules will be run due to call cost exceeds limit for rule: ${nameOf(rule)}`,
        { plain: tooCostly, rule: rule.rule },
      );
      run.stopped = true;
    }
    if (run.stopped) return;
    if (run.budget.remaining >= 0) continue;
    run.stopped = true;
    return reportProblem(
      run,
      node,
      "validation failed due to running out of cost budget, no further validation rules will be run",
      tooCostly,
    );
  }
}

function visit(run: RuleRun, node: ValueNode): void {
  const { value, old, schema, at } = node;
  if (value === null || run.stopped) return;
  const rules = schema["x-kubernetes-validations"];
  if (rules?.length) checkNode(run, node, rules);

  if (Array.isArray(value) && schema.items && run.relevant.has(schema.items)) {
    const oldItem = oldItems(old, schema);
    value.forEach((item, index) =>
      visit(run, { value: item, old: oldItem?.(item), schema: schema.items!, at: childPath(at, index), parent: node }),
    );
  } else if (isJsonObject(value)) {
    for (const key of Object.keys(value)) {
      const property = propertySchema(schema, key);
      const field = property ?? mapValueSchema(schema);
      if (!field || !run.relevant.has(field)) continue;
      visit(run, { value: value[key]!, old: oldField(old, key), schema: field, at: childPath(at, key, !property), parent: node });
    }
  }
}

/** The parts of an embedded resource's metadata that rules cannot see. */
function hiddenMetadata(schema: Schema): Schema[] {
  if (!schema["x-kubernetes-embedded-resource"]) return [];
  const visible = propertySchema(asResourceSchema(schema), "metadata")!;
  const declared = Object.entries(propertySchema(schema, "metadata")?.properties ?? {});
  return declared.filter(([key]) => !propertySchema(visible, key)).map(([, field]) => field);
}

/** The server silently skips the rules that it has no CEL type for: those in hidden metadata, and those below a node without a type. */
function relevantNodes(root: Schema): Set<Schema> {
  const nodes = allSchemas(root);
  const hidden = new Set(nodes.flatMap((node) => (node.type || node === root ? hiddenMetadata(node) : childSchemas(node))));
  const relevant = new Set<Schema>();
  for (const node of nodes.toReversed()) {
    if (hidden.has(node)) continue;
    if (node["x-kubernetes-validations"]?.length || childSchemas(node).some((child) => relevant.has(child))) relevant.add(node);
  }
  return relevant;
}

/** Undefined when the server would run none of the schema's rules. */
export async function compileRules(schema: Schema): Promise<CheckRules | undefined> {
  const relevant = relevantNodes(schema);
  if (!relevant.has(schema)) return undefined;
  const rules = [...relevant].flatMap((node) => node["x-kubernetes-validations"] ?? []);
  const programs = await compileAll(
    rules.flatMap(({ rule, messageExpression }) => [rule, messageExpression || []].flat()),
    ["self", "oldSelf"],
  );
  return (verdict, object, old) => {
    visit({ verdict, programs, relevant, budget: { remaining: costLimits.request } }, { value: object, old, schema, at: undefined });
  };
}
