// Joins the engines for Gatekeeper and Kyverno to opa. Both load only where there is such a policy.
import type { KindSchema } from "@/lib/model/kind-schema";
import { isMicroservice } from "@/lib/model/microservice";
import type { Path, Resource } from "@/lib/model/resource";
import type { Admission, Unchecked, Verdict } from "@/lib/model/verdict";
import type { ReviewRequest } from "@/lib/policy/add-ons/review";
import type { PolicyResult } from "@/lib/policy/engine";
import type { ValidateChange } from "@/lib/validation/change";
import { withUnknownFields } from "@/lib/validation/unknown-fields";
import { compileSchema, type ValidateSchema } from "@/lib/validation/validator";
import type { ServicePlatform } from "./service-platform";

export interface ChangeToReview {
  kind: KindSchema;
  admission: Admission;
  /** A creation has no old value, and a deletion has no new one. */
  values: [before: Resource | undefined, after: Resource | undefined];
  /** The fields whose values the syncer fills in. */
  unknownFields?: Path[];
  /** Also warn of a policy that only the API server's defaults satisfy. */
  asWrittenToo?: boolean;
  /** For a Microservice, what its cluster would do with it. */
  platform?: ServicePlatform;
  /** It is a Microservice's child, made with the operator's defaults because its settings are not known. */
  assumesSettings?: boolean;
}

const schemas = new WeakMap<KindSchema, Promise<ValidateSchema>>();

/** Policies see objects with their defaults. One that cannot be decoded has none, and is shown to them as it is written. */
async function requestOf({
  kind,
  admission,
  values,
  unknownFields,
  asWrittenToo,
  assumesSettings,
}: ChangeToReview): Promise<ReviewRequest> {
  if (!schemas.has(kind)) schemas.set(kind, compileSchema(kind));
  const [before, after] = values;
  const { request } = (await schemas.get(kind)!)(after ?? before, after && before);
  return {
    admission,
    resource: after && (request?.resource ?? after),
    previous: (after ? request?.previous : request?.resource) ?? before,
    written: asWrittenToo ? after : undefined,
    unknownFields,
    assumesSettings,
    plural: kind.plural,
    namespaced: kind.namespaced,
    lacksDefaults: !request || (request.lacksDefaults ?? !kind.crd),
  };
}

const isService = ({ values: [, after] }: ChangeToReview): boolean => after !== undefined && isMicroservice(after);

export function joinResults<Result extends PolicyResult>(one: Result, other: PolicyResult): Result {
  const isNew = (note: Unchecked): boolean => !one.unchecked.some(({ rule, why }) => rule === note.rule && why === note.why);
  return {
    ...one,
    errors: [...one.errors, ...other.errors],
    warnings: [...one.warnings, ...other.warnings],
    unchecked: [...one.unchecked, ...other.unchecked.filter(isNew)],
  };
}

/** What the add-ons' policies say of each change, and of a Microservice's children. opa starts once for them all. */
export async function reviewWithAddOns(changes: ChangeToReview[]): Promise<PolicyResult[]> {
  if (changes.length === 0) return [];
  const [{ reviewRequests }, { evaluateRego }, services] = await Promise.all([
    import("@/lib/policy/add-ons/review"),
    import("@/lib/opa/evaluate"),
    changes.some(isService) ? import("./children") : undefined,
  ]);
  const children = changes.map((change) => (isService(change) ? services!.childChanges(change) : []));
  const results = await reviewRequests(await Promise.all([...changes, ...children.flat()].map(requestOf)), evaluateRego);
  const ofChildren = results.slice(changes.length).values();
  return changes.map((change, index) => {
    const own = children[index]!.map((child) => services!.resultFor(child, ofChildren.next().value!));
    return own.length > 0 ? joinResults(results[index]!, services!.aboutService(change, own)) : results[index]!;
  });
}

async function validateOne(change: ChangeToReview & { validate: ValidateChange }): Promise<Verdict> {
  const verdict = withUnknownFields(change.validate(...change.values), change.unknownFields);
  if (!change.platform?.settings || !isService(change) || verdict.errors.length > 0) return verdict;
  const { aboutService, admitChildren, childChanges } = await import("./children");
  return joinResults(verdict, aboutService(change, await admitChildren(childChanges(change))));
}

/** The whole verdict on each change: the API server's own, and then that of the add-ons on the changes that it admits. */
export async function validateChanges(changes: (ChangeToReview & { validate: ValidateChange })[]): Promise<Verdict[]> {
  const verdicts = await Promise.all(changes.map(validateOne));
  const admitted = changes.filter(({ admission }, index) => admission.addOns && verdicts[index]!.errors.length === 0);
  const results = await reviewWithAddOns(admitted);
  return verdicts.map((verdict, index) => {
    const result = results[admitted.indexOf(changes[index]!)];
    return result ? joinResults(verdict, result) : verdict;
  });
}
