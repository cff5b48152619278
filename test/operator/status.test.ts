import { expect, test } from "vitest";
import { digestAnnotation } from "@/lib/workload/digest";
import type { Deployment, Pod } from "@/lib/model/native";
import type { Microservice } from "@/lib/workload/kinds";
import { failed, progressing, rolloutState, statusOf, withoutBudget } from "@/lib/operator/status";
import { microservice } from "./support";

const service = microservice("web") as Microservice;
const annotations = (digest: string) => ({ [digestAnnotation]: digest });
const complete = { observedGeneration: 2, replicas: 1, updatedReplicas: 1, availableReplicas: 1 };
const surging = { ...complete, replicas: 2 };
const overdue = {
  ...surging,
  conditions: [
    { type: "Available", status: "True" },
    { type: "Progressing", status: "False", reason: "ProgressDeadlineExceeded" },
  ],
};
const pod = (status: object, digest = "new", metadata = {}) =>
  ({ metadata: { name: "p", annotations: annotations(digest), ...metadata }, status }) as Pod;
const container = (facts: object) => ({ containerStatuses: [{ name: "app", image: "web:2", ready: false, restartCount: 0, ...facts }] });
const waiting = (reason: string) => container({ state: { waiting: { reason, message: "the kubelet's words" } } });
const pulling = (reason: string, message: string) => pod(container({ state: { waiting: { reason, message } } }));
const backOff = 'Back-off pulling image "web:2"';
const startError = { terminated: { exitCode: 128, reason: "StartError", message: 'exec: "serve": not found' } };
const deploymentWith = (status: object) =>
  ({
    metadata: { generation: 2 },
    spec: { replicas: 1, template: { metadata: { annotations: annotations("new") } } },
    status,
  }) as Deployment;
const restarted = (restartCount: number, reason = "Error") =>
  container({ restartCount, state: { running: {} }, lastState: { terminated: { exitCode: 137, reason } } });

