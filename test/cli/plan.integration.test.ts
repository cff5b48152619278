import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { git } from "@/lib/git/git";
import { config, image, overlays, plain, release, remove, service, update, yaml } from "@/test/support/gitops";
import { slipway } from "@/test/support/cli";
import { bareRepository } from "@/test/support/git-repository";
import { isRunning } from "@/test/support/processes";
import { scratch } from "@/test/support/scratch";
import { policy, run } from "./fixtures";

async function checkout(files = {}) {
  const repository = await bareRepository(scratch());
  await repository.commit(plain(files));
  const directory = scratch();
  await git(directory, ["clone", "--quiet", repository.gitDir, "."]);
  return directory;
}

test("plan prints a patch for the whole checkout from any folder of it, and modifies nothing", async () => {
  const directory = await checkout();
  const saved = scratch({ "change.json": `\uFEFF${JSON.stringify(release(), null, 2).replaceAll("\n", "\r\n")}` });
  const { exitCode, stdout } = await slipway(["plan", join(saved, "change.json")], { cwd: join(directory, "dev") });
  expect([exitCode, await git(directory, ["status", "--porcelain"])]).toEqual([0, ""]);
  await git(directory, ["apply", "-"], { input: String(stdout) });
  expect(await git(directory, ["diff"])).toContain(`+  image: ${image("2.0.0")}`);
});

test("plan holds a native kind to its own rules, and to the Pod Security level of the Namespace beside it", async () => {
  const metadata = { name: "web", namespace: "shop" };
  const template = { metadata: { labels: { app: "web" } }, spec: { containers: [{ name: "web", image: "web:1" }] } };
  const cwd = await checkout({
    "prod/shop.yaml": yaml({
      apiVersion: "v1",
      kind: "Namespace",
      metadata: { name: "shop", labels: { "pod-security.kubernetes.io/enforce": "baseline" } },
    }),
    "prod/web.yaml": yaml({
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata,
      spec: { selector: { matchLabels: { app: "web" } }, template },
    }),
  });
  const refusalOf = async (spec) =>
    (await slipway(["plan", "-"], { cwd, input: JSON.stringify(update({ spec }, { kind: "Deployment", ...metadata })) })).stderr;
  expect(await refusalOf({ selector: { matchExpressions: [{ key: "app", operator: "Exists" }] } })).toMatch(/spec\.selector: .*immutable/);
  expect(await refusalOf({ template: { spec: { hostPID: true } } })).toMatch(/hostPID: violates PodSecurity "baseline:latest"/);
});

test.each([
  ["an invalid resource", JSON.stringify(update({ spec: { port: 0 } })), /spec\.port: Invalid value/],
  ["half an emoji", JSON.stringify(update({ metadata: { annotations: { motto: "Go \ud83d" } } })), /annotations\.motto: .*surrogate/],
  ["half an emoji in a key", JSON.stringify(update({ spec: { "\udc00": 1 } })), /surrogate/],
  ["half an emoji in the reason", JSON.stringify({ ...release(), reason: "Go \ud83d" }), /reason: .*surrogate/],
  ["a key too long for YAML", JSON.stringify(update({ spec: { ["k".repeat(1025)]: 1 } })), /longer than the 1024 characters/],
  ["a number that overflows", JSON.stringify(update({ spec: { port: 1 } })).replace('"port":1', '"port":1e999'), /spec\.port: .*too large/],
  ["an image that no registry could have", JSON.stringify(update({ spec: { image: "My Image:latest" } })), /spec\.image: .*no spaces/],
  ["an unknown action", '{"action": "restart"}', /action/],
  ["a change that is not JSON", "action: update", /not JSON/],
])("plan refuses %s with exit code 1 and the cause", async (_what, input, cause) => {
  expect(await slipway(["plan", "-"], { cwd: await checkout(), input })).toMatchObject({
    exitCode: 1,
    stdout: "",
    stderr: expect.stringMatching(cause),
  });
});

