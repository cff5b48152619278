import { startsWith } from "@/lib/model/json-walk";
import { formatPath, type Path } from "@/lib/model/resource";
import type { FieldError, Verdict } from "@/lib/model/verdict";
import { isRulesSkippedNotice } from "./rules-skipped";

/**
 * The verdict on a resource with fields whose values Git does not tell, such as a variable from a Secret. What is wrong with the text that
 * stands in for such a value says nothing about the value, so the field is unchecked instead.
 */
export function withUnknownFields(verdict: Verdict, fields: Path[] = []): Verdict {
  if (fields.length === 0) return verdict;
  const restsOnUnknown = ({ path, rule, message }: FieldError): boolean =>
    fields.some((field) => startsWith(path, field) || (startsWith(field, path) && (rule !== undefined || message.includes("${"))));
  const why = "Its value is not in Git, so it is not checked.";
  return {
    ...verdict,
    errors: verdict.errors.filter((error) => !restsOnUnknown(error) && !isRulesSkippedNotice(error)),
    warnings: verdict.warnings.filter((warning) => !restsOnUnknown(warning)),
    unchecked: [...verdict.unchecked, ...fields.map((path) => ({ field: formatPath(path), rule: formatPath(path), why }))],
  };
}
