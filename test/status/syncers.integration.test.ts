import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { microserviceCrd, namespace, startControlPlane, type TestControlPlane } from "@/test/support/control-plane";
import { grant, service, withContexts } from "@/test/support/live";
import { addressIn, admin, startCatalog } from "./harness";
import { syncerCrds } from "./syncer-crds";

const environments = [{ name: "dev", path: "dev", namespaces: ["todo"] }];
const [older, newer] = ["a".repeat(40), "b".repeat(40)];
const at = "2026-01-01T00:00:00Z";
const repoURL = "git@github.com:Acme/gitops.git";
const inCluster = { project: "default", destination: { server: "https://kubernetes.default.svc" } };
const argoMetadata = (name: string) => ({ apiVersion: "argoproj.io/v1alpha1", metadata: { name, namespace: "argocd" } });
const operation = (phase: string, message = "") => ({ phase, message, startedAt: at, operation: {}, syncResult: { revision: newer } });

function application(name: string, spec: object = {}, status: object = {}) {
  return { ...argoMetadata(name), kind: "Application", spec: { ...inCluster, source: { repoURL, path: name }, ...spec }, status };
}

function kustomization(name: string, spec: object = {}, [status, reason, message] = ["True", "ReconciliationSucceeded", "Applied"]) {
  return {
    apiVersion: "kustomize.toolkit.fluxcd.io/v1",
    kind: "Kustomization",
    metadata: { name, namespace: "flux-system" },
    spec: { interval: "1m", path: `./${name}/`, prune: true, sourceRef: { kind: "GitRepository", name: "gitops" }, ...spec },
    status: {
      observedGeneration: 1,
      lastAppliedRevision: `main@sha1:${older}`,
      conditions: [{ type: "Ready", status, reason, message, lastTransitionTime: at }],
    },
  };
}

/** With SLIPWAY_CORPUS, the published CRDs take the place of the small ones. Without its subresource, a status can be applied. */
function crds() {
  const corpus = process.env.SLIPWAY_CORPUS;
  if (!corpus) return syncerCrds;
  return syncerCrds.map((small) => {
    const crd = JSON.parse(readFileSync(join(corpus, "crds", `${small.metadata.name}.json`), "utf8"));
    for (const version of crd.spec.versions) delete version.subresources;
    return crd;
  });
}

let plane: TestControlPlane;
beforeAll(async () => {
  plane = await startControlPlane();
  await plane.apply(microserviceCrd, ...["todo", "argocd", "flux-system"].map((name) => namespace(name)));
});
afterAll(() => plane.stop());

test("nothing is said of a cluster without syncers, until one reads this repository", async () => {
  const { syncing } = await startCatalog(plane.kubeconfig, { environments });
  expect(await syncing("dev", "dev")).toEqual({ seen: false });
  await plane.apply(...crds());
  await plane.apply(application("elsewhere", { source: { repoURL: "https://github.com/acme/other", path: "dev" } }));
  const installed = await startCatalog(plane.kubeconfig, {
    environments: [{ name: "dev", path: "dev" }],
    kinds: [{ crd: "applications.argoproj.io" }],
  });
  await expect.poll(installed.items).toMatchObject([{ name: "elsewhere" }]);
  expect(await installed.syncing("dev", "dev")).toEqual({ seen: false });
  await plane.apply(application("ours"));
  await expect.poll(() => syncing("dev", "dev")).toEqual({ seen: true });
});

test("each state of Argo CD and Flux is read, with the commit last applied rather than last compared", async () => {
  const outOfSync = { sync: { status: "OutOfSync", revision: newer }, history: [{ id: 1, deployedAt: at, revision: older }] };
  const sources = [
    { repoURL: "https://charts.example.com", chart: "redis" },
    { repoURL, path: "multi" },
  ];
  const cases: [{ metadata: { name: string } }, object][] = [
    [
      application(
        "synced",
        { syncPolicy: { automated: { prune: true } } },
        { sync: { status: "Synced", revision: newer }, operationState: operation("Failed") },
      ),
      {
        tool: "Argo CD",
        state: "synced",
        revision: newer,
        automatic: true,
        prunes: true,
        url: "https://argo.example.com/applications/argocd/synced",
      },
    ],
    [application("manual", {}, outOfSync), { state: "out-of-sync", revision: older, automatic: false, prunes: false }],
    [application("keeps", { syncPolicy: { automated: {} } }), { state: "unknown", automatic: true, prunes: false }],
    [application("paused", { syncPolicy: { automated: { enabled: false, prune: true } } }), { automatic: false, prunes: false }],
    [application("busy", {}, { ...outOfSync, operationState: operation("Running") }), { state: "syncing", revision: older }],
    [
      application("denied", {}, { ...outOfSync, operationState: operation("Failed", "denied") }),
      { state: "failed", message: "denied", revision: older },
    ],
    [
      application("lost", {}, { conditions: [{ type: "ComparisonError", message: "no such path" }] }),
      { state: "failed", message: "no such path" },
    ],
    [
      application("multi", { source: undefined, sources }, { sync: { status: "Synced", revisions: ["1.2.3", newer] } }),
      { revision: newer },
    ],
    [kustomization("applied"), { tool: "Flux", state: "synced", revision: older, automatic: true, prunes: true }],
    [kustomization("suspended", { suspend: true, prune: false }), { state: "suspended", automatic: false, prunes: false }],
    [kustomization("broken", {}, ["False", "BuildFailed", "bad YAML"]), { state: "failed", message: "bad YAML" }],
    [kustomization("working", {}, ["Unknown", "Progressing", "Reconciling"]), { state: "syncing" }],
  ];
  const { syncing } = await startCatalog(plane.kubeconfig, { environments });
  await plane.apply(...cases.map(([object]) => object));
  for (const [{ metadata }, expected] of cases)
    await expect.poll(() => syncing("dev", metadata.name)).toMatchObject({ syncer: { ...expected, name: metadata.name } });
});

