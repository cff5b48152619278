// Expands macros into the loops that the API server checks and prices, and operators into calls.
import { nodesIn, optionalElement, type Node } from "../syntax";
import { Uint, type Value } from "../values";
import { CheckError } from "./problems";

export interface Element {
  value: Expr;
  isOptional: boolean;
}

export type Call = { kind: "call"; name: string; target?: Expr; args: Expr[] };
export type Select = { kind: "select"; operand: Expr; field: string; mode: "plain" | "optional" | "has" };
export type Loop = { kind: "loop"; range: Expr; variables: string[]; start: Expr; condition: Expr; step: Expr; result: Expr };

export type Expr =
  | { kind: "literal"; value: Value }
  | { kind: "name"; name: string }
  | { kind: "list"; elements: Element[] }
  | { kind: "map"; entries: (Element & { key: Expr })[] }
  | { kind: "bind"; variable: string; value: Expr; body: Expr }
  | Call
  | Select
  | Loop;

/** The variable in which a loop gathers its result. */
export const accumulator = "@result";

const literal = (value: Value): Expr => ({ kind: "literal", value });
const named = (name: string): Expr => ({ kind: "name", name });
const call = (name: string, ...args: Expr[]): Expr => ({ kind: "call", name, args });
const listOf = (...values: Expr[]): Expr => ({ kind: "list", elements: values.map((value) => ({ value, isOptional: false })) });
const soFar = (): Expr => named(accumulator);

type LoopParts = Pick<Loop, "start" | "step"> & Partial<Pick<Loop, "condition" | "result">>;
type Macro = (body: Expr, variable: string) => LoopParts;

const onlyIf = (filter: Expr, step: Expr): Expr => call("_?_:_", filter, step, soFar());
const all: Macro = (body) => ({ start: literal(true), condition: call("@not_strictly_false", soFar()), step: call("_&&_", soFar(), body) });
const exists: Macro = (body) => ({
  start: literal(false),
  condition: call("@not_strictly_false", call("!_", soFar())),
  step: call("_||_", soFar(), body),
});
const existsOne: Macro = (body) => ({
  start: literal(0n),
  step: onlyIf(body, call("_+_", soFar(), literal(1n))),
  result: call("_==_", soFar(), literal(1n)),
});
const toList: Macro = (body) => ({ start: listOf(), step: call("_+_", soFar(), listOf(body)) });
const filter: Macro = (body, variable) => ({ start: listOf(), step: onlyIf(body, toList(named(variable), variable).step) });
const toMap: Macro = (body, key) => ({ start: { kind: "map", entries: [] }, step: call("@mapInsert", soFar(), named(key), body) });
const toEntries: Macro = (body) => ({ start: { kind: "map", entries: [] }, step: call("@mapInsert", soFar(), body) });

/** Maps a name and a number of arguments to how many of them are variables, and to the loop. A spare argument is a filter. */
const macros = new Map<string, [variables: number, expand: Macro]>([
  ["all/2", [1, all]],
  ["all/3", [2, all]],
  ["exists/2", [1, exists]],
  ["exists/3", [2, exists]],
  ["exists_one/2", [1, existsOne]],
  ["exists_one/3", [2, existsOne]],
  ["existsOne/3", [2, existsOne]],
  ["filter/2", [1, filter]],
  ["map/2", [1, toList]],
  ["map/3", [1, toList]],
  ["transformList/3", [2, toList]],
  ["transformList/4", [2, toList]],
  ["transformMap/3", [2, toMap]],
  ["transformMap/4", [2, toMap]],
  ["transformMapEntry/3", [2, toEntries]],
  ["transformMapEntry/4", [2, toEntries]],
]);

export const macroNames = [...new Set([...macros.keys()].map((key) => key.split("/")[0]!))];

function variablesOf(macro: string, nodes: Node[]): string[] {
  const names = new Set(nodes.flatMap((node) => (node.op === "id" && node.args !== "__result__" ? node.args : [])));
  if (names.size === nodes.length) return [...names];
  const wanted = nodes.length === 1 ? "a name for its variable" : "two different names for its variables";
  throw new CheckError("argument must be a simple name", { code: "syntax", detail: `${macro}() must start with ${wanted}` });
}

const isOptionalMap = (node: Node): boolean => node.op === "rcall" && /^opt(Flat)?Map$/.test(node.args[0]);

function expandOptionalMap(name: string, receiver: Node, [variable, body]: Node[]): Expr {
  // The receiver is expanded twice, so each link of a chain doubles the work.
  if (nodesIn(receiver).filter(isOptionalMap).length > 10) {
    throw new CheckError("too many optional maps", { code: "unsupported", detail: "It has more than ten calls of optMap() in a chain" });
  }
  const method = (methodName: string): Expr => ({ kind: "call", name: methodName, target: expand(receiver), args: [] });
  const mapped: Expr = { kind: "bind", variable: variablesOf(name, [variable!])[0]!, value: method("value"), body: expand(body!) };
  return call("_?_:_", method("hasValue"), name === "optMap" ? call("optional.of", mapped) : mapped, call("optional.none"));
}

