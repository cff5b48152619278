// The API server's verdict, as sentences.
import { isField, type Verdict } from "@/lib/model/verdict";

export function describeUnchecked({ unchecked }: Verdict): string[] {
  return [...new Set(unchecked.map(({ field, why }) => `Not checked${isField(field) ? ` (${field})` : ""}: ${why}`))];
}