test.each([
  ["a complete rollout", complete, [], "Ready Available"],
  ["an older generation's complete rollout", { ...complete, observedGeneration: 1 }, [], "Progressing RollingOut"],
  ["only the old pod serving", surging, [], "Progressing RollingOut 0 of 1"],
  [
    "a failed pull",
    surging,
    [pod(waiting("ErrImagePull"))],
    "Failed ImagePullBackOff The image web:2 cannot be pulled: the kubelet's words",
  ],
  ["the previous version's failed pull", surging, [pod(waiting("ErrImagePull"), "old")], "Progressing"],
  ["a failed pod that is on its way out", surging, [pod(waiting("ErrImagePull"), "new", { deletionTimestamp: "now" })], "Progressing"],
  ["a container that cannot be set up", surging, [pod(waiting("CreateContainerConfigError"))], "Failed CreateContainerConfigError"],
  [
    "a kubelet that is slow to read a Secret",
    surging,
    [pulling("CreateContainerConfigError", "failed to sync secret cache: timed out waiting for the condition")],
    /^Progressing .*try again to start/,
  ],
  ["a runtime that is slow to create it", surging, [pulling("CreateContainerError", "context deadline exceeded")], "Progressing"],
  ["a container being created", surging, [pod(waiting("ContainerCreating"))], "Progressing"],
  ["a pull that the kubelet throttled", surging, [pulling("ErrImagePull", "pull QPS exceeded")], /^Progressing .*try again.*pull QPS/],
  ["the back-off after it", surging, [pulling("ImagePullBackOff", `${backOff}: ErrImagePull: pull QPS exceeded`)], "Progressing"],
  [
    "a registry's outage",
    surging,
    [pulling("ErrImagePull", "unexpected status from HEAD request: 503 Service Unavailable")],
    "Progressing",
  ],
  ["a throttled pull past the deadline", overdue, [pulling("ErrImagePull", "pull QPS exceeded")], /^Failed ProgressDeadlineExceeded .*QPS/],
  [
    "a throttled pull beside a missing image",
    surging,
    [pulling("ErrImagePull", "pull QPS exceeded"), pulling("ErrImagePull", "web:429: not found")],
    "Failed",
  ],
  [
    "a command that cannot run",
    surging,
    [pod(container({ state: startError }))],
    /^Failed RunContainerError .*cannot start: exec: "serve"/,
  ],
  [
    "the back-off after that command",
    surging,
    [pod(container({ restartCount: 3, state: { waiting: { reason: "CrashLoopBackOff" } }, lastState: startError }))],
    /^Failed RunContainerError .*cannot start: exec: "serve"/,
  ],
  ["a container that is back after its node's reboots", surging, [pod(restarted(2, "Unknown"))], "Progressing"],
  ["a leftover evicted pod", surging, [pod({ phase: "Failed", reason: "Evicted", ...restarted(3) })], "Progressing"],
  [
    "a container that crashed long ago",
    surging,
    [
      pod(
        container({
          restartCount: 3,
          state: { running: { startedAt: "2020-01-01T00:00:00Z" } },
          lastState: { terminated: { exitCode: 1 } },
        }),
      ),
    ],
    "Progressing",
  ],
  ["one restart", surging, [pod(restarted(1))], "Progressing"],
  ["a crash loop between its back-offs", surging, [pod(restarted(3))], "Failed CrashLoopBackOff"],
  ["running out of memory", surging, [pod(restarted(3, "OOMKilled"))], "Failed OOMKilled"],
  ["no room", surging, [pod({ conditions: [{ type: "PodScheduled", status: "False", message: "Insufficient cpu" }] })], "Insufficient cpu"],
  [
    "a deadline passed on a wrong port",
    overdue,
    [pod(container({ state: { running: {} } }))],
    /^Failed ProgressDeadlineExceeded .* listens on port 80/,
  ],
  ["an older generation's deadline", { ...overdue, observedGeneration: 1 }, [], "Progressing"],
  ["a deadline with a known cause", overdue, [pod(waiting("ImagePullBackOff"))], "Failed ImagePullBackOff"],
])("the state of %s", (_name, status, pods, expected) => {
  const { phase, reason, message } = rolloutState(service, deploymentWith(status), pods);
  expect(`${phase} ${reason} ${message}`).toMatch(expected);
});

test("a condition's time moves only when its status does", () => {
  const status = statusOf(service, progressing("RollingOut", ""), {}, new Date("2026-01-01T00:00:00Z"));
  const { conditions } = statusOf({ ...service, status }, failed("OOMKilled", ""), {}, new Date("2026-01-02T00:00:00Z"));
  expect(conditions!.map(({ type, status, lastTransitionTime }) => `${type} ${status} ${lastTransitionTime}`)).toEqual([
    "Ready False 2026-01-01T00:00:00Z",
    "Reconciling False 2026-01-02T00:00:00Z",
    "Stalled True 2026-01-02T00:00:00Z",
  ]);
});

test("an older kubelet's back-off, which names no error, keeps the verdict on the pull before it", () => {
  let current = service;
  const steps = [
    ["ErrImagePull", "pull QPS exceeded"],
    ["ImagePullBackOff", backOff],
    ["ImagePullBackOff", backOff],
    ["ErrImagePull", "not found"],
    ["ImagePullBackOff", backOff],
  ];
  const phases = steps.map(([reason, message]) => {
    const state = rolloutState(current, deploymentWith(surging), [pulling(reason, message)]);
    current = { ...current, status: statusOf(current, state, {}, new Date()) };
    return state.phase;
  });
  expect(phases).toEqual(["Progressing", "Progressing", "Progressing", "Failed", "Failed"]);
});

test("a webhook's timeout over the budget does not make a failed pull look like a passing one", () => {
  const pods = [pulling("ImagePullBackOff", backOff)];
  const first = withoutBudget(rolloutState(service, deploymentWith(surging), pods), "context deadline exceeded");
  const status = statusOf(service, first, {}, new Date());
  expect(rolloutState({ ...service, status }, deploymentWith(surging), pods).phase).toBe("Failed");
});
