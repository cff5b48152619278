import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { isApiError } from "@/lib/cluster/api-error";
import type { ApiRequest, Cluster } from "@/lib/cluster/contract";
import type { OperatorSettings } from "@/lib/config/operator-settings";
import { explain } from "@/lib/model/errors";
import type { Metadata } from "@/lib/model/resource";
import type { Log, Runnable } from "@/lib/model/runtime";
import { createWorkQueue, type Lane, type WorkQueue } from "@/lib/model/work-queue";
import type { Pod } from "@/lib/model/native";
import { collections, nameLabel, type Child, type Microservice } from "@/lib/workload/kinds";
import { createElection, type LeaseSettings } from "./election";
import { reconcile, type ReconcileCache, type ReconcileContext } from "./reconcile";

export interface Operator extends Runnable {
  metrics: Registry;
  /** Lists the kinds that cannot be watched now, with the reasons. It is empty when the operator is ready, as leader or standby. */
  readinessProblems(): string[];
}

export interface OperatorOptions {
  cluster: Cluster;
  settings: OperatorSettings;
  log: Log;
  /** Without a lease there is no leader election, so only one replica may run. */
  lease?: LeaseSettings;
}

const workers = 8;
const advice = {
  absent: "not served; install crd/microservice.yaml",
  forbidden: "forbidden; see docs/deployment.md",
  stale: "not reachable",
  loading: "loading",
};

const keyFor = ({ namespace, name }: Pick<Metadata, "namespace" | "name">): string => `${namespace}/${name}`;

function laneOf({ metadata: { generation = 1 }, status }: Microservice): Lane {
  const observed = status?.observedGeneration === generation;
  if (generation === 1) return observed ? "low" : "normal";
  return observed && status?.phase !== "Progressing" ? "low" : "high";
}

export function createOperator({ cluster, settings, log, lease }: OperatorOptions): Operator {
  const watches = {
    Microservice: cluster.watch<Microservice>(collections.Microservice),
    Deployment: cluster.watch<Child>(collections.Deployment),
    Service: cluster.watch<Child>(collections.Service),
    Pod: cluster.watch<Pod>(collections.Pod),
  };
  const podsByService = new Map<string, Map<string, Pod>>();
  const caches = new Map<string, ReconcileCache>();
  let leading = !lease;
  let stopped = false;
  let queue: WorkQueue | undefined;
  let drained: Promise<unknown> = Promise.resolve();

  const metrics = new Registry();
  const named = (name: string, help: string): { name: string; help: string; registers: Registry[] } => ({
    name: `slipway_operator_${name}`,
    help,
    registers: [metrics],
  });
  const durations = new Histogram({ ...named("reconcile_seconds", "Passes over a service, by result."), labelNames: ["result"] });
  const writes = new Counter(named("writes_total", "Writes sent for services and their children."));
  new Gauge({
    ...named("leader", "1 while this replica leads."),
    collect() {
      this.set(Number(leading));
    },
  });
  new Gauge({
    ...named("queue_depth", "Services that wait for a pass."),
    collect() {
      this.set(queue?.depth() ?? 0);
    },
  });

  const context: ReconcileContext = {
    settings,
    request<Answer>(request: ApiRequest): Promise<Answer> {
      if (!leading) return Promise.reject(new Error("The lease was lost."));
      if (request.method) writes.inc();
      return cluster.request(request);
    },
    cached: ({ kind, metadata }) => watches[kind as "Deployment" | "Service"].get(metadata.namespace!, metadata.name),
    podsOf: ({ metadata }) => [...(podsByService.get(keyFor(metadata))?.values() ?? [])],
  };

  async function work(key: string): Promise<boolean> {
    const service = watches.Microservice.get(...(key.split("/") as [string, string]));
    if (!service || service.metadata.deletionTimestamp) return false;
    const cache = caches.get(key) ?? { verified: {} };
    caches.set(key, cache);
    const observe = durations.startTimer();
    try {
      const { state, retry, statusChanged } = await reconcile(context, cache, service);
      if (statusChanged)
        log[state.phase === "Progressing" ? "debug" : "info"](
          { service: key, generation: service.metadata.generation, ...state },
          "status written",
        );
      observe({ result: "done" });
      return retry;
    } catch (error) {
      const isConflict = isApiError(error, 404, 409);
      log[isConflict ? "debug" : "warn"]({ service: key, cause: explain(error) }, "the pass will be repeated");
      observe({ result: isConflict ? "conflict" : "error" });
      return true;
    }
  }

  function readinessProblems(): string[] {
    return Object.entries(watches).flatMap(([kind, watch]) => {
      const state = watch.state();
      return state === "live" ? [] : [`${kind}: ${advice[state]}`];
    });
  }

  function enqueue(namespace: string, name: string): void {
    const service = watches.Microservice.get(namespace, name);
    if (service) queue?.add(keyFor(service.metadata), laneOf(service));
  }

  /** The queue runs only while this replica leads and all watches are live. Each time it starts, every service is reconciled again. */
  function startOrPause(): void {
    const canWork = leading && !stopped && readinessProblems().length === 0;
    if (canWork === Boolean(queue)) return;
    drained = Promise.all([drained, queue?.stop()]);
    const earlierWork = drained;
    queue = canWork ? createWorkQueue({ workers, work: (key) => earlierWork.then(() => work(key)) }) : undefined;
    if (canWork) for (const { metadata } of watches.Microservice.all()) enqueue(metadata.namespace!, metadata.name);
  }

  function indexPod(pod: Pod, present: boolean): void {
    const key = keyFor({ ...pod.metadata, name: pod.metadata.labels?.[nameLabel] ?? "" });
    const pods = podsByService.get(key) ?? new Map<string, Pod>();
    if (present) pods.set(pod.metadata.name, pod);
    else pods.delete(pod.metadata.name);
    if (pods.size > 0) podsByService.set(key, pods);
    else podsByService.delete(key);
  }

  watches.Pod.subscribe(({ upserts, removals }) => {
    for (const pod of removals) indexPod(pod, false);
    for (const pod of upserts) indexPod(pod, true);
  });
  watches.Microservice.subscribe(({ removals }) => removals.forEach(({ metadata }) => caches.delete(keyFor(metadata))));
  for (const [kind, watch] of Object.entries(watches)) {
    let state = watch.state();
    watch.subscribe(({ upserts, removals }) => {
      if (watch.state() !== state && watch.state() !== "live") log.warn({ troubles: readinessProblems() }, "paused until it can watch");
      state = watch.state();
      startOrPause();
      for (const { metadata } of [...upserts, ...removals])
        enqueue(metadata.namespace!, kind === "Pod" ? (metadata.labels?.[nameLabel] ?? "") : metadata.name);
    });
  }

  const election =
    lease &&
    createElection(cluster, lease, log, (now) => {
      leading = now;
      startOrPause();
    });

  return {
    metrics,
    readinessProblems,
    start() {
      for (const watch of Object.values(watches)) watch.start();
      election?.start();
    },
    async stop() {
      stopped = true;
      startOrPause();
      // The lease is freed only after the last write, so that two replicas never write at once.
      await drained;
      await Promise.all([election?.stop(), ...Object.values(watches).map((watch) => watch.stop())]);
    },
  };
}
