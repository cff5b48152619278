import type { KindSchema } from "@/lib/model/kind-schema";
import type { Resource } from "@/lib/model/resource";
import type { Admission, Verdict } from "@/lib/model/verdict";
import { compilePoliciesFor, compileSchema, schemaThenPolicies } from "./validator";

/** A creation has no `before`, and a deletion has no `after`. */
export type ValidateChange = (before: Resource | undefined, after: Resource | undefined) => Verdict;

/** Gives the verdict on creating, updating or deleting a resource of this kind. Without `admission`, only the schema is checked. */
export async function compileChangeValidator(kind: KindSchema, admission?: Admission): Promise<ValidateChange> {
  const [validateSchema, admit] = await Promise.all([compileSchema(kind), compilePoliciesFor(kind, admission)]);
  const validate = schemaThenPolicies(validateSchema, admit);
  return (before, after) => {
    if (after) return validate(after, before);
    // The schema cannot refuse a deletion, but a policy can. Policies see the object as it is stored, with its defaults.
    const { object } = validateSchema(before).verdict;
    return { ...admit({ previous: object }), object };
  };
}
