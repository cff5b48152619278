import { describe, expect, onTestFinished, test } from "vitest";
import { builtInCrd } from "@/lib/config/built-in-crd";
import type { JsonObject } from "@/lib/model/resource";
import {
  at,
  config,
  create,
  gitops,
  image,
  orders,
  overlays,
  patchOf,
  plain,
  promote,
  queue,
  release,
  remove,
  service,
  update,
  yaml,
} from "@/test/support/gitops";
import { serveOnLoopback } from "@/test/support/loopback";
import { scratch } from "@/test/support/scratch";

test("a request reaches only the kinds on offer", async () => {
  const { refusal } = await gitops(plain({ "prod/orders.yaml": yaml(queue({})) }));
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "token", namespace: "todo" } };
  for (const request of [create(secret), create({ ...service("new"), apiVersion: "other.example.io/v1" }), remove(orders)]) {
    expect(await refusal(request, { crds: [builtInCrd()] })).toMatchObject({ code: "invalid", field: "kind" });
  }
});

test("a request reaches only the environment's namespaces", async () => {
  const { refusal, plan } = await gitops(plain({ "slipway.yaml": config({ dev: "dev", prod: { path: "prod", namespaces: ["shop-*"] } }) }));
  for (const request of [release(), remove(), promote(), create(service("new")), create(service("new", { namespace: undefined }))]) {
    expect(await refusal(request)).toMatchObject({ code: "invalid", field: "metadata.namespace" });
  }
  expect((await plan(create(service("new", { namespace: "shop-eu" })))).edits).toHaveLength(1);
});

test("a name or namespace never becomes a path of its choosing", async () => {
  const { refusal } = await gitops({ "slipway.yaml": config({ prod: "apps/*" }) });
  for (const name of ["../x", "a/b", ".git", "A", "a\n"]) expect((await refusal(create(service(name)))).field).toBe("metadata.name");
  expect((await refusal(create(service("a", { namespace: "../b" })))).field).toBe("metadata.namespace");
});

test("a request sets no identity, status, finalizer, owner or syncer's annotation", async () => {
  const wave = { "argocd.argoproj.io/sync-wave": "1" };
  const { refusal, plan } = await gitops(plain({ "prod/api.yaml": yaml(service("api", { annotations: wave })) }));
  const anywhere: [string, JsonObject][] = [
    ["status", { status: { phase: "Ready" } }],
    ["metadata.finalizers", { metadata: { finalizers: ["example.io/hold"] } }],
    ["metadata.ownerReferences", { metadata: { ownerReferences: [{ kind: "Namespace", name: "todo" }] } }],
    ["metadata.annotations[argocd.argoproj.io/hook]", { metadata: { annotations: { "argocd.argoproj.io/hook": "PreSync" } } }],
    ["metadata.labels[kustomize.toolkit.fluxcd.io/prune]", { metadata: { labels: { "kustomize.toolkit.fluxcd.io/prune": "disabled" } } }],
  ];
  for (const [field, patch] of anywhere) {
    expect(await refusal(update(patch))).toMatchObject({ code: "invalid", field });
    expect(await refusal(create({ ...service("new", patch.metadata as JsonObject), status: patch.status as JsonObject }))).toMatchObject({
      code: "invalid",
      field,
    });
  }
  const inPatches: JsonObject[] = [
    { kind: "Queue" },
    { apiVersion: "v1" },
    { metadata: null },
    { metadata: { name: "web" } },
    { metadata: { namespace: null } },
    { metadata: { annotations: null } },
  ];
  for (const patch of inPatches) expect((await refusal(update(patch))).code).toBe("invalid");
  expect((await plan(update({ metadata: { name: "api", annotations: { ...wave, note: "x" } } }))).edits).toHaveLength(1);
});

test("a request that is nested without end is refused", async () => {
  const patch = JSON.parse(`${'{"spec":'.repeat(2000)}1${"}".repeat(2000)}`);
  expect((await (await gitops(plain())).refusal(update(patch))).text).toContain("100 levels");
});

test("resolving gives the values to authorise and validate, before any refusal that would tell what the repository holds", async () => {
  const { resolve } = await gitops(plain());
  const items = [];
  for (const request of [promote(), create(service()), release("1.0.0")]) items.push(...(await resolve(request)).items);
  expect(items).toMatchObject([
    { before: service(), after: service("api", { tag: "3.0.0" }) },
    { after: service() },
    { before: service(), after: service() },
  ]);
});

describe("${…}", () => {
  const flux = (path: string) =>
    yaml({
      apiVersion: "kustomize.toolkit.fluxcd.io/v1",
      kind: "Kustomization",
      metadata: { name: "apps" },
      spec: { path, postBuild: { substituteFrom: [] } },
    });
  const variable = update({ metadata: { annotations: { note: "${PASSWORD}" } } });

  test.each([
    ["a Flux Kustomization substitutes", { "flux/apps.yaml": flux("./prod") }],
    ["slipway.yaml says that Flux does", { "slipway.yaml": config({ prod: { path: "prod", substitution: true } }) }],
  ])("is refused where %s", async (_when, files) => {
    const { refusal } = await gitops(plain(files));
    expect(await refusal(variable)).toMatchObject({ code: "invalid", field: "metadata.annotations.note" });
    expect((await refusal(create(service("new", { tag: "${TAG}" })))).field).toBe("spec.image");
  });

  test.each([
    ["without Flux", {}],
    ["where only another environment substitutes", { "flux/apps.yaml": flux("./dev") }],
    [
      "in a resource that opts out",
      {
        "flux/apps.yaml": flux("./prod"),
        "prod/api.yaml": yaml(service("api", { annotations: { "kustomize.toolkit.fluxcd.io/substitute": "disabled" } })),
      },
    ],
  ])("is plain text %s", async (_when, files) => {
    expect((await (await gitops(plain(files))).plan(variable)).patch).toContain("${PASSWORD}");
  });

  test("may stay where the repository has it", async () => {
    const { apply } = await gitops(
      plain({ "flux/apps.yaml": flux("./"), "prod/api.yaml": yaml(patchOf("api", { image: "${REGISTRY}/api:1" })) }),
    );
    expect((await apply(update({ spec: { image: "${REGISTRY}/api:2" } }))).lines).toHaveLength(2);
  });
});

