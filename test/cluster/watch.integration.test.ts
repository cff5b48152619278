import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { loadClusters } from "@/lib/cluster/clusters";
import type { Watched } from "@/lib/cluster/contract";
import { watchNamespaces } from "@/lib/cluster/watch-namespaces";
import type { Resource } from "@/lib/model/resource";
import { databaseCrd, microserviceCrd, namespace, startControlPlane, type TestControlPlane } from "../support/control-plane";
import { grant, microservices, service, servicePath } from "../support/live";
import { serveOnLoopback } from "../support/loopback";
import { scratch } from "../support/scratch";

let plane: TestControlPlane;
const logged: { cause?: string }[] = [];
const record = (facts: object) => void logged.push(facts);
const connect = (kubeconfig = plane.kubeconfig) =>
  loadClusters({ KUBECONFIG: kubeconfig }, { debug: record, info: record, warn: record, error: record }).get()!;

beforeAll(async () => {
  plane = await startControlPlane();
  await plane.apply(microserviceCrd, ...["todo", "shop", "bank"].flatMap((name) => [namespace(name), service(name, `${name}-web`)]));
});
afterAll(() => plane.stop());

/** Starts the watch, and keeps a second copy from its deltas alone. */
function follow(watch: Watched<Resource>) {
  const copy = new Set<string>();
  watch.subscribe(({ upserts, removals }) => {
    for (const { metadata } of removals) copy.delete(metadata.name);
    for (const { metadata } of upserts) copy.add(metadata.name);
  });
  watch.start();
  onTestFinished(watch.stop);
  return () => {
    expect([...watch.all()].map(({ metadata }) => metadata.name).sort()).toEqual([...copy].sort());
    return [watch.state(), ...[...copy].sort()];
  };
}

test("a list is read page by page, and its items say what they are", async () => {
  const configMap = (index: number) => ({ metadata: { name: `page-${index}`, labels: { paged: "yes" } } });
  await Promise.all(
    Array.from({ length: 510 }, (_, index) => plane.request("POST", "/api/v1/namespaces/bank/configmaps", configMap(index))),
  );
  const items = await connect().list({ apiVersion: "v1", plural: "configmaps", labelSelector: "paged=yes" });
  expect(items).toHaveLength(510);
  expect(items[509]).toMatchObject({ apiVersion: "v1", kind: "ConfigMap" });
  expect(items[509].metadata).not.toHaveProperty("managedFields");
});

test("a refusal carries the status and the server's own words", async () => {
  const call = connect().request({ method: "POST", path: servicePath("todo"), body: service("todo", "bad", { port: 0 }) });
  await expect(call).rejects.toMatchObject({ status: 422, body: { reason: "Invalid" }, message: expect.stringContaining("spec.port") });
});

test("a watch follows creation, change and deletion, even past a listener that throws", async () => {
  const watch = connect().watch({ ...microservices, namespace: "todo" });
  watch.subscribe(() => JSON.parse("{"));
  const seen = follow(watch);
  await expect.poll(seen).toEqual(["live", "todo-web"]);
  await plane.apply(service("todo", "api"), service("todo", "api", { port: 81 }));
  await expect.poll(() => watch.get("todo", "api")?.spec?.port).toBe(81);
  expect(watch.get("todo", "api")!.metadata).not.toHaveProperty("managedFields");
  await plane.request("DELETE", servicePath("todo", "api"));
  await expect.poll(seen).toEqual(["live", "todo-web"]);
});

test("a kind is absent until its CRD arrives, and again once it is gone", async () => {
  const seen = follow(connect().watch({ ...microservices, plural: "databases" }));
  await expect.poll(seen).toEqual(["absent"]);
  await plane.apply(databaseCrd, { ...service("todo", "db"), kind: "Database", spec: { engine: "mysql" } });
  await expect.poll(seen).toEqual(["live", "db"]);
  await plane.request("DELETE", await plane.pathOf(databaseCrd));
  await expect.poll(seen).toEqual(["absent"]);
});

test("after a 410 the watch lists again and ends up equal to the cluster", async () => {
  await plane.apply(service("todo", "doomed"));
  let watches = 0;
  // The first watch is made to ask for a version that the real server no longer has, and so misses a deletion.
  const proxy = await serveOnLoopback(async ({ url }, response) => {
    const expired = url!.includes("watch=true") && watches++ === 0;
    if (expired) await plane.request("DELETE", servicePath("todo", "doomed"));
    response.flushHeaders();
    const path = expired ? url!.replace(/resourceVersion=\d+/, "resourceVersion=1") : url!;
    response.end(
      await connect()
        .readText({ path })
        .catch(() => ""),
    );
  });
  onTestFinished(proxy.stop);
  const config = { "current-context": "proxy", contexts: [{ name: "proxy", context: { cluster: "proxy" } }] };
  const clusters = [{ name: "proxy", cluster: { server: proxy.url, "insecure-skip-tls-verify": true } }];
  const seen = follow(
    connect(`${scratch({ config: JSON.stringify({ ...config, clusters }) })}/config`).watch({ ...microservices, namespace: "todo" }),
  );
  await expect.poll(seen).toEqual(["live", "todo-web"]);
  expect(logged).toContainEqual(expect.objectContaining({ state: "stale", cause: expect.stringContaining("too old resource version") }));
});

test("without a cluster-wide right, each named namespace is watched until that right comes", async () => {
  await grant(plane, "confined", "todo", ["list", "watch"]);
  await grant(plane, "confined", "shop", ["list", "watch"]);
  const cluster = connect(await plane.kubeconfigFor("confined"));
  const watch = watchNamespaces(cluster, microservices, ["todo", "bank", "team-*"]);
  const seen = follow(watch);
  await expect.poll(seen).toEqual(["live", "todo-web"]);
  expect(["todo", "bank", "shop"].map(watch.stateIn)).toEqual(["live", "forbidden", "forbidden"]);

  watch.setNamespaces(["shop"]);
  await expect.poll(seen).toEqual(["live", "shop-web"]);
  await grant(plane, "confined", undefined, ["list", "watch"]);
  await expect.poll(seen).toEqual(["live", "bank-web", "shop-web", "todo-web"]);
  expect(cluster.openWatches()).toBe(1);
});

test("the right to list without the right to watch never counts as live", async () => {
  await grant(plane, "lister", undefined, ["list"]);
  await expect.poll(follow(connect(await plane.kubeconfigFor("lister")).watch(microservices))).toEqual(["forbidden"]);
});

test("an access review follows RBAC, for a verb that Kubernetes itself does not use", async () => {
  await grant(plane, "owner", "todo", ["propose"]);
  const mayPropose = (namespace: string) => {
    return connect().reviewAccess(
      { name: "owner", groups: [] },
      { verb: "propose", group: "platform.example.io", resource: "microservices", namespace },
    );
  };
  await expect.poll(() => Promise.all(["todo", "shop", ""].map(mayPropose))).toEqual([true, false, false]);
});

test("a token is accepted only for its own audience", async () => {
  await plane.apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace: "todo", name: "ci" } });
  const { status } = await plane.request("POST", "/api/v1/namespaces/todo/serviceaccounts/ci/token", { spec: { audiences: ["slipway"] } });
  expect(await connect().reviewToken(status!.token as string, "slipway")).toMatchObject({ name: "system:serviceaccount:todo:ci" });
  expect(await connect().reviewToken(status!.token as string, "other")).toBeUndefined();
});
