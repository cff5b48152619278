import type { Resource } from "@/lib/model/resource";
import type { Admission } from "@/lib/model/verdict";

const matchConstraints = { resourceRules: [{ apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"] }] };

/** A policy that matches every request, and a binding that denies, both with this name. */
export function policyAndBinding(name: string, policy: object, binding: object = {}): [Resource, Resource] {
  const document = (kind: string, spec: object) =>
    ({ apiVersion: "admissionregistration.k8s.io/v1", kind, metadata: { name }, spec }) as Resource;
  return [
    document("ValidatingAdmissionPolicy", { matchConstraints, ...policy }),
    document("ValidatingAdmissionPolicyBinding", { policyName: name, validationActions: ["Deny"], ...binding }),
  ];
}

export function admissionRequiring(expression: string, policy: object = {}, binding: object = {}): Admission {
  const [policyDocument, bindingDocument] = policyAndBinding("rule", { validations: [{ expression }], ...policy }, binding);
  return { policies: [policyDocument], bindings: [bindingDocument], params: [], namespaces: [], webhooks: [] };
}
