// Joins the engines for Gatekeeper and Kyverno to opa. Both load only where there is such a policy.
import type { KindSchema } from "@/lib/model/kind-schema";
import type { Path, Resource } from "@/lib/model/resource";
import type { Admission, Verdict } from "@/lib/model/verdict";
import type { ReviewRequest } from "@/lib/policy/add-ons/review";
import type { PolicyResult } from "@/lib/policy/engine";
import type { ValidateChange } from "@/lib/validation/change";
import { withUnknownFields } from "@/lib/validation/unknown-fields";
import { compileSchema, type ValidateSchema } from "@/lib/validation/validator";

export interface ChangeToReview {
  kind: KindSchema;
  admission: Admission;
  /** A creation has no old value, and a deletion has no new one. */
  values: [before: Resource | undefined, after: Resource | undefined];
  /** The fields whose values the syncer fills in. */
  unknownFields?: Path[];
  /** Also warn of a policy that only the API server's defaults satisfy. */
  asWrittenToo?: boolean;
}

const schemas = new WeakMap<KindSchema, Promise<ValidateSchema>>();

/** Policies see objects with their defaults. One that cannot be decoded has none, and is shown to them as it is written. */
async function requestOf({ kind, admission, values, unknownFields, asWrittenToo }: ChangeToReview): Promise<ReviewRequest> {
  if (!schemas.has(kind)) schemas.set(kind, compileSchema(kind));
  const [before, after] = values;
  const { request } = (await schemas.get(kind)!)(after ?? before, after && before);
  return {
    admission,
    resource: after && (request?.resource ?? after),
    previous: (after ? request?.previous : request?.resource) ?? before,
    written: asWrittenToo ? after : undefined,
    unknownFields,
    plural: kind.plural,
    namespaced: kind.namespaced,
    lacksDefaults: !request || (request.lacksDefaults ?? !kind.crd),
  };
}

/** What the add-ons' policies say of each change. opa starts once for them all. */
export async function reviewWithAddOns(changes: ChangeToReview[]): Promise<PolicyResult[]> {
  if (changes.length === 0) return [];
  const [{ reviewRequests }, { evaluateRego }] = await Promise.all([import("@/lib/policy/add-ons/review"), import("@/lib/opa/evaluate")]);
  return reviewRequests(await Promise.all(changes.map(requestOf)), evaluateRego);
}

/** The whole verdict on each change: the API server's own, and then that of the add-ons on the changes that it admits. */
export async function validateChanges(changes: (ChangeToReview & { validate: ValidateChange })[]): Promise<Verdict[]> {
  const verdicts = changes.map(({ validate, values, unknownFields }) => withUnknownFields(validate(...values), unknownFields));
  const admitted = changes.filter(({ admission }, index) => admission.addOns && verdicts[index]!.errors.length === 0);
  const results = await reviewWithAddOns(admitted);
  return verdicts.map((verdict, index) => {
    const result = results[admitted.indexOf(changes[index]!)];
    if (!result) return verdict;
    const { errors, warnings, unchecked } = result;
    return { ...verdict, errors, warnings: [...verdict.warnings, ...warnings], unchecked: [...verdict.unchecked, ...unchecked] };
  });
}
