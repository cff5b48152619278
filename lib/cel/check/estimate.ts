// Estimates the most that an expression can cost. The API server refuses a rule by this figure, so its oddities are kept.
import { countCodePoints } from "../go/print";
import { either, estimateCall, unknownSize, upTo, type Argument, type Size } from "./call-costs";
import type { Checked } from "./checker";
import { accumulator, type Call, type Expr, type Loop, type Select } from "./expand";
import type { SchemaType } from "./schema-types";
import type { Type } from "./types";

/**
 * The steps from a variable to a value. The server keeps them in a Go slice, so a longer path reuses spare room in the same array:
 * after `item.a.all(x, x in item.b)` has been priced, the path of `item.a` ends in `b`.
 */
interface ValuePath {
  steps: string[];
  length: number;
}

function extended({ steps, length }: ValuePath = { steps: [], length: 0 }, step: string): ValuePath {
  const roomy = length < steps.length ? steps : [...steps, ...Array<string>(length || 1).fill("")];
  roomy[length] = step;
  return { steps: roomy, length: length + 1 };
}

/** The sizes within a list or map that the expression itself builds. */
interface Entries {
  isList: boolean;
  key: Size;
  value: Size;
}

/** What is known about the value of a variable, or of a part of the expression. */
interface Facts {
  path?: ValuePath;
  size?: Size;
  /** For a variable. It counts only if its path leads to no size. */
  assumedSize?: Size;
  entries?: Entries;
}

type Estimate = Facts & { cost: number; type: Type };
type Scope = ReadonlyMap<string, Facts>;

const exactly = (size: number): Size => ({ min: size, max: size });

function isScalar({ name, params }: Type): boolean {
  return name === "optional" ? isScalar(params[0]!) : /^(bool|double|duration|int|timestamp|uint)$/.test(name);
}

function eitherEntries(left: Entries | undefined, right: Entries | undefined): Entries | undefined {
  return left && right && { ...left, key: either(left.key, right.key), value: either(left.value, right.value) };
}

function totalCost(parts: Estimate[]): number {
  return parts.reduce((sum, { cost }) => sum + cost, 0);
}

class Estimator {
  constructor(
    private readonly checked: Checked,
    private readonly self: SchemaType,
    private readonly maxSizeOf: (type: SchemaType) => number,
  ) {}

  estimate(expr: Expr, scope: Scope): Estimate {
    const facts = this.factsOf(expr, scope);
    return { ...facts, cost: upTo(facts.cost).max, type: this.checked.typeOf(expr) };
  }

  /** The server takes the first step of every path for `self`, whatever it is. */
  private sizeAt(path: ValuePath | undefined, ...more: string[]): Size | undefined {
    let type = path && this.self;
    for (const step of [...(path?.steps.slice(1, path.length) ?? []), ...more]) {
      if (step === "@keys") type = type?.name === "map" ? type.params[0] : undefined;
      else type = step === "@items" || step === "@values" ? type?.params.at(-1) : type?.fields?.get(step);
    }
    return type && upTo(this.maxSizeOf(type));
  }

  private knownSize(value: Omit<Estimate, "cost">): Size | undefined {
    return (value.size ??= this.sizeAt(value.path)) ?? (isScalar(value.type) ? exactly(1) : value.assumedSize);
  }

  private sizeOf(value: Estimate): Size {
    return this.knownSize(value) ?? unknownSize;
  }

  /** The size is taken at once, before another path can overwrite this one. */
  private measure(expr: Expr, scope: Scope): Estimate & Argument {
    const value = this.estimate(expr, scope);
    return { ...value, expr, size: this.sizeOf(value), itemSize: () => (this.sizeAt(value.path, "@items") ?? unknownSize).max };
  }

