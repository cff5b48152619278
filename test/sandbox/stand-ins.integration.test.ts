import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { toYaml } from "@/lib/manifests/write";
import { startCluster, type SandboxCluster } from "@/lib/sandbox/cluster";
import { seedForge, type SandboxForge } from "@/lib/sandbox/forge";
import type { Files } from "@/lib/sandbox/gitea-api";
import { waitFor } from "@/lib/sandbox/processes";
import { createSyncer, type Syncer } from "@/lib/sandbox/syncer";
import { microservice } from "../operator/support";
import { startOwnGitea, type TestGitea } from "../support/gitea";

const directory = mkdtempSync(join(tmpdir(), "slipway-stand-ins-"));
const said: string[] = [];
let cluster: SandboxCluster;
let gitea: TestGitea;
let forge: SandboxForge;
let syncer: Syncer;
let polls = 0;

function startSyncer() {
  const request: TestGitea["request"] = (...call) => gitea.request<never>(...call).finally(() => polls++);
  syncer = createSyncer({ directory, cluster, gitea: { request }, repository: forge.repository, log: (line) => said.push(line) });
  syncer.start();
}

async function synced(files: Files) {
  const commit = await gitea.commit(forge.repository.repository, files);
  await expect.poll(syncer.revision).toBe(commit);
}

const live = async (name: string, namespace?: string) =>
  cluster.request("GET", await cluster.pathOf(microservice(name, {}, namespace))).catch(() => undefined);
const fileOf = (name: string) => `apps/${name}/overlays/dev/service.yaml`;
const declared = (name: string, spec?: object) => ({ [fileOf(name)]: toYaml(microservice(name, spec)) });

beforeAll(async () => {
  [cluster, gitea] = await Promise.all([startCluster(join(directory, "cluster")), startOwnGitea()]);
  forge = await seedForge(gitea);
  startSyncer();
  await waitFor("the first sync", async () => syncer.revision());
});

afterAll(async () => {
  await syncer.stop();
  await Promise.all([cluster.stop(), gitea.stop()]);
  rmSync(directory, { recursive: true });
});

test("the syncer applies each environment of the seeded repository", async () => {
  expect(said).toEqual([expect.stringMatching(/^Stand-in syncer: applied \w+$/)]);
  expect((await live("todo-api"))!.spec).toEqual({ image: expect.stringMatching(/todo-api:0\.2\.0$/), port: 8080 });
  expect((await live("web", "todo-prod"))!.spec).toEqual({ image: expect.stringMatching(/web:0\.1\.0$/), port: 80 });
  const deployed = (name: string) => cluster.request("GET", `/apis/apps/v1/namespaces/todo-prod/deployments/${name}`);
  expect(JSON.stringify(await Promise.all(["mailer", "wiki"].map(deployed)))).toMatch(/mailer:0\.1\.0.*wiki:0\.1\.0/);
  expect((await deployed("wiki")).spec).toMatchObject({ replicas: 2 });
});

test("the syncer prunes what left main, even across its own restart, and nothing that it did not apply", async () => {
  await cluster.apply(microservice("by-hand"));
  await synced(declared("passing"));
  expect(await live("passing")).toBeDefined();
  await syncer.stop();
  const commit = await gitea.commit(forge.repository.repository, { [fileOf("passing")]: null });
  startSyncer();
  await expect.poll(syncer.revision).toBe(commit);
  expect([await live("passing"), await live("by-hand")]).toEqual([undefined, expect.anything()]);
});

test("a directory that fails is named, keeps its resources and holds up no other", async () => {
  await synced(declared("fragile"));
  await synced({ [fileOf("fragile")]: "kind: [", ...declared("refused", { port: 65536 }), ...declared("sound") });
  expect(said.at(-1)).toMatch(/apps\/fragile\/overlays\/dev\/?: .*apps\/refused\/overlays\/dev\/?: .*65535/s);
  expect([await live("fragile"), await live("sound")]).toEqual([expect.anything(), expect.anything()]);
  await synced({ [fileOf("fragile")]: null, [fileOf("refused")]: null });
});

test("a paused syncer applies nothing until it resumes", async () => {
  syncer.pause();
  await gitea.commit(forge.repository.repository, declared("held"));
  const pollsAtCommit = polls;
  await expect.poll(() => polls).toBeGreaterThan(pollsAtCommit + 2);
  expect(await live("held")).toBeUndefined();
  syncer.resume();
  await expect.poll(() => live("held")).toBeDefined();
});

test("a Database is marked ready by something that calls itself a stand-in", async () => {
  const status = async () =>
    (await cluster.request("GET", "/apis/platform.example.io/v1alpha1/namespaces/todo-prod/databases/todo-db")).status;
  await expect.poll(status).toMatchObject({ observedGeneration: 1, conditions: [{ type: "Ready", status: "True", reason: "StandIn" }] });
});

test.each([
  ["plain", "broken-links.example.com:5000/crash-reporter:1", { ready: true }, "simulated"],
  ["crashing", "web:2-crash", { state: { waiting: { reason: "CrashLoopBackOff" } } }, "exiting with code 1"],
])("on the simulated node only the tag decides the fate of a %s pod, which has a log", async (name, image, expected, line) => {
  const pod = { apiVersion: "v1", kind: "Pod", metadata: { name, namespace: "todo-dev" }, spec: { containers: [{ name: "app", image }] } };
  await cluster.apply(pod);
  const path = await cluster.pathOf(pod);
  await expect.poll(async () => (await cluster.request("GET", path)).status).toMatchObject({ containerStatuses: [expected] });
  expect(await cluster.request("GET", `${path}/log`)).toContain(line);
});
