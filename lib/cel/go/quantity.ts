// The syntax of a Kubernetes quantity, such as 1.5Gi or 100m.

export interface QuantityParts {
  isNegative: boolean;
  /** The digits before and after the point, as they are written. */
  written: string;
  fraction: string;
  /** The suffix multiplies by two to the `doublings`, or by ten to the `power`. */
  doublings: number;
  power: number;
  /** Whether the suffix is an exponent such as `e3`. */
  isScientific: boolean;
}

export const decimalSuffixes = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
export const binarySuffixes = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/** Returns the API server's message when the text is not a quantity. */
export function splitQuantity(text: string): QuantityParts | string {
  const parts = text && /^([+-]?)(\d*)(?:\.(\d*))?([eEinumkKMGTP]*[-+]?\d*)$/.exec(text);
  if (!parts) return "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";
  const [, sign, written = "", fraction = "", suffix = ""] = parts;
  const doublings = (binarySuffixes.indexOf(suffix) + 1) * 10;
  const named = doublings ? 0 : decimalSuffixes.includes(suffix) ? (decimalSuffixes.indexOf(suffix) - 3) * 3 : undefined;
  if (named === undefined && !/^[eE][+-]?\d{1,18}$/.test(suffix)) return "unable to parse quantity's suffix";
  return {
    isNegative: sign === "-",
    written,
    fraction,
    doublings,
    power: named ?? Number(suffix.slice(1)),
    isScientific: named === undefined,
  };
}
