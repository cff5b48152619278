// What the messages of CRD rules and of policies have in common.
import { exceedsBytes, trimSpace, wellFormed } from "@/lib/cel/go/print";
import type { CelError, Slot } from "@/lib/cel/values";

/** The result of a `messageExpression`, unless the server would fall back to the fixed message. */
export function usableMessage(result: Slot): string | undefined {
  const message = typeof result === "string" ? trimSpace(result) : "";
  return message && !message.includes("\n") && !exceedsBytes(message, 5 * 1024) ? wellFormed(message) : undefined;
}

export function oneLine(expression: string): string {
  return expression.trim().replace(/\s+/g, " ");
}

export function plainEvaluationError({ message, missingKey }: CelError, requirement: string): string {
  const cause = missingKey ? `Set "${missingKey}", which this rule needs` : `This rule cannot use the value (${message})`;
  return `${cause}: ${oneLine(requirement)}`;
}
