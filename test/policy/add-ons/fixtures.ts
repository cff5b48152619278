import { guessPlural } from "@/lib/model/kind-schema";
import type { Resource } from "@/lib/model/resource";
import type { EvaluateRego } from "@/lib/policy/add-ons/contract";
import { reviewRequests, type ReviewRequest } from "@/lib/policy/add-ons/review";
import { gatherAdmission } from "@/lib/policy/gather";

export const document = (apiVersion: string, kind: string, name: string, spec: object, metadata = {}) =>
  ({ apiVersion, kind, metadata: { name, ...metadata }, spec }) as Resource;

export function template(kind: string, target: object, openAPIV3Schema?: object) {
  return document("templates.gatekeeper.sh/v1", "ConstraintTemplate", kind.toLowerCase(), {
    crd: { spec: { names: { kind }, validation: { openAPIV3Schema } } },
    targets: [{ target: "admission.k8s.gatekeeper.sh", ...target }],
  });
}

export const celCode = (source: object) => ({ code: [{ engine: "K8sNativeValidation", source }] });
export const constraint = (kind: string, name: string, spec: object = {}) =>
  document("constraints.gatekeeper.sh/v1beta1", kind, name, spec);
export const onPods = { kinds: [{ apiGroups: [""], kinds: ["Pod"] }] };

/** A Gatekeeper rule in Rego, as platform teams write it for Pods. */
export const digestRule = [
  template("PinnedImages", {
    rego: `package pinned
violation[{"msg": msg}] {
  container := input.review.object.spec.containers[_]
  not contains(container.image, "@sha256:")
  msg := sprintf("Pin the image %v by its digest", [container.image])
}`,
  }),
  constraint("PinnedImages", "pinned-images", { match: onPods }),
];

export const podRules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE", "UPDATE"], resources: ["pods"] }];

export function kyverno(expression: string, spec: object = {}, name = "rule") {
  const validations = [{ expression, message: "Against the rule" }];
  return document("policies.kyverno.io/v1", "ValidatingPolicy", name, {
    matchConstraints: { resourceRules: podRules },
    validations,
    ...spec,
  });
}

const podSpec = (images: string[]) => ({ containers: images.map((image, index) => ({ name: `c${index}`, image })) });
export const pod = (images = ["web:1"], metadata = {}) => document("v1", "Pod", "web", podSpec(images), { namespace: "todo", ...metadata });
export const deployment = (images = ["web:1"], spec = {}) =>
  document("apps/v1", "Deployment", "web", { template: { spec: podSpec(images) }, ...spec }, { namespace: "todo" });
export const pinned = `web@sha256:${"a".repeat(64)}`;

const noRego: EvaluateRego = () => Promise.reject(new Error("This test has no Rego."));

export async function review(documents: unknown[], resource: Resource | undefined, more: Partial<ReviewRequest> = {}, rego = noRego) {
  const plural = guessPlural((resource ?? more.previous!).kind);
  const [result] = await reviewRequests([{ admission: gatherAdmission({ documents }), resource, plural, ...more }], rego);
  return result!;
}

/** Each finding as `severity field`, or for an unchecked one, its rule. */
export async function outcomes(...given: Parameters<typeof review>) {
  const { errors, warnings, unchecked } = await review(...given);
  return [
    ...errors.map(({ field }) => `error ${field}`),
    ...warnings.map(({ field }) => `warning ${field}`),
    ...unchecked.map(({ rule }) => `unchecked ${rule}`),
  ];
}
