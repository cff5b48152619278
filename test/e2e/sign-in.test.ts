import { readdirSync, readFileSync } from "node:fs";
import { expect as expectInPage, type Browser, type Page } from "@playwright/test";
import { afterAll, beforeAll, expect, test } from "vitest";
import { packageFile } from "@/lib/config/package-root";
import { binding } from "@/lib/sandbox/roles";
import { appRoutes } from "../support/app-routes";
import { launchBrowser, openDialog, seriousViolations } from "../support/browser";
import { slipway } from "../support/cli";
import { startSandbox, type TestSandbox } from "../support/sandbox";

const see = expectInPage.configure({ timeout: 60_000 });
const kind = "Microservice.platform.example.io";
const complaints: string[] = [];
type Caller = Record<string, string>;
let sandbox: TestSandbox;
let browser: Browser;
let page: Page;
let todo: Caller;
let billing: Caller;
let changeId: number;
let pod: string;

beforeAll(async () => void ([sandbox, browser] = await Promise.all([startSandbox({ signIn: true }), launchBrowser()])));
afterAll(async () => {
  await browser?.close();
  await sandbox?.stop();
});

async function signIn(account: string, path: string) {
  const page = await (await browser.newContext({ baseURL: sandbox.portal })).newPage();
  page.setDefaultTimeout(60_000);
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && complaints.push(`${page.url()}: ${message.text()}`));
  await page.goto(path);
  await page.locator("[name=user_name]").fill(account);
  await page.locator("[name=password]").fill(sandbox.accounts[account]!.password);
  await page.getByRole("button", { name: "Sign In" }).click();
  await page.getByRole("button", { name: "Authorize Application" }).click();
  await page.waitForURL(sandbox.portal + path);
  const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");
  return { page, caller: { cookie } };
}

function send(caller: Caller, method: string, path: string, body?: object) {
  return fetch(sandbox.portal + path, { method, headers: caller, body: body && JSON.stringify(body), redirect: "manual" });
}

/** The whole body or, of a stream, its first event. */
async function textOf(response: Response) {
  if (response.headers.get("content-type") !== "text/event-stream") return response.text();
  let text = "";
  for await (const chunk of response.body!.pipeThrough(new TextDecoderStream())) if (/data: .*\n\n/.test((text += chunk))) break;
  return text;
}

const target = { kind: "Microservice", namespace: "todo-dev", name: "todo-api" };
const update = { action: "update", environment: "dev", target, patch: { spec: { port: 8081 } } };
const openPulls = async () => (await sandbox.gitea.request<unknown[]>("GET", `/repos/${sandbox.forge.repository}/pulls?state=open`)).length;

const queries: Record<string, string> = {
  "/api/images": "?reference=nginx",
  "/catalog/service-options": "?environment=dev&namespace=todo-dev&withSecrets=true",
};

/** Every page and route, aimed at the todo team's service and change. A new parameter needs a value here. */
function walk() {
  const values: Record<string, unknown> = { ...target, environment: "dev", kind, id: changeId, unknown: "unknown" };
  return appRoutes().map((route) => {
    const path = route.path.replace(/\{(\w+)\}/g, (_, name) =>
      String(values[name] ?? expect.unreachable(`no value for ${name} in ${route.path}`)),
    );
    const query = route.path.endsWith("/logs") ? `?pod=${pod}` : (queries[route.path] ?? "");
    const body = route.method === "GET" ? undefined : update;
    return {
      ...route,
      name: `${route.method} ${route.path}`,
      visit: (caller: Caller) => send(caller, route.method, path + query, body),
      address: path,
    };
  });
}

// What only the todo team may know. The addresses that are asked for hold none of it.
const todoSecrets = /platform\/todo-api|todo-team|todo-db|todo-prod|quiet-launch|todo-owner/;
const open = /^\/(auth\/|healthz$|readyz$|metrics$|api\/(openapi\.json|webhooks)$)/;

test("a team's member signs in, lands where they were going, and proposes in their own namespace", async () => {
  ({ page, caller: todo } = await signIn("todo-owner", "/new?kind=Microservice"));
  await see(page.getByRole("banner")).toContainText("todo-owner");
  const field = (label: string) => page.getByLabel(label, { exact: true });
  await see(field("Namespace")).toHaveValue("todo-dev");
  expect(await page.content()).not.toContain("billing");
  for (const [label, value] of Object.entries({ Name: "quiet-launch", Owner: "todo-team", Image: "nginx:1.27", Port: "80" }))
    await field(label).fill(value);
  await page.getByRole("button", { name: "Open pull request", exact: true }).click();
  await page.waitForURL(/\/changes\/\d+$/);
  changeId = Number(page.url().split("/").at(-1));
  expect(await sandbox.gitea.request("GET", `/repos/${sandbox.forge.repository}/pulls/${changeId}`)).toMatchObject({
    body: expect.stringContaining("todo-owner"),
  });

  const detail = await (await send(todo, "GET", `/api/resources/dev/${kind}/todo-dev/todo-api`)).json();
  pod = detail.pods[0].name;
});

