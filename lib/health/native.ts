// The health of Kubernetes' own kinds, which report counts and not a Ready condition.
import { groupOf, valueAt, withGroup, type Resource } from "@/lib/model/resource";
import { conditionsOf, messageOf, progressing, ready } from "./conditions";
import type { Assessment } from "./health";

const countIn = ({ status }: Resource, field: string): number => Number(status?.[field] ?? 0);
const replicasOf = ({ spec }: Resource): number => Number(spec?.replicas ?? 1);

function rollout(wanted: number, updated: number, available: number, all = updated): Assessment {
  if (updated < wanted) return progressing(`${updated} of ${wanted} pods are of the new version.`);
  if (all > wanted) return progressing(`${all - wanted} of its earlier pods still run.`);
  return available < wanted ? progressing(`${available} of ${wanted} pods are available.`) : ready;
}

function assessDeployment(object: Resource): Assessment {
  const state = rollout(
    replicasOf(object),
    countIn(object, "updatedReplicas"),
    countIn(object, "availableReplicas"),
    countIn(object, "replicas"),
  );
  if (state === ready) return state;
  const failure = conditionsOf(object).find(
    ({ type, status, reason }) => reason === "ProgressDeadlineExceeded" || (type === "ReplicaFailure" && status === "True"),
  );
  if (failure) return { health: "failed", observed: true, message: messageOf(failure) };
  return object.spec?.paused ? progressing("Its rollout is paused.") : state;
}

function assessStatefulSet(object: Resource): Assessment {
  // The pods below a partition keep their version on purpose.
  const kept = Number(valueAt(object.spec, ["updateStrategy", "rollingUpdate", "partition"]) ?? 0);
  return rollout(
    replicasOf(object),
    countIn(object, "updatedReplicas") + kept,
    countIn(object, "availableReplicas"),
    countIn(object, "replicas"),
  );
}

function assessDaemonSet(object: Resource): Assessment {
  return rollout(
    countIn(object, "desiredNumberScheduled"),
    countIn(object, "updatedNumberScheduled"),
    countIn(object, "numberAvailable"),
    0,
  );
}

function assessJob(object: Resource): Assessment {
  const ending = conditionsOf(object).find(({ type, status }) => status === "True" && ["Complete", "Failed"].includes(type));
  if (ending?.type === "Failed") return { health: "failed", observed: true, message: messageOf(ending) };
  return ending ? ready : progressing("It has not completed yet.");
}

function byAddress({ status }: Resource): Assessment {
  return valueAt(status, ["loadBalancer", "ingress", 0]) ? ready : progressing("Its load balancer has no address yet.");
}

/** A workload's status starts out with zero counts, which say nothing until its controller has named a generation. */
const onceObserved = (assess: (object: Resource) => Assessment) => (object: Resource) =>
  object.status?.observedGeneration === undefined ? undefined : assess(object);

/** No controller reports on these: they are in force once they are stored. */
const storedOnly =
  /^(ConfigMap|ServiceAccount|LimitRange|ResourceQuota|Namespace|CronJob\.batch|NetworkPolicy\.networking\.k8s\.io|\w+\.rbac\.authorization\.k8s\.io)$/;

const rules = new Map<string, (object: Resource) => Assessment | undefined>([
  ["Deployment.apps", onceObserved(assessDeployment)],
  ["StatefulSet.apps", onceObserved(assessStatefulSet)],
  ["DaemonSet.apps", onceObserved(assessDaemonSet)],
  ["Job.batch", assessJob],
  ["Service", (object) => (object.spec?.type === "LoadBalancer" ? byAddress(object) : ready)],
  ["Ingress.networking.k8s.io", byAddress],
  ["PersistentVolumeClaim", ({ status }) => (status?.phase === "Bound" ? ready : undefined)],
]);

/** Undefined for any other kind, and for a workload that its controller has not seen. */
export function assessNative(object: Resource): Assessment | undefined {
  const kind = withGroup(object.kind, groupOf(object.apiVersion));
  return storedOnly.test(kind) ? ready : rules.get(kind)?.(object);
}
