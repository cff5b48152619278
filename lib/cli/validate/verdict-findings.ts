// Turns what is wrong with one resource into findings, each at the line that wrote the value.
import { isJsonObject, valueAt } from "@/lib/model/resource";
import type { FieldError, Verdict } from "@/lib/model/verdict";
import { isRulesSkippedNotice } from "@/lib/validation";
import { closestMatch, isQuotingMistake, mustBeType } from "@/lib/validation/plain-messages";
import { findingAt, needsQuotesMessage, type Finding, type InputResource } from "./findings";

const maxRequestBytes = 3 * 1024 * 1024;

/** The verdict knows only the parsed value. The file also shows how it was written, such as `1.10` or `no`, which explains more. */
function plainMessageFor({ resource }: InputResource, finding: Finding, { expectedType, path, plain, ratcheted }: FieldError): string {
  if (!expectedType || ratcheted) return plain;
  const isSecretValue = finding.resource?.kind === "Secret" && (path[0] === "data" || path[0] === "stringData");
  if (isSecretValue) return path.length > 1 ? needsQuotesMessage : "Must be keys with their values.";
  const hint = finding.source?.hint;
  return hint && isQuotingMistake(expectedType, valueAt(resource, path)) ? `${mustBeType(expectedType)}. ${hint}` : plain;
}

export async function fieldFinding(input: InputResource, severity: Finding["severity"], error: FieldError): Promise<Finding> {
  const { field, reason, message, path, plain } = error;
  const finding = await findingAt(input, { severity, reason, plain }, path, reason === "UnknownField" ? "key" : undefined);
  return { ...finding, plain: plainMessageFor(input, finding, error), field, message, path };
}

export function verdictFindings(input: InputResource, { errors, warnings, unchecked }: Verdict): Promise<Finding[]> {
  const findings: Promise<Finding>[] = [
    ...errors.filter((error) => !isRulesSkippedNotice(error)).map((error) => fieldFinding(input, "error", error)),
    ...warnings.map((warning) => fieldFinding(input, "warning", warning)),
    ...unchecked.map(async ({ field, rule, why }) => ({
      ...(await findingAt(input, { severity: "unchecked", reason: "Unchecked", plain: `${rule}: ${why}` })),
      field,
    })),
  ];
  if (JSON.stringify(input.resource).length > maxRequestBytes) {
    const plain = "This is larger than the 3 MiB that the API server takes. Move the bulk out of it.";
    findings.push(findingAt(input, { severity: "error", reason: "RequestEntityTooLarge", plain }));
  }
  return Promise.all(findings);
}

/** For a document that lacks `apiVersion` or `kind`. */
export function missingTypeFinding(input: InputResource): Promise<Finding> {
  const { resource } = input;
  if (!isJsonObject(resource)) {
    const plain = `This is ${Array.isArray(resource) ? "a list" : "a lone value"}, not a resource. A resource has apiVersion, kind and metadata; separate several with ---.`;
    return findingAt(input, { severity: "error", reason: "BadRequest", plain });
  }
  const field = typeof resource.apiVersion === "string" && resource.apiVersion ? "kind" : "apiVersion";
  const typo = Object.keys(resource).find((key) => key !== field && closestMatch(key, [field]));
  const plain = typo
    ? `There is no field "${typo}" here. Did you mean "${field}"?`
    : `Every resource needs ${field}, as text at the top level. Add it, or check its indentation.`;
  return findingAt(input, { severity: "error", reason: "FieldValueRequired", plain }, [typo ?? field], "key");
}