test("that member can read it all, so the walks below ask for things that exist", async () => {
  for (const { name, path, visit } of walk().filter(
    ({ method, path }) => method === "GET" && !open.test(path) && !path.includes("{unknown}"),
  )) {
    const response = await visit(todo);
    const text = await textOf(response);
    // The simulated node runs no containers, so it has no logs to give.
    if (path.endsWith("/logs")) expect([401, 403, 404], name).not.toContain(response.status);
    else expect(response.status, name).toBe(200);
    if (/\{(id|name)\}(?!\/logs)/.test(path)) expect(text, name).toMatch(todoSecrets);
  }
});

test("a signed-out caller can neither read nor change anything", async () => {
  for (const { name, path, isPage, visit } of walk()) {
    const response = await visit({});
    expect(await textOf(response), name).not.toMatch(todoSecrets);
    if (open.test(path)) continue;
    if (isPage || !path.startsWith("/api/")) expect(response.headers.get("location"), name).toContain("/auth/sign-in");
    else expect([response.status, response.headers.get("www-authenticate")], name).toEqual([401, "Bearer"]);
    expect((await visit({ authorization: "Bearer forged", cookie: "slipway-session.0=forged" })).status, name).toBe(401);
  }
  expect(await openPulls()).toBe(1);
});

test("the other team can neither read nor change what is not theirs", async () => {
  const session = await signIn("billing-owner", "/");
  billing = session.caller;
  await see(session.page.getByRole("link", { name: /^invoices in dev/ })).toBeVisible();
  await session.page.close();

  for (const { name, method, path, visit } of walk().filter(({ path }) => path !== "/auth/sign-out")) {
    const response = await visit(billing);
    expect(await textOf(response), name).not.toMatch(todoSecrets);
    const aimed = path === "/catalog/service-options" || (path.startsWith("/api/") && (path.includes("{") || method !== "GET"));
    if (aimed) expect([403, 404], name).toContain(response.status);
  }
  const read = async (path: string) => (await send(billing, "GET", path)).json();
  expect(await read("/api/resources?q=todo")).toMatchObject({ total: 0 });
  expect(await read("/api/changes")).toMatchObject({ total: 0 });
  expect(Object.values<number>((await read("/api/overview")).counts).reduce((sum, count) => sum + count)).toBe(2);

  const resource = {
    apiVersion: "platform.example.io/v1alpha1",
    kind: "Microservice",
    metadata: { name: "mine", namespace: "todo-dev" },
    spec: { image: "nginx", port: 80 },
  };
  const requests = [
    update,
    { action: "create", environment: "dev", resource },
    { action: "delete", environment: "dev", target },
    { action: "promote", environment: "prod", from: "dev", target },
    { action: "rollback", environment: "dev", target, to: "main" },
  ];
  for (const request of requests) {
    for (const query of ["", "?dryRun=true"])
      expect((await send(billing, "POST", `/api/changes${query}`, request)).status, request.action).toBe(403);
  }
  const own = { ...update, target: { ...target, namespace: "billing-dev", name: "invoices" } };
  expect((await send(billing, "POST", "/api/changes?dryRun=true", own)).status).toBe(200);
  // Naming another team's change as the one to replace neither closes nor shows it.
  expect(await textOf(await send(billing, "POST", "/api/changes", { ...own, replaces: changeId }))).not.toMatch(todoSecrets);
  expect(await (await send(todo, "GET", `/api/changes/${changeId}`)).json()).toMatchObject({
    stage: "in-review",
    target: { name: "quiet-launch" },
  });
});

test("the files in public/ are served without sign-in", async () => {
  for (const file of readdirSync(packageFile("public"))) {
    const response = await send({}, "GET", `/${file}`);
    expect([response.status, await response.text()]).toEqual([200, readFileSync(packageFile("public", file), "utf8")]);
  }
});

test("another site cannot act with a member's cookie", async () => {
  for (const { name, visit } of walk().filter(({ method }) => method !== "GET")) {
    expect((await visit({ ...todo, origin: new URL(sandbox.forge.api).origin })).status, name).toBe(403);
  }
});

