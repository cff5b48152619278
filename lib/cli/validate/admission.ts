import { isJsonObject, type Json, type Resource } from "@/lib/model/resource";
import type { Admission } from "@/lib/model/verdict";
import { isParam } from "@/lib/policy/match";
import type { Binding, Policy } from "@/lib/policy/types";
import { identityOf, looseRef } from "./findings";

const admissionGroup = "admissionregistration.k8s.io";

/** The policies among some documents, with all that they read. Of two documents with one identity, the earlier counts. */
export function admissionAmong(documents: Json[]): Admission | undefined {
  const ofKind = (kind: Json | undefined, group?: string): Resource[] => {
    const matching = documents.filter(
      (value) =>
        isJsonObject(value) && value.kind === kind && looseRef(value).name && (group === undefined || looseRef(value).group === group),
    );
    return [...new Map(matching.toReversed().map((value) => [identityOf(value), value])).values()].toReversed() as unknown as Resource[];
  };
  const policies = ofKind("ValidatingAdmissionPolicy", admissionGroup);
  if (policies.length === 0) return undefined;
  const unreadable: string[] = [];
  const admission: Admission = { policies, bindings: [], params: [], namespaces: ofKind("Namespace", ""), webhooks: [], unreadable };
  for (const binding of ofKind("ValidatingAdmissionPolicyBinding", admissionGroup)) {
    const policy = policies.find(({ metadata }) => metadata.name === binding.spec?.policyName);
    const [paramKind, paramRef] = [policy?.spec?.paramKind as Policy["paramKind"], binding.spec?.paramRef as Binding["paramRef"]];
    const params = paramKind && paramRef ? ofKind(paramKind.kind).filter((param) => isParam(param, paramKind, paramRef)) : undefined;
    // Parameters that are not at hand may well be in the cluster, which must not be mistaken for the "none found" that denies.
    if (params?.length === 0) unreadable.push(binding.metadata.name);
    else admission.bindings.push(binding);
    admission.params = [...new Set([...admission.params, ...(params ?? [])])];
  }
  return admission;
}
