// `slipway propose` and `slipway status`, as a pipeline runs them against the sandbox.
import { execa } from "execa";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { readPackageFile } from "@/lib/sandbox/seed";
import { builtCli, startSandbox, type TestSandbox } from "../support/sandbox";

let sandbox: TestSandbox;
beforeAll(async () => void (sandbox = await startSandbox()));
afterAll(() => sandbox?.stop());

const slipway = (...args: string[]) =>
  execa(process.execPath, [builtCli, ...args], { reject: false, env: { SLIPWAY_URL: sandbox.portal } });
const image = (name: string, tag: string) => `${new URL(sandbox.forge.api).host}/platform/${name}:${tag}`;
const release = (name: string, tag: string, ...more: string[]) =>
  slipway("propose", "-e", "dev", "--name", name, "--image", image(name, tag), ...more);

/** Acts on the pull request while the command waits for it. */
async function whileWaiting(command: ReturnType<typeof slipway>, act: (id: number) => Promise<unknown>) {
  for await (const line of command.iterable({ preserveNewlines: false })) {
    const id = /^Change (\d+)/.exec(line)?.[1];
    if (id) await act(Number(id));
  }
  return command;
}

test("--wait exits 0 once the image runs, and again when the pipeline is repeated", async () => {
  await expect
    .poll(async () => (await slipway("status", "--name", "todo-api")).stdout)
    .toMatch(/dev +Microservice +todo-dev +todo-api +0\.2\.0 +ready/);
  expect((await release("todo-api", "0.3.0", "--dry-run")).stdout).toContain(`+  image: ${image("todo-api", "0.3.0")}`);
  const { exitCode, stdout, stderr } = await whileWaiting(release("todo-api", "0.3.0", "--wait"), sandbox.merge);
  expect([exitCode, stderr]).toEqual([0, expect.stringMatching(/Ready$/)]);
  const live = await sandbox.cluster.request("GET", "/apis/platform.example.io/v1alpha1/namespaces/todo-dev/microservices/todo-api");
  expect(live.spec?.image).toBe(image("todo-api", "0.3.0"));
  expect((await slipway("status", /Follow +(\S+)/.exec(stdout)![1])).stdout).toMatch(
    /Ready.*spec\.image .*0\.2\.0 -> .*0\.3\.0.*merged +done/s,
  );
  expect(await release("todo-api", "0.3.0", "--wait")).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("Nothing to change") });
});

test("--wait exits 1 with the cause of a broken image, also when repeated", async () => {
  const cause = { exitCode: 1, stderr: expect.stringMatching(/slipway: Failed: .*(pull|image)/i) };
  expect(await whileWaiting(release("web", "0.4.0-broken", "--wait"), sandbox.merge)).toMatchObject(cause);
  expect(await release("web", "0.4.0-broken", "--wait")).toMatchObject(cause);
});

test("a repeated --unset --wait does not exit 0 while the cluster still has the field", async () => {
  const propose = (...args: string[]) => slipway("propose", "-e", "dev", "--kind", "Database", "--name", "todo-db", ...args);
  expect(await whileWaiting(propose("--set", "spec.backups.retentionDays=9", "--wait"), sandbox.merge)).toMatchObject({ exitCode: 0 });
  sandbox.pauseSyncer();
  onTestFinished(sandbox.resumeSyncer);
  await sandbox.merge(JSON.parse((await propose("--unset", "spec.backups", "-o", "json")).stdout).id);
  expect(await propose("--unset", "spec.backups", "--wait", "--timeout", "3s")).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining("Nothing to change"),
    stderr: expect.stringContaining("Timed out. Waiting for the cluster to match Git"),
  });
  sandbox.resumeSyncer();
  expect(await propose("--unset", "spec.backups", "--wait")).toMatchObject({ exitCode: 0 });
});

test("an open change is linked, can be replaced, and ends the wait when it is declined", async () => {
  const promote = ["propose", "-e", "prod", "--name", "todo-api", "--promote-from", "dev"];
  const first = JSON.parse((await slipway("propose", "-e", "prod", "--name", "todo-api", "--set", "spec.port=9090", "-o", "json")).stdout);
  expect((await slipway("status", "-e", "prod")).stdout).toContain(first.pullRequest.url);
  expect(await slipway("status", String(first.id), "--wait", "--timeout", "1s")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("Timed out"),
  });
  expect(await slipway(...promote)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(first.pullRequest.url) });
  const decline = (id: number) => sandbox.gitea.request("PATCH", `/repos/${sandbox.forge.repository}/pulls/${id}`, { state: "closed" });
  expect(await whileWaiting(slipway(...promote, "--replace", "--wait"), decline)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("Declined"),
  });
});

test("a refusal exits 1 and names the field or the resource", async () => {
  expect(await slipway("propose", "-e", "dev", "--name", "todo-api", "--set", "spec.port=0")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/\n {2}spec\.port: Must/),
  });
  expect(await slipway("propose", "-e", "dev", "--name", "absent", "--delete")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("absent"),
  });
});

test("the portal reports on the sandbox's images", async () => {
  const lookUp = (reference: string) => fetch(`${sandbox.portal}/api/images?${new URLSearchParams({ reference })}`);
  expect(await (await lookUp(image("web", "0.1.0"))).json()).toMatchObject({ state: "found", ports: [{ port: 80 }] });
  expect([(await lookUp("Not An Image")).status, (await lookUp("")).status]).toEqual([422, 400]);
});

test("a deletion is not reported as done because Git's CRD names a version that the cluster lacks", async () => {
  sandbox.pauseSyncer();
  const { id } = JSON.parse((await slipway("propose", "-e", "prod", "--name", "web", "--delete", "-o", "json")).stdout);
  await sandbox.merge(id);
  const crd = readPackageFile("crd/microservice.yaml").replace("name: v1alpha1", "name: v2");
  await sandbox.gitea.commit(sandbox.forge.repository, { "crds/microservice.yaml": crd });
  await expect.poll(async () => (await slipway("status", String(id))).stdout).toMatch(/^Merged .*does not serve Microservice in .*v2/m);
  expect((await slipway("status")).stderr).toContain("may be old or incomplete");
});
