import { pino } from "pino";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { resourceDetailSchema } from "@/lib/status/api-schemas";
import { loadClusters } from "@/lib/cluster/clusters";
import { createOperator } from "@/lib/operator/operator";
import { readOperatorSettings } from "@/lib/config/operator-settings";
import { startNode } from "@/lib/sandbox/node";
import { databaseCrd, namespace, startControlPlane, type TestControlPlane } from "@/test/support/control-plane";
import { service } from "@/test/support/live";
import { addressIn, admin, startCatalog } from "./harness";

const environments = [{ name: "dev", path: "dev", namespaces: ["todo"] }];
let plane: TestControlPlane;
let parts: { stop(): Promise<void> }[] = [];

beforeAll(async () => {
  plane = await startControlPlane({ controllers: true });
  await plane.apply(namespace("todo"), databaseCrd);
  const log = pino({ level: "silent" });
  const operator = createOperator({
    cluster: loadClusters({ KUBECONFIG: plane.kubeconfig }, log).get()!,
    settings: readOperatorSettings(),
    log,
  });
  operator.start();
  parts = [operator, await startNode(plane), plane];
});
afterAll(async () => {
  for (const part of parts) await part.stop();
});

async function watchOver(name: string, kind?: string, config = {}) {
  const { store, clusters } = await startCatalog(plane.kubeconfig, { environments, ...config });
  const address = addressIn("dev", "todo", name, kind);
  const detail = async () => resourceDetailSchema.parse(await store.detail(admin, address));
  return { clusters, detail, logs: (pod: string) => store.logs(admin, address, pod) };
}

test("a ready service has its address, and a broken image on top of it is named while the old pod still serves", async () => {
  await plane.apply(service("todo", "web", { port: 80 }));
  const { detail } = await watchOver("web");
  await expect
    .poll(detail)
    .toMatchObject({ health: "ready", pods: expect.arrayContaining([expect.objectContaining({ ready: true, state: "Running" })]) });
  expect((await detail()).address).toEqual({
    url: "http://web.todo.svc.cluster.local:80",
    portForward: "kubectl -n todo port-forward service/web 8080:80",
  });
  expect((await detail()).diagnosis).toBeUndefined();

  await plane.apply(service("todo", "web", { port: 80, tag: "broken" }));
  await expect.poll(detail).toMatchObject({
    health: "failed",
    generation: 2,
    diagnosis: { cause: "The image registry.example.com/web:broken cannot be pulled (ImagePullBackOff)." },
    events: expect.arrayContaining([
      expect.objectContaining({ type: "Warning", reason: "Failed" }),
      expect.objectContaining({ object: "Deployment/web" }),
    ]),
  });
  const { pods } = await detail();
  expect([pods[0], pods.at(-1)]).toMatchObject([
    { state: "ImagePullBackOff", outdated: false },
    { ready: true, outdated: true },
  ]);
});

test("many viewers of one service cost the cluster one reading of its pods, and no watch", async () => {
  await plane.apply(service("todo", "popular"));
  await expect.poll((await watchOver("popular")).detail).toMatchObject({ health: "ready" });
  const { clusters, detail } = await watchOver("popular");
  const [list, watches] = [vi.spyOn(clusters.get()!, "list"), clusters.openWatches()];
  await Promise.all(Array.from({ length: 20 }, detail));
  await expect.poll(() => list.mock.calls.filter(([{ plural }]) => plural === "pods")).toHaveLength(1);
  expect(clusters.openWatches()).toBe(watches);
});

test("logs are read from a service's own pods, and not from one that merely has the same labels", async () => {
  await plane.apply(service("todo", "api", { tag: "crash" }));
  const { detail, logs } = await watchOver("api");
  await expect.poll(async () => (await detail()).diagnosis?.cause).toContain("keeps crashing with exit code 1");
  const [{ name }] = (await detail()).pods;
  expect(await logs(name)).toContain("exiting with code 1");

  const deployment = await plane.request("GET", "/apis/apps/v1/namespaces/todo/deployments/api");
  const metadata = { name: "lookalike", namespace: "todo", labels: deployment.spec.selector.matchLabels };
  await plane.apply({ apiVersion: "v1", kind: "Pod", metadata, spec: { containers: [{ name: "app", image: "other:1" }] } });
  const fresh = await watchOver("api");
  for (const pod of ["lookalike", `${name}/../lookalike`]) await expect(fresh.logs(pod)).rejects.toMatchObject({ code: "not-found" });
});

test("another kind's pods are found by owner references, and its health by its expression", async () => {
  const database = { ...service("todo", "db"), kind: "Database", spec: { engine: "postgres" } };
  await plane.apply(database);
  const path = await plane.pathOf(database);
  const { metadata } = await plane.request("PATCH", `${path}/status`, {
    status: { observedGeneration: 1, conditions: [{ type: "Up", status: "False" }] },
  });
  const ownerReferences = [{ apiVersion: database.apiVersion, kind: "Database", name: "db", uid: metadata.uid }];
  const template = { metadata: { labels: { role: "primary" } }, spec: { containers: [{ name: "postgres", image: "postgres:broken" }] } };
  const spec = { selector: { matchLabels: template.metadata.labels }, template };
  await plane.apply({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "primary", namespace: "todo", ownerReferences }, spec });

  const health = "object.status.conditions[0].status == 'True' ? 'ready' : 'failed'";
  const { detail } = await watchOver("db", "Database", { kinds: [{ crd: databaseCrd.metadata.name, health }] });
  await expect.poll(detail).toMatchObject({
    health: "failed",
    pods: [{ image: "postgres:broken" }],
    diagnosis: { cause: expect.stringContaining("postgres:broken") },
  });
  expect((await detail()).address).toBeUndefined();
});

test("a plain Deployment has its version, health, pods, logs and cause, and no drift from what the server respells or fills in", async () => {
  const labels = { app: "plain" };
  const deployment = (tag: string) => {
    const container = {
      name: "app",
      image: `registry.example.com/plain:${tag}`,
      env: [{ name: "A", value: "" }],
      resources: { limits: { cpu: 0.5 } },
    };
    const template = { metadata: { labels }, spec: { containers: [container] } };
    return {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: "plain", namespace: "todo" },
      spec: { selector: { matchLabels: labels }, template },
    };
  };
  await plane.apply(deployment("1"));
  const { store, commit } = await startCatalog(plane.kubeconfig, { environments, kinds: [{ kind: "Deployment.apps" }] });
  await commit({ "dev/plain.yaml": { ...deployment("1"), spec: { ...deployment("1").spec, revisionHistoryLimit: 10 } } });
  await commit({ "dev/plain.yaml": deployment("1") });
  const address = { ...addressIn("dev", "todo", "plain", "Deployment"), group: "apps" };
  const detail = () => store.detail(admin, address);
  await expect.poll(detail).toMatchObject({
    health: "ready",
    version: "1",
    declared: { file: "dev/plain.yaml" },
    comparing: false,
    drift: [],
    pods: [{ ready: true }],
  });
  expect(await store.logs(admin, address, (await detail()).pods[0].name)).toContain("Started.");

  await plane.apply(deployment("broken"));
  await expect.poll(detail).toMatchObject({
    health: "failed",
    drifted: true,
    diagnosis: { cause: expect.stringContaining("plain:broken cannot be pulled") },
    pods: [{ outdated: false }, { ready: true, outdated: true }],
  });
});
