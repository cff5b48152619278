// The API server's budgets for the estimated cost of rules, and which limits in the schema would bring a rule within them.
import type { Checked } from "@/lib/cel/check/checker";
import { estimateCost } from "@/lib/cel/check/estimate";
import { maxRequestBytes, type SchemaType } from "@/lib/cel/check/schema-types";
import type { FieldError } from "@/lib/model/verdict";
import { forbidden } from "../errors";
import { toPath, type FieldPath } from "../field-path";
import { joinWords } from "../plain-messages";
import { lineageOf, type SchemaNode } from "./schema-nodes";

const budgets = { expression: 10_000_000, schema: 100_000_000 };

export interface PricedExpression {
  at: FieldPath;
  /** For all the values that it runs on. */
  cost: number;
  mend(): string;
}

/** A limit on the size of the values at a location. Without a value, the schema lacks it. */
type Limit = NonNullable<SchemaType["limit"]> & { location: string };

/** The limits on the lists and maps around a node, which decide how often its rules run. */
function enclosingLimits(node: SchemaNode): Limit[] {
  return lineageOf(node)
    .slice(1)
    .flatMap(({ schema, location }): Limit[] => {
      if (schema.type === "array") return [{ keyword: "maxItems", value: schema.maxItems, location }];
      const isMap = schema.type === "object" && schema.additionalProperties !== undefined;
      return isMap ? [{ keyword: "maxProperties", value: schema.maxProperties, location }] : [];
    });
}

/** Without a limit on each of them, a rule runs on as many of its shortest values as fit in a request. */
function runsOf(limits: Limit[], self: SchemaType): number {
  if (limits.some(({ value }) => value === undefined)) return Math.floor(maxRequestBytes / (self.minBytes + 1));
  return limits.reduce((runs, { value }) => runs * Math.max(value!, 0), 1);
}

/** The limits whose size the estimate depends on. A limit that is only read, as by `size()`, is not among them. */
function limitsBehind(checked: Checked, self: SchemaType): Limit[] {
  const read = new Set<SchemaType>();
  const least = estimateCost(checked, self, (type) => (read.add(type), type.limit ? 1 : type.maxSize));
  const costWith = (kept: SchemaType[]): number =>
    estimateCost(checked, self, (type) => (type.limit && !kept.includes(type) ? 1 : type.maxSize));
  const cost = costWith([...read]);
  const matters = (type: SchemaType): boolean => costWith([type]) > least || costWith([...read].filter((other) => other !== type)) < cost;
  return [...read].filter((type) => type.limit && matters(type)).map(({ limit, location }) => ({ ...limit!, location }));
}

function mendFor(checked: Checked, self: SchemaType, enclosing: Limit[]): string {
  if (estimateCost(checked, self, () => 1) > budgets.expression) {
    const cause = "Kubernetes cannot tell how large one of its values can be, such as the result of string(), orValue() or split().";
    return `${cause} Work on the fields themselves, and build text with format(), as in 'at most %d'.format([self.max]).`;
  }
  const limits = [...enclosing.toReversed(), ...limitsBehind(checked, self)];
  const lacking = limits.filter(({ value }) => value === undefined).map(({ keyword, location }) => `${keyword} to ${location}`);
  if (lacking.length > 0) return `Add ${joinWords(lacking, "and")}.`;
  const present = limits.map(({ keyword, location }) => `${keyword} of ${location}`);
  return present.length > 0 ? `Lower ${joinWords(present, "or")}, or simplify it.` : "Simplify it.";
}

/** The server counts a `messageExpression` once, however often its rule runs. */
export function priced(checked: Checked, self: SchemaType, node: SchemaNode, at: FieldPath): PricedExpression {
  const enclosing = at?.step === "rule" ? enclosingLimits(node) : [];
  return { at, cost: estimateCost(checked, self) * runsOf(enclosing, self), mend: () => mendFor(checked, self, enclosing) };
}

function overBudget(at: FieldPath, subject: string, factor: number, plain: (times: string) => string): FieldError {
  const exact = factor > 100 ? "more than 100" : factor.toFixed(factor < 1.5 ? 6 : 1);
  const advice = "try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared";
  const times = factor < 1.5 ? String(Math.ceil(factor * 100) / 100) : exact;
  return forbidden(at, `${subject} exceeds budget by factor of ${exact}x (${advice})`, plain(times));
}

export function expressionCostErrors(expressions: PricedExpression[]): FieldError[] {
  return expressions
    .filter(({ cost }) => cost > budgets.expression)
    .map(({ at, cost, mend }) =>
      overBudget(at, `estimated ${at!.step} cost`, cost / budgets.expression, (times) => {
        return `On the largest values that the schema allows, this would cost ${times} times what Kubernetes accepts. ${mend()}`;
      }),
    );
}

/** The error is shown at the costliest expression. */
export function totalCostErrors(expressions: PricedExpression[], root: FieldPath): FieldError[] {
  const total = expressions.reduce((sum, { cost }) => sum + cost, 0);
  if (total <= budgets.schema) return [];
  const costliest = expressions.reduce((most, next) => (next.cost > most.cost ? next : most));
  const subject = "x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema";
  const error = overBudget(root, subject, total / budgets.schema, (times) => {
    return `Together, this version's rules would cost ${times} times what Kubernetes accepts, and this one most. ${costliest.mend()}`;
  });
  return [{ ...error, path: toPath(costliest.at) }];
}
