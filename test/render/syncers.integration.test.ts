import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git } from "@/lib/git/git";
import type { Resource } from "@/lib/model/resource";
import { createDeclarations } from "@/lib/render/declarations";
import { repositoryUrl } from "../support/discovery";
import { config, gitops, image, plain, ref, service, yaml } from "../support/gitops";
import { scratch } from "../support/scratch";
import {
  application,
  applicationSet,
  applicationSpec,
  configMap,
  deployment,
  fluxKustomization,
  replacing,
  syncedRepository,
} from "../support/syncers";

const prod = { "slipway.yaml": config({ prod: "apps/prod" }) };
const variables = (substitute: object, substituteFrom?: object[]) => ({ postBuild: { substitute, substituteFrom } });

/** Two clusters that each apply their own folder, and through it the same apps with their own variables. */
const twoClusters = {
  "slipway.yaml": config({ prod: { entryPoints: ["clusters"] } }),
  "apps/api.yaml": yaml(service("api", { labels: { region: "${REGION}" } })),
  "common/kustomization.yaml": yaml({ resources: ["apps.yaml", "controller.yaml"], patches: [{ path: "replicas.yaml" }] }),
  "common/apps.yaml": yaml(fluxKustomization("apps", "apps", variables({ REGION: "${REGION}" }))),
  "common/controller.yaml": yaml(deployment("controller")),
  "common/replicas.yaml": yaml({ ...deployment("controller"), spec: { replicas: 2 } }),
  ...Object.fromEntries(
    ["eu", "us"].flatMap((name) => [
      [`clusters/${name}/kustomization.yaml`, yaml({ resources: ["../../common", "self.yaml"] })],
      [`clusters/${name}/self.yaml`, yaml(fluxKustomization("flux-system", "clusters/${REGION}", variables({ REGION: name })))],
    ]),
  ),
};

test("an entry point leads through a syncer that applies itself, to children with their cluster's variables", async () => {
  const { documents, duplicates, failures } = await (await syncedRepository(twoClusters)).render();
  const services = documents.filter(({ resource }) => resource.kind === "Microservice");
  expect(services.map(({ cluster, resource }) => [cluster, resource.metadata.labels])).toEqual([
    ["clusters/eu", { region: "eu" }],
    ["clusters/us", { region: "us" }],
  ]);
  expect([duplicates, failures]).toEqual([[], []]);
});

test("a syncer that applies itself fills its variables into each other", async () => {
  const own = variables({ REGION: "eu", ZONE: "${REGION}-1" });
  const { render } = await syncedRepository({
    ...twoClusters,
    "clusters/eu/self.yaml": yaml(fluxKustomization("flux-system", "clusters/${REGION}", own), deployment("agent-${ZONE}")),
  });
  expect((await render()).documents.map(({ resource }) => resource.metadata.name)).toContain("agent-eu-1");
});

test("a change that reaches every cluster is said once, and one that does not names its cluster", async () => {
  const { diff } = await syncedRepository(twoClusters);
  const everywhere = await diff({ "apps/api.yaml": twoClusters["apps/api.yaml"].replace("8080", "9090") });
  expect(everywhere.changes).toMatchObject([{ environment: "prod", after: { spec: { port: 9090 } } }]);
  const patches = [replacing({ name: "controller" }, "/spec/replicas", 5)];
  const { diff: again } = await syncedRepository(twoClusters);
  const one = await again({ "clusters/us/kustomization.yaml": yaml({ resources: ["../../common", "self.yaml"], patches }) });
  expect(one.changes).toMatchObject([{ environment: "prod/us", target: { name: "controller" } }]);
});

test("two environments read one directory with their own settings", async () => {
  const { render } = await syncedRepository({
    "slipway.yaml": config({ dev: { entryPoints: ["clusters/dev"] }, prod: { path: "apps", syncers: ["live-*"] } }),
    "apps/api.yaml": yaml(service("api", { tag: "${TAG}" })),
    "clusters/dev/apps.yaml": yaml(fluxKustomization("apps", "apps", variables({ TAG: "2.0.0" }))),
    "clusters/prod/apps.yaml": yaml(fluxKustomization("live-apps", "apps", variables({ TAG: "1.0.0" }))),
  });
  const { find } = await render();
  expect([find("api", "dev").spec!.image, find("api").spec!.image]).toEqual([image("2.0.0"), image("1.0.0")]);
});

