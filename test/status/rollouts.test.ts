import { expect, onTestFinished, test } from "vitest";
import { createRollouts } from "@/lib/status/rollouts";

test("an older kubelet's back-off fails a Deployment only if its event names a lasting cause", async () => {
  const deploymentFor = (uid: string) => ({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: uid, uid, generation: 1 },
    spec: { replicas: 1 },
    status: { observedGeneration: 1 },
  });
  const workloadsOf = ({ metadata: { uid } }) => {
    const waiting = { reason: "ImagePullBackOff", message: 'Back-off pulling image "web:2"' };
    const pod = { metadata: { uid: "pod" }, status: { containerStatuses: [{ name: "app", image: "web:2", state: { waiting } }] } };
    const event = { metadata: {}, involvedObject: { uid: "pod" }, message: `Failed to pull image "web:2": ${uid}` };
    return { controllers: [], pods: [pod], events: [event] };
  };
  const reader = { all: async (_kind, [one]) => workloadsOf(one), pods: async (_kind, one) => ({ ...workloadsOf(one), events: [] }) };
  const failed: string[] = [];
  const rollouts = createRollouts(reader as never, (_kind, { metadata }) => void failed.push(metadata.name));
  onTestFinished(rollouts.stop);
  const envKind = { watch: { get: (_namespace, name) => deploymentFor(name) } };
  for (const cause of ["pull QPS exceeded", "not found"]) rollouts.assess(envKind as never, deploymentFor(cause));
  await expect.poll(() => failed).toEqual(["not found"]);
});
