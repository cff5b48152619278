import { describe, expect, test } from "vitest";
import type { JsonObject } from "@/lib/model/resource";
import { at, create, gitops, image, orders, overlays, patchOf, plain, promote, queue } from "@/test/support/gitops";
import { release, remove, rollback, service, update, withImages, yaml } from "@/test/support/gitops";

const kustomization = "overlays/prod/kustomization.yaml";
const withQueue = (spec: JsonObject, settings: object = {}, files = {}) =>
  overlays(settings, { "base/kustomization.yaml": yaml({ resources: ["orders.yaml"] }), "base/orders.yaml": yaml(queue(spec)), ...files });
const topicsBecome = (topics: string[]) => update({ spec: { topics } }, orders);
const appending = (...topics: string[]) => yaml(topics.map((value) => ({ op: "add", path: "/spec/topics/-", value })));

test.each([
  ["a tag in its name", { name: image("1.0.0"), newTag: "1.1.0" }],
  ["a pattern for a name", { name: ".*/api", newTag: "1.1.0" }],
  ["a tagSuffix", { name: "registry.test/api", tagSuffix: "-rc" }],
])("an images: entry with %s is edited", async (_what, entry) => {
  const { files, lines } = await (await gitops(withImages(entry))).apply(release());
  expect([Object.keys(files), lines.length]).toEqual([[kustomization], 2]);
});

test("a replicas: entry is edited, and goes with its resource", async () => {
  const fields = { "overlays/prod/fields.yaml": yaml({ replicas: [{ kind: "Queue", path: "spec/size" }] }) };
  const settings = { configurations: ["fields.yaml"], replicas: [{ name: "orders", count: 3 }] };
  const { apply } = await gitops(withQueue({ size: 1 }, settings, fields));
  expect((await apply(update({ spec: { size: 5 } }, orders))).lines).toEqual(["-    count: 3", "+    count: 5"]);
  expect((await apply(remove(orders))).files[kustomization]).not.toContain("replicas");
});

describe("a list", () => {
  const many = [..."abcdefghijkl"].map((letter) => `topic-${letter}`);

  test("that is long and shared is patched by its items, and again in the same file", async () => {
    const { apply } = await gitops(withQueue({ topics: many }));
    const { files } = await apply(topicsBecome(many.slice(2)));
    expect(files["overlays/prod/orders-patch.yaml"]).toMatch(/op: test\n.*\n {2}value: topic-a\n- op: remove/);
    expect(files["overlays/prod/orders-patch.yaml"]).not.toContain("topic-l");
    expect(Object.keys((await apply(topicsBecome(many.slice(3)))).files)).toEqual(["overlays/prod/orders-patch.yaml"]);
  });

  test("loses an appended item by losing that operation", async () => {
    const { apply } = await gitops(withQueue({ topics: ["a"] }, { patches: [{ target: orders, patch: appending("b", "c") }] }));
    expect((await apply(topicsBecome(["a", "c"]))).lines).toHaveLength(3);
  });

  test("of a new resource is written without what a rule appends", async () => {
    const { apply } = await gitops(withQueue({ topics: [] }, { patches: [{ target: { kind: "Queue" }, patch: appending("audit") }] }));
    const { files } = await apply(create(queue({ topics: ["a", "audit"] }, "mail")));
    expect(Object.keys(files)).toEqual([kustomization, "overlays/prod/mail.yaml"]);
  });
});

test("a map that a patch removed comes back in that patch, without its old keys", async () => {
  const patch = { "overlays/prod/bare.yaml": yaml(queue({ limits: null })) };
  const { apply } = await gitops(withQueue({ limits: { old: 1 } }, { patches: [{ path: "bare.yaml" }] }, patch));
  expect(Object.keys((await apply(update({ spec: { limits: { fresh: 2 } } }, orders))).files)).toEqual(["overlays/prod/bare.yaml"]);
});

test.each([
  ["a label", { labelSelector: "app=api" }, "any"],
  ["a pattern", { name: "api.*" }, "any"],
  ["its kind, under its name", { kind: "Microservice", namespace: "todo" }, "api"],
])("a delete takes along a patch that reaches only it by %s", async (_how, target, heading) => {
  const files = {
    "base/api.yaml": yaml(service("api", { labels: { app: "api" } })),
    "base/web.yaml": yaml(service("web", { namespace: "shop" })),
    "overlays/prod/port.yaml": yaml(patchOf(heading, { port: 1 })),
  };
  const { apply } = await gitops(overlays({ patches: [{ target, path: "port.yaml" }] }, files));
  expect((await apply(remove())).files["overlays/prod/port.yaml"]).toBeNull();
});

describe("names", () => {
  test("that patches replace still lead a promotion to the right counterpart", async () => {
    const renaming = (name: string, value: string) => ({
      target: { name },
      patch: yaml([{ op: "replace", path: "/metadata/name", value }]),
    });
    const { plan } = await gitops(overlays({ patches: [renaming("api", "server"), renaming("web", "front")] }));
    expect((await plan(promote(at("web")))).target.name).toBe("front");
  });

  test("that a transformer adds to can be created, changed and deleted", async () => {
    const fieldSpecs = [{ path: "metadata/name" }];
    const prefixer = yaml({ apiVersion: "builtin", kind: "PrefixTransformer", metadata: { name: "live" }, prefix: "live-", fieldSpecs });
    const { apply } = await gitops(overlays({ transformers: [prefixer] }));
    expect((await apply(create(service("live-search")))).files["overlays/prod/search.yaml"]).toContain("name: search\n");
    expect((await apply(release("2", at("live-api")))).files).toHaveProperty(["overlays/prod/api-patch.yaml"]);
    expect((await apply(remove(at("live-web")))).files).toHaveProperty(["overlays/prod/web-delete.yaml"]);
  });
});

test.each([
  ["was declared twice", { "prod/copy.yaml": yaml(service("api", { tag: "0.1" })) }, /prod\/api\.yaml and prod\/copy\.yaml/],
  ["did not render", { "prod/kustomization.yaml": yaml({ resources: ["gone.yaml"] }) }, /gone\.yaml/],
])("a rollback to when the resource %s is refused with the cause", async (_what, then, cause) => {
  const { commit, refusal } = await gitops(plain(then));
  await commit(Object.fromEntries(Object.keys(then).map((file) => [file, null])));
  expect((await refusal(rollback("HEAD~1"))).text).toMatch(cause);
});
