import { describe, expect, test } from "vitest";
import { mergePatchBetween } from "@/lib/model/merge-patch";
import { at, config, create, gitops, overlays, patchOf, plain, release, remove, service, update, yaml } from "@/test/support/gitops";

const prod = "overlays/prod/kustomization.yaml";
const app = (name: string, environments = ["dev", "prod"]) => ({
  "slipway.yaml": config({ dev: "apps/*/overlays/dev", prod: "apps/*/overlays/prod" }),
  [`apps/${name}/base/kustomization.yaml`]: yaml({ resources: ["service.yaml"] }),
  [`apps/${name}/base/service.yaml`]: yaml(service(name)),
  ...Object.fromEntries(
    environments.map((each) => [`apps/${name}/overlays/${each}/kustomization.yaml`, yaml({ resources: ["../../base"] })]),
  ),
});

describe("a create", () => {
  test.each([
    ["in a directory that does not exist yet", plain({ "prod/api.yaml": null }), ["prod/search.yaml"]],
    ["in an empty directory", plain({ "prod/api.yaml": null, "prod/.gitkeep": "" }), ["prod/search.yaml"]],
    ["beside a file of that name", plain({ "prod/search.yaml": yaml(service("other")) }), ["prod/search-microservice.yaml"]],
    ["at the repository's root", { "slipway.yaml": config({ prod: "." }) }, ["search.yaml"]],
    [
      "in a kustomization without resources:",
      overlays({ resources: undefined, bases: ["../../base"] }),
      [prod, "overlays/prod/search.yaml"],
    ],
    ["among kustomized directories", app("api"), ["apps/search/overlays/prod/kustomization.yaml", "apps/search/overlays/prod/search.yaml"]],
    [
      "among plain directories",
      { "slipway.yaml": config({ prod: "prod/svc-*" }), "prod/svc-api/api.yaml": yaml(service()) },
      ["prod/svc-search/search.yaml"],
    ],
  ])("%s", async (_where, files, paths) => {
    const { apply, declarations } = await gitops(files);
    const { files: written, target } = await apply(create(service("search")));
    expect(Object.keys(written)).toEqual(paths);
    expect(declarations.get("prod", target)?.resource).toEqual(service("search"));
  });

  test("called kustomization does not turn a plain directory into one", async () => {
    expect(Object.keys((await (await gitops(plain())).apply(create(service("kustomization")))).files)).toEqual([
      "prod/kustomization-microservice.yaml",
    ]);
  });

  test("keeps a sorted list of resources sorted, and a flow list a flow list", async () => {
    const files = Object.fromEntries(["a", "b", "z"].map((name) => [`overlays/prod/${name}.yaml`, yaml(service(name))]));
    const { apply } = await gitops(overlays({}, { ...files, [prod]: "resources: [a.yaml, b.yaml, z.yaml] # sorted\n" }));
    expect((await apply(create(service("m")))).files[prod]).toBe("resources: [a.yaml, b.yaml, m.yaml, z.yaml] # sorted\n");
  });

  test("under a name prefix is written without it, and must have it", async () => {
    const { apply, refusal } = await gitops(overlays({ namePrefix: "prod-" }));
    expect((await apply(create(service("prod-search")))).files["overlays/prod/search.yaml"]).toContain("name: search\n");
    expect(await refusal(create(service("other")))).toMatchObject({ field: "metadata.name", remedy: 'Name it "prod-other".' });
  });

  test("takes the labels and annotations that its overlay gives to all, unless it must be exact", async () => {
    const marks = { labels: { stage: "prod" }, annotations: { "argocd.argoproj.io/sync-wave": "1" } };
    const { plan, apply, refusal } = await gitops(overlays({ labels: [{ pairs: marks.labels }], commonAnnotations: marks.annotations }));
    const { after } = await plan(create(service("search")));
    expect(after).toEqual(service("search", marks));
    expect((await refusal(create(service("search")), { exact: true })).text).toContain("sync-wave tells Argo CD or Flux what to do");
    expect((await apply(create(after!), { exact: true })).files["overlays/prod/search.yaml"]).toBe(yaml(service("search")));
  });

  test("of a cluster-scoped kind ignores the namespace that kustomize gives it", async () => {
    const tenant = { apiVersion: "test.example.io/v1", kind: "Tenant", metadata: { name: "acme" }, spec: { size: 1 } };
    const { apply, refusal } = await gitops(
      overlays({ namespace: "live" }, { "slipway.yaml": config({ prod: { path: "overlays/prod", namespaces: ["live"] } }) }),
    );
    expect((await refusal(create(tenant), { exact: true })).text).toContain('metadata.namespace would be "live"');
    expect((await apply(create(tenant))).target.namespace).toBe("");
    expect((await apply(update({ spec: { size: 2 } }, at("acme", "", "Tenant")))).lines).toHaveLength(2);
    expect((await refusal(create(tenant))).code).toBe("name-taken");
    expect((await apply(remove(at("acme", "live", "Tenant")))).files["overlays/prod/acme.yaml"]).toBeNull();
  });

  test("is refused when another environment would get it too", async () => {
    const { refusal } = await gitops(plain({ "slipway.yaml": config({ all: { path: ".", recurse: true }, prod: "prod" }) }));
    expect((await refusal(create(service("search")))).text).toContain("would also change a Microservice in all");
  });

  test("brings back a shared resource that was deleted here", async () => {
    const { apply } = await gitops(overlays());
    await apply(remove());
    const { files } = await apply(create(service("api", { port: 9090 })));
    expect(Object.keys(files)).toEqual(["overlays/prod/api-delete.yaml", "overlays/prod/api-patch.yaml", prod]);
    expect(files["overlays/prod/api-delete.yaml"]).toBeNull();
  });
});

