// Checks one version's schema. As in the API server, each step relies on the steps before it.
import type { Schema } from "@/lib/model/crd";
import type { FieldPath } from "../field-path";
import type { CrdError, CrdVerdict } from "./contract";
import { defaultErrors } from "./defaults";
import { keywordErrors, rootErrors, unreadableErrors } from "./keywords";
import { listTypeErrors } from "./list-types";
import { expressionCostErrors, totalCostErrors } from "./rule-costs";
import { ruleFieldErrors } from "./rule-fields";
import { compileRulesOf } from "./rules";
import { schemaNodes } from "./schema-nodes";
import { structuralErrors } from "./structural";

export async function checkSchema(schema: Schema, at: FieldPath, hasStatus: boolean): Promise<Omit<CrdVerdict, "warnings">> {
  const nodes = schemaNodes(schema, at);
  const unreadable = unreadableErrors(nodes);
  if (unreadable.length > 0) return { errors: unreadable, unchecked: [] };
  const errors: CrdError[] = [
    ...rootErrors(nodes[0]!, hasStatus),
    ...structuralErrors(nodes),
    ...nodes.flatMap((node) => [...keywordErrors(node), ...listTypeErrors(node), ...ruleFieldErrors(node)]),
  ];
  if (errors.some(({ waiver }) => !waiver)) return { errors, unchecked: [] };

  // The server tries defaults before it compiles rules. A rule's own mistake says more than its failure on a default, so it comes first.
  const { errors: mistakes, unchecked, expressions } = compileRulesOf(nodes);
  for (const node of nodes) errors.push(...(await defaultErrors(node, mistakes.length === 0)));
  const tooCostly = expressionCostErrors(expressions);
  if (tooCostly.length === 0) return { errors: [...errors, ...mistakes, ...totalCostErrors(expressions, at)], unchecked };
  // The server lets a schema that it has stored keep a costly rule, for as long as the schema stays as it is.
  const waiver = totalCostErrors(expressions, at).length > 0 ? undefined : JSON.stringify(schema);
  return { errors: [...errors, ...mistakes, ...tooCostly.map((error) => ({ ...error, waiver }))], unchecked };
}
