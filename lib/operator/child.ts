// Reads, writes and deletes one child of a service.
import { isApiError } from "@/lib/cluster/api-error";
import { pathOf } from "@/lib/cluster/collection";
import { ownerLabel, type JsonObject, type Resource } from "@/lib/model/resource";
import { digestOf } from "@/lib/workload/digest";
import { collections, manager, type Child, type ChildKind, type Microservice } from "@/lib/workload/kinds";
import type { ReconcileCache, ReconcileContext } from "./contract";
import { isUpToDate, takeOverFields, type ManagedFields } from "./drift";
import { failed, progressing, type ServiceState } from "./status";

export function pathTo({ kind, metadata }: Resource<unknown, unknown>): string {
  return pathOf({ ...collections[kind as keyof typeof collections], namespace: metadata.namespace }, metadata.name);
}

function apply(context: ReconcileContext, path: string, body: object): Promise<Child> {
  const query = { fieldManager: manager, force: "true", fieldValidation: "Strict" };
  return context.request({ method: "PATCH", path, query, body, contentType: "application/apply-patch+yaml" });
}

export function merge<Answer>(context: ReconcileContext, path: string, body: object): Promise<Answer> {
  return context.request({ method: "PATCH", path, query: { fieldManager: manager }, body, contentType: "application/merge-patch+json" });
}

function fingerprint(wanted: Child, { metadata, spec }: Child): string {
  const { uid, generation, labels, annotations, ownerReferences, deletionTimestamp } = metadata;
  const ours = Object.keys(wanted.metadata.annotations!).map((key) => annotations?.[key]);
  return digestOf([wanted.metadata, uid, generation, labels, ours, ownerReferences, deletionTimestamp, spec]);
}

export async function getChild(context: ReconcileContext, cache: ReconcileCache, wanted: Child): Promise<Child | undefined> {
  const cached = context.cached(wanted.kind as ChildKind, wanted.metadata);
  if (cached && cache.verified[wanted.kind] === fingerprint(wanted, cached)) return cached;
  return context
    .request<Child>({ path: pathTo(wanted) })
    .catch((error: unknown) => (isApiError(error, 404) ? undefined : Promise.reject(error)));
}

export function isOwned(child: Child | undefined, service: Microservice): boolean {
  return child?.metadata.ownerReferences?.some(({ uid, controller }) => controller && uid === service.metadata.uid) ?? false;
}

export function nameConflict(child: Child | undefined, service: Microservice): ServiceState | undefined {
  if (!child || (isOwned(child, service) && !child.metadata.deletionTimestamp)) return undefined;
  const { name, deletionTimestamp, ownerReferences } = child.metadata;
  const hasEarlierOwner = ownerReferences?.some(
    (owner) => owner.apiVersion === service.apiVersion && owner.kind === service.kind && owner.name === name,
  );
  if (deletionTimestamp || hasEarlierOwner)
    return progressing("WaitingForDeletion", `An earlier ${child.kind} "${name}" is being deleted.`);
  return failed(
    "NameConflict",
    `A ${child.kind} named "${name}" already exists and does not belong to this service. Delete it, or use another name.`,
  );
}

/** `initial` has fields that are written with the rest, and that others may then change. */
export async function ensureChild(
  context: ReconcileContext,
  cache: ReconcileCache,
  wanted: Child,
  live: Child | undefined,
  initial?: JsonObject,
): Promise<Child> {
  if (live && cache.verified[wanted.kind] === fingerprint(wanted, live)) return live;
  const path = pathTo(wanted);
  const {
    uid,
    resourceVersion,
    managedFields: entries = [],
  } = (live?.metadata ?? {}) as Child["metadata"] & { managedFields?: ManagedFields[] };
  const managedFields = takeOverFields(entries, wanted.apiVersion);
  if (managedFields) await merge(context, path, { metadata: { resourceVersion, managedFields } });
  // Server-side apply has no create-only mode. A resource version that no object has causes a conflict if one was created meanwhile.
  const body = {
    ...wanted,
    spec: { ...wanted.spec, ...initial },
    metadata: { ...wanted.metadata, ...(live ? { uid } : { resourceVersion: "1" }) },
  };
  const sameOwner = live?.metadata.labels?.[ownerLabel] === wanted.metadata.labels?.[ownerLabel];
  const result =
    live && !managedFields && sameOwner && isUpToDate(live, { ...wanted, spec: body.spec }) ? live : await apply(context, path, body);
  cache.verified[wanted.kind] = fingerprint(wanted, result);
  return result;
}

/** The precondition keeps a delete from reaching another object that has taken the name meanwhile. */
export async function deleteChild(context: ReconcileContext, child: Child): Promise<void> {
  await context
    .request({ method: "DELETE", path: pathTo(child), body: { preconditions: { uid: child.metadata.uid } } })
    .catch((error: unknown) => (isApiError(error, 404) ? undefined : Promise.reject(error)));
}
