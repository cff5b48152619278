// Gives each part of an expression a type and each call its overloads, or throws a CheckError for the first part that has none.
import { isReservedWord } from "../field-names";
import { typeOf } from "../values";
import { functions, laterFunctions, typeOfTypeName, type Overload } from "./declarations";
import { accumulator, childrenOf, type Call, type Element, type Expr, type Loop, type Select } from "./expand";
import { CheckError } from "./problems";
import { Inference, bool, dyn, isDyn, isSameType, isVariable, mostGeneral, printType, typeNamed, type Type } from "./types";

export interface Checked {
  root: Expr;
  typeOf(expr: Expr): Type;
  /** More than one overload fits a call when an argument's type is known only at run time. */
  overloads: Map<Expr, Overload[]>;
  /** The names of the variables that the expression reads. */
  variables: Set<string>;
}

type Scope = ReadonlyMap<string, Type>;

/** Each link of a chain such as `.map(a, {a: a})` doubles its type. */
const maxTypeParts = 500;
const countParts = ({ params }: Type): number => params.reduce((count, param) => count + countParts(param), 1);

/** `a.b.c` as text. */
function qualifiedName(expr: Expr): string | undefined {
  if (expr.kind === "name") return expr.name;
  const prefix = expr.kind === "select" && expr.mode === "plain" ? qualifiedName(expr.operand) : undefined;
  return prefix && `${prefix}.${(expr as Select).field}`;
}

function fieldOf(type: Type, name: string): Type {
  if (type.name === "map") return type.params[1]!;
  if (isDyn(type) || isVariable(type)) return dyn;
  const field = type.fields?.get(name) ?? (isReservedWord(name) ? type.fields?.get(`__${name}__`) : undefined);
  if (field) return field;
  const message = type.fields ? `undefined field '${name}'` : `type '${printType(type)}' does not support field selection`;
  throw new CheckError(message, { code: "unknown-field", name, on: type });
}

class Checker {
  readonly inference = new Inference();
  readonly types = new Map<Expr, Type>();
  readonly overloads = new Map<Expr, Overload[]>();
  readonly variables = new Set<string>();

  check(expr: Expr, scope: Scope): Type {
    const type = this.infer(expr, scope);
    if (countParts(type) > maxTypeParts) throw new RangeError("a type is too large");
    this.types.set(expr, type);
    return type;
  }

  private infer(expr: Expr, scope: Scope): Type {
    switch (expr.kind) {
      case "literal":
        return typeNamed(expr.value === null ? "null" : typeOf(expr.value));
      case "name": {
        const type = scope.get(expr.name) ?? typeOfTypeName(expr.name);
        if (!type) throw new CheckError(`undeclared reference to '${expr.name}'`, { code: "unknown-variable", name: expr.name });
        this.variables.add(expr.name);
        return type;
      }
      case "select":
        return this.inferSelect(expr, scope);
      case "call":
        return this.inferCall(expr, scope);
      case "list":
        return typeNamed("list", this.join(expr.elements.map((element) => this.inferElement(element, scope))));
      case "map": {
        const keys = this.join(expr.entries.map(({ key }) => this.check(key, scope)));
        return typeNamed("map", keys, this.join(expr.entries.map((entry) => this.inferElement(entry, scope))));
      }
      case "bind":
        return this.inference.resolve(this.check(expr.body, new Map(scope).set(expr.variable, this.check(expr.value, scope))));
      case "loop":
        return this.inferLoop(expr, scope);
    }
  }

  private join(types: Type[]): Type {
    if (types.length === 0) return this.inference.newVariable();
    return types.reduce((joined, type) => (this.inference.unify([joined], [type]) ? mostGeneral(joined, type) : dyn));
  }

  private inferElement({ value, isOptional }: Element, scope: Scope): Type {
    const found = this.check(value, scope);
    if (!isOptional || isDyn(found)) return found;
    if (found.name === "optional") return found.params[0]!;
    const expected = typeNamed("optional", found);
    throw new CheckError(`expected type '${printType(expected)}' but found '${printType(found)}'`, {
      code: "not-optional",
      expected,
      found,
    });
  }

