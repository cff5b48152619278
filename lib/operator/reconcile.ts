import { isDeepStrictEqual } from "node:util";
import { isApiError } from "@/lib/cluster/api-error";
import { pathOf } from "@/lib/cluster/collection";
import type { ApiRequest } from "@/lib/cluster/contract";
import { ownerLabel, type Resource } from "@/lib/model/resource";
import { childrenOf, digestAnnotation, digestOf } from "@/lib/workload/children";
import { isUpToDate, reclaimed, type ManagedFields } from "./drift";
import type { Deployment, Pod } from "@/lib/model/native";
import { collections, manager, type Child, type Microservice } from "@/lib/workload/kinds";
import type { OperatorSettings } from "@/lib/config/operator-settings";
import { failed, progressing, rolloutFinding, statusOf, type Finding } from "./status";

export interface World {
  settings: OperatorSettings;
  request<Answer>(request: ApiRequest): Promise<Answer>;
  /** The watched copy, which may lag. */
  cached(child: Child): Child | undefined;
  podsOf(service: Microservice): Pod[];
}

/** Saves requests only: a pass without it comes to the same result. */
export interface Memo {
  /** By kind, the fingerprint of a child that was found to be right. */
  settled: Record<string, string | undefined>;
  /** The answer to the last status write, and the versions that it replaced, for as long as the watch lags behind it. */
  written?: { replaces: Set<string | undefined>; service: Microservice };
}

export interface Pass {
  finding: Finding;
  /** Its cause is something that no watch will report on. */
  retry: boolean;
  statusChanged: boolean;
}

function pathTo({ kind, metadata }: Resource<unknown, unknown>): string {
  return pathOf({ ...collections[kind as keyof typeof collections], namespace: metadata.namespace }, metadata.name);
}

function apply(world: World, path: string, body: object): Promise<Child> {
  const query = { fieldManager: manager, force: "true", fieldValidation: "Strict" };
  return world.request({ method: "PATCH", path, query, body, contentType: "application/apply-patch+yaml" });
}

function merge<Answer>(world: World, path: string, body: object): Promise<Answer> {
  return world.request({ method: "PATCH", path, query: { fieldManager: manager }, body, contentType: "application/merge-patch+json" });
}

function fingerprint(wanted: Child, { metadata, spec }: Child): string {
  const { uid, generation, labels, annotations, ownerReferences, deletionTimestamp } = metadata;
  return digestOf([wanted.metadata, uid, generation, labels, annotations?.[digestAnnotation], ownerReferences, deletionTimestamp, spec]);
}

async function look(world: World, memo: Memo, wanted: Child): Promise<Child | undefined> {
  const cached = world.cached(wanted);
  if (cached && memo.settled[wanted.kind] === fingerprint(wanted, cached)) return cached;
  return world
    .request<Child>({ path: pathTo(wanted) })
    .catch((error: unknown) => (isApiError(error, 404) ? undefined : Promise.reject(error)));
}

function isOwned(child: Child | undefined, service: Microservice): boolean {
  return child?.metadata.ownerReferences?.some(({ uid, controller }) => controller && uid === service.metadata.uid) ?? false;
}

function obstacle(child: Child | undefined, service: Microservice): Finding | undefined {
  if (!child || (isOwned(child, service) && !child.metadata.deletionTimestamp)) return undefined;
  const { name, deletionTimestamp, ownerReferences } = child.metadata;
  const ofPredecessor = ownerReferences?.some(
    (owner) => owner.apiVersion === service.apiVersion && owner.kind === service.kind && owner.name === name,
  );
  if (deletionTimestamp || ofPredecessor) return progressing("WaitingForDeletion", `An earlier ${child.kind} "${name}" is being deleted.`);
  return failed(
    "NameConflict",
    `A ${child.kind} named "${name}" already exists and does not belong to this service. Delete it, or use another name.`,
  );
}

async function converge(world: World, memo: Memo, wanted: Child, live: Child | undefined): Promise<Child> {
  if (live && memo.settled[wanted.kind] === fingerprint(wanted, live)) return live;
  const path = pathTo(wanted);
  const {
    uid,
    resourceVersion,
    managedFields: entries = [],
  } = (live?.metadata ?? {}) as Child["metadata"] & { managedFields?: ManagedFields[] };
  const managedFields = reclaimed(entries, wanted.apiVersion);
  if (managedFields) await merge(world, path, { metadata: { resourceVersion, managedFields } });
  // An apply cannot say "only create". A version that no object has makes it a conflict if one appeared since we looked.
  const body = { ...wanted, metadata: { ...wanted.metadata, ...(live ? { uid } : { resourceVersion: "1" }) } };
  const sameOwner = live?.metadata.labels?.[ownerLabel] === wanted.metadata.labels?.[ownerLabel];
  const result = live && !managedFields && sameOwner && isUpToDate(live, wanted) ? live : await apply(world, path, body);
  memo.settled[wanted.kind] = fingerprint(wanted, result);
  return result;
}

/** Fills `children` with what exists, so that the status can name it even when a later step is refused. */
async function provide(
  world: World,
  memo: Memo,
  service: Microservice,
  children: (Child | undefined)[],
): Promise<Omit<Pass, "statusChanged">> {
  if (!service.spec) return { finding: failed("SpecMissing", "The service has no spec. Give it an image and a port."), retry: false };
  const wanted = childrenOf(service, world.settings);
  children.push(...(await Promise.all(wanted.map((child) => look(world, memo, child)))));
  // Both are checked first: somebody else's Service of this name could send its traffic to our pods.
  const blocked = children.map((child) => obstacle(child, service)).find(Boolean);
  if (blocked) return { finding: blocked, retry: true };
  for (const [index, child] of wanted.entries()) {
    try {
      children[index] = await converge(world, memo, child, children[index]);
    } catch (error) {
      // A field that the schema lacks fails an apply with 500, as does a webhook that cannot be reached.
      if (!isApiError(error, 400, 403, 422, 500)) throw error;
      const finding = error.status === 500 && !/typed patch/.test(error.message) ? progressing : failed;
      return { finding: finding(`${child.kind}Refused`, `The cluster refuses the ${child.kind}: ${error.message}`), retry: true };
    }
  }
  return { finding: rolloutFinding(service, children[0] as Deployment, world.podsOf(service)), retry: false };
}

/** One pass from the current state. It writes only what differs, and ends in one status write at most. */
export async function reconcile(world: World, memo: Memo, watched: Microservice): Promise<Pass> {
  if (!memo.written?.replaces.has(watched.metadata.resourceVersion)) memo.written = undefined;
  const service = memo.written?.service ?? watched;
  const children: (Child | undefined)[] = [];
  const { finding, retry } = await provide(world, memo, service, children);

  const { name, resourceVersion } = service.metadata;
  const owned = children.filter((child) => isOwned(child, service));
  const managed = Object.fromEntries(owned.map((child) => [child!.kind.toLowerCase(), name]));
  const status = statusOf(service, finding, managed, new Date());
  const statusChanged = !isUpToDate(service.status, status) || !isDeepStrictEqual(service.status?.managedResources ?? {}, managed);
  if (statusChanged) {
    // A merge patch, because an apply fails outright on an older CRD whose schema has no conditions.
    const body = {
      metadata: { resourceVersion },
      status: { ...status, managedResources: { deployment: null, service: null, ...managed } },
    };
    const answer = await merge<Microservice>(world, `${pathTo(service)}/status`, body);
    memo.written = { replaces: (memo.written?.replaces ?? new Set()).add(resourceVersion), service: answer };
  }
  return { finding, retry, statusChanged };
}
