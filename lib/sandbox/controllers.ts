import { pino } from "pino";
import { loadClusters } from "@/lib/cluster/clusters";
import type { Collection } from "@/lib/cluster/contract";
import type { Resource } from "@/lib/model/resource";
import type { Runnable } from "@/lib/model/runtime";
import { createWorkQueue } from "@/lib/model/work-queue";
import type { ControlPlane } from "./control-plane";

type Cluster = Pick<ControlPlane, "kubeconfig" | "request" | "pathOf">;

/** A minimal controller. It calls `reconcile` for an object whenever that object changes, and again later if the call fails. */
export function createController<Item extends Pick<Resource, "metadata">>(
  { kubeconfig }: Cluster,
  collection: Collection,
  reconcile: (item: Item) => Promise<unknown>,
): Runnable {
  const watch = loadClusters({ KUBECONFIG: kubeconfig }, pino({ level: "silent" }))
    .get()!
    .watch<Item>(collection);
  const queue = createWorkQueue({
    workers: 4,
    async work(key) {
      const item = watch.get(...(key.split("/") as [string, string]));
      return item
        ? reconcile(item).then(
            () => false,
            () => true,
          )
        : false;
    },
  });
  watch.subscribe(({ upserts }) => upserts.forEach(({ metadata }) => queue.add(`${metadata.namespace}/${metadata.name}`, "low")));
  return { start: watch.start, stop: () => watch.stop().then(queue.stop) };
}

/** A stand-in for a database operator. It marks each Database ready, with a message that no database runs. */
export function createDatabaseController(cluster: Cluster): Runnable {
  return createController<Resource>(cluster, { apiVersion: "platform.example.io/v1alpha1", plural: "databases" }, async (database) => {
    const { generation: observedGeneration, creationTimestamp: lastTransitionTime } = database.metadata;
    if (database.status?.observedGeneration === observedGeneration) return;
    const message = "Marked ready by the sandbox's stand-in. No database runs.";
    const conditions = [{ type: "Ready", status: "True", reason: "StandIn", message, observedGeneration, lastTransitionTime }];
    await cluster.request("PATCH", `${await cluster.pathOf(database)}/status`, { status: { observedGeneration, conditions } });
  });
}
