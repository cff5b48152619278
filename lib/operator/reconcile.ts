import { isDeepStrictEqual } from "node:util";
import { isApiError } from "@/lib/cluster/api-error";
import { settingsIn } from "@/lib/config/operator-settings";
import type { Deployment } from "@/lib/model/native";
import { valueAt, type JsonObject } from "@/lib/model/resource";
import { matchesSelector, type Selector } from "@/lib/policy/match";
import { childrenOf } from "@/lib/workload/children";
import { childKinds, statusKeys, type Child, type ChildKind, type Microservice } from "@/lib/workload/kinds";
import { hostsOf, isRoute } from "@/lib/workload/route";
import { deleteChild, ensureChild, getChild, isOwned, merge, nameConflict, pathTo } from "./child";
import type { ReconcileCache, ReconcileContext } from "./contract";
import { isUpToDate } from "./drift";
import { claimHost, routeProblem } from "./hosts";
import { failed, progressing, rolloutState, statusOf, withoutBudget, type ServiceState } from "./status";

export interface ReconcileResult {
  state: ServiceState;
  /** True when the service is blocked by something that no watch reports on, so it must be tried again later. */
  retry: boolean;
  statusChanged: boolean;
}

interface Pass {
  context: ReconcileContext;
  cache: ReconcileCache;
  service: Microservice;
  /** The objects that have the service's name, by kind. It is kept current, so the status can name them even if a later step fails. */
  found: Map<string, Child | undefined>;
}

/** Words the API server's refusal of a request about a child. Any other error is thrown again. */
function refusalOf(kind: string, error: unknown): ServiceState {
  // An apply fails with 500 both for a field that the schema lacks and for a webhook that cannot be reached.
  if (!isApiError(error, 400, 403, 422, 500)) throw error;
  const state = error.status === 500 && !/typed patch/.test(error.message) ? progressing : failed;
  return state(`${kind}Refused`, `The cluster refuses the ${kind}: ${error.message}`);
}

/** Leaving the count out of an apply would reset it to one. An autoscaler also never scales up from none. */
function replicasToKeep([deployment, ...others]: Child[], live: Child | undefined): JsonObject | undefined {
  const { minReplicas } = others.find(({ kind }) => kind === "HorizontalPodAutoscaler")?.spec ?? {};
  const running = live?.spec?.replicas;
  if (minReplicas) return { replicas: Math.max(Number(running ?? 0), Number(minReplicas)) };
  return deployment!.spec?.replicas === undefined && running !== undefined ? { replicas: running } : undefined;
}

/** A pod that two budgets select can never be evicted, so a budget that the team already has is left to do the job alone. */
function hasOtherBudget({ context, service }: Pass, deployment: Child): boolean {
  const labels = valueAt(deployment, ["spec", "template", "metadata", "labels"]) as Record<string, string>;
  const { name, namespace } = service.metadata;
  return context
    .budgetsIn(namespace!)
    .filter((budget) => !isOwned(budget, service))
    .some(({ metadata, spec }) => metadata.name === name || (spec?.selector && matchesSelector(spec.selector as Selector, labels)));
}

async function ensureOptional({ context, cache, service, found }: Pass, child: Child): Promise<ServiceState | undefined> {
  try {
    found.set(child.kind, await getChild(context, cache, child));
    const conflict = nameConflict(found.get(child.kind), service);
    if (!conflict) found.set(child.kind, await ensureChild(context, cache, child, found.get(child.kind)));
    return conflict;
  } catch (error) {
    return refusalOf(child.kind, error);
  }
}

async function removeUnwanted({ context, service, found }: Pass, kind: string): Promise<ServiceState | undefined> {
  const child = found.get(kind);
  try {
    if (child && isOwned(child, service) && !child.metadata.deletionTimestamp) await deleteChild(context, child);
    return void found.delete(kind);
  } catch (error) {
    return refusalOf(kind, error);
  }
}

interface Problems {
  /** The service lacks something that its owner asked for. */
  problem?: ServiceState;
  /** Nobody asked for a budget, and a service works without one. An upgrade must not turn it from Ready to Failed. */
  ofBudget?: ServiceState;
}