  private inferSelect(expr: Select, scope: Scope): Type {
    const name = qualifiedName(expr);
    const namedType = name && typeOfTypeName(name);
    if (namedType) {
      // From here on, a type's name is one name and not a chain of fields.
      Object.assign(expr, { kind: "name", name });
      return namedType;
    }
    const operand = this.inference.resolve(this.check(expr.operand, scope));
    const holder = operand.name === "optional" ? operand.params[0]! : operand;
    if (isVariable(holder)) this.inference.unify([dyn], [holder]);
    const field = fieldOf(holder, expr.field);
    if (expr.mode === "has") return bool;
    return holder !== operand || expr.mode === "optional" ? typeNamed("optional", field) : field;
  }

  private instantiate({ params, result }: Overload): Type[] {
    const fresh = new Map(["A", "B"].map((name) => [name, this.inference.newVariable()]));
    const copy = (type: Type): Type => fresh.get(type.name) ?? typeNamed(type.name, ...type.params.map(copy));
    return [result, ...params].map(copy);
  }

  private inferCall(expr: Call, scope: Scope): Type {
    // A library's name wins over a variable's, as in `all(ip, ip.isCanonical(ip))`.
    const inLibrary = expr.target && `${qualifiedName(expr.target)}.${expr.name}`;
    if (inLibrary && (functions.has(inLibrary) || laterFunctions.has(inLibrary)))
      Object.assign(expr, { name: inLibrary, target: undefined });
    const { name } = expr;
    const isMethod = expr.target !== undefined;
    const candidates = functions.get(name);
    if (!candidates) throw new CheckError(`undeclared reference to '${name}'`, { code: "unknown-function", name });

    const given = childrenOf(expr).map((part) => this.check(part, scope));
    const fitting: Overload[] = [];
    let joined: Type | undefined;
    for (const overload of candidates.filter((candidate) => candidate.isMethod === isMethod)) {
      const [declared, ...params] = this.instantiate(overload);
      if (!this.inference.unify(given, params)) continue;
      fitting.push(overload);
      const result = this.inference.resolve(declared!);
      joined = !joined || isSameType(joined, result) ? result : dyn;
    }
    this.overloads.set(expr, fitting);
    if (joined) return joined;
    const types = given.map((type) => this.inference.resolve(type, dyn));
    const message = `found no matching overload for '${name}' applied to '(${types.map(printType).join(", ")})'`;
    throw new CheckError(message, { code: "no-overload", name, isMethod, types });
  }

  private variableTypes(range: Type, count: number): Type[] {
    if (range.name === "map") return range.params;
    if (range.name === "list") return count === 2 ? [typeNamed("int"), ...range.params] : range.params;
    if (this.inference.unify([dyn], [range]) && (isDyn(range) || isVariable(range))) return [dyn, dyn];
    const message = `expression of type '${printType(range)}' cannot be range of a comprehension (must be list, map, or dynamic)`;
    throw new CheckError(message, { code: "not-iterable", found: range });
  }

  private inferLoop({ range, variables, start, condition, step, result }: Loop, scope: Scope): Type {
    const types = this.variableTypes(this.inference.resolve(this.check(range, scope)), variables.length);
    const gathered = this.check(start, scope);
    const outer = new Map(scope).set(accumulator, gathered);
    const inner = new Map([...outer, ...variables.map((name, index) => [name, types[index]!] as const)]);
    this.check(condition, inner);
    this.inference.unify([gathered], [this.check(step, inner)]);
    return this.inference.resolve(this.check(result, outer));
  }
}

/** This rewrites the qualified names in the expression. */
export function checkTypes(root: Expr, variables: Record<string, Type>): Checked {
  const checker = new Checker();
  checker.check(root, new Map(Object.entries(variables)));
  const { inference, types, overloads } = checker;
  return { root, overloads, variables: checker.variables, typeOf: (expr) => inference.resolve(types.get(expr)!, dyn) };
}