function expandMethod(name: string, receiver: Node, nodes: Node[]): Expr {
  if ((name === "optMap" || name === "optFlatMap") && nodes.length === 2) return expandOptionalMap(name, receiver, nodes);
  const macro = macros.get(`${name}/${nodes.length}`);
  if (!macro) return { kind: "call", name, target: expand(receiver), args: nodes.map(expand) };
  const variables = variablesOf(name, nodes.slice(0, macro[0]));
  const [body, condition] = nodes.slice(macro[0]).map(expand).reverse();
  const parts = macro[1](body!, variables[0]!);
  const step = condition ? onlyIf(condition, parts.step) : parts.step;
  return { kind: "loop", range: expand(receiver), variables, condition: literal(true), result: soFar(), ...parts, step };
}

function expandHas(node: Node): Expr {
  if (node.op === ".") return { kind: "select", operand: expand(node.args[0]), field: node.args[1], mode: "has" };
  throw new CheckError("invalid argument to has() macro", { code: "syntax", detail: "has() takes one field, as in has(self.name)" });
}

function integer(value: bigint): Expr {
  if (value === BigInt.asIntN(64, value)) return literal(value);
  throw new CheckError("invalid int literal", { code: "syntax", detail: `${value} does not fit in 64 bits` });
}

/** The syntax tree has no node for parentheses, so they are looked for in the text from `from` on. */
function isParenthesised({ input, start, end }: Node, from: number): boolean {
  return input.slice(from, start).includes("(") && /^\s*(\)|\/\/)/.test(input.slice(end));
}

/** Refuses what the parser takes and CEL's grammar does not. */
function checkGrammar(node: Node): void {
  const refuse = (detail: string): never => {
    throw new CheckError("Syntax error: mismatched input", { code: "syntax", detail });
  };
  if (node.op === "?:" && node.args[1].op === "?:" && !isParenthesised(node.args[1], node.args[0].end)) {
    refuse("A conditional between ? and : needs parentheses");
  }
  const last = node.op === "call" ? node.args[1].at(-1) : node.op === "rcall" ? node.args[2].at(-1) : undefined;
  if (last && /^[\s)]*,/.test(node.input.slice(last.end, node.end))) refuse("Remove the comma after the last argument");
}

/** Kubernetes reads a sign as a part of its number, and drops a doubled operator without checking its operand. */
function expandUnary({ op, args: operand, start, input }: Extract<Node, { op: "!_" | "-_" }>): Expr {
  if (input.slice(start, operand.start).includes("(")) return call(op, expand(operand));
  if (operand.op === op) return expand(operand.args);
  if (op === "-_" && operand.op === "value" && typeof operand.args === "bigint") return integer(-operand.args);
  if (op === "-_" && operand.op === "value" && typeof operand.args === "number") return literal(-operand.args);
  return call(op, expand(operand));
}

const operatorName = (op: string): string => (op === "in" ? "@in" : `_${op}_`);

/** The parser binds `<` more tightly than `==`, but in CEL they are equals: `a == b < c` is `(a == b) < c`. */
function expandEquality(op: string, left: Expr, afterLeft: number, right: Node): Expr {
  const isRelation = right.op === "<" || right.op === "<=" || right.op === ">" || right.op === ">=" || right.op === "in";
  if (!isRelation || isParenthesised(right, afterLeft)) return call(operatorName(op), left, expand(right));
  return call(operatorName(right.op), expandEquality(op, left, afterLeft, right.args[0]), expand(right.args[1]));
}

export function expand(node: Node): Expr {
  checkGrammar(node);
  switch (node.op) {
    case "value": {
      const value = node.args;
      if (typeof value === "bigint") return integer(value);
      return literal(typeof value === "object" && value && !(value instanceof Uint8Array) ? new Uint(value.value) : value);
    }
    case "id":
      return named(node.args);
    case ".":
    case ".?":
      return { kind: "select", operand: expand(node.args[0]), field: node.args[1], mode: node.op === "." ? "plain" : "optional" };
    case "[]":
    case "[?]": {
      const optional = optionalElement(node.args[1]);
      return call(optional ? "_[?_]" : "_[_]", expand(node.args[0]), expand(optional ?? node.args[1]));
    }
    case "list":
      return {
        kind: "list",
        elements: node.args.map((item) => ({ value: expand(optionalElement(item) ?? item), isOptional: Boolean(optionalElement(item)) })),
      };
    case "map":
      return {
        kind: "map",
        entries: node.args.map(([key, value]) => {
          return { key: expand(optionalElement(key) ?? key), value: expand(value), isOptional: Boolean(optionalElement(key)) };
        }),
      };
    case "call":
      return node.args[0] === "has" && node.args[1].length === 1
        ? expandHas(node.args[1][0]!)
        : call(node.args[0], ...node.args[1].map(expand));
    case "rcall":
      return expandMethod(...node.args);
    case "?:":
      return call("_?_:_", ...node.args.map(expand));
    case "!_":
    case "-_":
      return expandUnary(node);
    case "==":
    case "!=":
      return expandEquality(node.op, expand(node.args[0]), node.args[0].end, node.args[1]);
    default:
      return call(operatorName(node.op), ...node.args.map(expand));
  }
}

export function childrenOf(expr: Expr): Expr[] {
  switch (expr.kind) {
    case "literal":
    case "name":
      return [];
    case "select":
      return [expr.operand];
    case "call":
      return expr.target ? [expr.target, ...expr.args] : expr.args;
    case "list":
      return expr.elements.map(({ value }) => value);
    case "map":
      return expr.entries.flatMap(({ key, value }) => [key, value]);
    case "bind":
      return [expr.value, expr.body];
    case "loop":
      return [expr.range, expr.start, expr.condition, expr.step, expr.result];
  }
}
