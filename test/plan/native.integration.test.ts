import { expect, test } from "vitest";
import type { ChangeRequest } from "@/lib/model/change-request";
import { at, config, create, overlays, promote, remove, service, update, yaml } from "../support/gitops";
import { container, deployment, podsOf, syncedRepository } from "../support/syncers";

const web = at("web", "todo", "Deployment");
const change = (spec: object, environment = "prod", target = web) => update({ spec } as never, target, environment);
const withBase = (resource: object, settings: object = {}, files = {}) =>
  syncedRepository(overlays(settings, { "base/web.yaml": yaml(resource), ...files }));
const variable = (name: string, value = "1") => ({ name, value });

test("an image and a count of a shared base become entries of the overlay", async () => {
  const { lines, files } = await (await withBase(deployment("web"))).plan(change({ replicas: 3, ...podsOf(container("web", "1.10")) }));
  expect(files).toEqual(["overlays/prod/kustomization.yaml"]);
  expect(lines.toSorted()).toEqual(
    ["+ images:", "+ - name: registry.test/web", '+ newTag: "1.10"', "+ replicas:", "+ - name: web", "+ count: 3"].sort(),
  );
});

test("a patch is edited at the container and the variable that it names, wherever those are in the base", async () => {
  const base = deployment("web", container("proxy"), container("web", "1.0.0", { env: [variable("A"), variable("B")] }));
  const patch = { ...deployment("web"), spec: podsOf({ name: "web", env: [variable("B", "2")] }) };
  const { plan } = await withBase(base, { patches: [{ path: "web.yaml" }] }, { "overlays/prod/web.yaml": yaml(patch) });
  const wanted = (...env: object[]) => change(podsOf(container("web", "1.0.0", { env }), container("proxy")));
  expect((await plan(wanted(variable("B", "3"), variable("A")))).lines).toEqual(['- value: "2"', '+ value: "3"']);
  expect((await plan(wanted(variable("B", "2"), variable("C"), variable("A")))).lines).toEqual(["+ - name: C", '+ value: "1"']);
});

test("a promotion matches containers by name", async () => {
  const { plan } = await syncedRepository({
    "slipway.yaml": config({ dev: "dev", prod: "prod" }),
    "dev/web.yaml": yaml(deployment("web", container("debug", "9.0.0"), container("web", "2.0.0"))),
    "prod/web.yaml": yaml(deployment("web", container("web"), container("proxy"))),
  });
  expect((await plan(promote(web))).lines).toEqual(["- image: registry.test/web:1.0.0", "+ image: registry.test/web:2.0.0"]);
});

test("a generated ConfigMap is edited in its file of variables or its whole file, or merged into from the overlay", async () => {
  const generator = { namespace: "todo", configMapGenerator: [{ name: "settings", envs: ["a.env"], files: ["motd"] }] };
  const files = (folder: string) => ({ [`${folder}/a.env`]: "# Logging\r\nLEVEL=warn\r\n", [`${folder}/motd`]: "Hello\n" });
  const request = (data: object) => update({ data } as never, at("settings", "todo", "ConfigMap"));
  const own = await syncedRepository(overlays(generator, files("overlays/prod")));
  expect((await own.plan(request({ LEVEL: "debug", motd: "Bye\n" }))).lines).toEqual(["- LEVEL=warn", "+ LEVEL=debug", "- Hello", "+ Bye"]);
  const shared = await syncedRepository(overlays({}, { "base/kustomization.yaml": yaml(generator), ...files("base") }));
  expect((await shared.plan(request({ LEVEL: "debug" }))).lines).toContain("+ behavior: merge");
});

test("a Secret is never changed", async () => {
  const { refusal } = await withBase({ apiVersion: "v1", kind: "Secret", metadata: { name: "web", namespace: "todo" } });
  expect(await refusal(remove(at("web", "todo", "Secret")))).toContain("never changes a Secret");
});

const inBoth = (request: (environment: string) => ChangeRequest) => ["dev", "prod"].map(request);

test("what every environment asks for is one edit of the base, and the rest stays in its overlay", async () => {
  const { plan } = await syncedRepository(overlays());
  expect((await plan(...inBoth((name) => change({ port: 81 }, name, at())))).lines).toEqual(["- port: 8080", "+ port: 81"]);
  expect((await plan(...inBoth((name) => remove(at(), name)))).files).toEqual(["base/api.yaml", "base/kustomization.yaml"]);
  const { files, lines } = await plan(
    change({ port: 81, image: "registry.test/other:1" }, "prod", at()),
    change({ port: 81 }, "dev", at()),
  );
  expect(files).toEqual(["base/api.yaml", "overlays/prod/api-patch.yaml", "overlays/prod/kustomization.yaml"]);
  expect(lines.filter((line) => line === "+ port: 81")).toHaveLength(1);
});

test("a batch that asks for one resource twice is refused", async () => {
  const { refusal } = await syncedRepository(overlays());
  expect(await refusal(change({ port: 81 }, "prod", at()), remove())).toContain("in this change twice");
});

test("a resource that is new to several environments gets a base with overlays, as its neighbours have", async () => {
  const overlay = (name: string) => [`apps/api/overlays/${name}/kustomization.yaml`, yaml({ namespace: name, resources: ["../../base"] })];
  const { plan } = await syncedRepository({
    "slipway.yaml": config({ dev: "apps/*/overlays/dev", prod: "apps/*/overlays/prod" }),
    "apps/api/base/kustomization.yaml": yaml({ resources: ["api.yaml"] }),
    "apps/api/base/api.yaml": yaml(service()),
    ...Object.fromEntries(["dev", "prod"].map(overlay)),
  });
  const { files } = await plan(...inBoth((name) => create(service("web", { namespace: name }), name)));
  expect(files).toEqual(
    ["base/kustomization.yaml", "base/web.yaml", "overlays/dev/kustomization.yaml", "overlays/prod/kustomization.yaml"].map(
      (file) => `apps/web/${file}`,
    ),
  );
});
