// The built `slipway serve`, without sign-in or a cluster.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { expect as expectInPage, type Browser } from "@playwright/test";
import { execa } from "execa";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { launchBrowser, seriousViolations } from "../support/browser";
import { startGitHub } from "../support/github/double";
import { recordOnLoopback } from "../support/loopback";
import { builtCli } from "../support/sandbox";
import { scratch } from "../support/scratch";
import { serveForTest } from "../support/serve";

const see = expectInPage.configure({ timeout: 60_000 });
let browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser?.close());

async function pageOn(baseURL: string) {
  const context = await browser.newContext({ baseURL, permissions: ["clipboard-read", "clipboard-write"] });
  onTestFinished(() => context.close());
  context.setDefaultTimeout(60_000);
  return context.newPage();
}

test("with no repository and no cluster, banners say so, and the form still validates and gives YAML", async () => {
  const page = await pageOn((await serveForTest()).url);
  for (const path of ["/changes", "/catalog", "/"]) {
    expect((await page.goto(path))!.status()).toBe(200);
    await see(page.getByRole("main")).toContainText(/No repository is connected.*No cluster is connected/);
  }
  await page.getByRole("link", { name: "New service" }).click();
  await page.locator("form[aria-busy=false]").waitFor();
  const field = (label: string) => page.getByLabel(label, { exact: true });
  const values = { Name: "orders", Namespace: "todo", Owner: "todo-team", Image: "nginx:1.27", Port: "65536" };
  for (const [label, value] of Object.entries(values)) await field(label).fill(value);
  await see(page.getByText("Must be 65535 or less.").first()).toBeVisible();
  await field("Port").fill("80");
  await see(page.getByText("Must be 65535 or less.")).toHaveCount(0);

  await page.getByRole("button", { name: /^Copy YAML/ }).click();
  expect(parse(await page.evaluate(() => navigator.clipboard.readText()))).toEqual({
    apiVersion: "platform.example.io/v1alpha1",
    kind: "Microservice",
    metadata: { name: "orders", namespace: "todo", labels: { "app.kubernetes.io/owner": "todo-team" } },
    spec: { image: "nginx:1.27", port: 80 },
  });
  expect(await seriousViolations(page)).toEqual([]);
});

test("a bad slipway.yaml on main shows a banner and leaves the last good one in force, also on a new replica", async () => {
  const good = "environments:\n  - {name: staging, path: staging, namespaces: [todo]}\n";
  const namespace = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: todo\n";
  const github = await startGitHub({ "slipway.yaml": good, "staging/namespace.yaml": namespace });
  onTestFinished(github.stop);
  const { url } = await serveForTest(github.variables);
  const notices = async (portal: string) => (await fetch(`${portal}/api/notices`)).text();
  expect(await notices(url)).not.toContain("slipway.yaml");

  github.repository.commit("main", { "slipway.yaml": good.replace("path:", "folder:") });
  const metadata = { name: "orders", namespace: "todo" };
  const resource = { apiVersion: "platform.example.io/v1alpha1", kind: "Microservice", metadata, spec: { image: "nginx", port: 80 } };
  const body = JSON.stringify({ action: "create", environment: "staging", resource });
  for (const portal of [url, (await serveForTest(github.variables)).url]) {
    await expect.poll(() => notices(portal)).toContain("last good version is in force");
    const preview = await fetch(`${portal}/api/changes?dryRun=true`, { method: "POST", body });
    expect(await preview.json()).toMatchObject({ files: [expect.stringMatching(/^staging\//)] });
  }

  const page = await pageOn(url);
  await page.goto("/");
  await see(page.getByRole("main")).toContainText(/slipway\.yaml has a mistake.*folder/);
  github.repository.commit("main", { "slipway.yaml": good });
  await see(page.getByRole("main")).not.toContainText("slipway.yaml");
});

test("it outlasts a proxy's idle connections, ends its streams on SIGTERM, and logs nothing but JSON lines", async () => {
  const { url, server, logFile } = await serveForTest({ SLIPWAY_LOG_LEVEL: "debug" });
  expect((await fetch(url)).headers.get("keep-alive")).toBe("timeout=620");
  const stream = await fetch(`${url}/api/stream`);
  // A connection that never sends a request must not delay the shutdown until the process is killed.
  await once(
    connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {}),
    "connect",
  );
  const [events] = await Promise.all([stream.text(), server.stop()]);
  expect(events).toContain('"reset":true');
  const lines = readFileSync(logFile, "utf8").trimEnd().split("\n");
  expect(lines.map((line) => JSON.parse(line).msg).at(-1)).toBe("the portal has stopped");
});

test("a change request leaves one audit line, wherever it is turned away and however quiet the log", async () => {
  const { url, logFile } = await serveForTest({ SLIPWAY_LOG_LEVEL: "error" });
  const deletion = JSON.stringify({
    action: "delete",
    environment: "default",
    target: { kind: "Microservice", namespace: "todo", name: "web" },
  });
  const requests: [string, RequestInit, object?][] = [
    ["/api/changes/x", {}],
    [
      "/api/changes",
      { method: "POST", body: deletion, headers: { origin: "https://other.example" } },
      { verb: "submit", outcome: "forbidden" },
    ],
    ["/api/changes?dryRun=true", { method: "POST", body: "password: hunter2" }, { verb: "preview", outcome: "bad-request", user: "local" }],
    ["/api/changes", { method: "POST", body: "{}" }, { verb: "submit", outcome: "invalid" }],
    ["/api/changes", { method: "POST", body: deletion }, { verb: "submit", action: "delete", outcome: "misconfigured" }],
    ["/api/changes/7", { method: "DELETE" }, { verb: "withdraw", change: 7, outcome: "not-found" }],
    [
      "/api/changes/8",
      { method: "DELETE", headers: { origin: "https://other.example" } },
      { verb: "withdraw", change: 8, outcome: "forbidden" },
    ],
  ];
  for (const [path, init] of requests) await fetch(url + path, init);
  const audit = () =>
    readFileSync(logFile, "utf8")
      .split("\n")
      .filter((line) => line.includes('"audit"'))
      .map((line) => JSON.parse(line));
  await expect.poll(audit).toMatchObject(requests.flatMap(([, , line]) => line ?? []));
  expect(readFileSync(logFile, "utf8")).not.toContain("hunter2");
});

test("on a port that is taken, it says so and exits", async () => {
  const { port } = new URL((await recordOnLoopback((_request, response) => response.end())).url);
  const options = { env: { HOME: scratch() }, extendEnv: false, reject: false, timeout: 60_000 };
  expect(await execa(process.execPath, [builtCli, "serve", "--port", port], options)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("Choose another SLIPWAY_PORT"),
  });
});
