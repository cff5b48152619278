import { join } from "node:path";
import { expect, test } from "vitest";
import { git } from "@/lib/git/git";
import { config, image, plain, release, remove, update, yaml } from "@/test/support/gitops";
import { slipway } from "@/test/support/cli";
import { bareRepository } from "@/test/support/git-repository";
import { scratch } from "@/test/support/scratch";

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

test.each([
  ["an invalid resource", JSON.stringify(update({ spec: { port: 0 } })), /spec\.port: Invalid value/],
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

test("plan cannot run outside a checkout", async () => {
  expect(await slipway(["plan", "-"], { cwd: scratch(), input: JSON.stringify(release()) })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("not a Git checkout"),
  });
});
