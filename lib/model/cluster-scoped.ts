import type { ResourceRef } from "./resource";

/** Kubernetes' own kinds, and those of widely used add-ons, whose CRDs a repository seldom holds. */
const kindsByGroup: Record<string, string> = {
  "": "Namespace Node PersistentVolume ComponentStatus",
  "admissionregistration.k8s.io":
    "MutatingWebhookConfiguration ValidatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding MutatingAdmissionPolicy MutatingAdmissionPolicyBinding",
  "apiextensions.k8s.io": "CustomResourceDefinition",
  "apiregistration.k8s.io": "APIService",
  "certificates.k8s.io": "CertificateSigningRequest ClusterTrustBundle",
  "flowcontrol.apiserver.k8s.io": "FlowSchema PriorityLevelConfiguration",
  "networking.k8s.io": "IngressClass IPAddress ServiceCIDR",
  "node.k8s.io": "RuntimeClass",
  "rbac.authorization.k8s.io": "ClusterRole ClusterRoleBinding",
  "resource.k8s.io": "DeviceClass ResourceSlice",
  "scheduling.k8s.io": "PriorityClass",
  "storage.k8s.io": "StorageClass CSIDriver CSINode VolumeAttachment VolumeAttributesClass",
  "snapshot.storage.k8s.io": "VolumeSnapshotClass VolumeSnapshotContent",
  "gateway.networking.k8s.io": "GatewayClass",
  "apiextensions.crossplane.io": "CompositeResourceDefinition Composition",
  "pkg.crossplane.io": "Provider Configuration Function DeploymentRuntimeConfig",
  "argoproj.io": "ClusterWorkflowTemplate ClusterAnalysisTemplate",
  "cert-manager.io": "ClusterIssuer",
  "external-secrets.io": "ClusterSecretStore ClusterExternalSecret",
  "karpenter.sh": "NodePool",
  "karpenter.k8s.aws": "EC2NodeClass",
  "kyverno.io": "ClusterPolicy ClusterCleanupPolicy",
  "policies.kyverno.io": "ValidatingPolicy MutatingPolicy GeneratingPolicy ImageValidatingPolicy",
  "security.openshift.io": "SecurityContextConstraints",
  "templates.gatekeeper.sh": "ConstraintTemplate",
};

const known = new Set(Object.entries(kindsByGroup).flatMap(([group, kinds]) => kinds.split(" ").map((kind) => `${group}/${kind}`)));

/** For when no schema is at hand. A kind that is not known to be cluster-scoped is taken to be namespaced, as kustomize takes it. */
export function isClusterScoped({ group, kind }: Pick<ResourceRef, "group" | "kind">): boolean {
  return group === "constraints.gatekeeper.sh" || known.has(`${group}/${kind}`);
}
