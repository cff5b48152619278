import { expect, test } from "vitest";
import { driftBetween } from "@/lib/health/drift";
import { assess } from "@/lib/health/health";

const object = (kind: string, spec: object, status?: object, apiVersion = "apps/v1") => ({
  apiVersion,
  kind,
  metadata: { name: "a", generation: 2 },
  spec,
  status,
});
const rolledOut = { observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2 };
const deployment = (status: object) => object("Deployment", { replicas: 2 }, { ...rolledOut, ...status });
const stuck = { type: "Progressing", status: "False", reason: "ProgressDeadlineExceeded" };

test.each([
  ["a Deployment that is rolled out", deployment({}), "ready"],
  ["a Deployment of an older generation", deployment({ observedGeneration: 1 }), "progressing"],
  ["a Deployment whose old pod still serves", deployment({ replicas: 3 }), "progressing"],
  ["a Deployment past its deadline", deployment({ updatedReplicas: 1, conditions: [stuck] }), "failed"],
  ["a Deployment scaled to none that no controller has seen", object("Deployment", { replicas: 0 }, {}), "unknown"],
  ["a StatefulSet with a pod left to update", object("StatefulSet", { replicas: 2 }, { ...rolledOut, updatedReplicas: 1 }), "progressing"],
  ["a DaemonSet that no controller has seen", object("DaemonSet", {}, { desiredNumberScheduled: 0 }), "unknown"],
  ["a Job that failed", object("Job", {}, { conditions: [{ type: "Failed", status: "True" }] }, "batch/v1"), "failed"],
  ["a ConfigMap", object("ConfigMap", undefined, undefined, "v1"), "ready"],
  ["a load balancer with no address", object("Service", { type: "LoadBalancer" }, { loadBalancer: {} }, "v1"), "progressing"],
  ["another group's Service", object("Service", {}, undefined, "serving.knative.dev/v1"), "unknown"],
])("%s is judged by its own rule", (_what, live, health) => {
  expect(assess(live).health).toBe(health);
});

test("a quantity that the API server respelled is not drift, but the same text elsewhere is", () => {
  const declared = object("Deployment", { limits: { cpu: 0.5, memory: "1024Mi", gpu: 2 }, value: "1000", paused: false });
  const live = object("Deployment", { limits: { cpu: "500m", memory: "1Gi", gpu: "1" }, value: "1k" });
  expect(driftBetween(declared, live).map(({ path }) => path.at(-1))).toEqual(["gpu", "value"]);
});
