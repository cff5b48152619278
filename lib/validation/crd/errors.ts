import type { FieldError } from "@/lib/model/verdict";

/** The server validates a CRD in an older form, and names fields as they were there. The path stays that of the document. */
export function renamed<Error extends FieldError>(errors: Error[], written: string, internal: string): Error[] {
  const rename = (text: string): string => text.replaceAll(written, internal);
  return errors.map((error) => ({ ...error, field: rename(error.field), message: rename(error.message) }));
}
