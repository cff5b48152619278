// What an item of x-kubernetes-validations may hold, before its expressions are compiled.
import { trimSpace } from "@/lib/cel/go/print";
import type { CelRule } from "@/lib/model/crd";
import type { FieldError } from "@/lib/model/verdict";
import { invalid, required, unsupported } from "../errors";
import { childPath, type FieldPath } from "../field-path";
import { plainEnum } from "../plain-messages";
import { followJsonPath } from "./json-path";
import type { SchemaNode } from "./schema-nodes";

const reasons = ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];
const hasLineBreak = (text: string): boolean => /[\n\r]/.test(trimSpace(text));
const isBlank = (text: string | undefined): boolean => text !== undefined && trimSpace(text) === "";

export function rulesOf({ schema, at }: SchemaNode): [CelRule, FieldPath][] {
  return (schema["x-kubernetes-validations"] ?? []).map((rule, index) => [
    rule,
    childPath(childPath(at, "x-kubernetes-validations"), index),
  ]);
}

function textError({ rule = "", message }: CelRule, at: FieldPath): FieldError | undefined {
  const messageAt = childPath(at, "message");
  if (isBlank(rule)) return required(childPath(at, "rule"), "rule is not specified", "Add the rule, as a CEL expression.");
  if (isBlank(message)) return invalid(messageAt, message, "must be non-empty if specified", "Write a message, or remove it.");
  if (message && hasLineBreak(message)) {
    return invalid(messageAt, message, "must not contain line breaks", "Must be one line. In YAML, >- joins lines and | keeps them.");
  }
  if (message || !hasLineBreak(rule)) return undefined;
  return required(messageAt, "message must be specified if rule contains line breaks", "Add a message, since the rule has several lines.");
}

export function ruleFieldErrors(node: SchemaNode): FieldError[] {
  return rulesOf(node).flatMap(([rule, at]) => {
    const { messageExpression, reason, fieldPath } = rule;
    const errors = [textError(rule, at) ?? []].flat();
    if (isBlank(messageExpression)) {
      const detail = "messageExpression must be non-empty if specified";
      errors.push(required(childPath(at, "messageExpression"), detail, "Write an expression, or remove it."));
    }
    if (reason !== undefined && !reasons.includes(reason)) {
      errors.push(unsupported(childPath(at, "reason"), reason, reasons, plainEnum(reason, reasons)));
    }
    if (fieldPath && "problem" in followJsonPath(fieldPath, node.schema)) {
      const plain = `Must be the path of a field below ${node.location || "the root"} and outside any list, such as .name or ['a.b'].`;
      errors.push(invalid(childPath(at, "fieldPath"), fieldPath, "must be a valid path", plain));
    }
    return errors;
  });
}
