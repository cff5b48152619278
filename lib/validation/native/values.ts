// Checks of small values that several native kinds have.
import { deepEqual } from "fast-equals";
import { isJsonObject, type Path } from "@/lib/model/resource";
import type { Field } from "./field";
import { amountOf, quantityProblem } from "./quantity";
import { percentage, portName } from "./text-rules";

export const protocols = ["SCTP", "TCP", "UDP"];
export const maxInt32 = 2 ** 31 - 1;

export function checkPortNumber(port: number | undefined, at: Field): void {
  at.between(port, 1, 65535);
}

export function checkPort(port: number | string, at: Field): void {
  if (typeof port === "number") checkPortNumber(port, at);
  else at.matches(port, portName);
}

/** The number in a count or a percentage, and 0 for anything else. */
export function countOf(value: number | string | undefined): number {
  return typeof value === "string" ? (/^(?:\d+%|[-+]?\d+)$/.test(value) ? parseInt(value) : 0) : (value ?? 0);
}

export function checkCountOrPercentage(value: number | string | undefined, at: Field, { mayExceedAll = false } = {}): void {
  if (typeof value !== "string") return at.notNegative(value);
  at.matches(value, percentage);
  if (!mayExceedAll && value.endsWith("%") && countOf(value) > 100) at.invalid(value, "must not be greater than 100%");
}

const quantityField = /^(?:limits|requests|overhead|sizeLimit|divisor)$/;

/** Where two decoded values first differ. As in the API server, two ways to write one quantity are equal. */
export function firstDifference(one: unknown, other: unknown, holdsQuantities = false): Path | undefined {
  if (deepEqual(one, other)) return undefined;
  if (holdsQuantities && typeof one === "string" && typeof other === "string" && !quantityProblem(one) && !quantityProblem(other))
    return amountOf(one) === amountOf(other) ? undefined : [];
  const areLists = Array.isArray(one) && Array.isArray(other) && one.length === other.length;
  if (!areLists && !(isJsonObject(one) && isJsonObject(other))) return [];
  const [left, right] = [new Map(Object.entries(one)), new Map(Object.entries(other))];
  for (const key of new Set([...left.keys(), ...right.keys()])) {
    const path = firstDifference(left.get(key), right.get(key), holdsQuantities || quantityField.test(key));
    if (path) return [areLists ? Number(key) : key, ...path];
  }
  return undefined;
}

export const cannotChange = "This cannot change once the resource exists. Put it back, or create the resource under a new name.";

export function checkUnchanged(value: unknown, old: unknown, at: Field, detail = "field is immutable"): void {
  const path = firstDifference(value, old);
  if (path) at.unnamed(...path).invalid(value, detail, cannotChange);
}

/** Like `checkUnchanged`, for the kinds that answer with "Forbidden". */
export function forbidChange(value: unknown, old: unknown, at: Field, detail: string): void {
  const path = firstDifference(value, old);
  if (path) at.unnamed(...path).forbidden(detail, cannotChange);
}

export function without<Value extends object>(value: Value, ...keys: (keyof Value)[]): Partial<Value> {
  return Object.fromEntries(Object.entries(value).filter(([key]) => !keys.includes(key as keyof Value))) as Partial<Value>;
}
