import type { Crd } from "@/lib/model/crd";
import type { Admission, Validate } from "@/lib/model/verdict";
import { compileJudge } from "./judge";
import { compilePolicies } from "@/lib/policy/admission";
import type { Admit } from "@/lib/policy/types";

export type { Crd } from "@/lib/model/crd";
export type { Admission, FieldError, Unchecked, Validate, Verdict } from "@/lib/model/verdict";
export type { AdmissionRequest, Admit } from "@/lib/policy/types";
export { isRulesSkippedNotice } from "./rules-skipped";

/** The API server's verdict on resources of this CRD, in whichever served version they name. */
export async function compile(crd: Crd): Promise<Validate> {
  const judge = await compileJudge(crd);
  return (resource, previous) => judge(resource, previous).verdict;
}

/** The schema's verdict and then, as in the server, the policies' on a resource that the schema accepts. */
export async function compileWithAdmission(crd: Crd, admission: Admission): Promise<Validate> {
  const [judge, admit] = await Promise.all([compileJudge(crd), compilePolicies(admission, crd)]);
  const kind = {
    plural: crd.spec.names.plural,
    namespaced: crd.spec.scope !== "Cluster",
    versions: crd.spec.versions.map(({ name }) => name),
  };
  return (resource, previous) => {
    const { verdict, request } = judge(resource, previous);
    if (!request || verdict.errors.length > 0) return verdict;
    const { errors, warnings, unchecked } = admit({ ...request, ...kind });
    return {
      errors,
      warnings: [...verdict.warnings, ...warnings],
      unchecked: [...verdict.unchecked, ...unchecked],
      object: verdict.object,
    };
  };
}

/** The policies alone, for deletions and for kinds that have no CRD. */
export function compileAdmission(admission: Admission): Promise<Admit> {
  return compilePolicies(admission);
}
