import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { overviewSchema, resourceDetailSchema } from "@/lib/status/api-schemas";
import { databaseCrd, microserviceCrd, namespace, startControlPlane, type TestControlPlane } from "@/test/support/control-plane";
import { grant, reportHealth, service, servicePath, withContexts } from "@/test/support/live";
import { relayTo } from "@/test/support/relay";
import { addressIn, admin, startCatalog, viewerOf } from "./harness";

let plane: TestControlPlane;
beforeAll(async () => {
  plane = await startControlPlane();
  await plane.apply(microserviceCrd, databaseCrd);
});
afterAll(() => plane.stop());

/** Namespaces of the test's own, as the environments dev and prod. */
async function environmentsFor(team: string, ...services: object[]) {
  await plane.apply(namespace(`${team}-dev`), namespace(`${team}-prod`), ...services);
  return ["dev", "prod"].map((name) => ({ name, path: name, namespaces: [`${team}-${name}`] }));
}

describe("the dashboard", () => {
  test("has a row for each service, problems first, and filters and pages them", async () => {
    const many = Array.from({ length: 52 }, (_, index) => service("list-dev", `app-${String(index).padStart(2, "0")}`));
    const environments = await environmentsFor(
      "list",
      ...many,
      service("list-dev", "web"),
      service("list-prod", "web", { tag: "0.9.0", owner: "shop" }),
    );
    await reportHealth(plane, "list-dev", "web", "ready");
    await reportHealth(plane, "list-prod", "web", "failed");
    const { store, healths } = await startCatalog(plane.kubeconfig, { environments });

    const first = overviewSchema.parse(await store.overview(admin, {}, 1));
    expect(first).toMatchObject({
      counts: { failed: 1, ready: 1, unknown: 52 },
      totalRows: 53,
      loading: false,
      owners: ["shop", "todo-team"],
    });
    expect(first.rows[0]).toMatchObject({
      name: "web",
      cells: [
        { environment: "dev", version: "1.0.0" },
        { health: "failed", version: "0.9.0" },
      ],
    });
    expect(first.rows[0].cells[0]).toMatchObject({ unmanaged: false, columns: expect.arrayContaining([{ name: "Port", value: "8080" }]) });
    expect(await store.overview(admin, {}, 9)).toMatchObject({
      page: 2,
      rows: [{ name: "app-49" }, { name: "app-50" }, { name: "app-51" }],
    });
    expect(await store.overview(admin, { health: "ready" }, 1)).toMatchObject({ totalRows: 1, counts: first.counts });

    expect(await healths({ q: " WEB  0.9 " })).toEqual({ "prod/web": "failed" });
    expect(await healths({ owner: "shop", kind: "Microservice" })).toEqual({ "prod/web": "failed" });
    expect(await healths({ namespace: "list-dev", health: "ready" })).toEqual({ "dev/web": "ready" });
    expect(await healths({ environment: "prod", kind: "Database" })).toEqual({});

    await reportHealth(plane, "list-dev", "app-51", "failed");
    await expect.poll(async () => (await store.overview(admin, {}, 1)).rows[0].name).toBe("app-51");

    const page = await store.list(admin, {}, { limit: 50 });
    await plane.request("DELETE", servicePath("list-dev", "app-00"));
    await expect.poll(async () => (await store.list(admin, {}, { limit: 1 })).total).toBe(53);
    const rest = await store.list(admin, {}, { limit: 4, cursor: page.next! });
    expect([rest.items.map(({ name }) => name), rest.next]).toEqual([["app-50", "app-51", "web", "web"], null]);
    await expect(store.list(admin, {}, { limit: 1, cursor: "2" })).rejects.toMatchObject({ code: "bad-request" });
  });

  test("compares Git with the cluster, and follows slipway.yaml with no restart", async () => {
    const database = { ...service("git-dev", "db"), kind: "Database", spec: { engine: "postgres", backups: {}, users: [{ name: "app" }] } };
    const environments = await environmentsFor("git", service("git-dev", "web", { port: 81 }), service("git-dev", "stray"), database);
    const { store, clusters, commit, items } = await startCatalog(plane.kubeconfig, { environments });
    expect(await items()).toMatchObject([
      { name: "stray", unmanaged: false },
      { name: "web", drifted: false },
    ]);

    await commit({
      "dev/web.yaml": service(undefined, "web"),
      "dev/new.yaml": service("git-dev", "new"),
      "dev/db.yaml": database,
      "prod/README.md": "",
    });
    expect(await items()).toMatchObject([
      { name: "new", health: "missing" },
      { name: "stray", unmanaged: true },
      { name: "web", drifted: true, unmanaged: false },
    ]);
    expect(resourceDetailSchema.parse(await store.detail(admin, addressIn("dev", "git-dev", "web")))).toMatchObject({
      declared: { file: "dev/web.yaml" },
      drift: [{ path: ["spec", "port"], before: 8080, after: 81 }],
      diagnosis: { cause: "No controller has seen this." },
    });

    await commit({ "dev/web.yaml": service(undefined, "web", { port: 81 }), "dev/new.yaml": "" });
    expect(await items()).toMatchObject([{ name: "stray" }, { name: "web", drifted: false }]);
    expect(await store.history(admin, addressIn("dev", "git-dev", "new"))).toMatchObject([
      { resource: undefined },
      { resource: { spec: { port: 8080 } } },
    ]);

    await commit({ "slipway.yaml": { environments, kinds: [{ crd: databaseCrd.metadata.name }] } });
    await expect
      .poll(items)
      .toMatchObject([{ name: "db", health: "unknown", createdAt: expect.any(String), drifted: false, unmanaged: false }]);
    const watches = clusters.openWatches();
    await commit({
      "slipway.yaml": { environments: [{ ...environments[0], name: "staging" }], kinds: [{ crd: databaseCrd.metadata.name }] },
    });
    expect(await items()).toMatchObject([{ name: "db", environment: "staging", unmanaged: false }]);
    expect(clusters.openWatches()).toBe(watches);
  });

  test("calls nothing missing without a cluster, and nothing unmanaged where Git does not render", async () => {
    const environments = await environmentsFor("doubt", service("doubt-dev", "web"));
    const alone = await startCatalog(undefined, { environments });
    await alone.commit({ "dev/web.yaml": service("doubt-dev", "web") });
    expect(await alone.items()).toMatchObject([{ health: "unknown", message: "No cluster is connected for dev." }]);
    expect(alone.store.observe(addressIn("dev", "doubt-dev", "web")).connection).toBe("unreachable");

    const joined = await startCatalog(plane.kubeconfig, { environments });
    await joined.commit({ "dev/kustomization.yaml": { resources: ["gone.yaml"] } });
    expect(await joined.items()).toMatchObject([{ name: "web", unmanaged: false }]);
  });

  test("shows a cluster-scoped resource once, in the environment that declares it", async () => {
    const { spec, ...crd } = structuredClone(databaseCrd);
    const zones = {
      ...crd,
      metadata: { name: "zones.platform.example.io" },
      spec: { ...spec, scope: "Cluster", names: { kind: "Zone", plural: "zones" } },
    };
    const zone = { ...service(undefined, "east"), kind: "Zone", spec: { engine: "mysql" } };
    const environments = await environmentsFor("wide", zones, zone);
    const { store, commit, items } = await startCatalog(plane.kubeconfig, { environments, kinds: [{ crd: zones.metadata.name }] });
    await commit({
      "prod/zone.yaml": zone,
      "prod/kustomization.yaml": { namespace: "wide-prod", resources: ["zone.yaml"] },
      "dev/README.md": "",
    });
    await expect.poll(items).toMatchObject([{ environment: "prod", namespace: "", health: "unknown", unmanaged: false }]);
    expect((await store.detail(admin, addressIn("prod", "", "east", "Zone"))).declared?.file).toBe("prod/zone.yaml");
  });

  test("works with rights in only some namespaces", async () => {
    const environments = await environmentsFor("some", service("some-dev", "web"), service("some-prod", "web"));
    await grant(plane, "portal", "some-dev", ["list", "watch"]);
    const { commit, items } = await startCatalog(await plane.kubeconfigFor("portal"), { environments });
    await commit({ "dev/web.yaml": service("some-dev", "web"), "prod/web.yaml": service("some-prod", "web") });
    await expect.poll(items).toMatchObject([
      { environment: "dev", message: "No controller has seen this." },
      { environment: "prod", health: "unknown", message: "The portal may not list and watch microservices here." },
    ]);
  });
});

