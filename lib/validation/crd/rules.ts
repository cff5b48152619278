// Compiles a schema's CEL rules against the types of its fields, and prices them.
import { checkExpression } from "@/lib/cel/check";
import type { Checked } from "@/lib/cel/check/checker";
import { laterFunctions } from "@/lib/cel/check/declarations";
import { CheckError } from "@/lib/cel/check/problems";
import { typeOfSchema, type SchemaType } from "@/lib/cel/check/schema-types";
import { printType, typeNamed } from "@/lib/cel/check/types";
import { escapeProperty } from "@/lib/cel/field-names";
import type { CelRule } from "@/lib/model/crd";
import type { FieldError, Unchecked } from "@/lib/model/verdict";
import { fieldError, invalid } from "../errors";
import { childPath, formatField, type FieldPath } from "../field-path";
import type { CrdError } from "./contract";
import { priced, type PricedExpression } from "./rule-costs";
import { rulesOf } from "./rule-fields";
import { explainProblem } from "./rule-messages";
import { lineageOf, type SchemaNode } from "./schema-nodes";

export interface CompiledRules {
  errors: CrdError[];
  unchecked: Unchecked[];
  expressions: PricedExpression[];
}

const selfTypes = new WeakMap<SchemaNode, SchemaType | undefined>();

/** Below a node that has rules, the server takes each type from its parent's. That matters for metadata, which it declares anew. */
function selfTypeOf(node: SchemaNode): SchemaType | undefined {
  if (selfTypes.has(node)) return selfTypes.get(node);
  const { parent, name, schema, location } = node;
  const inherits = parent && lineageOf(parent).some((above) => above.schema["x-kubernetes-validations"]);
  const outer = inherits ? selfTypeOf(parent) : undefined;
  const inherited = name === undefined ? outer?.params.at(-1) : outer?.fields?.get(escapeProperty(name));
  const type = inherits && !outer ? undefined : (inherited ?? typeOfSchema(schema, location));
  selfTypes.set(node, type);
  return type;
}

function compileExpression(
  compiled: CompiledRules,
  rule: CelRule,
  key: "rule" | "messageExpression",
  self: SchemaType,
  ruleAt: FieldPath,
): Checked | undefined {
  const [source, at, isRule] = [rule[key]!, childPath(ruleAt, key), key === "rule"];
  const checked = checkExpression(source, { self, oldSelf: rule.optionalOldSelf ? typeNamed("optional", self) : self });
  if (checked instanceof CheckError) {
    const { problem, message } = checked;
    if (problem.code === "unsupported") {
      compiled.unchecked.push({ field: formatField(at), rule: source, why: `The expression is not understood here. ${problem.detail}.` });
    } else {
      const advice = isRule || /['"]|self/.test(source) ? "" : " For fixed text, use message.";
      const error = invalid(
        at,
        source,
        `${isRule ? "" : `${key} `}compilation failed: ${message}`,
        explainProblem(problem, source) + advice,
      );
      const isLater = problem.code === "unknown-function" && laterFunctions.has(problem.name);
      compiled.errors.push({ ...error, waiver: isLater ? source : undefined });
    }
    return undefined;
  }
  const type = checked.typeOf(checked.root);
  if (type.name === (isRule ? "bool" : "string")) return checked;
  const [detail, wanted, mend] = isRule
    ? ["cel expression must evaluate to a bool", "true or false", "Compare the value with something."]
    : ["messageExpression must evaluate to a string", "text", "Use format(), as in 'at most %d'.format([self.max])."];
  compiled.errors.push(invalid(at, source, detail, `Must give ${wanted}, but this gives a value of type ${printType(type)}. ${mend}`));
  return undefined;
}

function transitionErrors(node: SchemaNode, rule: CelRule, at: FieldPath, usesOldSelf: boolean): FieldError[] {
  if (!usesOldSelf) {
    const [detail, plain] = [
      "may not be set if oldSelf is not used in rule",
      "Remove optionalOldSelf, since the rule does not use oldSelf.",
    ];
    return rule.optionalOldSelf === undefined ? [] : [invalid(childPath(at, "optionalOldSelf"), rule.optionalOldSelf, detail, plain)];
  }
  const list = lineageOf(node).findLast(({ via, parent }) => via === "items" && parent!.schema["x-kubernetes-list-type"] !== "map")?.parent;
  if (!list) return [];
  const detail = `oldSelf cannot be used on the uncorrelatable portion of the schema within ${formatField(list.at)}`;
  const plain = `The items of ${list.location} cannot be paired with their old values. Give it x-kubernetes-list-type: map and keys, or move the rule up to the list.`;
  return [invalid(childPath(at, "rule"), rule.rule, detail, plain)];
}

function untypedError({ at, location }: SchemaNode): FieldError {
  const message = "Internal error: internal error: failed to construct type information for x-kubernetes-validations rules";
  const plain = `A rule needs to know the type of its value. Give a type to ${location || "the root"}, to its items and to what holds it.`;
  return fieldError(
    childPath(at, "x-kubernetes-validations"),
    "InternalError",
    `${message}: unable to convert structural schema to CEL declarations`,
    plain,
  );
}

export function compileRulesOf(nodes: SchemaNode[]): CompiledRules {
  const compiled: CompiledRules = { errors: [], unchecked: [], expressions: [] };
  for (const node of nodes.filter(({ schema }) => schema["x-kubernetes-validations"])) {
    const self = selfTypeOf(node);
    if (!self) compiled.errors.push(untypedError(node));
    for (const [rule, at] of self ? rulesOf(node) : []) {
      const checked = compileExpression(compiled, rule, "rule", self!, at);
      if (!checked) continue;
      compiled.errors.push(...transitionErrors(node, rule, at, checked.variables.has("oldSelf")));
      compiled.expressions.push(priced(checked, self!, node, childPath(at, "rule")));
      const message = rule.messageExpression && compileExpression(compiled, rule, "messageExpression", self!, at);
      if (message) compiled.expressions.push(priced(message, self!, node, childPath(at, "messageExpression")));
    }
  }
  return compiled;
}
