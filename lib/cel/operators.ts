import { spend, spendOnText } from "./cost";
import { second, wholeSeconds } from "./go/time";
import { CelError, CelList, CelMap, Duration, Optional, Timestamp, Uint, noSuchOverload } from "./values";
import { compare, equals, fail, isOrdered, printKey, read, typeOf, type Value } from "./values";

export function int(value: bigint): bigint {
  return BigInt.asIntN(64, value) === value ? value : fail("integer overflow");
}

export function uint(value: bigint): Uint {
  return BigInt.asUintN(64, value) === value ? new Uint(value) : fail("unsigned integer overflow");
}

/** A timestamp must be between the years 1 and 9999. */
export function timestamp(sinceEpoch: bigint, offset = 0): Timestamp {
  const seconds = wholeSeconds(sinceEpoch);
  return seconds < -62_135_596_800n || seconds > 253_402_300_799n ? fail("timestamp overflow") : new Timestamp(sinceEpoch, offset);
}

export function timestampOfSeconds(seconds: bigint): Timestamp {
  return timestamp(seconds * second);
}

type Binary = (left: Value, right: Value) => Value;

const numeric = /^(u?int|double)$/;
const hasMethods = /^(string|google.*)$/;

/** The API server's message names the operator only when the left operand's type supports neither that operator nor any method. */
function mismatch(operator: string, left: Value, leftTypes: RegExp): never {
  return noSuchOverload(leftTypes.test(typeOf(left)) || hasMethods.test(typeOf(left)) ? undefined : operator);
}

function arithmetic(
  whole: (left: bigint, right: bigint) => bigint,
  real: ((left: number, right: number) => number) | undefined,
  otherwise: Binary,
): Binary {
  return (left, right) => {
    if (typeof left === "bigint" && typeof right === "bigint") return int(whole(left, right));
    if (typeof left === "number" && typeof right === "number" && real) return real(left, right);
    return left instanceof Uint && right instanceof Uint ? uint(whole(left.value, right.value)) : otherwise(left, right);
  };
}

function addOthers(left: Value, right: Value): Value {
  if (typeof left === "string" && typeof right === "string") {
    spendOnText(left.length + right.length);
    return left + right;
  }
  if (left instanceof CelList && right instanceof CelList) {
    spend((left.slots.length + right.slots.length) / 10);
    return left.concat(right);
  }
  if (left instanceof Uint8Array && right instanceof Uint8Array) {
    spendOnText(left.length + right.length);
    return Uint8Array.from([...left, ...right]);
  }
  if (left instanceof Duration && right instanceof Duration) return new Duration(int(left.value + right.value));
  if (left instanceof Timestamp && right instanceof Duration) return timestamp(left.value + right.value, left.offset);
  if (left instanceof Duration && right instanceof Timestamp) return timestamp(left.value + right.value, right.offset);
  return mismatch("_+_", left, /^(u?int|double|bytes|list)$/);
}

function subtractOthers(left: Value, right: Value): Value {
  if (left instanceof Timestamp && right instanceof Duration) return timestamp(left.value - right.value, left.offset);
  if ((left instanceof Timestamp && right instanceof Timestamp) || (left instanceof Duration && right instanceof Duration)) {
    return new Duration(int(left.value - right.value));
  }
  return mismatch("_-_", left, numeric);
}

function remainder(left: bigint, right: bigint): bigint {
  if (right === 0n) fail("modulus by zero");
  // The remainder overflows where the quotient would.
  if (right === -1n) int(-left);
  return left % right;
}

function ordering(operator: string, holds: (order: number) => boolean): Binary {
  return (left, right) => (isOrdered(left) ? holds(compare(left, right)) : noSuchOverload(`_${operator}_`));
}

export function contains({ slots }: CelList, wanted: Value): boolean {
  spend(slots.length);
  if (slots.some((slot) => !(slot instanceof CelError) && equals(slot, wanted))) return true;
  slots.forEach(read);
  return false;
}

function isIn(wanted: Value, collection: Value): boolean {
  if (collection instanceof CelList) return contains(collection, wanted);
  return collection instanceof CelMap ? lookUp(collection, wanted) !== undefined : noSuchOverload();
}

/** An error during the comparison makes the values count as different. */
function differs(left: Value, right: Value): boolean {
  try {
    return !equals(left, right);
  } catch (error) {
    if ((error as object).constructor === CelError) return true;
    throw error;
  }
}

export const binaryOperators = {
  "+": arithmetic(
    (a, b) => a + b,
    (a, b) => a + b,
    addOthers,
  ),
  "-": arithmetic(
    (a, b) => a - b,
    (a, b) => a - b,
    subtractOthers,
  ),
  "*": arithmetic(
    (a, b) => a * b,
    (a, b) => a * b,
    (left) => mismatch("_*_", left, numeric),
  ),
  "/": arithmetic(
    (a, b) => (b === 0n ? fail("division by zero") : a / b),
    (a, b) => a / b,
    (left) => mismatch("_/_", left, numeric),
  ),
  "%": arithmetic(remainder, undefined, (left) => mismatch("_%_", left, /^u?int$/)),
  "<": ordering("<", (order) => order < 0),
  "<=": ordering("<=", (order) => order <= 0),
  ">": ordering(">", (order) => order > 0),
  ">=": ordering(">=", (order) => order >= 0),
  "==": equals,
  "!=": differs,
  in: isIn,
} satisfies Record<string, Binary>;

export function negate(value: Value): Value {
  if (typeof value === "bigint") return int(-value);
  if (typeof value === "number") return -value;
  return value instanceof Duration ? new Duration(int(-value.value)) : mismatch("-_", value, /^bool$/);
}

export function asBool(value: Value): boolean {
  return typeof value === "boolean" ? value : noSuchOverload();
}

function indexIn(key: Value): number {
  if (typeof key === "bigint" || key instanceof Uint) return Number(printKey(key));
  if (typeof key !== "number") return fail(`unsupported index type '${typeOf(key)}' in list`);
  return Number.isInteger(key) ? key : fail(`unsupported index value ${printKey(key)} in list`);
}

/** Undefined when there is no such field, key or index. */
export function lookUp(container: Value, key: Value): Value | undefined {
  const slot = container instanceof CelMap ? container.find(key) : container instanceof CelList ? container.slots[indexIn(key)] : undefined;
  return slot === undefined ? undefined : read(slot);
}

/** `a.b` and `a[b]`. Once a step is optional, so are the steps after it. */
export function select(container: Value, key: Value, optional: boolean): Value {
  if (container instanceof Optional) return container.value === undefined ? container : select(container.value, key, true);
  const found = lookUp(container, key);
  if (optional) return new Optional(found);
  if (found !== undefined) return found;
  if (container instanceof CelList) return fail(`index out of bounds: ${printKey(key)}`);
  throw new CelError(`no such key: ${printKey(key)}`, printKey(key));
}
