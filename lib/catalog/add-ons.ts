// Joins the engines for Gatekeeper and Kyverno to opa. Both load only where there is such a policy.
import type { KindSchema } from "@/lib/model/kind-schema";
import type { Resource } from "@/lib/model/resource";
import type { Admission, Verdict } from "@/lib/model/verdict";
import type { ReviewRequest } from "@/lib/policy/add-ons/review";
import type { PolicyResult } from "@/lib/policy/engine";
import { guessPlural } from "@/lib/policy/plural";
import type { ValidateChange } from "@/lib/validation/change";

export interface ChangeToValidate {
  kind: KindSchema;
  admission: Admission;
  validate: ValidateChange;
  /** A creation has no old value, and a deletion has no new one. */
  values: [before: Resource | undefined, after: Resource | undefined];
}

/** What the add-ons' policies say of each request. opa starts once for them all. */
export async function reviewWithAddOns(requests: ReviewRequest[]): Promise<PolicyResult[]> {
  if (requests.length === 0) return [];
  const [{ reviewRequests }, { evaluateRego }] = await Promise.all([import("@/lib/policy/add-ons/review"), import("@/lib/opa/evaluate")]);
  return reviewRequests(requests, evaluateRego);
}

/** The whole verdict on each change: the API server's own, and then that of the add-ons on the changes that it admits. */
export async function validateChanges(changes: ChangeToValidate[]): Promise<Verdict[]> {
  const verdicts = changes.map(({ validate, values }) => validate(...values));
  const admitted = [...changes.entries()].filter(([index, { admission }]) => admission.addOns && verdicts[index]!.errors.length === 0);
  const results = await reviewWithAddOns(
    admitted.map(([index, { kind, admission, validate, values }]) => ({
      admission,
      resource: values[1] && verdicts[index]!.object,
      previous: values[0] && validate(undefined, values[0]).object,
      plural: kind.plural || guessPlural(kind.kind),
      namespaced: kind.namespaced,
      lacksDefaults: !kind.crd,
    })),
  );
  for (const [position, { errors, warnings, unchecked }] of results.entries()) {
    const [index] = admitted[position]!;
    const verdict = verdicts[index]!;
    verdicts[index] = { ...verdict, errors, warnings: [...verdict.warnings, ...warnings], unchecked: [...verdict.unchecked, ...unchecked] };
  }
  return verdicts;
}