test("a variable comes from a ConfigMap that another syncer applies, and one from a Secret stays unknown", async () => {
  const from = [
    { kind: "ConfigMap", name: "settings" },
    { kind: "Secret", name: "hidden" },
  ];
  const { render } = await syncedRepository({
    ...prod,
    "apps/prod/api.yaml": yaml(service("api", { tag: "${TAG}", port: "${PORT}" })),
    "settings/map.yaml": yaml(configMap("settings", { TAG: "1.4.0" }, "flux-system")),
    "cluster/all.yaml": yaml(fluxKustomization("settings", "settings"), fluxKustomization("apps", "apps/prod", variables({}, from))),
  });
  expect((await render()).documents).toMatchObject([
    { resource: { spec: { image: image("1.4.0"), port: "${PORT}" } }, unknownFields: [["spec", "port"]] },
  ]);
});

test("a syncer of another repository, an example, and an app that its parent no longer lists, are not followed", async () => {
  const pinned = { kustomize: { namePrefix: "wrong-" } };
  const { render } = await syncedRepository({
    ...prod,
    "apps/prod/kustomization.yaml": yaml({ resources: ["api.yaml"] }),
    "apps/prod/api.yaml": yaml(service()),
    "argocd/other.yaml": yaml(application("other", "apps/prod", { ...pinned, repoURL: "https://git.test/acme/other" })),
    "docs/example.yaml": yaml(application("example", "apps/prod", pinned)),
    "root.yaml": yaml(fluxKustomization("root", "cluster")),
    "cluster/kustomization.yaml": yaml({ resources: ["apps.yaml"] }),
    "cluster/apps.yaml": yaml(fluxKustomization("apps", "apps/prod", { namePrefix: "right-" })),
    "cluster/retired.yaml": yaml(fluxKustomization("retired", "apps/prod", { namePrefix: "wrong-" })),
  });
  expect((await render()).names).toEqual(["prod right-api"]);
});

test.each([{ directory: { recurse: false, jsonnet: {} } }, { helm: {} }, { directory: {}, kustomize: { images: [] } }])(
  "Argo CD's settings %j say nothing, so the kustomization is built",
  async (settings) => {
    const { render } = await syncedRepository({
      ...prod,
      "apps/prod/kustomization.yaml": yaml({ resources: ["api.yaml"], namePrefix: "built-" }),
      "apps/prod/api.yaml": yaml(service()),
      "argocd/prod.yaml": yaml(application("prod", "apps/prod", settings)),
    });
    expect((await render()).names).toEqual(["prod built-api"]);
  },
);

test("a pinned syncer renders its own revision, and one that is not at hand is a failure", async () => {
  const repository = await syncedRepository({ ...prod, "apps/prod/api.yaml": yaml(service()) });
  await git(repository.gitDir, ["tag", "v1", repository.head()]);
  const pin = (targetRevision: string) => ({ "argocd/prod.yaml": yaml(application("prod", "apps/prod", { targetRevision })) });
  await repository.commit({ ...pin("v1"), "apps/prod/api.yaml": yaml(service("api", { tag: "2.0.0" })) });
  expect((await repository.render()).find("api").spec!.image).toBe(image("1.0.0"));
  await repository.commit(pin("v9"));
  expect((await repository.render()).failures).toMatchObject([
    { root: "apps/prod", isUnsupported: true, message: expect.stringContaining("v9") },
  ]);
});

test("a remote base holds back only its own directory, and not the syncers beside it", async () => {
  const { render } = await syncedRepository({
    "slipway.yaml": config({ prod: { entryPoints: ["cluster"] } }),
    "cluster/kustomization.yaml": yaml({ resources: ["https://git.test/acme/controller", "all.yaml"] }),
    "cluster/all.yaml": yaml(fluxKustomization("flux-system", "cluster"), fluxKustomization("apps", "apps")),
    "apps/api.yaml": yaml(service()),
  });
  expect(await render()).toMatchObject({ names: ["prod api"], failures: [{ root: "cluster", isUnsupported: true }] });
});

