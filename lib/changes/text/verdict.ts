// The API server's verdict, as sentences.
import type { FieldError, Verdict } from "@/lib/model/verdict";

/** The API server calls the resource as a whole `<nil>`. */
const isField = (field: string): boolean => field !== "" && field !== "<nil>";

export function describeError({ field, plain }: FieldError): string {
  return isField(field) ? `${field}: ${plain}` : plain;
}

export function describeUnchecked({ unchecked }: Verdict): string[] {
  return [...new Set(unchecked.map(({ field, why }) => `Not checked${isField(field) ? ` (${field})` : ""}: ${why}`))];
}
