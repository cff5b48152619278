// The sandbox's plain Deployment and its Helm release.
import { expect as expectInPage } from "@playwright/test";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { platformConfigFor } from "@/lib/sandbox/seed";
import { helmReleaseCrd } from "../status/syncer-crds";
import { openDialog, seriousViolations } from "../support/browser";
import { yaml } from "../support/gitops";
import { button, field, open, page, registry, sandbox, withSandboxAndPage } from "../support/form-page";

withSandboxAndPage();

const see = expectInPage.configure({ timeout: 60_000 });
const stage = () => page.getByRole("status", { name: "Stage" });
const wiki = (environment: string) => `/resources/${environment}/HelmValues.slipway.internal/todo-${environment}/wiki-${environment}`;
const deployment = (name: string) => `/resources/dev/Deployment.apps/todo-dev/${name}`;
const commit = (files: Record<string, string>) => sandbox.gitea.commit(sandbox.forge.repository, files);

/** Opens the pull request, merges it, and answers with the lines that it adds and removes. */
async function submitAndMerge() {
  await button("Open pull request").click();
  await page.waitForURL(/\/changes\/\d+$/);
  const id = Number(page.url().split("/").at(-1));
  const diff = await (await fetch(`${sandbox.forge.url}/pulls/${id}.diff`)).text();
  await sandbox.merge(id);
  return diff.split("\n").flatMap((line) => (/^[-+] /.test(line) ? [line.replace(/ +/, " ")] : []));
}