test("a difference that follows from another is derived, and a Secret's values are hidden", async () => {
  const generators = (level: string, password: string) => ({
    namespace: "todo",
    resources: ["web.yaml"],
    configMapGenerator: [{ name: "settings", literals: [`LEVEL=${level}`] }],
    secretGenerator: [{ name: "login", literals: [`password=${password}`] }],
  });
  const { diff } = await syncedRepository({
    ...prod,
    "apps/prod/kustomization.yaml": yaml(generators("warn", "first")),
    "apps/prod/web.yaml": yaml(deployment("web", { name: "web", envFrom: [{ configMapRef: { name: "settings" } }] })),
  });
  const { changes } = await diff({ "apps/prod/kustomization.yaml": yaml(generators("debug", "second")) });
  expect(changes.map(({ target, derived }) => [target.kind, derived]).sort()).toEqual([
    ["ConfigMap", undefined],
    ["Deployment", true],
    ["Secret", undefined],
  ]);
  expect(changes.find(({ target }) => target.kind === "Secret")).toMatchObject({
    before: { data: { password: "(hidden)" } },
    after: { data: { password: "(hidden, changed)" } },
  });
});

test("the index follows a syncer's settings, a generator's new folder, and the history of a value that a syncer sets", async () => {
  const set = (tag: string) =>
    applicationSet(
      { git: { repoURL: repositoryUrl, directories: [{ path: "apps/*" }] } },
      "{{path.basename}}",
      applicationSpec("{{path}}", { kustomize: { patches: [replacing({ name: "api" }, "/spec/image", image(tag))] } }),
    );
  const folder = (name: string) => ({
    [`apps/${name}/kustomization.yaml`]: yaml({ resources: ["a.yaml"] }),
    [`apps/${name}/a.yaml`]: yaml(service(name)),
  });
  const { declarations, commit } = await gitops({
    "slipway.yaml": config({ prod: "apps/*" }),
    ...folder("api"),
    "argocd/set.yaml": yaml(set("1.1.0")),
  });
  await commit({ "argocd/set.yaml": yaml(set("1.2.0")) });
  await commit(folder("web"));
  expect(declarations.get("prod", ref("web"))?.syncer?.name).toBe("web");
  const revisions = await declarations.history("prod", ref());
  expect(revisions.map(({ resource }) => resource!.spec!.image)).toEqual([image("1.2.0"), image("1.1.0")]);
});

test("a cluster's syncer counts for a directory that no syncer in Git reads", async () => {
  const { declarations, repository } = await gitops(plain({ "cluster/dev.yaml": yaml(fluxKustomization("dev", "dev")) }));
  const patches = [replacing({ kind: "Microservice" }, "/spec/port", 81)];
  declarations.useClusterSyncers({ "": ["dev", "prod"].map((name) => fluxKustomization(name, name, { patches })) as Resource[] });
  await declarations.follow(repository.head());
  expect(["dev", "prod"].map((name) => declarations.get(name, ref())!.resource.spec!.port)).toEqual([3000, 81]);
});

test("a restart renders only what has changed since the index was saved, and everything if that file is damaged", async () => {
  const cacheDir = scratch();
  const files = { "slipway.yaml": config({ prod: "apps/*" }), "apps/api/a.yaml": yaml(service()), "apps/web/a.yaml": yaml(service("web")) };
  const { declarations, repository } = await gitops(files, { cacheDir });
  await declarations.flush();
  await repository.commit({ "apps/web/a.yaml": yaml(service("web", { port: 81 })) });
  async function restart() {
    const next = createDeclarations({ gitDir: repository.gitDir, cacheDir, kustomizeRemotes: [], log: { ...console, debug() {} } });
    let rendered = 0;
    next.subscribe(() => (rendered ||= next.state().progress?.total ?? 0));
    await next.follow(repository.head());
    await next.flush();
    return [rendered, ...["api", "web"].map((name) => next.get("prod", ref(name))!.resource.spec!.port)];
  }
  expect(await restart()).toEqual([1, 8080, 81]);
  for (const name of readdirSync(join(cacheDir, "index"))) writeFileSync(join(cacheDir, "index", name), "damaged");
  expect(await restart()).toEqual([2, 8080, 81]);
});
