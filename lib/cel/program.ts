// Turns a parsed expression into closures. Types are checked only at run time, since Kubernetes type-checks an expression when storing it.
import { metered, spend, type Budget } from "./cost";
import { findFunction } from "./library";
import type { Library } from "./library/overloads";
import { attemptBool, macros, decidingError, type Frame, type Step } from "./macros";
import { asBool, binaryOperators, lookUp, negate, select } from "./operators";
import type { Regexes } from "./regex";
import { optionalElement, type Node, type Parsed } from "./syntax";
import {
  BuiltMap,
  CelError,
  CelList,
  CelObject,
  CelType,
  Duration,
  Optional,
  Uint,
  attempt,
  equals,
  read,
  noSuchOverload,
  type Slot,
  type Value,
} from "./values";

/** Takes the variables in the order in which they were declared. It returns a CelError as a value, and throws only CostExceeded. */
export type Program = (variables: Slot[], budget: Budget) => Slot;

interface Scope {
  names: string[];
  /** How many of the names are the program's own. The rest belong to comprehensions. */
  declared: number;
  regexes: Regexes;
  /** Functions beyond those of Kubernetes, such as Kyverno's. An environment that has them also has `cel.bind`. */
  added?: Library;
}

const typeNames =
  /^(bool|bytes|double|int|list|map|null_type|optional_type|string|type|uint|google\.protobuf\.(Duration|Timestamp)|net\.(IP|CIDR))$/;

/** `a.b.c` as text, unless it starts at a variable. */
function qualifiedName(node: Node, { names }: Scope): string | undefined {
  const parts: string[] = [];
  for (; node.op === "."; node = node.args[0]) parts.unshift(node.args[1]);
  return node.op === "id" && !names.includes(node.args) ? [node.args, ...parts].join(".") : undefined;
}

function startsAt(node: Node, name: string): boolean {
  return node.op === "rcall"
    ? startsAt(node.args[1], name)
    : node.op === "."
      ? startsAt(node.args[0], name)
      : node.op === "id" && node.args === name;
}

function constant(value: Value): Step {
  return () => value;
}

function compileLogic(operands: [Node, Node], decisive: boolean, scope: Scope): Step {
  const [left, right] = [compile(operands[0], scope), compile(operands[1], scope)];
  return (frame) => {
    const first = attemptBool(left, frame);
    if (first === decisive) return decisive;
    const second = attemptBool(right, frame);
    if (second === decisive || !(first instanceof CelError)) return read(second);
    throw second instanceof CelError ? decidingError(first, second) : first;
  };
}

/** An empty list from `map` has no item type here, so its sum takes the type of the other operand. */
function zeroLike(sum: Value, other: Value): Value {
  if (sum !== 0n) return sum;
  return other instanceof Duration ? new Duration(0n) : other instanceof Uint ? new Uint(0n) : typeof other === "number" ? 0 : sum;
}

function compileBinary(operator: keyof typeof binaryOperators, operands: [Node, Node], scope: Scope): Step {
  const [left, right, apply] = [compile(operands[0], scope), compile(operands[1], scope), binaryOperators[operator]];
  const [leftIsSum, rightIsSum] = operands.map((operand) => operand.op === "rcall" && operand.args[0] === "sum");
  // The API server replaces `x in []` with false, and never evaluates the left side.
  if (operator === "in" && operands[1].op === "list" && operands[1].args.length === 0) return constant(false);
  if (operator === "in" && operands[1].op === "list" && operands[1].args.every(({ op }) => op === "value")) {
    // The server makes a set of a list of literals, and charges nothing for a look-up.
    const { items } = right([]) as CelList;
    return (frame) => {
      const wanted = left(frame);
      spend(items.length / 100);
      return items.some((item) => equals(item, wanted));
    };
  }
  return (frame) => {
    const first = left(frame);
    const second = right(frame);
    spend(1);
    return apply(leftIsSum ? zeroLike(first, second) : first, rightIsSum ? zeroLike(second, first) : second);
  };
}

