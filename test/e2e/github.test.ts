import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { freePort, type Server } from "@/lib/sandbox/processes";
import { startSlipway } from "@/lib/sandbox/slipway-process";
import { appRoutes } from "../support/app-routes";
import { type GitHubDouble, startGitHub } from "../support/github/double";
import { builtCli } from "../support/sandbox";

// The built portal without sign-in or a cluster, as an App on the GitHub double.
const directory = mkdtempSync(join(tmpdir(), "slipway-serve-"));
let github: GitHubDouble;
let server: Server;
let portal: string;

beforeAll(async () => {
  const config = "environments:\n  - {name: dev, path: dev, namespaces: [todo], reviewers: [reviewer], labels: [gitops]}\n";
  github = await startGitHub({
    "slipway.yaml": config,
    "dev/namespace.yaml": "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: todo\n",
  });
  const port = await freePort();
  const variables = { ...github.appVariables, HOME: directory, SLIPWAY_CACHE_DIR: join(directory, "cache") };
  server = await startSlipway({ command: "serve", port, variables, logFile: join(directory, "portal.log"), cli: [builtCli] });
  portal = `http://127.0.0.1:${port}`;
});
afterAll(async () => {
  await server?.stop();
  rmSync(directory, { recursive: true, force: true });
  await github?.stop();
});

function propose(name: string) {
  const resource = {
    apiVersion: "platform.example.io/v1alpha1",
    kind: "Microservice",
    metadata: { name, namespace: "todo" },
    spec: { image: "nginx:1.27", port: 80 },
  };
  return fetch(`${portal}/api/changes`, { method: "POST", body: JSON.stringify({ action: "create", environment: "dev", resource }) });
}

/** With node:http, since fetch does not let a caller choose Host. */
async function statusOf(method: string, path: string, headers: Record<string, string>, body?: Buffer) {
  const [response] = (await once(request(portal + path, { method, headers, agent: false }).end(body), "response")) as [IncomingMessage];
  response.destroy();
  return response.statusCode;
}

test("a change becomes one pull request on GitHub, and is followed through review and merge", async () => {
  const first = await propose("orders");
  expect(await first.json()).toMatchObject({
    id: 1,
    stage: "in-review",
    pullRequest: { url: `${github.variables.SLIPWAY_REPOSITORY}/pull/1` },
  });
  expect([first.status, (await propose("orders")).status]).toEqual([201, 200]);
  expect(github.pulls).toMatchObject([
    { author: "slipway-app[bot]", title: expect.stringContaining("orders"), awaited: ["reviewer"], labels: ["gitops"] },
  ]);
  expect(github.repository.git("diff", `main...${github.pulls[0]!.branch}`)).toContain("+  image: nginx:1.27");

  const link = /\[Follow this change in Slipway\]\((.*?)\)/.exec(github.pulls[0]!.body)![1]!;
  const pages = await Promise.all([link, `${link}0`].map((address) => fetch(address)));
  expect(pages.map(({ url, status }) => [new URL(url).pathname, status])).toEqual([
    ["/changes/1", 200],
    ["/changes", 200],
  ]);
  // GitHub allows 500 writes an hour, and each edit may start the repository's workflows again.
  expect(github.calls.filter(({ request }) => request.startsWith("PATCH"))).toEqual([]);

  const change = async () => (await fetch(`${portal}/api/changes/1`)).json();
  github.faults.push({ on: /check-runs/, status: 403, message: "Resource not accessible by integration" });
  const checksStep = async () => (await change()).timeline.find(({ step }: { step: string }) => step === "checks");
  await expect.poll(checksStep).toMatchObject({ detail: "Checks outside GitHub Actions cannot be read by the portal." });
  const run = { id: 1, name: "CI", workflow_id: 1, event: "pull_request", head_sha: github.pulls[0]!.head };
  github.workflowRuns.push({ ...run, conclusion: "success" });
  await expect.poll(checksStep).toMatchObject({ state: "skipped", detail: expect.stringMatching(/^CI passed\. .* cannot be read/) });
  github.workflowRuns.push({ ...run, id: 2, conclusion: "failure" });
  await expect.poll(checksStep).toMatchObject({ state: "failed", detail: "CI failed." });

  github.review(1, "reviewer", "APPROVED");
  await expect.poll(change).toMatchObject({ reviews: [{ reviewer: "reviewer", state: "approved" }] });
  const mergeCommit = github.merge(1);
  await expect.poll(change).toMatchObject({ stage: "merged", mergeCommit });
  expect(github.violations).toEqual([]);
});

test("GitHub's rate limit reaches the caller with its wait, leaves the portal ready, and a later try succeeds", async () => {
  github.faults.push({ on: /^POST .*\/pulls$/, status: 403, headers: { "retry-after": "5" } });
  const limited = await propose("payments");
  expect(await limited.json()).toMatchObject({
    status: 429,
    code: "rate-limited",
    retryAfterSeconds: 5,
    detail: expect.stringContaining("5 seconds"),
  });
  expect(limited.headers.get("retry-after")).toBe("5");
  expect((await fetch(`${portal}/readyz`)).status).toBe(200);
  await expect.poll(async () => (await propose("payments")).ok, { interval: 2000 }).toBe(true);
  expect(github.pulls).toHaveLength(2);
});

test("without sign-in, every page, route and file refuses a foreign Host or Origin", async () => {
  for (const { method, path } of [...appRoutes(), { method: "GET", path: "/icon.svg" }]) {
    for (const headers of [{ host: "other.example" }, { origin: "https://other.example" }]) {
      expect(await statusOf(method, path.replace(/\{\w+\}/g, "1"), headers), `${method} ${path}`).toBe(403);
    }
  }
  expect(await statusOf("GET", "/", { host: new URL(portal).host.replace("127.0.0.1", "localhost") })).toBe(200);
});

test("a body over the limit is refused, whether or not it states its length", async () => {
  const body = Buffer.alloc(3 * 2 ** 20, " ");
  expect((await fetch(`${portal}/api/changes`, { method: "POST", body })).status).toBe(413);
  expect(await statusOf("POST", "/api/changes", { "transfer-encoding": "chunked" }, body)).toBe(413);
});

test("without sign-in, the portal refuses to listen beyond loopback", async () => {
  // The guard knows loopback only by its usual spellings. This one stands for any other address, and exposes nothing should the guard fail.
  const env = { HOME: directory, SLIPWAY_HOST: "127.1", SLIPWAY_PORT: new URL(portal).port };
  const { exitCode, stderr } = await execa(process.execPath, [builtCli, "serve"], {
    env,
    extendEnv: false,
    reject: false,
    timeout: 60_000,
  });
  expect({ exitCode, stderr }).toEqual({ exitCode: 2, stderr: expect.stringContaining("Set up sign-in") });
});
