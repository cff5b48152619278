// The real API server and controllers, the simulated node, and the operator with exactly the chart's roles.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { startCluster, type SandboxCluster } from "@/lib/sandbox/cluster";
import { microservice, startOperator } from "./support";

export let cluster: SandboxCluster;
let running: ReturnType<typeof startOperator>[] = [];

const groups = {
  microservices: "apis/platform.example.io/v1alpha1",
  deployments: "apis/apps/v1",
  services: "api/v1",
  pods: "api/v1",
  configmaps: "api/v1",
  poddisruptionbudgets: "apis/policy/v1",
  horizontalpodautoscalers: "apis/autoscaling/v2",
  ingresses: "apis/networking.k8s.io/v1",
  httproutes: "apis/gateway.networking.k8s.io/v1",
};
export const pathTo = (plural: Plural, name: string, within = "todo-dev") => `/${groups[plural]}/namespaces/${within}/${plural}/${name}`;
export type Plural = keyof typeof groups;
/** Whatever the API server answered. */
export type Live = ReturnType<typeof JSON.parse>;
export const get = (...where: Parameters<typeof pathTo>) =>
  cluster.request<Live>("GET", pathTo(...where)).catch((error) => (error.status === 404 ? undefined! : Promise.reject(error)));
export const edit = (plural: Plural, name: string, patch: object, type?: string) =>
  cluster.request("PATCH", `${pathTo(plural, name)}?fieldManager=by-hand`, patch, type);

export function operate(options?: Parameters<typeof startOperator>[1]) {
  running.push(startOperator(cluster.operatorVariables.KUBECONFIG, options));
  return running.at(-1)!;
}

/** The status, once it is about the current generation. */
async function verdict(name: string, within?: string) {
  const { metadata, status } = await get("microservices", name, within);
  if (status.observedGeneration !== metadata.generation) return undefined;
  const holding = status.conditions.filter((condition: Live) => condition.status === "True");
  return {
    phase: status.phase,
    holding: holding.map(({ type }: Live) => type).join(),
    reason: holding[0].reason,
    message: holding[0].message,
  };
}

export const becomes = (name: string, expected: object, within?: string) =>
  expect.poll(() => verdict(name, within)).toMatchObject(expected);
export const ready = { phase: "Ready", holding: "Ready" };
export const stalled = (reason: string, text: string) => ({
  phase: "Failed",
  holding: "Stalled",
  reason,
  message: expect.stringContaining(text),
});

export async function deployed(name: string, spec?: object) {
  await cluster.apply(microservice(name, spec));
  await becomes(name, ready);
}

/** A worker loads this module once, so each file has to ask for its hooks. */
export function withLiveCluster() {
  let directory: string;
  beforeAll(async () => {
    directory = mkdtempSync(join(tmpdir(), "slipway-operator-"));
    cluster = await startCluster(directory);
  });

  afterEach(async () => {
    await Promise.all(running.map((operator) => operator.stop()));
    running = [];
    await cluster.request("DELETE", `/${groups.microservices}/namespaces/todo-dev/microservices`);
  });

  afterAll(async () => {
    await cluster.stop();
    rmSync(directory, { recursive: true });
  });
}
