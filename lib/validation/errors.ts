// Builds errors with the reasons and wording of the API server.
import { printJson, printValue, quote } from "@/lib/cel/go/print";
import type { FieldError } from "@/lib/model/verdict";
import { formatField, toPath, type FieldPath } from "./field-path";

/** A plain sentence, alone or with the facts that let a program tell what sort of error it is. */
export type Explanation = string | Pick<FieldError, "plain" | "code" | "expectedType" | "rule">;

export function fieldError(place: FieldPath, reason: string, message: string, plain: Explanation): FieldError {
  return { field: formatField(place), reason, message, path: toPath(place), ...(typeof plain === "string" ? { plain } : plain) };
}

export function printBadValue(value: unknown): string {
  return typeof value === "string" ? quote(value) : typeof value === "number" ? printValue(value) : printJson(value);
}

export function invalid(place: FieldPath, value: unknown, detail: string, plain: Explanation): FieldError {
  return fieldError(place, "FieldValueInvalid", `Invalid value: ${printBadValue(value)}: ${detail}`, plain);
}

export function required(place: FieldPath, detail?: string): FieldError {
  return fieldError(place, "FieldValueRequired", detail ? `Required value: ${detail}` : "Required value", "This field is required.");
}

export function unsupported(place: FieldPath, value: unknown, allowed: unknown[], plain: string): FieldError {
  const listed = allowed.map((choice) => quote(typeof choice === "string" ? choice : printJson(choice))).join(", ");
  return fieldError(place, "FieldValueNotSupported", `Unsupported value: ${printBadValue(value)}: supported values: ${listed}`, plain);
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

export function tooLong(place: FieldPath, limit: number, plain: string): FieldError {
  return fieldError(place, "FieldValueTooLong", `Too long: may not be more than ${counted(limit, "byte")}`, plain);
}

export function tooMany(place: FieldPath, count: number, limit: number, plain: string): FieldError {
  return fieldError(place, "FieldValueTooMany", `Too many: ${count}: must have at most ${counted(limit, "item")}`, plain);
}

/** An error in decoding, which the API server answers with status 400 before it validates anything. */
export function badRequest(place: FieldPath, message: string, plain: Explanation): FieldError {
  return fieldError(place, "BadRequest", message, plain);
}

export function withoutRepeats(errors: FieldError[]): FieldError[] {
  if (errors.length < 2) return errors;
  return [...new Map(errors.map((error) => [`${error.field}\n${error.message}`, error])).values()];
}