test("a folder belongs to the nearest syncer of this repository that reads it", async () => {
  const directories = [{ path: "apps/*" }, { path: "apps/legacy", exclude: true }];
  const template = {
    metadata: { name: "{{.path.basename}}" },
    spec: { ...inCluster, source: { repoURL, path: "{{ .path.path }}/overlays/dev" } },
  };
  await plane.apply(
    application("flat"),
    application("deep", { source: { repoURL, path: "deep", directory: { recurse: true } } }),
    application("deeper", { source: { repoURL, path: "./deep/team/" } }),
    application("foreign", { source: { repoURL: "https://github.com/acme/other", path: "foreign" } }),
    application("apps-web", { source: { repoURL, path: "apps/web/overlays/dev" } }),
    {
      ...argoMetadata("set"),
      kind: "ApplicationSet",
      spec: { generators: [{ git: { repoURL, revision: "main", directories } }], template },
    },
  );
  const { syncing } = await startCatalog(plane.kubeconfig, { environments });
  const expected = {
    "flat/sub": undefined,
    "deep/other": "deep",
    "deep/team": "deeper",
    "deep-sea": undefined,
    foreign: undefined,
    "apps/web/overlays/dev": "apps-web",
    "apps/new/overlays/dev": "set",
    "apps/new/overlays/prod": undefined,
    "apps/legacy/overlays/dev": undefined,
  };
  const syncerNameOf = async (root: string) => [root, (await syncing("dev", root)).syncer?.name];
  await expect.poll(async () => Object.fromEntries(await Promise.all(Object.keys(expected).map(syncerNameOf)))).toEqual(expected);
});

test("a pinned revision, a hydrator and a Flux source of another repository do not mislead", async () => {
  const sourceRef = { kind: "GitRepository", name: "theirs" };
  const hydrated = { drySource: { repoURL, path: "dry", targetRevision: "HEAD" }, syncSource: { targetBranch: "env/dev", path: "wet" } };
  await plane.apply(
    application("a-release", { source: { repoURL, path: "both", targetRevision: "v1.2.0" } }),
    application("follower", { source: { repoURL, path: "both", targetRevision: "main" } }),
    application("hydrator", { source: undefined, sourceHydrator: hydrated }),
    {
      apiVersion: "source.toolkit.fluxcd.io/v1",
      kind: "GitRepository",
      metadata: { name: "theirs", namespace: "flux-system" },
      spec: { interval: "1m", url: "https://github.com/acme/other" },
    },
    kustomization("their-apps", { sourceRef }),
  );
  const { syncing } = await startCatalog(plane.kubeconfig, { environments });
  const namesOf = () => Promise.all(["both", "dry", "wet", "their-apps"].map(async (root) => (await syncing("dev", root)).syncer?.name));
  await expect.poll(namesOf).toEqual(["follower", "hydrator", undefined, undefined]);
});

test("a live object's tracking labels name its syncer where no path does", async () => {
  const web = service("todo", "web");
  const labels = {
    ...web.metadata.labels,
    "kustomize.toolkit.fluxcd.io/name": "everything",
    "kustomize.toolkit.fluxcd.io/namespace": "flux-system",
  };
  await plane.apply(kustomization("everything"), { ...web, metadata: { ...web.metadata, labels } });
  const { store, syncing, commit } = await startCatalog(plane.kubeconfig, { environments });
  await commit({ "dev/web.yaml": web });
  await expect.poll(() => syncing("dev", "dev")).toMatchObject({ syncer: { name: "everything" } });
  expect(await store.detail(admin, addressIn("dev", "todo", "web"))).toMatchObject({ syncer: { name: "everything" }, drifted: false });
});

