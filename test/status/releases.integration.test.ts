// Workloads roll out on a real control plane. The tests apply them, and write the syncers' own statuses.
import { afterAll, beforeAll, expect, test } from "vitest";
import { helmValuesKind } from "@/lib/model/helm-values";
import type { ResourceAddress } from "@/lib/model/links";
import { startNode } from "@/lib/sandbox/node";
import { resourceDetailSchema } from "@/lib/status/api-schemas";
import type { StatusStore } from "@/lib/status/contract";
import { namespace, startControlPlane, type TestControlPlane } from "@/test/support/control-plane";
import { application } from "@/test/support/syncers";
import { admin, startCatalog } from "./harness";
import { helmReleaseCrd, syncerCrds } from "./syncer-crds";

let plane: TestControlPlane;
let node: { stop(): Promise<void> };

beforeAll(async () => {
  plane = await startControlPlane({ controllers: true });
  await plane.apply(...["todo", "argocd", "flux-system"].map((name) => namespace(name)), syncerCrds[0], helmReleaseCrd);
  node = await startNode(plane);
});
afterAll(async () => {
  await node?.stop();
  await plane?.stop();
});

function workload(name: string, tag: string, metadata: object = {}) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name: "app", image: `registry.test/app:${tag}` }] } };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, namespace: "todo", ...metadata },
    spec: { selector: { matchLabels: labels }, template },
  };
}

const chartOf = (name: string) => ({
  "chart/Chart.yaml": { apiVersion: "v2", name, version: "1.0.0" },
  "chart/values.yaml": { image: { repository: "registry.test/app", tag: "1" }, note: "unused" },
  "chart/templates/all.yaml": JSON.stringify(workload(name, "{{ .Values.image.tag }}", { namespace: undefined })),
});
const offering = (...kinds: string[]) => ({
  kinds: kinds.map((kind) => ({ kind })),
  environments: [{ name: "dev", syncers: ["*"], path: "." }],
});
const release = (name: string): ResourceAddress => ({ environment: "dev", ...helmValuesKind, namespace: "todo", name });

function following(store: StatusStore, address: ResourceAddress) {
  return {
    detail: async () => resourceDetailSchema.parse(await store.detail(admin, address)),
    async observe() {
      await store.observe(address).reading;
      return store.observe(address);
    },
  };
}

test("a release has the health, pods and logs of its chart's workloads, and its values arrive when they do", async () => {
  const { store, commit, items } = await startCatalog(plane.kubeconfig, offering("HelmValues", "Deployment.apps"));
  const { detail, observe } = following(store, release("shop"));
  await commit({
    ...chartOf("shop-web"),
    "apps.yaml": application("shop", "chart", { helm: { valueFiles: ["/dev.yaml"] } }),
    "dev.yaml": {},
  });
  await expect.poll(detail).toMatchObject({ health: "missing", message: expect.stringContaining("Deployment shop-web") });

  await plane.apply(workload("shop-web", "1"));
  await expect.poll(detail).toMatchObject({ health: "ready", version: "1", drifted: false, pods: [{ ready: true }] });
  expect(await store.logs(admin, release("shop"), (await detail()).pods[0].name)).toContain("Started");
  const own = (await items({ q: "shop" })).map(({ kind }) => kind);
  expect([own, await items({ kind: "Deployment", q: "shop" })]).toMatchObject([["HelmValues"], [{ partOf: { name: "shop" } }]]);
  expect((await store.detail(admin, { ...release("shop-web"), group: "apps", kind: "Deployment" })).can.propose).toBe(false);

  await commit({ "dev.yaml": { image: { tag: "2-broken" } } });
  expect(await observe()).toMatchObject({ health: "ready", unwatchedBecause: undefined, object: { spec: { image: { tag: "1" } } } });
  expect(await detail()).toMatchObject({ version: "1", drift: [{ after: "registry.test/app:1" }] });
  await plane.apply(workload("shop-web", "2-broken"));
  const cause = expect.stringContaining("registry.test/app:2-broken cannot be pulled");
  await expect.poll(observe).toMatchObject({ health: "failed", cause, object: { spec: { image: { tag: "2-broken" } } } });
  expect(await detail()).toMatchObject({ version: "2-broken", diagnosis: { cause } });

  await commit({ "dev.yaml": { image: { tag: "2-broken" }, note: "changed" } });
  expect(await observe()).toMatchObject({ object: { spec: { note: "unused" } }, unwatchedBecause: expect.stringContaining("no workload") });
});

