import { spend } from "../cost";
import { splitQuantity } from "../go/quantity";
import { CelObject, attempt, fail, noSuchOverload, type Value } from "../values";
import { comparisons, type Library } from "./overloads";

const fitsInt64 = (value: bigint): boolean => BigInt.asIntN(64, value) === value;

/**
 * The value is `digits` times ten to the `exponent`. The API server keeps a quantity either in an int64 or as a big decimal. It counts as
 * an integer only in the first form and with no negative exponent, so "1.0", "1000m" and "1.5Gi" are not integers.
 */
class Quantity extends CelObject {
  readonly type = "kubernetes.Quantity";

  constructor(
    readonly digits: bigint,
    readonly exponent: number,
    readonly isBig = false,
  ) {
    super();
  }

  /** The digits at a smaller exponent. */
  at(exponent: number): bigint {
    return this.digits * powerOfTen(this.exponent - exponent);
  }

  equals(other: Value): boolean {
    return other instanceof Quantity && !(other instanceof Sum) ? compare(this, other) === 0 : noSuchOverload();
  }
}

/** The server cannot take the result of `add` or `sub` as the right side of `==`. */
class Sum extends Quantity {}

/** A huge exponent would take minutes, so its cost is charged before the work is done. */
function powerOfTen(exponent: number): bigint {
  spend(Math.floor(exponent / 100) ** 2);
  return 10n ** BigInt(exponent);
}

function compare(left: Quantity, right: Quantity): number {
  const exponent = Math.min(left.exponent, right.exponent);
  return Math.sign(Number(left.at(exponent) - right.at(exponent)));
}

const maxBinary = new Quantity(2n ** 63n - 1n, 0, true);

/** Big decimals are rounded away from zero, to billionths. */
function roundedUp(digits: bigint, exponent: number): Quantity {
  if (exponent >= -9) return new Quantity(digits * powerOfTen(exponent + 9), -9, true);
  const unit = powerOfTen(-9 - exponent);
  return new Quantity((digits + unit - 1n) / unit, -9, true);
}

function parse(text: string): Quantity {
  const parts = splitQuantity(text);
  if (typeof parts === "string") return fail(parts);
  spend(Math.floor(text.length / 100) ** 2);
  const { isNegative, written, fraction, doublings, power } = parts;
  const whole = written.replace(/^0+/, "") || "0";
  const [digits, exponent] = [BigInt(whole + fraction) << BigInt(doublings), power - fraction.length];
  const isShort = doublings ? !fraction && whole.length + doublings * 0.3 <= 14 : whole.length + fraction.length <= 18;
  const isSmall = isShort && exponent >= -9;
  if (!isSmall && !written && !fraction) fail("unable to parse numeric part of quantity");
  const size = isSmall ? new Quantity(digits, exponent) : roundedUp(digits, exponent);
  const capped = doublings && compare(size, maxBinary) > 0 ? maxBinary : size;
  return isNegative ? negated(capped) : capped;
}

function negated({ digits, exponent, isBig }: Quantity): Quantity {
  return new Quantity(-digits, exponent, isBig);
}

function add(left: Quantity, right: Quantity): Quantity {
  const isBig = left.isBig || right.isBig;
  const alone = right.digits === 0n ? left : left.digits === 0n ? right : undefined;
  if (alone && !isBig) return new Sum(alone.digits, alone.exponent);
  const exponent = Math.min(left.exponent, right.exponent);
  const terms = [left.at(exponent), right.at(exponent)] as const;
  return new Sum(terms[0] + terms[1], exponent, isBig || ![...terms, terms[0] + terms[1]].every(fitsInt64));
}

function integerOf(quantity: Quantity): bigint | undefined {
  const value = quantity.isBig || quantity.exponent < 0 ? undefined : quantity.at(0);
  return value !== undefined && fitsInt64(value) ? value : undefined;
}

export const quantities: Library = {
  "quantity(string)": parse,
  "isQuantity(string)": (text: string) => attempt(parse, text) instanceof Quantity,
  "sign(kubernetes.Quantity)": ({ digits }: Quantity) => BigInt(Math.sign(Number(digits))),
  "kubernetes.Quantity isInteger()": (quantity: Quantity) => integerOf(quantity) !== undefined,
  "kubernetes.Quantity asInteger()": (quantity: Quantity) => integerOf(quantity) ?? fail("cannot convert value to integer"),
  "kubernetes.Quantity asApproximateFloat()": ({ digits, exponent }: Quantity) => Number(digits) * Number(`1e${exponent}`),
  "kubernetes.Quantity add(kubernetes.Quantity)": add,
  "kubernetes.Quantity add(int)": (left: Quantity, right: bigint) => add(left, new Quantity(right, 0)),
  "kubernetes.Quantity sub(kubernetes.Quantity)": (left: Quantity, right: Quantity) => add(left, negated(right)),
  "kubernetes.Quantity sub(int)": (left: Quantity, right: bigint) => add(left, new Quantity(-right, 0)),
  ...comparisons("kubernetes.Quantity", compare),
};
