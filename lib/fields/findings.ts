import { valueAt, type Json, type JsonObject, type Path } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { isRulesSkippedNotice } from "@/lib/validation";
import { childOf, fieldAt, type Field } from "./field";
import type { Form } from "./form";
import { pathsNamedBy } from "./rules";
import { isBlank, isWithin } from "./values";

/** An error or a warning to show at a field. */
export interface Finding {
  path: Path;
  text: string;
  level: "error" | "warning";
  /** True if it only says that the field is empty. Such a finding is hidden until the user has touched the field or tried to submit. */
  unfilled?: boolean;
  /** True if it is about a map's key, rather than the value beside it. */
  isKey?: boolean;
  /** The pattern that the value breaks, if `text` cannot put it into words. */
  pattern?: string;
}

export function findingsWithin(findings: Finding[], path: Path): Finding[] {
  return findings.filter((finding) => isWithin(finding.path, path));
}

export function messagesOf(findings: Finding[]): { errors: string[]; warnings: string[] } {
  const texts = (wanted: Finding["level"]): string[] => findings.filter(({ level }) => level === wanted).map(({ text }) => text);
  return { errors: texts("error"), warnings: texts("warning") };
}

/** The leading steps of a CEL selector that name fields. The rest is a method call, such as `.size()`. */
function knownPart(field: Field, steps: string[]): string[] {
  const child = field.shape === "group" && steps[0] ? childOf(field, steps[0]) : undefined;
  return child ? [child.key, ...knownPart(child, steps.slice(1))] : [];
}

/** The API server reports a rule at the object that carries it. People look for it at the field that the rule is about. */
function concernedPath({ root }: Form, { path, message, rule: expression }: FieldError): Path {
  const field = fieldAt(root, path);
  const rule = field?.schema["x-kubernetes-validations"]?.find((each) => each.rule === expression && !each.fieldPath);
  if (!field || !rule) return path;

  const named = pathsNamedBy(rule.rule)
    .map((steps) => knownPart(field, steps))
    .filter((steps) => steps.length > 0);
  const leaves = named.filter((steps) => !named.some((other) => other.length > steps.length && isWithin(other, steps)));
  const words = message.toLowerCase().split(/[^\w-]+/);
  const mentionOf = (steps: string[]): number => words.indexOf(steps.at(-1)!.toLowerCase());
  const mentioned = leaves.filter((steps) => mentionOf(steps) >= 0).sort((one, other) => mentionOf(one) - mentionOf(other));
  return [...path, ...(mentioned[0] ?? leaves[0] ?? [])];
}

/** Every name must be a DNS subdomain. When a CRD has a stricter pattern for names, showing both errors would be confusing. */
function isLooserNameRule(error: FieldError, errors: FieldError[]): boolean {
  return error.code === "subdomain" && errors.some(({ field, code }) => field === error.field && code === "pattern");
}

export function findingsOf(form: Form, resource: JsonObject, errors: FieldError[], level: Finding["level"] = "error"): Finding[] {
  return errors
    .filter((error) => !isRulesSkippedNotice(error) && !isLooserNameRule(error, errors))
    .map((error) => {
      const path = concernedPath(form, error);
      const [field, value] = [fieldAt(form.root, error.path), valueAt(resource, error.path)];
      // If a label has a key and no value yet, the error is about the key, so it is shown at once.
      const typedKey = error.path[0] === "metadata" && error.path.at(-1) !== "";
      const unfilled = field?.isItem ? isBlank(field, value) && !typedKey : value === undefined && error.reason === "FieldValueRequired";
      return { path, text: error.plain, level, unfilled: unfilled && !error.ratcheted, pattern: error.pattern };
    });
}

/** Finds the rows of a map that have no key. The API server would accept them, but they are never intended. */
export function keylessEntries(field: Field | undefined, value: Json | undefined, path: Path = []): Finding[] {
  if (!field || typeof value !== "object" || value === null) return [];
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([step, entry]): Finding[] =>
    field.shape === "map" && step === ""
      ? [{ path: [...path, step], level: "error", text: "Give this entry a key, or remove it.", unfilled: true, isKey: true }]
      : keylessEntries(childOf(field, step), entry, [...path, step]),
  );
}