/** A problem with a budget, an autoscaler or a route is reported, but does not hold up the pods or the other children. */
async function ensureOthers(pass: Pass, [deployment, , ...optional]: Child[]): Promise<Problems> {
  const { context, service, found } = pass;
  const route = optional.find(isRoute);
  const hostProblem = claimHost(context, service, route);
  const wanted = optional.filter((child) =>
    isRoute(child) ? !hostProblem : child.kind !== "PodDisruptionBudget" || !hasOtherBudget(pass, deployment!),
  );
  const byKind = new Map<string, ServiceState | undefined>();
  for (const child of wanted) byKind.set(child.kind, await ensureOptional(pass, child));
  // When the settings move from one kind of route to the other, the old route serves the host until the new one does.
  const isReplaced = wanted.some(
    (child) => isRoute(child) && isOwned(found.get(child.kind), service) && !routeProblem(found.get(child.kind)),
  );
  const stillServes = (child?: Child): boolean => Boolean(child && route && !isReplaced && hostsOf(child).includes(service.spec!.host!));
  const unwanted = childKinds.slice(2).filter((kind) => !wanted.some((child) => child.kind === kind) && !stillServes(found.get(kind)));
  for (const kind of unwanted) byKind.set(kind, await removeUnwanted(pass, kind));
  const { PodDisruptionBudget: ofBudget, ...ofOthers } = Object.fromEntries(byKind);
  return { problem: hostProblem ?? Object.values(ofOthers).find(Boolean), ofBudget };
}

async function ensureChildren(pass: Pass): Promise<Omit<ReconcileResult, "statusChanged">> {
  const { context, cache, service, found } = pass;
  if (!service.spec) return { state: failed("SpecMissing", "The service has no spec. Give it an image and a port."), retry: false };
  const settings = context.settings();
  const expected = childrenOf(service, settings, found.get("Deployment")).slice(0, 2);
  await Promise.all(expected.map(async (child) => found.set(child.kind, await getChild(context, cache, child))));
  // Check both children before writing either, because someone else's Service of this name could send its traffic to our pods.
  const blocked = expected.map(({ kind }) => nameConflict(found.get(kind), service)).find(Boolean);
  if (blocked) return { state: blocked, retry: true };

  const wanted = childrenOf(service, settings, found.get("Deployment"));
  for (const child of wanted.slice(0, 2)) {
    const live = found.get(child.kind);
    try {
      found.set(child.kind, await ensureChild(context, cache, child, live, child === wanted[0] ? replicasToKeep(wanted, live) : undefined));
    } catch (error) {
      return { state: refusalOf(child.kind, error), retry: true };
    }
  }
  const { problem, ofBudget } = await ensureOthers(pass, wanted);
  const rollout = rolloutState(service, found.get("Deployment") as Deployment, context.podsOf(service));
  const route = found.get("HTTPRoute");
  const ofRoute = isOwned(route, service) ? routeProblem(route) : undefined;
  const ofOthers = problem ?? (ofRoute?.phase === "Failed" || rollout.phase === "Ready" ? ofRoute : undefined);
  const state = rollout.phase === "Failed" ? rollout : (ofOthers ?? rollout);
  return { state: ofBudget ? withoutBudget(state, ofBudget.message) : state, retry: Boolean(problem ?? ofBudget) };
}

function urlOf({ context, service }: Pass, owned: Child[]): string | undefined {
  const { scheme } = settingsIn(context.settings(), service.metadata.namespace!).hosts;
  const urls = owned.filter(isRoute).flatMap((route) => {
    const [problem, url] = [routeProblem(route), `${scheme}://${hostsOf(route)[0]}`];
    // An edited route goes on serving its host while the Gateway looks at it again.
    return !problem || (problem.phase !== "Failed" && url === service.status?.url) ? [url] : [];
  });
  return urls[0];
}

/** Reconciles one service from the current state. It writes only what differs, and writes the status at most once. */
export async function reconcile(context: ReconcileContext, cache: ReconcileCache, watched: Microservice): Promise<ReconcileResult> {
  if (!cache.written?.replaces.has(watched.metadata.resourceVersion)) cache.written = undefined;
  const service = cache.written?.service ?? watched;
  const pass = {
    context,
    cache,
    service,
    found: new Map(childKinds.map((kind) => [kind as string, context.cached(kind, service.metadata)])),
  };
  const { state, retry } = await ensureChildren(pass);

  const { name, resourceVersion } = service.metadata;
  const owned = [...pass.found.values()].filter((child): child is Child => isOwned(child, service));
  const managed = Object.fromEntries(owned.map(({ kind }) => [statusKeys[kind as ChildKind], name]));
  const status = statusOf(service, state, managed, new Date());
  const url = urlOf(pass, owned);
  const statusChanged =
    !isUpToDate(service.status, status) ||
    !isDeepStrictEqual(service.status?.managedResources ?? {}, managed) ||
    service.status?.url !== url;
  if (statusChanged) {
    // This is a merge patch because an apply would fail on an older CRD whose schema has no conditions.
    const gone = Object.fromEntries(Object.values(statusKeys).map((key) => [key, null]));
    const body = { metadata: { resourceVersion }, status: { ...status, url: url ?? null, managedResources: { ...gone, ...managed } } };
    const answer = await merge<Microservice>(context, `${pathTo(service)}/status`, body);
    cache.written = { replaces: (cache.written?.replaces ?? new Set()).add(resourceVersion), service: answer };
  }
  return { state, retry, statusChanged };
}
