import { describe, expect, test } from "vitest";
import {
  at,
  create,
  gitops,
  image,
  overlays,
  patchOf,
  ref,
  release,
  remove,
  service,
  update,
  withImages,
  yaml,
} from "@/test/support/gitops";

const [kustomization, override] = ["overlays/prod/kustomization.yaml", "overlays/prod/api-override.yaml"];
const staged = (stage: string | null) => update({ metadata: { labels: { stage } } });
const labeller = {
  apiVersion: "builtin",
  kind: "LabelTransformer",
  metadata: { name: "stage" },
  labels: { stage: "prod" },
  fieldSpecs: [{ path: "metadata/labels", create: true }],
};

describe("a label that all are given", () => {
  test.each([
    ["commonLabels", { commonLabels: { stage: "prod" } }],
    ["labels", { labels: [{ pairs: { stage: "prod" } }] }],
    ["a transformer", { transformers: [yaml(labeller)] }],
  ])("by %s is overridden for one, in a file that later changes edit and a delete removes", async (_how, settings) => {
    const { apply, declarations } = await gitops(overlays(settings));
    expect(Object.keys((await apply(staged("trial"))).files)).toEqual([override, kustomization]);
    expect((await apply(staged("on"))).lines).toHaveLength(2);
    expect(["api", "web"].map((name) => declarations.get("prod", ref(name))!.resource.metadata.labels!.stage)).toEqual(["on", "prod"]);
    expect(Object.keys((await apply(staged(null))).files)).toEqual([override]);
    expect((await apply(remove())).files[override]).toBeNull();
  });

  test("is left off a new resource that must come out exactly as given", async () => {
    const { apply, declarations } = await gitops(overlays({ commonLabels: { stage: "prod" } }));
    await apply(create(service("search")), { exact: true });
    expect(declarations.get("prod", ref("search"))!.resource).toEqual(service("search"));
  });
});

test("a new resource cannot shed an annotation that tells Argo CD or Flux what to do", async () => {
  const { refusal } = await gitops(overlays({ commonAnnotations: { "argocd.argoproj.io/sync-options": "Prune=false" } }));
  expect((await refusal(create(service("search")), { exact: true })).text).toContain("tells Argo CD or Flux what to do");
});

test("a patchesJson6902 entry for every service is overridden for one", async () => {
  const patch = yaml([{ op: "replace", path: "/spec/port", value: 1 }]);
  const { apply } = await gitops(overlays({ patchesJson6902: [{ target: { kind: "Microservice", name: ".*" }, patch }] }));
  expect((await apply(update({ spec: { port: 2 } }))).files).toHaveProperty([override]);
});

test("one change edits its own images: entry and covers a patch that others share", async () => {
  const settings = {
    configurations: ["fields.yaml"],
    images: [{ name: "registry.test/api", newTag: "1.1.0" }],
    patches: [{ target: { kind: "Microservice" }, patch: yaml(patchOf("all", { port: 1 })) }],
  };
  const { apply } = await gitops({ ...withImages(), ...overlays(settings) });
  const { lines } = await apply(update({ spec: { image: image("2.0.0"), port: 2 } }));
  expect(lines).toEqual(expect.arrayContaining(["+    newTag: 2.0.0", "+  port: 2"]));
});

describe("a value that a replacement copies in", () => {
  const select = { kind: "Microservice", name: "api" };
  const tag = { select, fieldPaths: ["spec.image"], options: { delimiter: ":", index: 1 } };

  test("is edited in a manifest that is not deployed", async () => {
    const metadata = { name: "versions", annotations: { "config.kubernetes.io/local-config": "true" } };
    const replacements = [{ source: { name: "versions", fieldPath: "data.api" }, targets: [tag] }];
    const versions = { "overlays/prod/versions.yaml": yaml({ apiVersion: "v1", kind: "ConfigMap", metadata, data: { api: "1.1.0" } }) };
    const { apply } = await gitops(overlays({ resources: ["../../base", "versions.yaml"], replacements }, versions));
    expect((await apply(release())).lines).toEqual(["-  api: 1.1.0", "+  api: 2.0.0"]);
  });

  test("is edited where the replacement spells it out", async () => {
    const { apply } = await gitops(overlays({ replacements: [{ sourceValue: "1.1.0", targets: [tag] }] }));
    expect((await apply(release())).lines).toEqual(["-  - sourceValue: 1.1.0", "+  - sourceValue: 2.0.0"]);
  });

  test("is overridden when its source is deployed", async () => {
    const replacements = [{ source: { name: "web", fieldPath: "spec.image" }, targets: [{ select, fieldPaths: ["spec.image"] }] }];
    const { apply } = await gitops(overlays({ replacements }));
    expect(Object.keys((await apply(release())).files)).toEqual([override, kustomization]);
  });
});

describe("a base that is included again in another namespace", () => {
  test.each([
    ["its manifests", {}],
    ["its kustomization", { "base/kustomization.yaml": yaml({ namespace: "todo", resources: ["api.yaml"] }) }],
  ])("is patched apart from that copy, when %s set the first namespace", async (_where, base) => {
    const copy = { "overlays/prod/eu/kustomization.yaml": yaml({ namespace: "eu", resources: ["../../../base"] }) };
    const { apply, declarations } = await gitops(overlays({ resources: ["../../base", "eu"] }, { ...copy, ...base }));
    await apply(release("2"));
    expect((await apply(release("3"))).lines).toHaveLength(2);
    await apply(release("4", at("api", "eu")));
    expect((await apply(remove())).files["overlays/prod/api-patch.yaml"]).toBeNull();
    expect(declarations.get("prod", ref("api", "eu"))!.resource.spec!.image).toBe(image("4"));
  });
});
