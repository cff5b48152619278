// Gatekeeper's and Kyverno's policies are asked last, about all of a run's resources at once, so that opa starts only once.
import { reviewWithAddOns } from "@/lib/catalog/add-ons";
import type { KindSchema } from "@/lib/model/kind-schema";
import { isJsonObject, valueAt, type Json, type Resource } from "@/lib/model/resource";
import type { Admission } from "@/lib/model/verdict";
import type { ReviewRequest } from "@/lib/policy/add-ons/review";
import { guessPlural } from "@/lib/policy/plural";
import { findingAt, type InputResource } from "./findings";
import type { Summary, ValidateInput, ValidationRun } from "./validate-batch";
import { fieldFinding } from "./verdict-findings";

export interface PendingReview {
  input: InputResource;
  admission: Admission;
  /** Both are absent for a kind that has no schema. */
  schema?: KindSchema;
  validate?: ValidateInput;
  /** Where the summary has counted the resource so far. */
  countedAs: keyof Summary;
}

/** A resource with other errors is reviewed too, so that one run shows all that is wrong with it. */
async function requestOf({ input: { resource, previous }, admission, schema, validate }: PendingReview): Promise<ReviewRequest> {
  const stored = async (written: Json | undefined): Promise<Resource | undefined> => {
    const object = written && (await validate?.(written))?.object;
    return (isJsonObject(valueAt(object, ["metadata"])) ? object : written) as Resource | undefined;
  };
  return {
    admission,
    resource: await stored(resource),
    previous: await stored(previous),
    plural: schema?.plural || guessPlural((resource as Resource).kind),
    namespaced: schema?.namespaced,
    lacksDefaults: !schema?.crd,
  };
}

export async function addAddOnFindings({ reviews, findings, summary }: ValidationRun): Promise<void> {
  const results = await reviewWithAddOns(await Promise.all(reviews.map(requestOf)));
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
