import { expect, test } from "vitest";
import { diagnose, diagnoseMissing } from "@/lib/health/diagnosis";
import { unseen } from "@/lib/health/health";
import { ownedBy } from "@/lib/health/workloads";

const named = (kind: string, uid: string, owner?: string, revision?: string) => ({
  apiVersion: "v1",
  kind,
  metadata: {
    name: uid,
    uid,
    ownerReferences: owner ? [{ uid: owner }] : [],
    annotations: { "deployment.kubernetes.io/revision": revision },
  },
});
const resource = named("Microservice", "web");
const failed = { health: "failed", observed: true, message: "The controller's own words" };
const waiting = (reason: string, rest = {}) => ({
  containerStatuses: [{ name: "app", state: { waiting: { reason, message: 'secret "db" not found' } }, ...rest }],
});

function causeOf({ pod = {}, replicaSet = "new", conditions = [], events = [], assessment = failed, newer = [] }: Record<string, unknown>) {
  const deployment = { ...named("Deployment", "deployment", "web", "2"), status: { conditions } };
  const controllers = [deployment, named("ReplicaSet", "old", "deployment", "1"), named("ReplicaSet", "new", "deployment", "2")];
  const pods = [{ ...named("Pod", "pod", replicaSet), spec: { containers: [{ name: "app", image: "web:2" }] }, status: pod }];
  return diagnose(resource, assessment, { controllers, pods: [...pods, ...newer], events })?.cause;
}

const warning = (reason: string, message: string) => ({ type: "Warning", reason, message, involvedObject: { uid: "pod" }, metadata: {} });

const pulling = (reason: string, message: string) => ({ containerStatuses: [{ name: "app", state: { waiting: { reason, message } } }] });
const evicted = {
  phase: "Failed",
  reason: "Evicted",
  message: "The node was low on resource: memory.",
  containerStatuses: [{ name: "app", state: { terminated: { exitCode: 137, reason: "Error" } } }],
};
const replacement = named("Pod", "replacement", "new");
Object.assign(replacement.metadata, { creationTimestamp: "2026-01-01T00:00:00Z" });

test.each([
  ["a throttled pull", { pod: pulling("ErrImagePull", "pull QPS exceeded") }, "The pull of web:2 is delayed: pull QPS exceeded."],
  [
    "a throttled pull that only an event still tells of",
    {
      pod: pulling("ImagePullBackOff", 'Back-off pulling image "web:2"'),
      events: [warning("Failed", 'Failed to pull image "web:2": pull QPS exceeded')],
    },
    "is delayed",
  ],
  [
    "a command that cannot run",
    {
      pod: waiting("CrashLoopBackOff", { lastState: { terminated: { exitCode: 128, reason: "StartError", message: "serve: not found" } } }),
    },
    "cannot start: serve: not found.",
  ],
  ["an eviction that nothing has replaced", { pod: evicted }, "stopped by its node (Evicted): The node was low on resource: memory."],
  ["no leftover evicted pod", { pod: evicted, events: [warning("Evicted", "low")], newer: [replacement] }, "The controller's own words."],
  [
    "no crash of a container that the kubelet lost",
    { pod: { containerStatuses: [{ name: "app", state: { terminated: { exitCode: 137, reason: "ContainerStatusUnknown" } } }] } },
    "The controller's own words.",
  ],
  ["an image that cannot be pulled", { pod: waiting("ImagePullBackOff") }, "The image web:2 cannot be pulled (ImagePullBackOff)."],
  ["a crash loop", { pod: waiting("CrashLoopBackOff", { lastState: { terminated: { exitCode: 3 } } }) }, "keeps crashing with exit code 3"],
  [
    "too little memory",
    { pod: waiting("CrashLoopBackOff", { lastState: { terminated: { exitCode: 137, reason: "OOMKilled" } } }) },
    "out of memory",
  ],
  ["a missing Secret", { pod: waiting("CreateContainerConfigError") }, 'cannot start: secret "db" not found.'],
  [
    "a full cluster",
    { pod: { conditions: [{ type: "PodScheduled", status: "False", message: "0/3 nodes" }] } },
    "No node can take its pod: 0/3 nodes.",
  ],
  [
    "a quota",
    { conditions: [{ type: "ReplicaFailure", status: "True", message: "exceeded quota" }] },
    "refuses to create its pods: exceeded quota.",
  ],
  ["a failing probe", { events: [warning("Unhealthy", "connection\nrefused")] }, "fails its health check: connection refused."],
  ["a volume that does not mount", { events: [warning("FailedMount", "no volume")] }, "Its pod does not start: no volume."],
  [
    "a rollout's deadline",
    { conditions: [{ type: "Progressing", status: "False", reason: "ProgressDeadlineExceeded" }] },
    "did not become ready in time",
  ],
  ["the controller's message, when the pods show no cause", {}, "The controller's own words."],
  ["no fault of an earlier version's pod", { pod: waiting("ImagePullBackOff"), replicaSet: "old" }, "The controller's own words."],
  [
    "no pod before a controller has seen the change",
    { pod: waiting("ImagePullBackOff"), assessment: unseen },
    "No controller has seen this.",
  ],
])("the cause names %s", (_, world, cause) => {
  expect(causeOf(world)).toContain(cause);
});

test("what is ready needs no diagnosis", () => {
  expect(causeOf({ pod: waiting("ImagePullBackOff"), assessment: { health: "ready", observed: true } })).toBeUndefined();
});

test.each([
  [undefined, false, "It is in Git but not in the cluster."],
  [undefined, true, "no syncer reads its folder"],
  [{ state: "failed", message: "path does not exist" }, true, "failed to sync: path does not exist."],
  [{ state: "suspended" }, true, "is suspended"],
  [{ state: "out-of-sync", automatic: false }, true, "syncs only by hand"],
  [{ state: "out-of-sync", automatic: true }, true, "has not applied it yet"],
])("a missing resource is explained by its syncer: %j", (syncer, seen, cause) => {
  expect(diagnoseMissing(syncer && { tool: "Flux", name: "apps", ...syncer }, seen).cause).toContain(cause);
});

test("ownership is followed in any order and to any depth, and leaves out what others own", () => {
  const candidates = [
    named("Pod", "pod", "set"),
    named("Pod", "other", "elsewhere"),
    named("ReplicaSet", "set", "deployment"),
    named("Deployment", "deployment", "web"),
  ];
  expect(ownedBy(resource, candidates).map(({ metadata }) => metadata.name)).toEqual(["pod", "set", "deployment"]);
});
