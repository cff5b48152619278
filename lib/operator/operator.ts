import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { isApiError } from "@/lib/cluster/api-error";
import type { ApiRequest, Cluster } from "@/lib/cluster/contract";
import type { OperatorSettings } from "@/lib/config/operator-settings";
import { explain } from "@/lib/model/errors";
import type { Metadata } from "@/lib/model/resource";
import type { Log, Runnable } from "@/lib/model/runtime";
import { createWorkQueue, type Lane, type WorkQueue } from "@/lib/model/work-queue";
import type { Pod } from "@/lib/model/native";
import { collections, manager, managerLabel, nameLabel, type Child, type Microservice } from "@/lib/workload/kinds";
import { hostsOf } from "@/lib/workload/route";
import type { ReconcileCache, ReconcileContext } from "./contract";
import { createElection, type LeaseSettings } from "./election";
import { createHostRegister } from "./hosts";
import { reconcile } from "./reconcile";
import { createSettingsPublisher } from "./settings";
import { indexOf } from "./watch-index";

export interface Operator extends Runnable {
  metrics: Registry;
  /** Lists the kinds that cannot be watched now, with the reasons. It is empty when the operator is ready, as leader or standby. */
  readinessProblems(): string[];
  /** Reconciles every service again with these settings. */
  configure(settings: OperatorSettings): void;
}

export interface OperatorOptions {
  cluster: Cluster;
  settings: OperatorSettings;
  log: Log;
  /** Without a lease there is no leader election, so only one replica may run. */
  lease?: LeaseSettings;
  /** Where to publish the settings in effect, for the portal's previews. */
  namespace?: string;
}

const workers = 8;
const essentialKinds = ["Microservice", "Deployment", "Service", "Pod"];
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

export function createOperator({ cluster, settings, log, lease, namespace: ownNamespace }: OperatorOptions): Operator {
  const watches = {
    Microservice: cluster.watch<Microservice>(collections.Microservice),
    Deployment: cluster.watch<Child>(collections.Deployment),
    Service: cluster.watch<Child>(collections.Service),
    Pod: cluster.watch<Pod>(collections.Pod),
    PodDisruptionBudget: cluster.watch<Child>(collections.PodDisruptionBudget),
    HorizontalPodAutoscaler: cluster.watch<Child>(collections.HorizontalPodAutoscaler),
    Ingress: cluster.watch<Child>(collections.Ingress),
    HTTPRoute: cluster.watch<Child>(collections.HTTPRoute),
  };
  const podsOf = indexOf([watches.Pod], ({ metadata }) => [keyFor({ ...metadata, name: metadata.labels?.[nameLabel] ?? "" })]);
  const budgetsIn = indexOf([watches.PodDisruptionBudget], ({ metadata }) => [metadata.namespace!]);
  const servicesIn = indexOf([watches.Microservice], ({ metadata }) => [metadata.namespace!]);
  const servicesAsking = indexOf([watches.Microservice], ({ spec }) => (spec?.host ? [spec.host] : []));
  const hosts = createHostRegister(indexOf([watches.Ingress, watches.HTTPRoute], hostsOf));
  const publisher = ownNamespace ? createSettingsPublisher(cluster, ownNamespace, log) : undefined;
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
    settings: () => settings,
    request<Answer>(request: ApiRequest): Promise<Answer> {
      if (!leading) return Promise.reject(new Error("The lease was lost."));
      if (request.method) writes.inc();
      return cluster.request(request);
    },
    cached: (kind, { namespace, name }) => watches[kind].get(namespace!, name),
    watchState: (kind) => watches[kind].state(),
    podsOf: ({ metadata }) => podsOf(keyFor(metadata)),
    budgetsIn,
    hosts,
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
      // Few services need the other kinds, so a cluster that lacks one, or a role that does, stops only those services.
      const canDoWithout = !essentialKinds.includes(kind) && (state === "absent" || state === "forbidden");
      return state === "live" || canDoWithout ? [] : [`${kind}: ${advice[state]}`];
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
    enqueueAll();
  }

  function enqueueAll(): void {
    publisher?.publish(queue && settings);
    if (queue) for (const { metadata } of watches.Microservice.all()) enqueue(metadata.namespace!, metadata.name);
  }

  /** Someone else's budget may select any service's pods, and a route that goes may free a host for another service. */
  function concernedBy(object: Child): Pick<Metadata, "namespace" | "name">[] {
    const { kind, metadata } = object;
    if (kind === "Pod") return [{ ...metadata, name: metadata.labels?.[nameLabel] ?? "" }];
    const isOthersBudget = kind === "PodDisruptionBudget" && metadata.labels?.[managerLabel] !== manager;
    const others = isOthersBudget ? servicesIn(metadata.namespace!) : hostsOf(object).flatMap(servicesAsking);
    return [metadata, ...others.map((service) => service.metadata)];
  }

  watches.Microservice.subscribe(({ removals }) => {
    for (const { metadata } of removals) {
      caches.delete(keyFor(metadata));
      hosts.release(metadata);
    }
  });
  for (const [kind, watch] of Object.entries(watches)) {
    let state = watch.state();
    watch.subscribe(({ upserts, removals }) => {
      const isNewState = watch.state() !== state;
      state = watch.state();
      if (isNewState && state !== "live" && readinessProblems().some((problem) => problem.startsWith(`${kind}:`)))
        log.warn({ troubles: readinessProblems() }, "paused until it can watch");
      startOrPause();
      // A kind that has just been installed or allowed may be what some services wait for.
      if (isNewState && state === "live" && !essentialKinds.includes(kind)) enqueueAll();
      for (const { namespace, name } of ([...upserts, ...removals] as Child[]).flatMap(concernedBy)) enqueue(namespace!, name);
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
    configure(next) {
      settings = next;
      enqueueAll();
    },
    start() {
      for (const watch of Object.values(watches)) watch.start();
      election?.start();
    },
    async stop() {
      stopped = true;
      startOrPause();
      // The lease is freed only after the last write, so that two replicas never write at once.
      await drained;
      await Promise.all([election?.stop(), publisher?.stop(), ...Object.values(watches).map((watch) => watch.stop())]);
    },
  };
}
