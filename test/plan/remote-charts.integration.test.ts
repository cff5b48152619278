// Charts that real Helm packaged and pushed to Gitea's registry.
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readRegistrySettings } from "@/lib/config/registry-settings";
import { createChartPuller } from "@/lib/registry/charts";
import { registryOf } from "@/lib/sandbox/sample-images";
import { startGitea, type TestGitea } from "../support/gitea";
import { at, config, update, yaml } from "../support/gitops";
import { scratch } from "../support/scratch";
import { application, syncedRepository } from "../support/syncers";

let gitea: TestGitea;
beforeAll(async () => {
  gitea = await startGitea();
  await gitea.createRepository("charts", {});
}, 120_000);
afterAll(() => gitea?.stop());

let pushing: Promise<unknown> | undefined;
async function push() {
  const cwd = scratch({
    "web/Chart.yaml": yaml({ apiVersion: "v2", name: "web", version: "1.2.3" }),
    "web/values.yaml": yaml({ replicas: 1, title: "Shop" }),
    "web/values.schema.json": JSON.stringify({ properties: { replicas: { maximum: 5 } } }),
    "web/templates/all.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data: {shown: "{{ .Values.title }} on {{ .Values.replicas }}", token: {{ randAlphaNum 12 | quote }} }
`,
  });
  const helm = execa({ cwd, env: { HOME: cwd, no_proxy: "127.0.0.1" } });
  await helm`helm package web`;
  await helm({
    input: gitea.admin.token,
  })`helm registry login ${new URL(gitea.url).host} --plain-http -u ${gitea.admin.name} --password-stdin`;
  await helm`helm push web-1.2.3.tgz oci://${registryOf(gitea)} --plain-http`;
}

async function repositoryWith(files: Record<string, string>, listed = gitea.url) {
  await (pushing ??= push());
  return syncedRepository(files, createChartPuller(readRegistrySettings({ SLIPWAY_REGISTRIES: listed })));
}

function ofApplication(version: string, listed?: string) {
  const source = { repoURL: registryOf(gitea), chart: "web", targetRevision: version, helm: { valuesObject: { replicas: 2 } } };
  return repositoryWith(
    { "slipway.yaml": config({ prod: { syncers: ["web"] } }), "apps.yaml": yaml(application("web", "", source)) },
    listed,
  );
}
const scale = (replicas: number) => update({ spec: { replicas } } as never, at("web", "todo", "HelmValues"));

test("an Application's chart from a listed registry shows its output, and refuses what its schema does", async () => {
  const { plan, refusal } = await ofApplication("1.2.3");
  expect(await plan(scale(3))).toMatchObject({
    notes: ['The chart changes ConfigMap web in prod: data.shown from "Shop on 2" to "Shop on 3"'],
    warnings: [],
  });
  expect(await refusal(scale(6))).toMatch(/does not render for web: .*replicas/);
});

test.each([
  ["1.2.3", "", "is not listed in SLIPWAY_REGISTRIES"],
  ["1.x", undefined, "is not pinned to one version"],
  ["9.9.9", undefined, "has no such chart"],
])("at %s with the registries %j, the templates are unchecked and the change is still made", async (version, listed, why) => {
  expect(await (await ofApplication(version, listed)).plan(scale(6))).toMatchObject({
    files: ["apps.yaml"],
    warnings: [expect.stringMatching(`templates are unchecked, because .*${why}`)],
  });
});

test("a HelmRelease is rendered with the values of its generated ConfigMap, whichever of the two is changed", async () => {
  const spec = {
    chartRef: { kind: "OCIRepository", name: "web" },
    valuesFrom: [{ kind: "ConfigMap", name: "web-values" }],
    values: { replicas: 2 },
  };
  const source = { url: `oci://${registryOf(gitea)}/web`, ref: { tag: "1.2.3" } };
  const { plan, render } = await repositoryWith({
    "slipway.yaml": config({ prod: "prod" }),
    "prod/kustomization.yaml": yaml({
      namespace: "todo",
      resources: ["release.yaml"],
      configMapGenerator: [{ name: "web-values", files: ["values.yaml"] }],
      configurations: ["names.yaml"],
    }),
    "prod/names.yaml": yaml({
      nameReference: [{ kind: "ConfigMap", fieldSpecs: [{ kind: "HelmRelease", path: "spec/valuesFrom/name" }] }],
    }),
    "prod/values.yaml": "title: Bakery\n",
    "prod/release.yaml": yaml(
      { apiVersion: "helm.toolkit.fluxcd.io/v2", kind: "HelmRelease", metadata: { name: "web" }, spec },
      { apiVersion: "source.toolkit.fluxcd.io/v1", kind: "OCIRepository", metadata: { name: "web" }, spec: source },
    ),
  });
  const name = (await render()).names.find((each) => each.includes("web-values"))!.split(" ")[1];
  const ofValues = await plan(update({ data: { "values.yaml": "title: Dairy\n" } }, at(name, "todo", "ConfigMap")));
  expect(ofValues.notes).toContainEqual(expect.stringContaining('from "Bakery on 2" to "Dairy on 2"'));
  const ofRelease = await plan(update({ spec: { values: { replicas: 4 } } } as never, at("web", "todo", "HelmRelease")));
  expect(ofRelease.notes).toContainEqual(expect.stringContaining('from "Bakery on 2" to "Bakery on 4"'));
});
