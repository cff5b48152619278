import { isDeepStrictEqual } from "node:util";
import { isApiError } from "@/lib/cluster/api-error";
import { pathOf } from "@/lib/cluster/collection";
import type { ApiRequest } from "@/lib/cluster/contract";
import { ownerLabel, type Resource } from "@/lib/model/resource";
import { childrenOf, digestAnnotation, digestOf } from "@/lib/workload/children";
import { isUpToDate, takeOverFields, type ManagedFields } from "./drift";
import type { Deployment, Pod } from "@/lib/model/native";
import { collections, manager, type Child, type Microservice } from "@/lib/workload/kinds";
import type { OperatorSettings } from "@/lib/config/operator-settings";
import { failed, progressing, rolloutState, statusOf, type ServiceState } from "./status";

export interface ReconcileContext {
  settings: OperatorSettings;
  request<Answer>(request: ApiRequest): Promise<Answer>;
  /** Returns the watch's copy of the child, which may be out of date. */
  cached(child: Child): Child | undefined;
  podsOf(service: Microservice): Pod[];
}

/** This only saves requests. Reconciling with an empty cache gives the same result. */
export interface ReconcileCache {
  /** For each kind, the fingerprint of a child that was found to be up to date. */
  verified: Record<string, string | undefined>;
  /** The result of the last status write and the versions that it replaced. It is used until the watch catches up. */
  written?: { replaces: Set<string | undefined>; service: Microservice };
}

export interface ReconcileResult {
  state: ServiceState;
  /** True when the service is blocked by something that no watch reports on, so it must be tried again later. */
  retry: boolean;
  statusChanged: boolean;
}

function pathTo({ kind, metadata }: Resource<unknown, unknown>): string {
  return pathOf({ ...collections[kind as keyof typeof collections], namespace: metadata.namespace }, metadata.name);
}

function apply(context: ReconcileContext, path: string, body: object): Promise<Child> {
  const query = { fieldManager: manager, force: "true", fieldValidation: "Strict" };
  return context.request({ method: "PATCH", path, query, body, contentType: "application/apply-patch+yaml" });
}

function merge<Answer>(context: ReconcileContext, path: string, body: object): Promise<Answer> {
  return context.request({ method: "PATCH", path, query: { fieldManager: manager }, body, contentType: "application/merge-patch+json" });
}

function fingerprint(wanted: Child, { metadata, spec }: Child): string {
  const { uid, generation, labels, annotations, ownerReferences, deletionTimestamp } = metadata;
  return digestOf([wanted.metadata, uid, generation, labels, annotations?.[digestAnnotation], ownerReferences, deletionTimestamp, spec]);
}

async function getChild(context: ReconcileContext, cache: ReconcileCache, wanted: Child): Promise<Child | undefined> {
  const cached = context.cached(wanted);
  if (cached && cache.verified[wanted.kind] === fingerprint(wanted, cached)) return cached;
  return context
    .request<Child>({ path: pathTo(wanted) })
    .catch((error: unknown) => (isApiError(error, 404) ? undefined : Promise.reject(error)));
}

function isOwned(child: Child | undefined, service: Microservice): boolean {
  return child?.metadata.ownerReferences?.some(({ uid, controller }) => controller && uid === service.metadata.uid) ?? false;
}

function nameConflict(child: Child | undefined, service: Microservice): ServiceState | undefined {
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

async function ensureChild(context: ReconcileContext, cache: ReconcileCache, wanted: Child, live: Child | undefined): Promise<Child> {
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
  const body = { ...wanted, metadata: { ...wanted.metadata, ...(live ? { uid } : { resourceVersion: "1" }) } };
  const sameOwner = live?.metadata.labels?.[ownerLabel] === wanted.metadata.labels?.[ownerLabel];
  const result = live && !managedFields && sameOwner && isUpToDate(live, wanted) ? live : await apply(context, path, body);
  cache.verified[wanted.kind] = fingerprint(wanted, result);
  return result;
}

/** Creates or updates the children. It fills `children` with those that exist, so the status can name them even if a later step fails. */
async function ensureChildren(
  context: ReconcileContext,
  cache: ReconcileCache,
  service: Microservice,
  children: (Child | undefined)[],
): Promise<Omit<ReconcileResult, "statusChanged">> {
  if (!service.spec) return { state: failed("SpecMissing", "The service has no spec. Give it an image and a port."), retry: false };
  const wanted = childrenOf(service, context.settings);
  children.push(...(await Promise.all(wanted.map((child) => getChild(context, cache, child)))));
  // Check both children before writing either, because someone else's Service of this name could send its traffic to our pods.
  const blocked = children.map((child) => nameConflict(child, service)).find(Boolean);
  if (blocked) return { state: blocked, retry: true };
  for (const [index, child] of wanted.entries()) {
    try {
      children[index] = await ensureChild(context, cache, child, children[index]);
    } catch (error) {
      // An apply fails with 500 both for a field that the schema lacks and for a webhook that cannot be reached.
      if (!isApiError(error, 400, 403, 422, 500)) throw error;
      const state = error.status === 500 && !/typed patch/.test(error.message) ? progressing : failed;
      return { state: state(`${child.kind}Refused`, `The cluster refuses the ${child.kind}: ${error.message}`), retry: true };
    }
  }
  return { state: rolloutState(service, children[0] as Deployment, context.podsOf(service)), retry: false };
}

/** Reconciles one service from the current state. It writes only what differs, and writes the status at most once. */
export async function reconcile(context: ReconcileContext, cache: ReconcileCache, watched: Microservice): Promise<ReconcileResult> {
  if (!cache.written?.replaces.has(watched.metadata.resourceVersion)) cache.written = undefined;
  const service = cache.written?.service ?? watched;
  const children: (Child | undefined)[] = [];
  const { state, retry } = await ensureChildren(context, cache, service, children);

  const { name, resourceVersion } = service.metadata;
  const owned = children.filter((child) => isOwned(child, service));
  const managed = Object.fromEntries(owned.map((child) => [child!.kind.toLowerCase(), name]));
  const status = statusOf(service, state, managed, new Date());
  const statusChanged = !isUpToDate(service.status, status) || !isDeepStrictEqual(service.status?.managedResources ?? {}, managed);
  if (statusChanged) {
    // This is a merge patch because an apply would fail on an older CRD whose schema has no conditions.
    const body = {
      metadata: { resourceVersion },
      status: { ...status, managedResources: { deployment: null, service: null, ...managed } },
    };
    const answer = await merge<Microservice>(context, `${pathTo(service)}/status`, body);
    cache.written = { replaces: (cache.written?.replaces ?? new Set()).add(resourceVersion), service: answer };
  }
  return { state, retry, statusChanged };
}
