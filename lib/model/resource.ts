export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

/** Keys and list indexes from the root of a resource. */
export type Path = (string | number)[];

export interface Metadata {
  name: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  uid?: string;
  generation?: number;
  resourceVersion?: string;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  finalizers?: string[];
  ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string; controller?: boolean; blockOwnerDeletion?: boolean }[];
}

export interface Resource<Spec = JsonObject, Status = JsonObject> {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec?: Spec;
  status?: Status;
  [field: string]: unknown;
}

/** A resource's identity. The core group and a cluster-scoped resource's namespace are empty. */
export interface ResourceRef {
  group: string;
  kind: string;
  namespace: string;
  name: string;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
  lastTransitionTime?: string;
}

export const ownerLabel = "app.kubernetes.io/owner";

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf("/"), 0));
}

export function versionOf(apiVersion: string): string {
  return apiVersion.slice(apiVersion.indexOf("/") + 1);
}

export function apiVersionOf({ group, version }: { group: string; version: string }): string {
  return group ? `${group}/${version}` : version;
}

/** A kind or its plural with the API group, such as `Deployment.apps`. A core kind has no dot. */
export function withGroup(name: string, group: string): string {
  return group ? `${name}.${group}` : name;
}

export function refOf({ apiVersion, kind, metadata }: Pick<Resource, "apiVersion" | "kind" | "metadata">): ResourceRef {
  return { group: groupOf(apiVersion), kind, namespace: metadata.namespace ?? "", name: metadata.name };
}

export function keyOf({ group, kind, namespace, name }: ResourceRef): string {
  return `${group}/${kind}/${namespace}/${name}`;
}

/** Reads own properties only, so a key such as `constructor` is just a key. */
export function valueAt(root: unknown, path: Path): Json | undefined {
  let value = root;
  for (const step of path) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, step)) return undefined;
    value = (value as Record<string | number, unknown>)[step];
  }
  return value as Json | undefined;
}

/** `spec.ports[0].name`, with keys that are not plain words in brackets. */
export function formatPath(path: Path): string {
  return path
    .map((step, index) => (typeof step === "string" && /^[\w-]+$/.test(step) ? `${index ? "." : ""}${step}` : `[${step}]`))
    .join("");
}

export function isResource(value: unknown): value is Resource {
  return (
    isJsonObject(value) &&
    typeof value.apiVersion === "string" &&
    typeof value.kind === "string" &&
    isJsonObject(value.metadata) &&
    Boolean(value.metadata.name)
  );
}

/** Plain assignment would take the key `__proto__` for the prototype. */
export function setField(object: JsonObject, key: string, value: Json | undefined): void {
  if (key === "__proto__") Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
  else object[key] = value;
}