test("a Deployment and a Helm value are released with one-line diffs, and are ready only once they run", async () => {
  await open(`${deployment("mailer")}/edit`);
  await field("Image").fill(`${registry}/mailer:latest`);
  await see(page.getByRole("main")).toContainText("The tag latest can move");
  await field("Image").fill(`${registry}/mailer:0.3.0`);
  expect(await submitAndMerge()).toEqual(["- newTag: 0.2.0", "+ newTag: 0.3.0"]);
  await see(stage()).toHaveText("Ready");

  sandbox.pauseSyncer();
  await open(`${wiki("dev")}/edit`);
  await see(field("Image")).toHaveValue(`${registry}/wiki:0.2.0`);
  await see(field("Tag")).toHaveCount(0);
  await field("Image").fill(`${registry}/wiki:latest`);
  await see(page.getByRole("main")).toContainText(/In the chart's Deployment wiki in dev: .*The tag latest can move/);
  await field("Image").fill(`${registry}/wiki`);
  await field("Image").pressSequentially(":0.3.0");
  await see(page.getByRole("main")).toContainText("The chart changes Deployment wiki in dev");
  expect(await seriousViolations(page)).toEqual([]);
  expect(await submitAndMerge()).toEqual(["- tag: 0.2.0", "+ tag: 0.3.0"]);
  await see(page.getByRole("main")).toContainText("Waiting for it to reach the cluster");
  await see(stage()).toHaveText("Merged");
  sandbox.resumeSyncer();
  await see(stage()).toHaveText("Ready");

  await page.goto("/");
  for (const name of ["mailer", "wiki"])
    await see(page.getByRole("row").filter({ hasText: name })).toContainText(/Ready0\.3\.0.*Behind dev/);
  await see(page.getByText("Not in Git")).toHaveCount(0);
});

test("a promotion copies a release's image, and a broken one fails with its cause until it is rolled back", async () => {
  await page.goto(wiki("dev"));
  await openDialog(button("Promote to prod"));
  await see(page.getByRole("dialog")).toContainText("0.3.0");
  await see(page.getByRole("dialog")).not.toContainText("This version");
  expect(await submitAndMerge()).toEqual(["- tag: 0.1.0", "+ tag: 0.3.0"]);
  await see(stage()).toHaveText("Ready");

  await open(`${wiki("prod")}/edit`);
  // The environment's pattern would give a folder that does not exist.
  await see(page.getByRole("main")).not.toContainText("apps/wiki-prod");
  await page.getByRole("group", { name: "Tags" }).getByRole("button", { name: "0.4.0-broken" }).click();
  await submitAndMerge();
  await see(stage()).toHaveText("Failed");
  await see(page.getByRole("main").getByRole("alert")).toContainText(/Deployment wiki: .*cannot be pulled/);
  await page.getByRole("link", { name: "Roll back" }).click();
  expect(await submitAndMerge()).toEqual(["- tag: 0.4.0-broken", "+ tag: 0.3.0"]);
  await see(stage()).toHaveText("Ready");
});

test("nothing is offered that would be refused for a release or for what its chart makes", async () => {
  await page.goto("/catalog");
  await see(page.getByRole("link", { name: /^New / })).toHaveText(["New service", /database/i, /deployment/i]);
  await page.goto(wiki("dev"));
  await see(page.getByRole("link", { name: "Edit" })).toBeVisible();
  await see(button("Delete")).toHaveCount(0);
  await page.goto(deployment("wiki"));
  await see(page.getByRole("main")).toContainText("The Helm release wiki-dev makes this Deployment");
  await see(page.getByRole("link", { name: "Edit" }).or(page.getByRole("button", { name: /Promote|Roll back|Delete/ }))).toHaveCount(0);
});

test("a new Deployment needs only a name and an image", async () => {
  await open("/new?kind=Deployment");
  await field("Name").first().fill("worker");
  await field("Image").fill("nginx:1.27");
  await submitAndMerge();
  await see(stage()).toHaveText("Ready");
});

test("a change to a generated ConfigMap is followed under its new name", async () => {
  const config = parse(platformConfigFor(["todo"]));
  await commit({
    "slipway.yaml": stringify({ ...config, kinds: [...config.kinds, { kind: "ConfigMap" }] }),
    "apps/flags/overlays/dev/kustomization.yaml": stringify({
      namespace: "todo-dev",
      configMapGenerator: [{ name: "flags", literals: ["MODE=old"] }],
    }),
  });
  const listed = async () => (await (await page.request.get("/api/resources?kind=ConfigMap&q=flags")).json()).items;
  await expect.poll(listed, { timeout: 90_000 }).toMatchObject([{ health: "ready" }]);
  const [{ name }] = await listed();
  const target = { kind: "ConfigMap", namespace: "todo-dev", name };
  const answer = await page.request.post("/api/changes", {
    data: { action: "update", environment: "dev", target, patch: { data: { MODE: "new" } } },
  });
  const { id } = await answer.json();
  await sandbox.merge(id);
  await page.goto(`/changes/${id}`);
  await see(stage()).toHaveText("Ready");
  await see(page.getByRole("main")).not.toContainText("not merged as it was asked");

  await page.goto(`/resources/dev/ConfigMap/todo-dev/${name}`);
  await see(page).not.toHaveURL(new RegExp(name));
  await see(page.getByRole("status", { name: "Last change" })).toHaveText("Ready");
  const undoing = await page.request.post("/api/changes?dryRun=true", { data: { action: "revert", change: id } });
  expect((await undoing.json()).patch).toMatch(/^\+.*MODE=old/m);
});

test("the values that a HelmRelease takes from a generated ConfigMap have a form, which keeps their comments", async () => {
  const config = parse(platformConfigFor(["todo"]));
  const valuesFrom = [{ kind: "ConfigMap", name: "cache-values" }];
  await sandbox.cluster.apply(helmReleaseCrd);
  await commit({
    "slipway.yaml": stringify({ ...config, kinds: [...config.kinds, { kind: "ConfigMap" }, { crd: helmReleaseCrd.metadata.name }] }),
    "apps/cache/overlays/dev/kustomization.yaml": yaml({
      namespace: "todo-dev",
      resources: ["release.yaml"],
      configMapGenerator: [{ name: "cache-values", files: ["values.yaml"] }],
      configurations: ["names.yaml"],
    }),
    "apps/cache/overlays/dev/names.yaml": yaml({
      nameReference: [{ kind: "ConfigMap", fieldSpecs: [{ kind: "HelmRelease", path: "spec/valuesFrom/name" }] }],
    }),
    "apps/cache/overlays/dev/release.yaml": yaml({
      apiVersion: "helm.toolkit.fluxcd.io/v2",
      kind: "HelmRelease",
      metadata: { name: "cache" },
      spec: { valuesFrom },
    }),
    "apps/cache/overlays/dev/values.yaml": "image:\n  repository: redis\n  tag: 7.2.0 # tested\n\n# How many pods run.\nreplicas: 1\n",
  });
  const path = "/resources/dev/HelmRelease.helm.toolkit.fluxcd.io/todo-dev/cache";
  await expect.poll(async () => (await (await page.request.get(`/api${path}`)).json()).declared, { timeout: 90_000 }).toBeDefined();
  await open(`${path}/edit`);
  await page.getByRole("link", { name: "Edit those values" }).click();
  await see(field("Replicas")).toHaveAccessibleDescription(/How many pods run/);
  await see(field("Image")).toHaveValue("redis:7.2.0");
  await field("Image").fill("redis:7.4.0");
  await field("Replicas").fill("");
  await field("Replicas").fill("1");
  await see(page.getByRole("main")).toContainText("the templates are unchecked");
  expect(await seriousViolations(page)).toEqual([]);
  expect(await submitAndMerge()).toEqual(["- tag: 7.2.0 # tested", "+ tag: 7.4.0 # tested"]);
});
