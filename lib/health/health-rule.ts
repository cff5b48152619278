import { compileExpression } from "@/lib/cel/expression";
import { explain } from "@/lib/model/errors";
import { isJsonObject } from "@/lib/model/resource";
import type { Assessment, HealthRule } from "./health";

/** An expression cannot answer `missing` or `terminating`, which follow from Git and from the object's metadata. */
const answers = ["ready", "progressing", "failed", "unknown"] as const;

const broken = (why: string): Assessment => ({
  health: "unknown",
  observed: true,
  message: `The health expression in slipway.yaml ${why}`,
});

/**
 * Compiles a CEL expression over `object` that returns a health, or a map of `health` and `message`. Any error in it gives `unknown`, with
 * the error as the message.
 */
export function compileHealthRule(source: string): HealthRule {
  // The rest of the error's message repeats the expression, which can be a page long.
  const failure = (error: unknown): Assessment => broken(explain(error).replace(`The expression ${JSON.stringify(source)} `, ""));
  let evaluate: ReturnType<typeof compileExpression>;
  try {
    evaluate = compileExpression(source);
  } catch (error) {
    return () => failure(error);
  }
  return (object) => {
    try {
      const result = evaluate({ object });
      const { health: given, message } = isJsonObject(result) ? result : { health: result, message: undefined };
      const health = answers.find((answer) => answer === given);
      if (!health) return broken(`answered ${String(JSON.stringify(given)).slice(0, 60)}, not one of ${answers.join(", ")}.`);
      if (health === "ready") return { health, observed: true };
      return { health, observed: true, message: typeof message === "string" && message ? message : `Its status reads as ${health}.` };
    } catch (error) {
      return failure(error);
    }
  };
}
