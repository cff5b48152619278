import { LRUCache } from "lru-cache";
import { isApiError } from "@/lib/cluster/api-error";
import type { Cluster, Collection } from "@/lib/cluster/contract";
import type { ClusterEvent, Pod } from "@/lib/model/native";
import { currentPods, isPodReady, noWorkloads, ownedBy, type Workloads } from "@/lib/health/workloads";
import { microserviceCrdName } from "@/lib/model/crd";
import { explain } from "@/lib/model/errors";
import { isFluxRelease } from "@/lib/model/helm-values";
import { isJsonObject, refOf, valueAt, type Resource } from "@/lib/model/resource";
import type { Log } from "@/lib/model/runtime";
import { withTimeout } from "@/lib/model/with-timeout";
import { watchingWorkload, type EnvironmentKind } from "./environment-kinds";

/** How often an open page reads pods again. A watch would hold every pod of the cluster in memory for the few that are viewed. */
export const workloadRefreshMs = 2_500;
const timeoutMs = 3_000;
/** Events are listed for one object at a time, so the number of objects is limited. */
const maxEventSubjects = 6;

const deployments = { apiVersion: "apps/v1", plural: "deployments" };
const replicaSets = { apiVersion: "apps/v1", plural: "replicasets" };
const pods = { apiVersion: "v1", plural: "pods" };
const otherControllers = [
  { apiVersion: "apps/v1", plural: "statefulsets" },
  { apiVersion: "apps/v1", plural: "daemonsets" },
  { apiVersion: "batch/v1", plural: "jobs" },
];

/** The Deployment or the Service that a Microservice's operator keeps for it. Undefined for other kinds. */
export function childName({ kind }: EnvironmentKind, object: Resource, child: "deployment" | "service"): string | undefined {
  if (kind.crd?.metadata.name !== microserviceCrdName) return undefined;
  const reported = valueAt(object.status, ["managedResources", child]);
  return typeof reported === "string" && /^[a-z0-9][-a-z0-9.]*$/.test(reported) ? reported : object.metadata.name;
}

export interface WorkloadReader {
  /** What those objects own, with events. Viewers share each answer briefly, and get the last one while the cluster does not answer. */
  all(envKind: EnvironmentKind, objects: Resource[]): Promise<Workloads>;
  /** Without events. Undefined when the cluster does not answer. */
  pods(envKind: EnvironmentKind, object: Resource): Promise<Workloads | undefined>;
}

/** Reads what a resource owns, on demand. */
export function createWorkloadReader(log: Log): WorkloadReader {
  const lists = new LRUCache<string, Promise<Resource[]>>({ max: 1_000, ttl: workloadRefreshMs - 500, ttlAutopurge: true });
  const lastKnown = new LRUCache<string, Workloads>({ max: 200 });

  async function read(cluster: Cluster, envKind: EnvironmentKind, object: Resource, withEvents: boolean): Promise<Workloads> {
    const { namespace, resourceVersion } = object.metadata;
    const isController = object.apiVersion === "apps/v1";

    function list(collection: Collection): Promise<Resource[]> {
      // A new status usually means new pods, so the lists that are specific to this resource are cached by its version.
      const key = JSON.stringify([
        cluster.name,
        namespace,
        collection,
        (collection.labelSelector ?? collection.fieldSelector) && resourceVersion,
      ]);
      const unlessRefused = (error: unknown): Resource[] | Promise<never> => (isApiError(error, 403, 404) ? [] : Promise.reject(error));
      const answer = lists.get(key) ?? cluster.list({ namespace, ...collection }).catch(unlessRefused);
      if (!lists.has(key)) lists.set(key, answer);
      return answer;
    }

    async function candidates(): Promise<Resource[][]> {
      // A HelmRelease owns nothing: its workloads are found by their labels, and read by themselves.
      if (!namespace || isFluxRelease(refOf(object))) return [];
      const name = childName(envKind, object, "deployment");
      if (!name && !isController) return Promise.all([deployments, replicaSets, ...otherControllers, pods].map(list));
      // A namespace can hold thousands of services, so only this one's are asked for.
      const named = name ? await list({ ...deployments, fieldSelector: `metadata.name=${name}` }) : [object];
      const labels = valueAt(named[0], ["spec", "selector", "matchLabels"]);
      if (!isJsonObject(labels)) return name ? [named] : Promise.all([replicaSets, pods].map(list));
      const labelSelector = Object.entries(labels)
        .map(([label, value]) => `${label}=${String(value)}`)
        .join();
      return [named, ...(await Promise.all([replicaSets, pods].map((collection) => list({ ...collection, labelSelector }))))];
    }

    const owned = ownedBy(object, (await candidates()).flat());
    const found = {
      controllers: [...(isController ? [object] : []), ...owned.filter(({ kind }) => kind !== "Pod")],
      pods: owned.filter(({ kind }) => kind === "Pod") as Pod[],
      events: [],
    };
    if (!withEvents) return found;
    const unreadyFirst = currentPods(found).sort((a, b) => Number(isPodReady(a)) - Number(isPodReady(b)));
    const active = found.controllers.filter((each) => each !== object && each.spec?.replicas !== 0);
    const subjects = [object, ...unreadyFirst.slice(0, 3), ...active].slice(0, maxEventSubjects);
    // The events of a cluster-scoped object are kept in `default`.
    const events = { apiVersion: "v1", plural: "events", namespace: namespace ?? "default" };
    const about = await Promise.all(
      subjects.map(({ metadata }) => list({ ...events, fieldSelector: `involvedObject.uid=${metadata.uid}` })),
    );
    return { ...found, events: about.flat() as ClusterEvent[] };
  }

  async function tryRead(envKind: EnvironmentKind, object: Resource, withEvents: boolean): Promise<Workloads | undefined> {
    if (!envKind.cluster || envKind.watch?.stateIn(object.metadata.namespace ?? "") !== "live") return undefined;
    return read(envKind.cluster, envKind, object, withEvents).catch(
      (error: unknown) => void log.debug({ cause: explain(error) }, "Pods and events cannot be read"),
    );
  }

  async function readOrRecall(envKind: EnvironmentKind, object: Resource): Promise<Workloads> {
    const { uid = "" } = object.metadata;
    const fresh = tryRead(watchingWorkload(envKind, object), object, true).then((found) => found && lastKnown.set(uid, found));
    await withTimeout<unknown>(timeoutMs, fresh, undefined);
    return lastKnown.get(uid) ?? noWorkloads;
  }

  return {
    pods: (envKind, object) => tryRead(envKind, object, false),
    async all(envKind, objects) {
      const each = await Promise.all(objects.map((object) => readOrRecall(envKind, object)));
      return {
        controllers: each.flatMap(({ controllers }) => controllers),
        pods: each.flatMap((found) => found.pods),
        events: each.flatMap(({ events }) => events),
      };
    },
  };
}