describe("what is not known is not called absent or fine", () => {
  test("before Git has been read", async () => {
    const environments = await environmentsFor("early");
    const { store, commit } = await startCatalog(plane.kubeconfig, { environments });
    expect(await store.list(admin, {}, { limit: 1 })).toMatchObject({ total: 0, stale: true });
    expect((await store.overview(admin, {}, 1)).indexing).toBeDefined();
    const addresses = ["dev", "staging"].map((environment) => addressIn(environment, "early-dev", "web"));
    for (const address of addresses) await expect(store.detail(admin, address)).rejects.toMatchObject({ code: "unavailable" });

    await commit();
    expect(await store.list(admin, {}, { limit: 1 })).toMatchObject({ total: 0, stale: false });
    for (const address of addresses) await expect(store.detail(admin, address)).rejects.toMatchObject({ code: "not-found" });
  });

  test("when Git's CRD serves only a version that the cluster lacks", async () => {
    const environments = await environmentsFor("ahead", service("ahead-dev", "web"));
    const { store, commit } = await startCatalog(plane.kubeconfig, { environments });
    const crd = structuredClone(microserviceCrd);
    crd.spec.versions[0].name = "v2";
    await commit({ "slipway.yaml": { environments, crds: ["crds"] }, "crds/crd.yaml": crd });
    const [address, why] = [addressIn("dev", "ahead-dev", "web"), "The cluster does not serve Microservice in platform.example.io/v2."];
    await expect.poll(() => store.observe(address)).toMatchObject({ connection: "unreachable", health: "unknown", unwatchedBecause: why });
    await expect(store.detail(admin, address)).rejects.toMatchObject({ code: "unavailable", message: expect.stringContaining(why) });
    expect(await store.list(admin, {}, { limit: 1 })).toMatchObject({ total: 0, stale: true });
    expect((await store.overview(admin, {}, 1)).environments[0].unwatched).toEqual([why]);
  });

  test("when Git has removed a field that the cluster still has, even before the portal started", async () => {
    const database = (name: string, spec = {}) => ({
      ...service("left-dev", name),
      kind: "Database",
      spec: { engine: "postgres", ...spec },
    });
    const files = (spec?: object) => Object.fromEntries(["a", "b"].map((name) => [`dev/${name}.yaml`, database(name, spec)]));
    const environments = await environmentsFor("left", ...Object.values(files({ backups: {} })));
    const config = { environments, kinds: [{ crd: databaseCrd.metadata.name }] };
    const { store, commit, commitUnseen, items } = await startCatalog(plane.kubeconfig, config);
    await commitUnseen(files({ backups: {} }));
    await commit({ "dev/a.yaml": database("a") });
    await commit({ "dev/b.yaml": database("b") });
    await expect.poll(() => items({ q: "left-dev" })).toMatchObject([{ name: "a" }, { name: "b", drifted: true }]);
    const detail = () => store.detail(admin, addressIn("dev", "left-dev", "a", "Database"));
    await expect.poll(detail).toMatchObject({ comparing: false, drifted: true });
    expect(new Set((await detail()).drift.map(({ path }) => path[1]))).toEqual(new Set(["backups"]));

    await plane.apply(...Object.values(files()));
    await expect.poll(items).toMatchObject([{ drifted: false }, { drifted: false }]);
  });
});

