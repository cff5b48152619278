// Gatekeeper's and Kyverno's policies are asked last, about all of a run's resources at once, so that opa starts only once.
import { reviewWithAddOns, type ChangeToReview } from "@/lib/catalog/add-ons";
import { kindWithoutSchema, type KindSchema } from "@/lib/model/kind-schema";
import type { Resource } from "@/lib/model/resource";
import type { Admission } from "@/lib/model/verdict";
import { findingAt, lenientRef, type InputResource } from "./findings";
import type { Summary, ValidationRun } from "./validate-batch";
import { fieldFinding } from "./verdict-findings";

export interface PendingReview {
  input: InputResource;
  admission: Admission;
  /** Absent for a kind that has no schema. */
  schema?: KindSchema;
  /** Where the summary has counted the resource so far. */
  countedAs: keyof Summary;
}

/** A resource with other errors is reviewed too, so that one run shows all that is wrong with it. */
function changeOf({ input, admission, schema }: PendingReview): ChangeToReview {
  const [previous, resource] = [input.previous, input.resource] as [Resource | undefined, Resource];
  return {
    kind: schema ?? kindWithoutSchema(lenientRef(input.resource), Boolean(resource.metadata?.namespace)),
    admission,
    values: [previous, resource],
    unknownFields: input.unknownFields,
    // The add-ons' own commands know no defaults, and a pipeline may run those as well.
    asWrittenToo: !previous && !schema?.crd,
  };
}

export async function addAddOnFindings({ reviews, findings, summary }: ValidationRun): Promise<void> {
  const results = await reviewWithAddOns(reviews.map(changeOf));
  for (const [index, { errors, warnings, unchecked }] of results.entries()) {
    const { input, countedAs } = reviews[index]!;
    for (const error of errors) findings.push(await fieldFinding(input, "error", error));
    for (const warning of warnings) findings.push(await fieldFinding(input, "warning", warning));
    for (const { field, why } of unchecked)
      findings.push({ ...(await findingAt(input, { severity: "unchecked", reason: "Unchecked", plain: why })), field });
    if (errors.length === 0) continue;
    summary[countedAs]--;
    summary.invalid++;
  }
}
