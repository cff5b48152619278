import { trimSpace } from "@/lib/cel/go/print";
import { binarySuffixes, decimalSuffixes, splitQuantity, type QuantityParts } from "@/lib/cel/go/quantity";

/** An amount is counted in billionths, which is as fine as a quantity gets. */
export const unit = 1_000_000_000n;
const milli = unit / 1000n;
const maxBinary = (2n ** 63n - 1n) * unit;

/** No real amount comes near this many digits, and the work on a larger one would have no bound. */
const maxDigits = 1000;

export function quantityProblem(text: string): string | undefined {
  const parts = splitQuantity(trimSpace(text));
  return typeof parts === "string" ? parts : undefined;
}

function amountOfParts({ isNegative, written, fraction, doublings, power }: QuantityParts): bigint {
  const [whole, part] = [written.replace(/^0+/, "").slice(0, maxDigits), fraction.slice(0, maxDigits)];
  const digits = BigInt(whole + part) << BigInt(doublings);
  const shift = Math.max(Math.min(power, maxDigits), -3 * maxDigits) - part.length + 9;
  const scale = 10n ** BigInt(Math.abs(shift));
  const size = shift >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return (isNegative ? -1n : 1n) * (doublings && size > maxBinary ? maxBinary : size);
}

function print(amount: bigint, { doublings, isScientific }: QuantityParts): string {
  if (amount === 0n) return "0";
  let [digits, steps] = [amount, 0];
  if (doublings && amount % unit === 0n && (amount < 0n ? -amount : amount) >= 1024n * unit) {
    for (digits /= unit; digits % 1024n === 0n; digits /= 1024n) steps++;
    return `${digits}${binarySuffixes[steps - 1] ?? ""}`;
  }
  for (; digits % 1000n === 0n && (isScientific || steps < decimalSuffixes.length - 1); digits /= 1000n) steps++;
  return `${digits}${isScientific && steps !== 3 ? `e${(steps - 3) * 3}` : decimalSuffixes[steps]}`;
}

const partsOf = (quantity: string): QuantityParts => splitQuantity(trimSpace(quantity)) as QuantityParts;

/** The functions below take a valid quantity. */
export function amountOf(quantity: string): bigint {
  return amountOfParts(partsOf(quantity));
}

/** The form in which the API server stores it: 0.5 becomes 500m, and 1024Mi becomes 1Gi. */
export function canonicalQuantity(quantity: string): string {
  if (/^[1-9]\d{0,2}(?:[mkMG]|[KMGT]i)?$/.test(quantity)) return quantity;
  const parts = partsOf(quantity);
  return print(amountOfParts(parts), parts);
}

/** The API server rounds each amount of a resource away from zero, to thousandths. This modifies the list. */
export function roundResources(list: Record<string, string> | undefined): void {
  for (const [name, quantity] of Object.entries(list ?? {})) {
    if (!/[nue]/.test(quantity)) continue;
    const amount = amountOf(quantity);
    list![name] = print(((amount + (amount < 0n ? 1n - milli : milli - 1n)) / milli) * milli, partsOf(quantity));
  }
}

/** The amount as a quantity in the same style as `like`. */
export function printAmount(amount: bigint, like: string): string {
  return print(amount, partsOf(like));
}
