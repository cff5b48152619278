import type { FieldError } from "@/lib/model/verdict";
import { fieldError, required } from "../errors";
import type { FieldPath } from "../field-path";

export function forbidden(at: FieldPath, detail: string, plain: string): FieldError {
  return fieldError(at, "FieldValueForbidden", `Forbidden: ${detail}`, plain);
}

export function missing(at: FieldPath, detail: string | undefined, plain: string): FieldError {
  return { ...required(at, detail), plain };
}

/** The server validates a CRD in an older form, and names fields as they were there. The path stays that of the document. */
export function renamed<Error extends FieldError>(errors: Error[], written: string, internal: string): Error[] {
  const rename = (text: string): string => text.replaceAll(written, internal);
  return errors.map((error) => ({ ...error, field: rename(error.field), message: rename(error.message) }));
}