  private factsOf(expr: Expr, scope: Scope): Facts & { cost: number } {
    const widest = (parts: Argument[]): Size => (parts.length > 0 ? parts.map(({ size }) => size).reduce(either) : exactly(0));
    switch (expr.kind) {
      case "literal": {
        const { value } = expr;
        return {
          cost: 0,
          size: exactly(typeof value === "string" ? countCodePoints(value) : value instanceof Uint8Array ? value.length : 1),
        };
      }
      case "name":
        return { cost: 1, ...(scope.get(expr.name) ?? { path: extended(undefined, expr.name) }) };
      case "select":
        return this.ofSelect(expr, scope);
      case "call":
        return this.ofCall(expr, scope);
      case "list": {
        const items = expr.elements.map(({ value }) => this.measure(value, scope));
        return {
          cost: 10 + totalCost(items),
          size: exactly(items.length),
          entries: { isList: true, key: exactly(1), value: widest(items) },
        };
      }
      case "map": {
        const keys = expr.entries.map(({ key }) => this.measure(key, scope));
        const values = expr.entries.map(({ value }) => this.measure(value, scope));
        const entries = { isList: false, key: widest(keys), value: widest(values) };
        return { cost: 30 + totalCost([...keys, ...values]), size: exactly(keys.length), entries };
      }
      case "bind": {
        const value = this.estimate(expr.value, scope);
        const body = this.estimate(expr.body, new Map(scope).set(expr.variable, this.asVariable(value)));
        // The server binds a name with a loop over an empty list, and charges for the list.
        return { cost: 10 + value.cost + body.cost, size: this.knownSize(body), entries: body.entries };
      }
      case "loop":
        return this.ofLoop(expr, scope);
    }
  }

  private asVariable(value: Estimate): Facts {
    return { path: value.path, entries: value.entries, assumedSize: this.knownSize(value) };
  }

  private ofSelect({ operand, field, mode }: Select, scope: Scope): Facts & { cost: number } {
    const { cost, type, path } = this.estimate(operand, scope);
    if (mode !== "plain") return { cost: cost + Number(mode === "optional") };
    return { cost: cost + Number(type.name === "map" || type.fields !== undefined), path: extended(path, field) };
  }

  private ofCall(call: Call, scope: Scope): Facts & { cost: number } {
    const { name } = call;
    if (name === "dyn") {
      const value = this.estimate(call.args[0]!, scope);
      return { cost: 1 + value.cost, size: this.knownSize(value), entries: value.entries };
    }
    const args = call.args.map((argument) => this.measure(argument, scope));
    if (call.target) args.unshift(this.measure(call.target, scope));
    const [first, second, third] = args;
    const result: Omit<Estimate, "cost"> = { type: this.checked.typeOf(call) };
    let [cost, size] = [0, undefined as Size | undefined];
    for (const overload of this.checked.overloads.get(call)!) {
      const own = estimateCall(name, overload, args);
      cost = Math.max(cost, own.cost);
      size = size && own.size ? either(size, own.size) : (size ?? own.size);
      const container = name === "_[_]" && overload.params[0]!.name;
      if (container === "list" || container === "map") {
        size = first!.entries?.value;
        result.path = extended(first!.path, container === "list" ? "@items" : "@values");
      }
      size ??= this.knownSize(result);
    }
    const facts = { path: result.path, size: size ?? result.size };
    if (name === "_?_:_") {
      return { ...facts, cost: first!.cost + Math.max(second!.cost, third!.cost), entries: eitherEntries(second!.entries, third!.entries) };
    }
    return { ...facts, cost: cost + totalCost(args), entries: name === "_+_" ? eitherEntries(first!.entries, second!.entries) : undefined };
  }

  private ofLoop(loop: Loop, scope: Scope): Facts & { cost: number } {
    const [range, start] = [this.estimate(loop.range, scope), this.estimate(loop.start, scope)];
    const isList = range.entries?.isList ?? range.type.name === "list";
    const variable = (part: "key" | "value"): Facts => {
      const step = part === "key" ? (isList ? "@indices" : "@keys") : isList ? "@items" : "@values";
      return { path: extended(range.path, step), assumedSize: range.entries?.[part] };
    };
    const outer = new Map(scope).set(accumulator, this.asVariable(start));
    const inner = new Map(outer);
    const [first, second] = loop.variables;
    inner.set(first!, variable(isList && !second ? "value" : "key"));
    if (second) inner.set(second, variable("value"));

    const [condition, step] = [this.estimate(loop.condition, inner), this.estimate(loop.step, inner)];
    const once = totalCost([range, start, this.estimate(loop.result, outer)]);
    const count = this.sizeOf(range);
    const cost = once + count.max * (condition.cost + step.cost);
    return loop.start.kind === "literal" ? { cost, size: start.size } : { cost, size: count, entries: step.entries };
  }
}

/** `maxSizeOf` lets a caller see which sizes the estimate reads, and try others. */
export function estimateCost(checked: Checked, self: SchemaType, maxSizeOf = (type: SchemaType): number => type.maxSize): number {
  return new Estimator(checked, self, maxSizeOf).estimate(checked.root, new Map()).cost;
}
