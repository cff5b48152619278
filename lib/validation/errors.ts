// Builds errors with the reasons and wording of the API server.
import { printJson, printValue, quote } from "@/lib/cel/go/print";
import { distinctBy } from "@/lib/model/grouped-by";
import type { FieldError } from "@/lib/model/verdict";
import { counted } from "@/lib/model/words";
import { formatField, toPath, type FieldPath } from "./field-path";

/** A plain sentence, alone or with the facts that let a program tell what sort of error it is. */
export type Explanation = string | Pick<FieldError, "plain" | "code" | "expectedType" | "rule" | "pattern">;

export function fieldError(at: FieldPath, reason: string, message: string, plain: Explanation): FieldError {
  return { field: formatField(at), reason, message, path: toPath(at), ...(typeof plain === "string" ? { plain } : plain) };
}

export function printBadValue(value: unknown): string {
  return typeof value === "string" ? quote(value) : typeof value === "number" ? printValue(value) : printJson(value);
}

export function invalid(at: FieldPath, value: unknown, detail: string, plain: Explanation): FieldError {
  return fieldError(at, "FieldValueInvalid", `Invalid value: ${printBadValue(value)}: ${detail}`, plain);
}

export function required(at: FieldPath, detail?: string, plain = "This field is required."): FieldError {
  return fieldError(at, "FieldValueRequired", detail ? `Required value: ${detail}` : "Required value", plain);
}

export function forbidden(at: FieldPath, detail: string, plain: string): FieldError {
  return fieldError(at, "FieldValueForbidden", `Forbidden: ${detail}`, plain);
}

export function unsupported(at: FieldPath, value: unknown, allowed: unknown[], plain: string): FieldError {
  const listed = allowed.map((choice) => quote(typeof choice === "string" ? choice : printJson(choice))).join(", ");
  return fieldError(at, "FieldValueNotSupported", `Unsupported value: ${printBadValue(value)}: supported values: ${listed}`, plain);
}

export function tooLong(at: FieldPath, limit: number, plain: string): FieldError {
  return fieldError(at, "FieldValueTooLong", `Too long: may not be more than ${counted(limit, "byte")}`, plain);
}

export function tooMany(at: FieldPath, count: number, limit: number, plain: string): FieldError {
  return fieldError(at, "FieldValueTooMany", `Too many: ${count}: must have at most ${counted(limit, "item")}`, plain);
}

/** An error in decoding, which the API server answers with status 400 before it validates anything. */
export function badRequest(at: FieldPath, message: string, plain: Explanation): FieldError {
  return fieldError(at, "BadRequest", message, plain);
}

export function withoutRepeats(errors: FieldError[]): FieldError[] {
  if (errors.length < 2) return errors;
  return distinctBy(errors, (error) => `${error.field}\n${error.message}`);
}
