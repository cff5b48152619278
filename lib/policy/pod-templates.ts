import type { Path } from "@/lib/model/resource";

const inSpec = ["spec", "template"];

/** Where each kind of workload keeps its pods' template, by `group/Kind`. */
export const workloadTemplates = new Map<string, Path>([
  ["/ReplicationController", inSpec],
  ["apps/DaemonSet", inSpec],
  ["apps/Deployment", inSpec],
  ["apps/ReplicaSet", inSpec],
  ["apps/StatefulSet", inSpec],
  ["batch/Job", inSpec],
  ["batch/CronJob", ["spec", "jobTemplate", ...inSpec]],
]);
