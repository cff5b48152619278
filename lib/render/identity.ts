import type { Environment } from "@/lib/config/platform-config";
import { microserviceCrdName } from "@/lib/model/crd";
import { findKindSchema, type KindSchema } from "@/lib/model/kind-schema";
import { refOf, type Resource, type ResourceRef } from "@/lib/model/resource";

/** The API group in a CRD's name, which is `plural.group`. */
export function groupOfCrd(name: string): string {
  return name.slice(name.indexOf(".") + 1);
}

/** Undefined for a kind whose schema is not at hand. */
function isNamespaced(resource: Resource, kinds: KindSchema[]): boolean | undefined {
  const ref = refOf(resource);
  return findKindSchema(kinds, ref)?.namespaced ?? (ref.group === groupOfCrd(microserviceCrdName) || undefined);
}

/** The namespace of a resource that names none. It is known only where the environment lists exactly one. */
export function defaultNamespace({ namespaces }: Environment): string | undefined {
  return namespaces?.length === 1 && /^[a-z\d-]+$/.test(namespaces[0]!) ? namespaces[0] : undefined;
}

/** The resource with the namespace that it has in the cluster. Kustomize gives one even to a cluster-scoped custom resource. */
export function withEffectiveNamespace(resource: Resource, environment: Environment, kinds: KindSchema[]): Resource {
  const { namespace: given, ...metadata } = resource.metadata;
  const namespaced = isNamespaced(resource, kinds);
  if (namespaced === false && given !== undefined) return { ...resource, metadata };
  const namespace = namespaced && !given && defaultNamespace(environment);
  return namespace ? { ...resource, metadata: { ...metadata, namespace } } : resource;
}

export function hasIdentity(resource: Resource, ref: ResourceRef, environment: Environment, kinds: KindSchema[]): boolean {
  if (resource.metadata.name !== ref.name || resource.kind !== ref.kind) return false;
  const { group, namespace } = refOf(withEffectiveNamespace(resource, environment, kinds));
  return group === ref.group && namespace === ref.namespace;
}

export function describeResource({ kind, namespace, name }: ResourceRef): string {
  return `${kind} "${name}"${namespace ? ` in namespace ${namespace}` : ""}`;
}