test("a preview shows nothing of neighbouring documents", async () => {
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "db" }, stringData: { password: "hunter2" } };
  const { plan, commit } = await gitops(
    plain({ "prod/api.yaml": yaml(secret, service(), { stringData: secret.stringData, ...secret, metadata: { name: "other" } }) }),
  );
  const requests = [update({ spec: { port: 1 } }), remove()];
  for (const request of requests)
    expect(await plan(request)).toMatchObject({
      patch: expect.stringMatching(/hunter2|stringData/),
      preview: expect.not.stringMatching(/hunter2|stringData/),
    });
  await commit(overlays({ secretGenerator: [{ name: "db", literals: ["password=hunter2"] }] }));
  expect(await plan(release())).toMatchObject({
    patch: expect.stringContaining("hunter2"),
    preview: expect.not.stringContaining("hunter2"),
  });
  expect((await plan(release())).preview).toContain(`+  image: ${image("2.0.0")}`);
});

describe("kustomize is not run on", () => {
  const builtin = (kind: string, settings: object) => yaml({ apiVersion: "builtin", kind, metadata: { name: "x" }, ...settings });

  test("a reference that leaves the repository, in any field", async () => {
    const outside = `${scratch({ "api.yaml": yaml(service()) })}/api.yaml`;
    const { commit, refusal } = await gitops(overlays());
    for (const path of [outside, `${"../".repeat(20)}${outside}`]) {
      const settings = [
        { resources: [path] },
        { Components: [path] },
        { patches: [{ PATH: path }] },
        { patchesStrategicMerge: [path] },
        { replacements: [{ path }] },
        { crds: [path] },
        { configurations: [path] },
        { openapi: { path } },
        { secretGenerator: [{ name: "x", files: [`key=${path}`] }] },
        { configMapGenerator: [{ name: "x", envs: [path] }] },
        { transformers: [path] },
        { transformers: [builtin("PatchTransformer", { path })] },
        { generators: [builtin("ConfigMapGenerator", { files: [path] })] },
      ];
      for (const each of settings) {
        await commit(overlays(each));
        expect((await refusal(release())).text).toContain("which is outside the repository");
      }
    }
  });

  test("a link that leaves the repository, to a file or a directory", async () => {
    const outside = scratch({ "api.yaml": yaml(service()), "kustomization.yaml": "resources: [api.yaml]\n" });
    const layouts = [
      plain({ "prod/api.yaml": { link: `${outside}/api.yaml` } }),
      plain({ "prod/api.yaml": null, prod: { link: `../../..${outside}` } }),
      overlays({ resources: ["../../linked"] }, { linked: { link: outside } }),
    ];
    for (const files of layouts) {
      const { refusal } = await gitops(files);
      for (const request of [release(), create(service("new"))])
        expect((await refusal(request)).text).toContain("is a symbolic link that leaves the repository");
    }
  });

  test.each([
    [
      "a plugin",
      overlays(
        { generators: ["secret.yaml"] },
        { "overlays/prod/secret.yaml": yaml({ apiVersion: "example.io/v1", kind: "Decrypt", metadata: { name: "x" } }) },
      ),
      /secret\.yaml uses the kustomize plugin Decrypt/,
    ],
    [
      "plugins whose settings are patched",
      overlays(
        { transformers: ["plugins"] },
        {
          "overlays/prod/plugins/kustomization.yaml": yaml({ resources: ["x.yaml"], patches: [] }),
          "overlays/prod/plugins/x.yaml": builtin("PatchTransformer", {}),
        },
      ),
      /edits the settings of a kustomize plugin/,
    ],
    ["helmCharts", overlays({ helmCharts: [{ name: "api" }] }), /kustomization\.yaml inflates a Helm chart/],
    ["a Helm chart", plain({ "prod/Chart.yaml": "name: api\n" }), /prod\/Chart\.yaml makes prod a Helm chart/],
    ["bases in a circle", overlays({}, { "base/kustomization.yaml": yaml({ resources: ["../overlays/prod"] }) }), /leads in a circle/],
  ])("%s", async (_what, files, text) => {
    expect((await (await gitops(files)).refusal(release())).text).toMatch(text);
  });

  test("a remote, unless the settings allow it", async () => {
    const asked: string[] = [];
    const server = await serveOnLoopback((request, response) => void response.end(asked.push(request.url!) && yaml(service())));
    onTestFinished(() => server.stop());
    const files = (path: string) => overlays({ resources: [server.url + path] });
    const kustomizeRemotes = [`${server.url}/allowed`];
    for (const path of ["/other/api.yaml", "/allowed-not/api.yaml", "/allowed/../api.yaml"]) {
      expect((await (await gitops(files(path), { kustomizeRemotes })).refusal(release())).text).toContain("SLIPWAY_KUSTOMIZE_REMOTES");
    }
    expect(asked).toEqual([]);
    const { plan } = await gitops(files("/allowed/api.yaml"), { kustomizeRemotes });
    expect((await plan(release("2", at()))).edits.map(({ path }) => path)).toContain("overlays/prod/api-patch.yaml");
  });
});
