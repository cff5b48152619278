import type { Resource } from "@/lib/model/resource";
import type { Admission } from "@/lib/model/verdict";
import { compileWithAdmission } from "@/lib/validation";
import { microserviceCrd, namespace } from "@/test/support/control-plane";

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

export const namespaces = [
  namespace("todo-dev"),
  namespace("todo-live", { "platform.example.io/environment": "production" }),
] as Resource[];
export const nothing: Admission = { policies: [], bindings: [], params: [], namespaces, webhooks: [] };
export const tagged = "registry.example.com/todo/web:1";

export function service(image: string, space = "todo-dev"): Resource {
  return {
    apiVersion: "platform.example.io/v1alpha1",
    kind: "Microservice",
    metadata: { name: "web", namespace: space },
    spec: { image, port: 80 },
  };
}

export const verdictOf = async (admission: Admission, resource = service(tagged)) =>
  (await compileWithAdmission(microserviceCrd, admission))(resource);