test("every page runs under a strict policy, with a new nonce each time", async () => {
  const nonces = [];
  for (const { address } of walk().filter(({ isPage }) => isPage)) {
    const policy = (await page.goto(address))!.headers()["content-security-policy"]!;
    expect(policy).toMatch(/^default-src 'none'; script-src 'nonce-.*frame-ancestors 'none'$/);
    expect(policy).not.toContain("unsafe");
    nonces.push(/nonce-[^']+/.exec(policy)![0]);
  }
  expect(new Set(nonces).size).toBe(nonces.length);
  expect(complaints).toEqual([]);
});

const accounts = "/api/v1/namespaces/todo-dev/serviceaccounts";

async function proposerNamed(name: string) {
  const account = { kind: "ServiceAccount", name, namespace: "todo-dev" };
  await sandbox.cluster.apply(
    { apiVersion: "v1", kind: account.kind, metadata: { name, namespace: "todo-dev" } },
    binding(name, "proposer", account, "todo-dev"),
  );
  const { status } = await sandbox.cluster.request<{ status: { token: string } }>("POST", `${accounts}/${name}/token`, {
    spec: { audiences: ["slipway"] },
  });
  return { authorization: `Bearer ${status.token}` };
}

const unbind = (name: string) =>
  sandbox.cluster.request("DELETE", `/apis/rbac.authorization.k8s.io/v1/namespaces/todo-dev/rolebindings/${name}`);

function hide(page: Page) {
  return page.evaluate(() => {
    Object.defineProperty(document, "hidden", { value: true });
    document.dispatchEvent(new Event("visibilitychange"));
  });
}

test.concurrent(
  "open pages lose their data and their actions within a minute of the rights, in hidden tabs too",
  async ({ onTestFinished }) => {
    const [removed, demoted] = [await proposerNamed("removed"), await proposerNamed("reader")];
    await sandbox.cluster.apply(binding("reads", "viewer", { kind: "ServiceAccount", name: "reader", namespace: "todo-dev" }, "todo-dev"));
    const service = `/resources/dev/${kind}/todo-dev/todo-api`;
    const image = `${new URL(sandbox.forge.api).host}/platform/web:0.4.0-broken`;
    const release = { ...update, target: { ...target, name: "web" }, patch: { spec: { image } } };
    const failed = await (await send(todo, "POST", "/api/changes", release)).json();
    await sandbox.merge(failed.id);
    const openLogs = (page: Page) => openDialog(page.getByRole("button", { name: /^Logs of/ }).first());
    const cases: [Caller, string, shown: RegExp, then: RegExp, prepare?: (page: Page) => Promise<void>][] = [
      [removed, service, /platform\/todo-api|Logs of/, /Not found/, openLogs],
      [removed, `${service}/edit`, /Open pull request/, /Not found/],
      [removed, `/changes/${changeId}`, /quiet-launch/, /Not found/, hide],
      [removed, "/", /todo-api|todo-team|quiet-launch|New service/, /No services yet/, hide],
      [removed, "/changes", /quiet-launch/, /No changes to show/],
      [demoted, service, /Roll back|Logs of/, /platform\/todo-api/, openLogs],
      [demoted, `/changes/${failed.id}`, /Roll back/, /Failed/],
      [demoted, "/new", /Open pull request/, /You cannot propose this/],
    ];
    const pages: Page[] = [];
    for (const [caller, path, shown, , prepare] of cases) {
      const context = await browser.newContext({ baseURL: sandbox.portal, extraHTTPHeaders: caller });
      onTestFinished(() => context.close());
      const page = await context.newPage();
      await page.goto(path);
      await see(page.locator("body"), path).toContainText(shown, { useInnerText: true });
      await prepare?.(page);
      pages.push(page);
    }
    await Promise.all(["removed", "reader"].map(unbind));
    await Promise.all(
      cases.map(async ([, path, shown, then], index) => {
        await see(pages[index]!.locator("body"), path).not.toContainText(shown, { useInnerText: true });
        // The right to propose and the right to list are reviewed apart, so a page may lose one before the other.
        await see(pages[index]!.locator("body"), path).toContainText(then, { useInnerText: true });
      }),
    );
  },
  240_000,
);

test.concurrent("a revoked right, and a deleted ServiceAccount, reach streams that are already open", async ({ expect }) => {
  async function pipeline(name: string) {
    const caller = await proposerNamed(name);
    await expect.poll(async () => (await send(caller, "POST", "/api/changes?dryRun=true", update)).status).toBe(200);
    return caller;
  }
  const [demoted, deleted] = [await pipeline("demoted"), await pipeline("deleted")];
  const paths = [
    "/api/stream",
    "/api/overview/stream",
    "/api/changes/stream",
    `/api/changes/${changeId}/stream`,
    `/api/resources/dev/${kind}/todo-dev/web/stream`,
  ];
  const [cut, list, ...others] = await Promise.all([
    send(deleted, "GET", "/api/stream"),
    ...paths.map((path) => send(demoted, "GET", path)),
  ]);
  await unbind("demoted");
  await sandbox.cluster.request("DELETE", `${accounts}/deleted`);

  async function readUntil(response: Response, ending: RegExp) {
    let text = "";
    for await (const chunk of response.body!.pipeThrough(new TextDecoderStream())) if (ending.test((text += chunk))) break;
    expect(text, response.url).toMatch(ending);
    expect(text.split("\n\n")[0], response.url).toContain("todo-dev");
  }
  const endings = [/"totalRows":0/, /"total":0/, /"code":"not-found"/, /"code":"not-found"/];
  await Promise.all([
    readUntil(cut!, /"code":"unauthenticated"/),
    readUntil(list!, /"reset":true,"upserts":\[\]|"removals":\[\{/),
    ...others.map((response, index) => readUntil(response, endings[index]!)),
  ]);
});

test("metrics count what happened, and name no service or user", async () => {
  const metrics = (await (await send({}, "GET", "/metrics")).text()).match(/^slipway_.*\n/gm)!.join("");
  expect(metrics).toMatch(/slipway_submissions_total\{outcome="created"\} 3\n/);
  expect(metrics).toMatch(/slipway_http_requests_total\{route="\/api\/changes\/\{id\}",method="GET",status="401"\} 2\n/);
  expect(metrics).toMatch(/slipway_forge_requests_total\{outcome="ok"\} [1-9]/);
  expect(metrics).toMatch(/slipway_cluster_watches [1-9]/);
  expect(metrics).not.toMatch(/todo|billing|quiet-launch/);
  await page.goto("about:blank");
  await expect.poll(async () => (await send({}, "GET", "/metrics")).text()).toContain("slipway_open_streams 0\n");
});

test("a pipeline proposes with its ServiceAccount's token, and only in its own namespace", async () => {
  const { authorization } = await proposerNamed("deployer");
  const run = (args: string, token = `${authorization.replace("Bearer ", "")}\n`) =>
    slipway(args.split(" "), { env: { SLIPWAY_URL: sandbox.portal, SLIPWAY_TOKEN: token } });
  const update = "propose -e dev --set spec.port=8081 --name";
  const refusal = (cause: RegExp) => ({ failed: true, stderr: expect.stringMatching(cause) });

  expect(await run(`${update} todo-api`, "")).toMatchObject(refusal(/Set SLIPWAY_TOKEN/));
  expect(await run(`${update} todo-api`, "expired")).toMatchObject(refusal(/SLIPWAY_TOKEN is current/));
  expect(await run(`${update} invoices -n billing-dev`)).toMatchObject(refusal(/billing-dev/));
  const proposed = await run(`${update} todo-api -o json`);
  expect(proposed).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("system:serviceaccount:todo-dev:deployer") });
  const { id } = JSON.parse(String(proposed.stdout));
  expect(await run(`status ${id}`)).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("todo-api") });
});

test("when a session ends, the next click signs in again and goes where it was meant to", async () => {
  // A request that the page makes by itself would notice first, and lead to the signed-out page.
  const ownRequests = /\/api\/|\/rights$/;
  await page.route(ownRequests, (route) => route.abort());
  await Promise.all([page.goto("/"), page.waitForRequest(/overview\/stream/)]);
  await page.context().clearCookies({ name: /^slipway/ });
  await page.getByRole("banner").getByRole("link", { name: "Changes" }).click();
  await see(page.getByRole("heading", { name: "Changes", level: 1 })).toBeVisible();
  await page.unroute(ownRequests);
  expect((await page.request.get("/api/changes")).status()).toBe(200);
});

test("signing out ends the session in every tab and stream, and Back does not begin another", async () => {
  const signedOut = (page: Page) => page.getByRole("heading", { name: "You are signed out" });
  const other = await page.context().newPage();
  const connected = other.waitForResponse(/overview\/stream/);
  await other.goto("/");
  await connected;
  await hide(other);
  const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");
  const stream = await send({ cookie }, "GET", "/api/stream");

  await page.getByRole("button", { name: "Sign out" }).click();
  await see(signedOut(page)).toBeVisible();
  // A hidden tab would not ask the portal by itself for another half minute.
  await see(signedOut(other)).toBeVisible({ timeout: 15_000 });
  await other.close();
  expect(await stream.text()).toContain('"code":"unauthenticated"');
  await page.goBack();
  await see(page).toHaveURL(/signed-out\?returnTo=%2Fchanges$/);
  await see(signedOut(page)).toBeVisible();
  expect((await page.request.get("/api/changes")).status()).toBe(401);
  expect(await seriousViolations(page)).toEqual([]);

  await page.goto("/auth/callback?code=old&state=old");
  await see(page.getByRole("heading", { name: "That sign-in has expired" })).toBeVisible();
  expect(await seriousViolations(page)).toEqual([]);
  await page.getByRole("link", { name: "Try again" }).click();
  await see(page.getByRole("banner")).toContainText("todo-owner");
});