test("a chart from elsewhere has the workloads that Argo CD marks, and its values arrive when Argo CD has synced them", async () => {
  const { store, commit } = await startCatalog(plane.kubeconfig, offering("HelmValues"));
  const { detail, observe } = following(store, release("blog"));
  const declared = (tag: string) =>
    application("blog", "", { path: undefined, repoURL: "https://charts.test", chart: "blog", helm: { valuesObject: { image: { tag } } } });
  const report = (tag: string, compared: string, health: string) =>
    plane.apply({
      ...declared(tag),
      status: { health: { status: health }, sync: { status: "Synced", comparedTo: { source: declared(compared).spec.source } } },
    });
  await commit({ "apps.yaml": declared("1") });
  await plane.apply(workload("blog", "1", { annotations: { "argocd.argoproj.io/tracking-id": "blog:apps/Deployment:todo/blog" } }));
  await expect.poll(detail).toMatchObject({ health: "ready", pods: [{ ready: true }] });
  expect(await observe()).toMatchObject({ object: undefined, unwatchedBecause: expect.stringContaining("not at hand") });

  await report("1", "1", "Healthy");
  await commit({ "apps.yaml": declared("2") });
  await expect.poll(observe).toMatchObject({ health: "ready", object: { spec: { image: { tag: "1" } } } });
  await report("2", "1", "Healthy");
  await expect.poll(observe).toMatchObject({ object: undefined });
  await report("2", "2", "Progressing");
  await expect.poll(observe).toMatchObject({ health: "progressing", object: { spec: { image: { tag: "2" } } } });
  await report("2", "2", "Healthy");
  await expect.poll(observe).toMatchObject({ health: "ready" });
});

test("a HelmRelease that Flux calls ready has failed once its workload crashes, also in its target namespace", async () => {
  const { store } = await startCatalog(plane.kubeconfig, offering("HelmRelease.helm.toolkit.fluxcd.io"));
  const address = { environment: "dev", group: "helm.toolkit.fluxcd.io", kind: "HelmRelease", namespace: "flux-system", name: "cache" };
  const labels = { "helm.toolkit.fluxcd.io/name": "cache", "helm.toolkit.fluxcd.io/namespace": "flux-system" };
  const ready = { type: "Ready", status: "True", reason: "InstallSucceeded", message: "", lastTransitionTime: "2026-01-01T00:00:00Z" };
  await plane.apply(workload("cache", "1", { labels }), {
    apiVersion: "helm.toolkit.fluxcd.io/v2",
    kind: "HelmRelease",
    metadata: { name: "cache", namespace: "flux-system" },
    spec: { targetNamespace: "todo" },
    status: { conditions: [ready] },
  });
  const { detail } = following(store, address);
  await expect.poll(detail).toMatchObject({ health: "ready", version: "1", pods: [{ ready: true }] });

  await plane.apply(workload("cache", "2-crash", { labels }));
  await expect.poll(detail).toMatchObject({ health: "failed", message: expect.stringMatching(/^Deployment cache: .*keeps crashing/) });
  expect(await store.logs(admin, address, (await detail()).pods[0].name)).toContain("exiting with code 1");
});

test("a Deployment fails as soon as its image cannot be pulled, and the next version starts afresh", async () => {
  const { store } = await startCatalog(plane.kubeconfig, offering("Deployment.apps"));
  const address = { ...release("plain"), group: "apps", kind: "Deployment" };
  await plane.apply(workload("plain", "1-broken"));
  await expect.poll(() => store.observe(address)).toMatchObject({ health: "failed", cause: expect.stringContaining("cannot be pulled") });
  const seen = new Set<string>();
  store.subscribe(() => store.observe(address).object?.metadata.generation === 2 && seen.add(store.observe(address).health));
  await plane.apply(workload("plain", "2"));
  await expect.poll(() => [...seen]).toEqual(["progressing", "ready"]);
});