test("a stream starts with a reset, folds a burst into one upsert, and removes what leaves its filter", async () => {
  const environments = await environmentsFor("feed", service("feed-dev", "web"), service("feed-dev", "api"));
  const { store, commit, healths, items } = await startCatalog(plane.kubeconfig, { environments });
  await commit();
  const [everything, failures] = [viewerOf(store, admin), viewerOf(store, admin, { health: "failed" })];
  expect(await everything.take()).toMatchObject({ reset: true, upserts: [{ name: "api" }, { name: "web" }], stale: false });
  expect(await failures.take()).toEqual({ reset: true, upserts: [], removals: [], stale: false });

  for (const message of ["one", "two", "three"]) await reportHealth(plane, "feed-dev", "web", "failed", { message });
  await expect.poll(() => items({ q: "web" })).toMatchObject([{ message: "three" }]);
  for (const viewer of [everything, failures])
    expect(await viewer.take()).toMatchObject({ reset: false, upserts: [{ message: "three" }], removals: [] });

  await reportHealth(plane, "feed-dev", "web", "ready");
  await plane.request("DELETE", servicePath("feed-dev", "api"));
  await expect.poll(healths).toEqual({ "dev/web": "ready" });
  expect(await everything.take()).toMatchObject({ upserts: [{ name: "web" }], removals: [addressIn("dev", "feed-dev", "api")] });
  expect(await failures.take()).toMatchObject({ upserts: [], removals: [addressIn("dev", "feed-dev", "web")] });
});

