// The API server's estimate for one call: what it costs at most, and how large its result can be.
import type { Overload } from "./declarations";
import type { Expr } from "./expand";
import type { Type } from "./types";

export interface Size {
  min: number;
  max: number;
}

/** The server counts in 64 bits, and stops at the top. A size that it cannot tell is that large. */
export const unknownSize: Size = { min: 0, max: 2 ** 64 };

export const upTo = (max: number): Size => ({ min: 0, max: Math.min(max, unknownSize.max) });
export const either = (left: Size, right: Size): Size => ({ min: Math.min(left.min, right.min), max: Math.max(left.max, right.max) });

export interface Argument {
  expr: Expr;
  type: Type;
  size: Size;
  /** The greatest size of an item, if this is a list. */
  itemSize(): number;
}

export interface CallCost {
  cost: number;
  size?: Size;
}

/** A method's receiver is its first argument. Undefined stands for a cost of 1. */
type Estimator = (args: [Argument, Argument, Argument], overload: Overload) => CallCost | undefined;

const reading = (length: number, times = 1): number => Math.ceil(length * (times * 0.1));
const matching = (text: Argument, pattern: Argument): number => reading(text.size.max + 1) * Math.ceil(pattern.size.max * 0.25);
const takesText = ({ params }: Overload, index = 0): boolean => /^(string|bytes)$/.test(params[index]!.name);

const parsing: Estimator = ([text]) => ({ cost: reading(text.size.max) });
const rewriting: Estimator = ([{ size }]) => ({ cost: reading(size.max), size });
const comparing: Estimator = ([left, right]) => ({ cost: reading(Math.min(left.size.max, right.size.max)) });

const equating: Estimator = (args, overload) => {
  const [left, right] = args;
  if (left.type.name !== right.type.name) return comparing(args, overload);
  if (/^(IP|CIDR|Quantity|Semver)$/.test(left.type.name)) return undefined;
  if (left.type.name === "Format") return { cost: reading(64) };
  if (left.type.name === "URL") return right.size === unknownSize ? undefined : { cost: reading(right.size.max) };
  return comparing(args, overload);
};

const adding: Estimator = ([left, right], overload) => {
  const size = { ...upTo(left.size.max + right.size.max), min: left.size.min + right.size.min };
  return takesText(overload) ? { cost: reading(size.max), size } : overload.result.name === "list" ? { cost: 1, size } : undefined;
};

const scanning: Estimator = ([{ type, size, itemSize }]) => {
  const [item] = type.params;
  if (!item) return { cost: reading(size.max) };
  return { cost: size.max * (1 + (/^(string|bytes)$/.test(item.name) ? reading(itemSize()) : 0)) };
};

const replacing: Estimator = ([{ size: text }, { size: old }, { size: fresh }]) => {
  const longest =
    old.min === 0 ? (text.max + 1) * fresh.max + text.max : fresh.max <= old.min ? text.max : Math.ceil(text.max / old.min) * fresh.max;
  return { cost: reading(text.max, 2), size: upTo(longest) };
};

const splitting: Estimator = ([text, , limit]) => {
  const written = limit?.expr.kind === "literal" ? Number(BigInt.asUintN(64, limit.expr.value as bigint)) : undefined;
  return { cost: reading(text.size.max, 2), size: upTo(written ?? text.size.max) };
};

const joining: Estimator = ([list, separator]) => {
  const items = list.type.params.length > 0 ? list.size.max * list.itemSize() : 0;
  const size = upTo(items + (separator?.size.max ?? 0) * Math.max(list.size.max - 1, 0));
  return { cost: reading(size.max), size };
};

function inRange(baseCost: number): Estimator {
  return ([, other], overload) => ({ cost: baseCost + (takesText(overload, 1) ? reading(other.size.max) : 0) });
}

function ofSets(passes: number): Estimator {
  return ([left, right]) => ({ cost: upTo(left.size.max * right.size.max).max * passes + 1 });
}

const estimatorsByNames: [names: string, Estimator][] = [
  ["_&&_ _||_", () => ({ cost: 0 })],
  ["_?_:_", ([, then, otherwise]) => ({ cost: 0, size: either(then.size, otherwise.size) })],
  ["_==_", equating],
  ["_!=_", comparing],
  ["_<_ _<=_ _>_ _>=_", (args, overload) => (takesText(overload) ? comparing(args, overload) : undefined)],
  ["_+_", adding],
  ["@in", ([, list], { params }) => (params[1]!.name === "list" ? { cost: list.size.max } : undefined)],
  ["bytes", ([{ size }], { params }) => (params[0]!.name === "string" ? { cost: reading(size.max), size: upTo(size.max * 4) } : undefined)],
  ["string", ([{ size }], { params }) => (params[0]!.name === "bytes" ? { cost: reading(size.max), size: upTo(size.max) } : undefined)],
  ["strings.quote", ([{ size }]) => ({ cost: reading(size.max), size: { ...upTo(size.max * 2 + 2), min: size.min + 2 } })],
  ["startsWith endsWith", ([, affix]) => ({ cost: reading(affix.size.max) })],
  ["contains", ([text, part]) => ({ cost: reading(text.size.max) * reading(part.size.max) })],
  ["matches", ([text, pattern], { isMethod }) => (isMethod ? { cost: matching(text, pattern) } : undefined)],
  ["find findAll", ([text, pattern]) => ({ cost: matching(text, pattern), size: upTo(text.size.max) })],
  ["format cidr isIP isCIDR quantity isQuantity semver isSemver", parsing],
  ["ip", (args, overload) => (overload.isMethod ? undefined : parsing(args, overload))],
  ["ip.isCanonical", ([text]) => ({ cost: reading(text.size.max, 2) })],
  ["url lowerAscii upperAscii substring trim", rewriting],
  ["isSorted sum max min indexOf lastIndexOf", scanning],
  ["replace", replacing],
  ["split", splitting],
  ["join", joining],
  ["containsIP", inRange(4)],
  ["containsCIDR", inRange(7)],
  ["validate", ([, text]) => ({ cost: reading(text.size.max) * 32 })],
  ["sets.contains sets.intersects", ofSets(1)],
  ["sets.equivalent", ofSets(2)],
];

const estimators = new Map(estimatorsByNames.flatMap(([names, estimator]) => names.split(" ").map((name) => [name, estimator])));

/** Without the cost of the arguments themselves. */
export function estimateCall(name: string, overload: Overload, args: Argument[]): CallCost {
  return estimators.get(name)?.(args as Parameters<Estimator>[0], overload) ?? { cost: 1 };
}
