// Labels, annotations and label selectors, outside a resource's own metadata.
import type { V1LabelSelector } from "@kubernetes/client-node";
import type { FieldError } from "@/lib/model/verdict";
import { matchesSelector } from "@/lib/policy/match";
import { checkAnnotations, checkLabels, standardFinalizers } from "../metadata";
import { plainEnum } from "../plain-messages";
import type { Field } from "./field";
import { labelText, qualified } from "./text-rules";

type TextMap = Record<string, string> | undefined;

function adopting(check: typeof checkLabels): (map: TextMap, at: Field) => void {
  return (map, at) => {
    const errors: FieldError[] = [];
    if (map) check(errors, undefined, map);
    at.adopt(errors);
  };
}

export const checkLabelMap = adopting(checkLabels);
export const checkAnnotationMap = adopting(checkAnnotations);

/** Native kinds are stricter about finalizers than custom ones. */
export function checkFinalizerName(name: string, at: Field): void {
  if (name.includes("/") || standardFinalizers.includes(name)) return;
  at.invalid(name, "name is neither a standard finalizer name nor is it fully qualified", 'Give it a prefix, such as "example.com/".');
}

const operators = ["In", "NotIn", "Exists", "DoesNotExist"];

/** Whether a requirement of a label or node selector has the values that its operator wants. Returns false for any other operator. */
export function checkOperands({ operator, values }: { operator: string; values?: string[] }, at: Field): boolean {
  const takesValues = operator === "In" || operator === "NotIn";
  if (takesValues && !values) at.to("values").required("must be specified when `operator` is 'In' or 'NotIn'", `${operator} needs values.`);
  else if (!takesValues && values && operators.includes(operator))
    at.to("values").forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'", `${operator} takes no values.`);
  return operators.includes(operator);
}

export function checkSelector(selector: V1LabelSelector | undefined, at: Field): void {
  if (!selector) return;
  checkLabelMap(selector.matchLabels, at.to("matchLabels"));
  at.each("matchExpressions", selector.matchExpressions, (requirement, at) => {
    const { key, operator, values } = requirement;
    if (!checkOperands(requirement, at))
      at.to("operator").invalid(operator, "not a valid selector operator", plainEnum(operator, operators));
    at.to("key").matches(key, qualified);
    at.each("values", values, (value, at) => at.matches(value, labelText));
  });
}

/** `at` is the template. */
export function checkSelectsTemplate(selector: V1LabelSelector | undefined, labels: TextMap, at: Field): void {
  if (selector && matchesSelector(selector, labels)) return;
  const plain = "The selector does not match these labels. Give the template every label that the selector asks for.";
  at.to("metadata", "labels").invalid(labels, "`selector` does not match template `labels`", plain);
}
