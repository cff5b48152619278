import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git } from "@/lib/git/git";
import { config, service, yaml } from "../support/gitops";
import { scratch } from "../support/scratch";
import { fluxKustomization } from "../support/syncers";
import { run } from "./fixtures";

const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "login", namespace: "todo" }, stringData: { password: "hunter2" } };
const fromSecret = { postBuild: { substituteFrom: [{ kind: "Secret", name: "variables" }] } };

async function checkout(more: Record<string, string> = {}) {
  const cwd = scratch({
    "slipway.yaml": config({ dev: "dev", prod: "prod" }),
    "base/kustomization.yaml": yaml({ resources: ["api.yaml"] }),
    "base/api.yaml": yaml(service(), secret),
    ...Object.fromEntries(["dev", "prod"].map((name) => [`${name}/kustomization.yaml`, yaml({ resources: ["../base"] })])),
    ...more,
  });
  for (const args of [
    ["init", "--quiet"],
    ["add", "."],
    ["-c", "user.name=a", "-c", "user.email=a@example.invalid", "commit", "--quiet", "-m", "Start"],
  ])
    await git(cwd, args);
  return cwd;
}

test("render lists each environment's resources and failures, with no Secret's values", async () => {
  const cwd = await checkout({ "dev/kustomization.yaml": yaml({ resources: ["missing.yaml"] }) });
  const { exitCode, stdout } = await run(cwd, ["render", "-o", "json"]);
  expect([exitCode, JSON.parse(stdout)]).toMatchObject([
    1,
    { version: 1, items: [{ environment: "prod" }, { environment: "prod" }], failures: [{ environment: "dev", path: "dev" }] },
  ]);
  const one = await run(cwd, ["render", "-e", "prod"]);
  expect(one).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("kind: Microservice") });
  expect(stdout + one.stdout).not.toContain("hunter2");
});

test("diff compares with the work tree, says the same edit once, and keeps a branch's text inside its fence", async () => {
  const cwd = await checkout();
  expect(await run(cwd, ["diff", "HEAD"])).toMatchObject({ exitCode: 0, stdout: "Nothing that is deployed changes.\n" });
  writeFileSync(join(cwd, "base/api.yaml"), yaml(service("api", { port: 81, annotations: { note: "```@everyone" } }), secret));
  const { stdout } = await run(cwd, ["diff", "HEAD"]);
  expect(stdout).toContain("Changes Microservice api in dev (todo), prod (todo)\n");
  expect(stdout.match(/\+ spec\.port: 81/g)).toHaveLength(1);
  expect((await run(cwd, ["diff", "HEAD", "-o", "markdown"])).stdout).toMatch(/\n````diff\n[^]*@everyone[^]*\n````\n$/);
  expect(await run(cwd, ["diff", "nowhere"])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("not a commit") });
});

test("a field that takes its value from a Secret is unchecked, in validate and in plan, and a syncer is not a request's to change", async () => {
  const cwd = await checkout({
    "slipway.yaml": config({ prod: { entryPoints: ["cluster"] } }),
    "base/api.yaml": yaml(service("api", { port: "${PORT}" })),
    "cluster/all.yaml": yaml(fluxKustomization("flux-system", "cluster"), fluxKustomization("prod", "prod", fromSecret)),
  });
  expect(await run(cwd, ["validate", "--allow-missing-schemas", "."])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("not in Git"),
  });
  const plan = (target: object, spec: object) => {
    writeFileSync(join(cwd, "change.json"), JSON.stringify({ action: "update", environment: "prod", target, patch: { spec } }));
    return run(cwd, ["plan", "change.json"]);
  };
  const planned = await plan({ kind: "Microservice", namespace: "todo", name: "api" }, { image: "registry.test/api:2" });
  expect(planned).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("unchecked: spec.port") });
  const refused = await plan({ kind: "Kustomization", namespace: "flux-system", name: "prod" }, { prune: false });
  expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("cannot change a Kustomization") });
});
