import type { KindSchema } from "@/lib/model/kind-schema";
import type { Admission } from "@/lib/model/verdict";
import { compileChangeValidator, type ValidateChange } from "@/lib/validation/change";

/** The catalog replaces a kind or an admission when it changes, so their identities are the key and nothing needs evicting. */
export function createValidatorCache(): (kind: KindSchema, admission: Admission) => Promise<ValidateChange> {
  const byKind = new WeakMap<KindSchema, WeakMap<Admission, Promise<ValidateChange>>>();
  return (kind, admission) => {
    const byAdmission = byKind.get(kind) ?? new WeakMap<Admission, Promise<ValidateChange>>();
    byKind.set(kind, byAdmission);
    if (!byAdmission.has(admission)) byAdmission.set(admission, compileChangeValidator(kind, admission));
    return byAdmission.get(admission)!;
  };
}
