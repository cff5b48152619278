import type { Crd } from "@/lib/model/crd";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import type { Admission, Validate } from "@/lib/model/verdict";
import { compilePolicies } from "@/lib/policy/engines";
import type { Admit } from "@/lib/policy/engine";
import { compileCrdValidator } from "./custom-resource";
import { compilePoliciesFor, schemaThenPolicies } from "./validator";

export type { Crd } from "@/lib/model/crd";
export type { Admission, FieldError, Unchecked, Validate, Verdict } from "@/lib/model/verdict";
export type { AdmissionRequest, Admit } from "@/lib/policy/engine";
export { isRulesSkippedNotice } from "./rules-skipped";

/** Unlike the validator of Slipway's own checks, this adds no notes to what the server would answer. */
async function compileVerdict(crd: Crd, admission?: Admission): Promise<Validate> {
  return schemaThenPolicies(...(await Promise.all([compileCrdValidator(crd), compilePoliciesFor(kindSchemaOfCrd(crd), admission)])));
}

/** The API server's verdict on resources of this CRD, in whichever served version they name. */
export async function compile(crd: Crd): Promise<Validate> {
  return compileVerdict(crd);
}

/** Like `compile`, but a resource that the schema accepts must also pass the admission policies. */
export async function compileWithAdmission(crd: Crd, admission: Admission): Promise<Validate> {
  return compileVerdict(crd, admission);
}

/** The policies alone, for deletions and for kinds that have no CRD. */
export function compileAdmission(admission: Admission): Promise<Admit> {
  return compilePolicies(admission);
}