test("plan holds updates and deletions to the policies that slipway.yaml names", async () => {
  const head = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name: "pinned" } };
  const everything = { apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["microservices"] };
  const validations = [
    { expression: "request.operation != 'DELETE'", message: "Ask before deleting" },
    { expression: "object == null || !object.spec.image.endsWith(':latest')", message: "Pin the image" },
  ];
  const cwd = await checkout({
    "slipway.yaml": config({ prod: "prod" }, { policies: ["policies"] }),
    "policies/pinned.yaml": yaml(
      { ...head, kind: "ValidatingAdmissionPolicy", spec: { matchConstraints: { resourceRules: [everything] }, validations } },
      { ...head, kind: "ValidatingAdmissionPolicyBinding", spec: { policyName: "pinned", validationActions: ["Deny"] } },
    ),
  });
  const requests = [release(), release("latest"), remove()];
  expect(await Promise.all(requests.map((request) => slipway(["plan", "-"], { cwd, input: JSON.stringify(request) })))).toMatchObject([
    { exitCode: 0, stdout: expect.stringContaining(image("2.0.0")) },
    { exitCode: 1, stdout: "", stderr: expect.stringContaining("Pin the image") },
    { exitCode: 1, stdout: "", stderr: expect.stringContaining("Ask before deleting") },
  ]);
});

test("plan, validate and doctor all name a policy file that cannot be read", async () => {
  const cwd = await checkout({
    "slipway.yaml": config({ prod: "prod" }, { policies: ["policies"] }),
    "policies/pin.yaml": `${policy("microservices", "true")}spec: {}\n`,
  });
  const runs = [
    run(cwd, ["plan", "-"], { input: JSON.stringify(release()) }),
    run(cwd, ["validate", "."]),
    run(cwd, ["validate", "prod/api.yaml"]),
    run(cwd, ["validate", "-"], { input: yaml(service()) }),
    run(cwd, ["doctor"]),
  ];
  for (const { exitCode, stdout, stderr } of await Promise.all(runs))
    expect([exitCode, (stdout + stderr).match(/policies\/pin\.yaml:13.*Duplicate key/g)?.length]).toEqual([1, 1]);
});

test.each(["SIGTERM", "SIGINT", "SIGKILL"] as const)(
  "a plan that is ended by %s leaves no folder once the next has run",
  async (signal) => {
    const [cwd, TMPDIR, programs] = [await checkout(overlays()), scratch(), scratch()];
    writeFileSync(
      join(programs, "kustomize"),
      `#!/bin/sh\necho $$ > ${programs}/new; mv ${programs}/new ${programs}/pid\nexec sleep 100\n`,
      { mode: 0o755 },
    );
    const input = JSON.stringify(release());
    const planning = slipway(["plan", "-"], { cwd, input, env: { TMPDIR, PATH: programs + delimiter + process.env.PATH } });
    await expect.poll(() => existsSync(join(programs, "pid"))).toBe(true);
    planning.kill(signal);
    expect((await planning).signal).toBe(signal);
    expect(readdirSync(TMPDIR)).toHaveLength(signal === "SIGKILL" ? 1 : 0);
    const kustomize = Number(readFileSync(join(programs, "pid")));
    if (signal === "SIGKILL") process.kill(kustomize);
    await expect.poll(() => isRunning(kustomize)).toBe(false);
    expect((await slipway(["plan", "-"], { cwd, input, env: { TMPDIR } })).exitCode).toBe(0);
    expect(readdirSync(TMPDIR)).toEqual([]);
  },
);

test("plan and validate --base note an untouched value that the schema now forbids", async () => {
  const cwd = await checkout({ "prod/api.yaml": yaml(service("api", { port: 70000 })) });
  const noted = { exitCode: 0, output: expect.stringMatching(/warning: spec\.port: This may stay as it is.* 65535 or less/) };
  const planned = await run(cwd, ["plan", "-"], { input: JSON.stringify(release()) });
  expect({ ...planned, output: planned.stderr }).toMatchObject(noted);
  await git(cwd, ["apply", "-"], { input: planned.stdout });
  const validated = await run(cwd, ["validate", ".", "--base", "HEAD"]);
  expect({ ...validated, output: validated.stdout }).toMatchObject(noted);
});

test("plan cannot run outside a checkout", async () => {
  expect(await slipway(["plan", "-"], { cwd: scratch(), input: JSON.stringify(release()) })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("not a Git checkout"),
  });
});
