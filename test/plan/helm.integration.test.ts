import { expect, test } from "vitest";
import { git } from "@/lib/git/git";
import { seedFiles } from "@/lib/sandbox/seed";
import { service } from "../changes/support";
import { at, config, promote, update, yaml } from "../support/gitops";
import { application, applicationSpec, argoObject, syncedRepository } from "../support/syncers";

const templates = `apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  image: {{ .Values.image.repository }}:{{ required "a tag is needed" .Values.image.tag }}
  token: {{ randAlphaNum 12 | quote }}
`;
const values = (name: string) => at(`web-${name}`, "todo", "HelmValues");
const change = (spec: object, name = "prod") => update({ spec } as never, values(name), name);

function releases(own: string, helm: object = {}, source: object = {}) {
  const release = (name: string, more = {}) =>
    application(`web-${name}`, "chart", { helm: { valueFiles: [`/envs/${name}/web.yaml`], ...more } });
  const prod = release("prod", helm);
  return syncedRepository({
    "slipway.yaml": config({ dev: "envs/dev", prod: { syncers: ["web-prod"] } }),
    "chart/Chart.yaml": yaml({ apiVersion: "v2", name: "web", version: "0.1.0" }),
    "chart/values.yaml": yaml({ replicas: 1, image: { repository: "registry.test/web", tag: "1.0.0" } }),
    "chart/templates/web.yaml": templates,
    "envs/dev/web.yaml": yaml({ replicas: 2, image: { tag: "3.0.0" } }),
    "envs/prod/web.yaml": own,
    "apps.yaml": yaml(release("dev"), { ...prod, spec: { ...prod.spec, source: { ...prod.spec.source, ...source } } }),
  });
}

test("a file with only comments gets the value, and the chart's output is shown without what it makes up", async () => {
  const planned = await (await releases("# Nothing yet.\n")).plan(change({ image: { tag: "2.0.0" } }));
  expect(planned).toMatchObject({ files: ["envs/prod/web.yaml"], lines: ["+ image:", expect.stringMatching(/^\+ tag: "?2\.0\.0/)] });
  expect(planned.notes).toEqual([
    'The chart changes ConfigMap settings in prod: data.image from "registry.test/web:1.0.0" to "registry.test/web:2.0.0"',
  ]);
});

test.each([
  ["values given as text", { values: "image:\n  tag: 1.5.0 # released\n" }, "2.0.0", 2],
  ["a parameter, which must be told that 2 is text", { parameters: [{ name: "image.tag", value: "1.5.0" }] }, "2", 3],
])("the Application's %s win over the file, and are edited", async (_, helm, tag, count) => {
  const { files, lines } = await (await releases(yaml({ image: { tag: "1.1.0" } }), helm)).plan(change({ image: { tag } }));
  expect([files, lines.length]).toEqual([["apps.yaml"], count]);
});

test("a promotion copies the image alone, and a default that both ask to change is changed in the chart", async () => {
  const { plan } = await releases(yaml({ image: { tag: "1.1.0" } }));
  expect((await plan(promote(values("dev")))).lines).toEqual([expect.stringContaining("1.1.0"), expect.stringContaining("3.0.0")]);
  const moved = { image: { repository: "registry.test/next" } };
  expect((await plan(change(moved, "dev"), change(moved))).files).toEqual(["chart/values.yaml"]);
});

test("a promotion leaves alone the components that only one side sets up, and drops a stale digest", async () => {
  const component = { enabled: true, image: { repository: "registry.test/tool", tag: "1" } };
  const repository = await releases(yaml({ image: { tag: "1.1.0", digest: "sha256:0" }, backup: component }));
  await repository.commit({
    "envs/dev/web.yaml": yaml({ image: { tag: "3.0.0" }, debug: component, worker: { image: { tag: "3.0.0" } } }),
  });
  const [{ after }] = (await repository.plan(promote(values("dev")))).items;
  expect(after!.spec).toEqual({
    replicas: 1,
    image: { repository: "registry.test/web", tag: "3.0.0" },
    backup: component,
    worker: { image: { tag: "3.0.0" } },
  });
});

test("a pinned chart whose values come from main is reported, and not rendered with its revision's values", async () => {
  const repository = await releases("replicas: 3\n");
  await git(repository.gitDir, ["tag", "v1", repository.head()]);
  const { source, ...spec } = applicationSpec("chart", { targetRevision: "v1", helm: { valueFiles: ["$values/envs/prod/web.yaml"] } });
  const sources = [source, { repoURL: source.repoURL, ref: "values" }];
  await repository.commit({ "apps.yaml": yaml(argoObject("Application", "web-prod", { ...spec, sources })) });
  expect((await repository.render()).failures).toMatchObject([{ isUnsupported: true, message: expect.stringContaining("two revisions") }]);
});

test("what the templates refuse is refused, and what they make is changed through the values", async () => {
  const { refusal } = await releases("replicas: 3\n");
  expect(await refusal(change({ image: { tag: null } }))).toContain("a tag is needed");
  expect(await refusal(update({ data: { image: "other" } }, at("settings", "todo", "ConfigMap")))).toContain('HelmValues "web-prod"');
});

test("the values of a chart from elsewhere are proven, and its templates are said to be unchecked", async () => {
  const remote = { repoURL: "https://charts.test", chart: "web", targetRevision: "1.2.3", helm: { valuesObject: { replicas: 1 } } };
  expect(await (await releases("", {}, remote)).plan(change({ replicas: 2 }))).toMatchObject({
    lines: ["- replicas: 1", "+ replicas: 2"],
    warnings: [expect.stringContaining("templates are unchecked")],
  });
});

test("a value that the chart does not use is warned of, and a release cannot be deleted", async () => {
  const { plan, refusal } = await releases("replicas: 3\n");
  expect((await plan(change({ imgae: { tag: "2.0.0" } }))).warnings).toEqual([
    expect.stringContaining("change nothing that the chart makes"),
  ]);
  expect(await refusal({ action: "delete", environment: "prod", target: values("prod") })).toContain("cannot delete");
});

test("beside a release, a new service still gets a directory like those of the other services", async () => {
  const { plan } = await syncedRepository({
    ...seedFiles("registry.test"),
    "slipway.yaml": config({ dev: { path: ["apps/*/overlays/dev", "releases/dev"] } }),
    "argocd/wiki-dev.yaml": yaml(application("wiki-dev", "charts/wiki", { helm: { valueFiles: ["/releases/dev/wiki.yaml"] } })),
  });
  const { files } = await plan({ action: "create", environment: "dev", resource: service("orders") });
  expect(files.sort()).toEqual(["kustomization.yaml", "orders.yaml"].map((name) => `apps/orders/overlays/dev/${name}`));
});
