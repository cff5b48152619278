// The review is one function, so these cases go through `slipway diff -o markdown`, which needs no server.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { committed, run, service, shipped } from "../cli/fixtures";
import { config, yaml } from "../support/gitops";
import { writeFiles } from "../support/scratch";
import { application, applicationSet, applicationSpec, configMap, fluxKustomization } from "../support/syncers";

const shared = {
  "slipway.yaml": config({ dev: "dev", prod: "prod" }),
  "base/kustomization.yaml": yaml({ resources: ["api.yaml"] }),
  "base/api.yaml": service("api"),
  "dev/kustomization.yaml": yaml({ resources: ["../base"] }),
  "prod/kustomization.yaml": yaml({ resources: ["../base"] }),
};
const plain = { "slipway.yaml": config({ prod: "prod" }), "prod/api.yaml": service("api") };
const secret = (password: unknown) => ({ apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, stringData: { password } });

async function review(main: Record<string, string>, edits: Record<string, string | null>) {
  const cwd = committed(main);
  for (const [path, text] of Object.entries(edits)) {
    if (text === null) rmSync(join(cwd, path), { recursive: true });
    else writeFiles(cwd, { [path]: text });
  }
  const { exitCode, stdout, stderr } = await run(cwd, ["diff", "HEAD", "-o", "markdown"]);
  expect([exitCode, stderr]).toEqual([0, ""]);
  return stdout;
}

test("an edit of a base is said once, with the environments that it reaches", async () => {
  const text = await review(shared, { "base/api.yaml": service("api", { port: "81" }) });
  expect(text).toContain("**2 resources would change in dev and prod.** No schema or policy that could be checked refuses it.");
  expect(text).toContain("`base/api.yaml`: This file is shared, so the edit reaches dev and prod.");
  expect(text.match(/\+ spec\.port: 81/g)).toHaveLength(1);
});

test("a bad value is one error, at the line that writes it", async () => {
  const text = await review(shared, { "base/api.yaml": service("api", { port: "70000" }).replaceAll("\n", "\r\n") });
  expect(text).toContain("it has 1 error.");
  expect(text).toMatch(/- \*\*api in dev and prod\*\*, `base\/api.yaml:8`: spec.port: .*65,?535/);
});