describe("a delete", () => {
  test("of the last file keeps the directory for the syncer", async () => {
    expect((await (await gitops(plain())).apply(remove())).files).toEqual({ "prod/.gitkeep": "", "prod/api.yaml": null });
  });

  test("of a shared resource removes its patches, wherever they are written, and no one else's", async () => {
    const [api, web] = [patchOf("api", { port: 1 }), patchOf("web", { port: 2 })];
    const forAll = { target: { kind: "Microservice" }, patch: yaml([{ op: "replace", path: "/spec/port", value: 3 }]) };
    const patches = [{ patch: yaml(api) }, { path: "both.yaml" }, forAll, { ...forAll, target: { name: "api" } }];
    const { apply } = await gitops(
      overlays(
        { patchesStrategicMerge: ["own.yaml"], patches },
        { "overlays/prod/own.yaml": yaml(api), "overlays/prod/both.yaml": yaml(api, web) },
      ),
    );
    const deletion = { path: "api-delete.yaml", target: { kind: "Microservice", name: "api", namespace: "todo" } };
    expect((await apply(remove())).files).toMatchObject({
      "overlays/prod/own.yaml": null,
      "overlays/prod/both.yaml": yaml(web),
      [prod]: yaml({ resources: ["../../base"], patches: [{ path: "both.yaml" }, forAll, deletion] }),
    });
  });

  test("leaves a shared file out rather than patching it away", async () => {
    expect((await (await gitops(overlays({ resources: ["../../base/api.yaml"] }))).apply(remove())).files).toEqual({
      [prod]: "resources: []\n",
    });
  });

  test("leaves out a base of that resource alone, which goes with its last environment", async () => {
    const both = yaml({ resources: ["../../base", "../../search/"] });
    const { apply } = await gitops(
      overlays(
        {},
        {
          [prod]: both,
          "overlays/dev/kustomization.yaml": both,
          "search/kustomization.yaml": yaml({ resources: ["service.yaml"] }),
          "search/service.yaml": yaml(service("search")),
        },
      ),
    );
    const rest = yaml({ resources: ["../../base"] });
    expect((await apply(remove(at("search")))).files).toEqual({ [prod]: rest });
    expect((await apply(remove(at("search"), "dev"))).files).toEqual({
      "overlays/dev/kustomization.yaml": rest,
      "search/kustomization.yaml": null,
      "search/service.yaml": null,
    });
  });

  test("keeps a general base listed, though it holds nothing else yet", async () => {
    const { apply } = await gitops(overlays({}, { "base/kustomization.yaml": yaml({ resources: ["api.yaml"] }) }));
    expect((await apply(remove())).files[prod]).toContain("../../base");
  });

  test("removes a service's directory with all that is in it, and its base with the last environment", async () => {
    const { apply } = await gitops({ ...app("api"), "apps/api/overlays/prod/logo.png": Buffer.from([0x89, 0, 0xff]) });
    expect(Object.keys((await apply(remove())).files)).toEqual([
      "apps/api/overlays/prod/kustomization.yaml",
      "apps/api/overlays/prod/logo.png",
    ]);
    expect(Object.keys((await apply(remove(at(), "dev"))).files)).toEqual([
      "apps/api/base/kustomization.yaml",
      "apps/api/base/service.yaml",
      "apps/api/overlays/dev/kustomization.yaml",
    ]);
  });

  test("keeps a service's directory that still deploys something", async () => {
    const files = {
      "slipway.yaml": config({ prod: "apps/*" }),
      "apps/api/api.yaml": yaml(service()),
      "apps/api/map.yaml": yaml({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "api" } }),
    };
    expect((await (await gitops(files)).apply(remove())).files).toEqual({ "apps/api/api.yaml": null });
  });

  test("takes one item out of a List, and the file with the last", async () => {
    const list = (...items: object[]) => yaml({ apiVersion: "v1", kind: "List", items });
    const { apply } = await gitops(plain({ "prod/api.yaml": list(service(), service("web")) }));
    expect((await apply(remove())).files["prod/api.yaml"]).toBe(list(service("web")));
    expect((await apply(remove(at("web")))).files["prod/api.yaml"]).toBeNull();
  });
});

test("a plan's before and after can be replayed once main has moved", async () => {
  const { plan, apply } = await gitops(overlays({ namePrefix: "prod-", namespace: "live", commonLabels: { stage: "prod" } }));
  const [created, updated, deleted] = await Promise.all([
    plan(create(service("prod-search", { namespace: "live" }))),
    plan(release("2", at("prod-api", "live"))),
    plan(remove(at("prod-web", "live"))),
  ]);
  await apply(create(service("prod-other", { namespace: "live" })));
  expect((await apply(create(created.after!))).after).toEqual(created.after);
  expect((await apply(update(mergePatchBetween(updated.before, updated.after), updated.target))).after).toEqual(updated.after);
  expect((await apply(remove(deleted.target))).before).toEqual(deleted.before);
});
