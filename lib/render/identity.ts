import type { Environment } from "@/lib/config/platform-config";
import { microserviceCrdName, type Crd } from "@/lib/model/crd";
import { groupOf, refOf, type Resource, type ResourceRef } from "@/lib/model/resource";

/** The API group in a CRD's name, which is `plural.group`. */
export function groupOfCrd(name: string): string {
  return name.slice(name.indexOf(".") + 1);
}

/** Undefined for a kind whose CRD is not at hand. */
function isNamespaced({ apiVersion, kind }: Resource, crds: Crd[]): boolean | undefined {
  const crd = crds.find(({ spec }) => spec.group === groupOf(apiVersion) && spec.names.kind === kind);
  if (crd) return crd.spec.scope === "Namespaced";
  return groupOf(apiVersion) === groupOfCrd(microserviceCrdName) || undefined;
}

/** Where a syncer puts what names no namespace: known only if the environment has just one. */
export function defaultNamespace({ namespaces }: Environment): string | undefined {
  return namespaces?.length === 1 && /^[a-z\d-]+$/.test(namespaces[0]!) ? namespaces[0] : undefined;
}

/** The resource with the namespace that it has in the cluster. Kustomize gives one even to a cluster-scoped custom resource. */
export function withEffectiveNamespace(resource: Resource, environment: Environment, crds: Crd[]): Resource {
  const { namespace: given, ...metadata } = resource.metadata;
  const namespaced = isNamespaced(resource, crds);
  if (namespaced === false && given !== undefined) return { ...resource, metadata };
  const namespace = namespaced && !given && defaultNamespace(environment);
  return namespace ? { ...resource, metadata: { ...metadata, namespace } } : resource;
}

export function hasIdentity(resource: Resource, ref: ResourceRef, environment: Environment, crds: Crd[]): boolean {
  if (resource.metadata.name !== ref.name || resource.kind !== ref.kind) return false;
  const { group, namespace } = refOf(withEffectiveNamespace(resource, environment, crds));
  return group === ref.group && namespace === ref.namespace;
}

export function describeResource({ kind, namespace, name }: ResourceRef): string {
  return `${kind} "${name}"${namespace ? ` in namespace ${namespace}` : ""}`;
}