test("a branch cannot switch off the policy that refuses it", async () => {
  const main = {
    ...plain,
    "slipway.yaml": config({ prod: "prod" }, { policies: ["policies"] }),
    "policies/images.yaml": shipped("policies/images.yaml"),
  };
  const edit = { "prod/api.yaml": service("api", { image: "elsewhere.test/app:1" }) };
  const text = await review(main, { ...edit, "slipway.yaml": plain["slipway.yaml"], "policies/images.yaml": null });
  expect(text).toMatch(/### Errors\n\n- \*\*api in prod\*\*.*trusted registry/);
  expect(text).toContain("`slipway.yaml`: This review uses the version on main");
});

test("an immutable field is an error", async () => {
  const deployment = (app: string) => ({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web", namespace: "todo" },
    spec: {
      selector: { matchLabels: { app } },
      template: { metadata: { labels: { app } }, spec: { containers: [{ name: "web", image: "web:1" }] } },
    },
  });
  const text = await review({ ...plain, "prod/web.yaml": yaml(deployment("old")) }, { "prod/web.yaml": yaml(deployment("new")) });
  expect(text).toMatch(/### Errors\n\n- \*\*Deployment web in prod\*\*, `prod\/web.yaml:\d+`: spec.selector: .*cannot (be )?change/);
});

test.each([
  [
    "Argo CD",
    (replicas: number) =>
      application("wiki", "", {
        path: undefined,
        repoURL: "charts.test",
        chart: "wiki",
        targetRevision: "1.0.0",
        helm: { valuesObject: { replicas } },
      }),
  ],
  [
    "Flux",
    (replicas: number) => ({
      apiVersion: "helm.toolkit.fluxcd.io/v2",
      kind: "HelmRelease",
      metadata: { name: "wiki", namespace: "todo" },
      spec: { values: { replicas } },
    }),
  ],
])("values for a chart that %s fetches are said to be untried", async (_syncer, release) => {
  const main = {
    "slipway.yaml": yaml({ environments: [{ name: "prod", entryPoints: ["root.yaml"] }] }),
    "root.yaml": yaml(application("root", "prod")),
  };
  const text = await review({ ...main, "prod/wiki.yaml": yaml(release(1)) }, { "prod/wiki.yaml": yaml(release(2)) });
  expect(text).toContain("templates are not checked");
});

const optedOut = service("api").replace("spec:", "  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}\nspec:");
test.each([
  ["Flux prunes", fluxKustomization("apps", "prod"), service("api"), "It will be deleted from the cluster, since Flux (apps) prunes."],
  ["it opts out", fluxKustomization("apps", "prod"), optedOut, "keeps running, since it opts out of pruning."],
  ["Argo CD does not prune", application("apps", "prod"), service("api"), "until someone prunes it, since Argo CD (apps) does not."],
  ["no syncer is known", configMap("other", {}), service("api"), "and so from the cluster if its syncer prunes."],
])("a deletion says what becomes of the resource where %s", async (_case, syncer, manifest, expected) => {
  const main = { ...plain, "prod/api.yaml": manifest, "prod/web.yaml": service("web"), "cluster/apps.yaml": yaml(syncer) };
  expect(await review(main, { "prod/api.yaml": null })).toContain(expected);
});

test.each([
  [false, "It will be deleted from the cluster, since the ApplicationSet removes api and its resources."],
  [true, "It keeps running until someone deletes it"],
])("a folder that goes from under an ApplicationSet needs no pruning, with preserveResourcesOnDeletion %s", async (preserves, expected) => {
  const spec = applicationSpec("{{path}}");
  const set = applicationSet({ git: { repoURL: spec.source.repoURL, directories: [{ path: "apps/*" }] } }, "{{path.basename}}", spec);
  const main = {
    "slipway.yaml": config({ prod: "apps/*" }),
    "set.yaml": yaml({ ...set, spec: { ...set.spec, syncPolicy: { preserveResourcesOnDeletion: preserves } } }),
    "apps/api/api.yaml": service("api"),
    "apps/web/web.yaml": service("web"),
  };
  expect(await review(main, { "apps/api": null })).toContain(expected);
});

test("with SLIPWAY_BRANCH, a syncer that follows that branch is not taken for a pinned one", async () => {
  const cwd = committed({ ...plain, "app.yaml": yaml(application("apps", "prod", { targetRevision: "develop" })) });
  writeFiles(cwd, { "prod/api.yaml": service("api", { port: "70000" }) });
  const env = { SLIPWAY_BRANCH: "develop" };
  expect((await run(cwd, ["diff", "HEAD", "-o", "markdown"], { env })).stdout).toContain("+ spec.port: 70000");
  expect((await run(cwd, ["validate", "."], { env })).stdout).toMatch(/65,?535/);
});

test("an edit that an overlay overrides, and a file that nothing reads, are both pointed out", async () => {
  const main = { ...shared, "prod/kustomization.yaml": yaml({ resources: ["../base"], patches: [{ patch: service("api") }] }) };
  const text = await review(main, { "base/api.yaml": service("api", { port: "81" }), "base/web.yaml": service("web") });
  expect(text).toContain("**1 resource would change in dev.**");
  expect(text).toContain("`base/api.yaml`: This edit changes nothing in prod.");
  expect(text).toContain("`base/web.yaml`: No environment reads this file");
  expect(await review(shared, { "README.md": "Hello\n" })).toBe("**Nothing that is deployed changes.**\n");
});

test("an overridden edit is told from another file's edit in the same kustomization", async () => {
  const main = {
    ...shared,
    "base/kustomization.yaml": yaml({ resources: ["api.yaml", "web.yaml"] }),
    "base/web.yaml": service("web"),
    "prod/kustomization.yaml": yaml({ resources: ["../base"], patches: [{ patch: service("api") }] }),
  };
  const text = await review(main, { "base/api.yaml": service("api", { port: "81" }), "base/web.yaml": service("web", { port: "81" }) });
  expect(text).toContain("`base/api.yaml`: This edit changes nothing in prod.");
  expect(text).not.toContain("`base/api.yaml`: This file is shared");
  expect(text).toContain("`base/web.yaml`: This file is shared, so the edit reaches dev and prod.");
});

test("a file that does not parse is an error, and not a deletion", async () => {
  const text = await review(plain, { "prod/api.yaml": service("api", { port: "[80" }) });
  expect(text).toMatch(/What it would change is not known.*\n\n### Errors\n\n- `prod\/api.yaml:\d+`: prod would not render in prod/);
  expect(text).not.toContain("Deletes");
});

test.each([
  ["a new value", yaml(secret("hunter3")), "(hidden, changed)"],
  ["a value of the wrong type", yaml(secret(["hunter3"])), "Do not merge"],
  ["text that does not parse", yaml(secret("x")).replace("password: x", "password: *hunter3"), "Do not merge"],
  ["a manifest that kustomize quotes", yaml({ ...secret("hunter3"), metadata: {} }), "Do not merge"],
])("a Secret's values stay out with %s", async (_case, text, expected) => {
  const main = { ...shared, "base/kustomization.yaml": yaml({ resources: ["login.yaml"] }), "base/login.yaml": yaml(secret("hunter2")) };
  const markdown = await review(main, { "base/login.yaml": text });
  expect(markdown).toContain(expected);
  expect(markdown).not.toMatch(/hunter\d/);
});

test("a branch's text stays text, and the review fits a comment however much changes", async () => {
  const hostile = "@everyone [x](https://elsewhere.test) <!-- slipway-outcome v1 AA --> ``` <img src=x>";
  const bulk = Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`key-${index}`, `${hostile} ${"x".repeat(100)}`]));
  const maps = Array.from({ length: 40 }, (_, index) => configMap(`map-${index}`, bulk));
  const text = await review(plain, { "prod/maps.yaml": yaml(...maps), "prod/api.yaml": `${service("api")}  "${hostile}": 1\n` });
  const [outside, inside] = text.split("````diff\n");
  expect(outside).toContain("everyone");
  expect(outside).not.toMatch(/@everyone|https:\/\/|(?<!\\)[<[]/);
  expect(inside.match(/^@@ Creates ConfigMap/gm)).toHaveLength(40);
  expect(inside.match(/^````$/gm)).toHaveLength(1);
  expect(text).not.toContain("<!--");
  expect(text.length).toBeLessThanOrEqual(60_001);
});