test("a user sees only what RBAC lets them list, and a revoked right empties an open stream", async () => {
  const environments = await environmentsFor("rbac", service("rbac-dev", "web"), service("rbac-prod", "web", { owner: "hidden" }));
  const revoke = await grant(plane, "owner", "rbac-dev", ["list"]);
  const owner = { name: "owner", groups: [] };
  const { store, healths } = await startCatalog(plane.kubeconfig, { environments });
  const viewer = viewerOf(store, owner);
  await expect.poll(viewer.healths).toEqual({ "dev/web": "unknown" });
  expect((await store.overview(admin, {}, 1)).counts.unknown).toBe(2);
  expect(await store.overview(owner, {}, 1)).toMatchObject({
    counts: { unknown: 1 },
    owners: ["todo-team"],
    rows: [{ cells: [{ environment: "dev" }] }],
  });
  expect(await healths({ q: "hidden" }, owner)).toEqual({});
  expect((await store.detail(owner, addressIn("dev", "rbac-dev", "web"))).can).toEqual({ propose: false, readLogs: false });
  await expect(store.logs(owner, addressIn("dev", "rbac-dev", "web"), "pod")).rejects.toMatchObject({ code: "forbidden" });
  for (const read of [store.detail, store.history, store.logs]) {
    await expect(read(owner, addressIn("prod", "rbac-prod", "web"), "pod")).rejects.toMatchObject({ code: "not-found" });
  }

  await plane.request("DELETE", servicePath("rbac-prod", "web"));
  await expect.poll(healths).toEqual({ "dev/web": "unknown" });
  expect(await viewer.take()).toMatchObject({ upserts: [], removals: [] });
  await revoke();
  await expect.poll(viewer.healths).toEqual({});
});

describe("a lost connection", () => {
  test("that freezes marks only its own cluster's rows stale, and recovers", async () => {
    const [dev, prod] = await environmentsFor("cold", service("cold-dev", "web"), service("cold-prod", "web"), service("cold-prod", "old"));
    await grant(plane, "reader", undefined, ["list"]);
    const reader = { name: "reader", groups: [] };
    const relay = await relayTo(plane.url);
    const { store, commit, healths } = await startCatalog(withContexts(plane.kubeconfig, { far: relay.url }), {
      environments: [dev, { ...prod, cluster: "far" }],
    });
    await commit();
    const viewer = viewerOf(store, admin);
    expect((await viewer.take()).stale).toBe(false);

    relay.freeze();
    await plane.request("DELETE", servicePath("cold-prod", "old"));
    for (const place of ["cold-dev", "cold-prod"]) await reportHealth(plane, place, "web", "ready");
    await expect
      .poll(viewer.healths, { timeout: 30_000 })
      .toEqual({ "dev/web": "ready", "prod/old": "unknown, stale", "prod/web": "unknown, stale" });
    expect((await viewer.take()).stale).toBe(true);
    expect(store.observe(addressIn("prod", "cold-prod", "web")).connection).toBe("unreachable");
    // The cluster cannot review this user's access, so its rows are hidden and the others are served.
    expect(await healths({}, reader)).toEqual({ "dev/web": "ready" });
    expect((await store.overview(reader, {}, 1)).environments).toEqual([
      { name: "dev", stale: false, unwatched: [] },
      { name: "prod", stale: true, unwatched: [] },
    ]);

    relay.cut();
    relay.restore();
    await expect.poll(viewer.healths).toEqual({ "dev/web": "ready", "prod/web": "ready" });
    await expect.poll(() => healths({}, reader)).toEqual({ "dev/web": "ready", "prod/web": "ready" });
  });

  test("to a restarting API server keeps the rows, says stale, and catches up", async () => {
    const environments = await environmentsFor("boot", service("boot-dev", "web"), service("boot-dev", "old"));
    const { store, commit } = await startCatalog(plane.kubeconfig, { environments });
    const viewer = viewerOf(store, admin);
    await plane.stopApiServer();
    await expect.poll(viewer.healths, { timeout: 30_000 }).toEqual({ "dev/old": "unknown, stale", "dev/web": "unknown, stale" });
    await commit({ "dev/new.yaml": service("boot-dev", "new") });
    expect(await viewer.healths()).toHaveProperty(["dev/new"], "unknown, stale");

    await plane.startApiServer();
    await plane.request("DELETE", servicePath("boot-dev", "old"));
    await reportHealth(plane, "boot-dev", "web", "failed");
    await expect.poll(viewer.healths).toEqual({ "dev/new": "missing", "dev/web": "failed" });
    expect((await viewer.take()).stale).toBe(false);
  });
});