function compileSelect(container: Node, key: Step, optional: boolean, scope: Scope): Step {
  const operand = compile(container, scope);
  const startsChain = !/^[.[?]/.test(container.op);
  return (frame) => {
    const value = operand(frame);
    spend(1);
    // The API server forgets the schema of an optional at the start of a chain of selections, as in `list.first().name`.
    const isUnwrapped = startsChain && value instanceof Optional && value.value instanceof CelObject;
    return select(isUnwrapped ? new Optional((value.value as CelObject).withoutSchema()) : value, key(frame), optional);
  };
}

function asOptional(value: Value): Optional {
  return value instanceof Optional ? value : noSuchOverload();
}

/** An element marked with `?` that has no value gives undefined, and is left out. */
function compileElement(node: Node, isOptional: boolean, scope: Scope): (frame: Frame) => Value | undefined {
  const step = compile(node, scope);
  return isOptional ? (frame) => asOptional(step(frame)).value : step;
}

function compileList(nodes: Node[], scope: Scope): Step {
  const elements = nodes.map((node) => compileElement(optionalElement(node) ?? node, optionalElement(node) !== undefined, scope));
  const build = (frame: Frame): Value => new CelList(elements.map((element) => element(frame)).filter((item) => item !== undefined));
  if (nodes.every(({ op }) => op === "value")) return constant(build([]));
  return (frame) => (spend(10), build(frame));
}

function compileMap(nodes: [Node, Node][], scope: Scope): Step {
  const entries = nodes.map(([key, value]) => {
    return [compile(optionalElement(key) ?? key, scope), compileElement(value, optionalElement(key) !== undefined, scope)] as const;
  });
  return (frame) => {
    spend(entries.length);
    const map = new BuiltMap();
    for (const [keyOf, valueOf] of entries) {
      const [key, value] = [keyOf(frame), valueOf(frame)];
      if (value !== undefined) map.set(key, value);
    }
    return map;
  };
}

function compileHas([field, ...others]: Node[], scope: Scope): Step {
  if (field?.op !== "." || others.length > 0) throw new Error("has() takes one field, as in has(self.name)");
  const [operand, key] = [compile(field.args[0], scope), field.args[1]];
  return (frame) => {
    const value = operand(frame);
    const container = value instanceof Optional ? value.value : value;
    return container !== undefined && lookUp(container, key) !== undefined;
  };
}

function compileCall(name: string, isMethod: boolean, nodes: Node[], scope: Scope): Step {
  const steps = nodes.map((node) => compile(node, scope));
  const call = findFunction(name, isMethod, nodes.length, scope.regexes, scope.added);
  if (!call) throw new Error(`There is no function ${name}() that takes these arguments`);
  return (frame) => {
    const values = steps.map((step) => step(frame));
    spend(1);
    return call(values);
  };
}

function compileBind([variable, value, result]: Node[], scope: Scope): Step {
  if (variable?.op !== "id" || !value || !result) throw new Error("cel.bind() takes a name, its value and an expression");
  const [bound, body] = [compile(value, scope), compile(result, { ...scope, names: [...scope.names, variable.args] })];
  return (frame) => ((frame[scope.names.length] = attempt(bound, frame)), body(frame));
}

function compileMethod(name: string, receiver: Node, nodes: Node[], scope: Scope): Step {
  const namespace = qualifiedName(receiver, scope);
  if (namespace === "cel" && name === "bind" && scope.added) return compileBind(nodes, scope);
  if (namespace) return compileCall(`${namespace}.${name}`, false, nodes, scope);
  // A library's name wins over a variable's, as in `all(ip, ip.isCanonical(ip))`.
  if (receiver.op === "id" && findFunction(`${receiver.args}.${name}`, false, nodes.length, scope.regexes, scope.added)) {
    return compileCall(`${receiver.args}.${name}`, false, nodes, scope);
  }
  // The authorizer is Undecidable here, so a chain of its methods is too, and they need no implementation.
  if (startsAt(receiver, "authorizer") && scope.names.lastIndexOf("authorizer") < scope.declared) return compile(receiver, scope);

  const macro = macros.get(`${name}/${nodes.length}`);
  if (macro) {
    const [variables, build] = macro;
    const names = nodes.slice(0, variables).flatMap((node) => (node.op === "id" ? node.args : []));
    if (names.length < variables) throw new Error(`${name}() must start with the names of its variables`);
    const steps = nodes.slice(variables).map((node) => compile(node, { ...scope, names: [...scope.names, ...names] }));
    return build({ range: compile(receiver, scope), position: scope.names.length, variables, body: steps.pop()!, filter: steps.pop() });
  }
  if ((name === "or" || name === "orValue") && nodes.length === 1) {
    const [first, otherwise] = [compile(receiver, scope), compile(nodes[0]!, scope)];
    return (frame) => {
      const optional = first(frame);
      // When the receiver is not an optional, the API server returns it unchanged.
      if (!(optional instanceof Optional)) return optional;
      return optional.value === undefined ? otherwise(frame) : name === "or" ? optional : optional.value;
    };
  }
  return compileCall(name, true, [receiver, ...nodes], scope);
}

function compile(node: Node, scope: Scope): Step {
  const name = node.op === "id" || node.op === "." ? qualifiedName(node, scope) : undefined;
  if (name && typeNames.test(name)) return constant(new CelType(name));
  if (name) throw new Error(`There is no variable "${name.split(".")[0]}"`);

  switch (node.op) {
    case "value": {
      const literal = node.args;
      return constant(typeof literal === "object" && literal && !(literal instanceof Uint8Array) ? new Uint(literal.value) : literal);
    }
    case "id": {
      const position = scope.names.lastIndexOf(node.args);
      return (frame) => (spend(1), read(frame[position]!));
    }
    case ".":
    case ".?":
      return compileSelect(node.args[0], constant(node.args[1]), node.op === ".?", scope);
    case "[]":
    case "[?]": {
      const optional = optionalElement(node.args[1]);
      return compileSelect(node.args[0], compile(optional ?? node.args[1], scope), optional !== undefined, scope);
    }
    case "list":
      return compileList(node.args, scope);
    case "map":
      return compileMap(node.args, scope);
    case "call":
      return node.args[0] === "has" ? compileHas(node.args[1], scope) : compileCall(node.args[0], false, node.args[1], scope);
    case "rcall":
      return compileMethod(...node.args, scope);
    case "?:": {
      const [condition, then, otherwise] = node.args.map((part) => compile(part, scope)) as [Step, Step, Step];
      return (frame) => (asBool(condition(frame)) ? then(frame) : otherwise(frame));
    }
    case "&&":
    case "||":
      return compileLogic(node.args, node.op === "||", scope);
    case "!_":
    case "-_": {
      const [operand, apply] = [compile(node.args, scope), node.op === "-_" ? negate : (value: Value) => !asBool(value)];
      return (frame) => (spend(1), apply(operand(frame)));
    }
    default:
      return compileBinary(node.op, node.args, scope);
  }
}

/** Throws an Error when the expression uses a variable or a function that does not exist. */
export function compileProgram({ root }: Parsed, names: string[], regexes: Regexes, added?: Library): Program {
  const step = compile(root, { names, declared: names.length, regexes, added });
  return (variables, budget) => metered(budget, () => attempt(step, [...variables]));
}