test("a label that the owner wrote does not name a syncer", async () => {
  const api = service("todo", "api");
  const labelled = { ...api, metadata: { ...api.metadata, labels: { "app.kubernetes.io/instance": "payroll" } } };
  await plane.apply(application("payroll"), application("ours", { source: { repoURL, path: "dev" } }), labelled);
  const { store, syncing, commit } = await startCatalog(plane.kubeconfig, { environments });
  await commit({ "dev/api.yaml": labelled });
  await expect.poll(() => syncing("dev", "payroll")).toMatchObject({ syncer: { name: "payroll" } });
  expect(await store.detail(admin, addressIn("dev", "todo", "api"))).toMatchObject({ syncer: { name: "ours" } });
});

test("an Application that is only in the cluster keeps the annotation that names Image Updater, and no other", async () => {
  const annotations = { "argocd-image-updater.argoproj.io/image-list": "web=registry.test/web" };
  const { declarations } = await startCatalog(plane.kubeconfig, { environments });
  const told = vi.spyOn(declarations, "useClusterSyncers");
  const { metadata, ...rest } = application("updated");
  await plane.apply({ ...rest, metadata: { ...metadata, annotations: { ...annotations, note: "Not read." } } });
  const updated = () => told.mock.lastCall?.[0][""].find(({ metadata }) => metadata.name === "updated");
  await expect.poll(() => updated()?.metadata.annotations).toEqual(annotations);
});

test("an Argo CD in one cluster is found for an environment in another", async () => {
  await plane.apply(application("spoke", { destination: { name: "far" } }), application("hub"));
  const both = [...environments, { name: "prod", path: "spoke", cluster: "far" }];
  const { syncing } = await startCatalog(withContexts(plane.kubeconfig, { far: `${plane.url}/nothing-here` }), { environments: both });
  await expect.poll(() => syncing("prod", "spoke")).toMatchObject({ syncer: { name: "spoke" } });
  expect(await syncing("prod", "hub")).toEqual({ seen: false });
});

test("with rights only in Argo CD's namespace, its Applications are found, and no folder is called unread", async () => {
  await plane.apply(application("visible"));
  await grant(plane, "portal", "argocd", ["list"], [{ apiGroups: ["argoproj.io"], resources: ["applications"], verbs: ["list", "watch"] }]);
  const { syncing } = await startCatalog(await plane.kubeconfigFor("portal"), { environments });
  await expect.poll(() => syncing("dev", "visible")).toMatchObject({ syncer: { name: "visible" } });
  expect(await syncing("dev", "unread")).toEqual({ seen: false });
});

test("the error of a syncer that teams share is shown only to those who may see all that it applies", async () => {
  const [aboutTodo, aboutBilling] = ["todo/shop", "billing/ledger"].map((name) => `Microservice/${name} dry-run failed: bad port`);
  const failing = (name: string, message: string) => kustomization(name, {}, ["False", "ReconciliationFailed", message]);
  const argoFailing = application("argo", {}, { operationState: operation("Failed", 'Microservice "payouts" is invalid') });
  await plane.apply(namespace("billing"), failing("shared", `${aboutBilling}\n${aboutTodo}`), failing("own", "bad YAML"), argoFailing);
  await grant(plane, "owner", "todo", ["list"]);
  const owner = { name: "owner", groups: [] };
  const { store, syncing, commit } = await startCatalog(plane.kubeconfig, {
    environments: [{ name: "dev", path: "*", namespaces: ["todo", "billing"] }],
  });
  await commit({
    "shared/shop.yaml": service("todo", "shop"),
    "shared/ledger.yaml": service("billing", "ledger"),
    "argo/cart.yaml": service("todo", "cart"),
    "argo/payouts.yaml": service("billing", "payouts"),
    "own/search.yaml": service("todo", "search"),
  });
  const messages = (user = admin) =>
    Promise.all(["shared", "argo", "own"].map(async (root) => (await syncing("dev", root, user)).syncer?.message));
  await expect.poll(messages).toEqual([`${aboutBilling}\n${aboutTodo}`, 'Microservice "payouts" is invalid', "bad YAML"]);
  await expect.poll(() => messages(owner)).toEqual([aboutTodo, expect.stringContaining("another team's"), "bad YAML"]);
  const page = await store.detail(owner, addressIn("dev", "todo", "cart"));
  expect(page).toMatchObject({ syncer: { state: "failed" }, diagnosis: { cause: expect.stringContaining("failed to sync") } });
  expect(JSON.stringify(page)).not.toContain("payouts");
});
