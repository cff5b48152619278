// CEL's static types, and the inference that binds type variables.

export interface Type {
  /** A name that starts with `$` is a type variable. Each object in a schema has a name of its own. */
  name: string;
  params: Type[];
  /** Present for an object of a schema, by escaped name. */
  fields?: Map<string, Type>;
}

export const typeNamed = (name: string, ...params: Type[]): Type => ({ name, params });
export const dyn = typeNamed("dyn");
export const bool = typeNamed("bool");

export const isVariable = ({ name }: Type): boolean => name.startsWith("$");
export const isDyn = ({ name }: Type): boolean => name === "dyn";

export function isSameType(left: Type, right: Type): boolean {
  return left.name === right.name && left.params.every((param, index) => isSameType(param, right.params[index]!));
}

export function printType({ name, params, fields }: Type): string {
  if (fields) return "object";
  if (name.startsWith("$")) return "dyn";
  return params.length > 0 ? `${name}(${params.map(printType).join(", ")})` : name;
}

/** Null compares with objects, times and the libraries' types, but not with numbers, text or collections. */
function isNullable({ name }: Type): boolean {
  return !/^(bool|bytes|double|int|uint|string|list|map|type)$/.test(name);
}

function isAsGeneral(left: Type, right: Type): boolean {
  if (isDyn(left) || isVariable(left)) return true;
  if (left.name !== right.name) return false;
  return left.name === "type" || left.params.every((param, index) => isAsGeneral(param, right.params[index]!));
}

export function mostGeneral(left: Type, right: Type): Type {
  return isAsGeneral(left, right) ? left : right;
}

/** What is known so far about the type variables of one expression. */
export class Inference {
  private readonly bindings = new Map<string, Type>();
  private undo: [name: string, earlier: Type | undefined][] = [];
  private variables = 0;

  newVariable(): Type {
    return typeNamed(`$${this.variables++}`);
  }

  /** Whether each type fits its counterpart. Variables are bound only if all of them do. */
  unify(types: Type[], counterparts: Type[]): boolean {
    this.undo = [];
    if (this.allFit(types, counterparts)) return true;
    for (const [name, earlier] of this.undo.reverse()) {
      if (earlier) this.bindings.set(name, earlier);
      else this.bindings.delete(name);
    }
    return false;
  }

  /** Replaces bound variables, and with `unbound` the others too. */
  resolve(type: Type, unbound?: Type): Type {
    const bound = this.bindings.get(type.name);
    if (bound) return this.resolve(bound, unbound);
    if (isVariable(type)) return unbound ?? type;
    return type.params.length > 0 ? typeNamed(type.name, ...type.params.map((param) => this.resolve(param, unbound))) : type;
  }

  private allFit(types: Type[], counterparts: Type[]): boolean {
    return types.length === counterparts.length && types.every((type, index) => this.fits(type, counterparts[index]!));
  }

  private fits(left: Type, right: Type): boolean {
    if (isVariable(right)) {
      if (this.bind(right, left)) return true;
      if (this.bindings.has(right.name)) return false;
    }
    if (isVariable(left)) return this.bind(left, right);
    if (isDyn(left) || isDyn(right)) return true;
    if (left.name === "null") return isNullable(right);
    if (right.name === "null") return isNullable(left);
    return left.name === right.name && (left.name === "type" || this.allFit(left.params, right.params));
  }

  private bind(variable: Type, type: Type): boolean {
    const earlier = this.bindings.get(variable.name);
    if (isSameType(variable, type) || (earlier && isSameType(earlier, type))) return true;
    if (earlier && !this.fits(type, earlier)) return false;
    const widened = earlier ? mostGeneral(type, earlier) : type;
    if (this.occursIn(variable, widened)) return earlier !== undefined;
    this.undo.push([variable.name, earlier]);
    this.bindings.set(variable.name, widened);
    return true;
  }

  private occursIn(variable: Type, type: Type): boolean {
    const bound = this.bindings.get(type.name);
    return type.name === variable.name || (bound ? [bound] : type.params).some((part) => this.occursIn(variable, part));
  }
}
