import { expect as expectInPage, type Browser, type Page } from "@playwright/test";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser, seriousViolations } from "../support/browser";
import { startSandbox, type TestSandbox } from "../support/sandbox";

const see = expectInPage.configure({ timeout: 60_000 });
const complaints: string[] = [];
const base = "apps/web/base/microservice.yaml";
const kind = "Microservice.platform.example.io";
let sandbox: TestSandbox;
let browser: Browser;
let page: Page;
let repository: string;
let id: number;
let commentId: number;

async function signIn(account: string) {
  const page = await (await browser.newContext({ baseURL: sandbox.portal, reducedMotion: "reduce" })).newPage();
  page.setDefaultTimeout(60_000);
  await page.goto("/changes");
  await page.locator("[name=user_name]").fill(account);
  await page.locator("[name=password]").fill(sandbox.accounts[account].password);
  await page.getByRole("button", { name: "Sign In" }).click();
  await page.getByRole("button", { name: "Authorize Application" }).click();
  await page.waitForURL(`${sandbox.portal}/changes`);
  page.on("pageerror", (error) => page.url().startsWith(sandbox.portal) && complaints.push(error.message));
  return page;
}

beforeAll(async () => {
  [sandbox, browser] = await Promise.all([startSandbox({ signIn: true }), launchBrowser()]);
  repository = `/repos/${sandbox.forge.repository}`;
  page = await signIn("todo-owner");
});
afterAll(async () => {
  await browser?.close();
  await sandbox?.stop();
});

/** Edits a file as someone would in the forge's editor. */
async function edit(branch: string, path: string, pattern: RegExp, replacement: string) {
  const read = (ref: string) => sandbox.gitea.request<{ content: string }>("GET", `${repository}/contents/${path}?ref=${ref}`);
  const { content } = await read(branch).catch(() => read("main"));
  const files = { [path]: atob(content).replace(pattern, replacement) };
  return sandbox.gitea.commit(sandbox.forge.repository, files, { branch, message: "Edit it by hand" });
}

async function open(head: string, title: string) {
  return (await sandbox.gitea.request<{ number: number }>("POST", `${repository}/pulls`, { head, base: "main", title })).number;
}

const comments = (id: number) => sandbox.gitea.request<{ id: number; body: string }[]>("GET", `${repository}/issues/${id}/comments`);
const stage = () => page.getByRole("status", { name: "Stage" });
const items = (on = page) => on.getByRole("list", { name: "Items" }).locator("> li summary");

test("a hand-written edit of a base is listed with both environments, and its comment shows the fields", async () => {
  await edit("by-hand", base, /labels:\n/, "labels:\n    tier: front\n");
  id = await open("by-hand", "Label the front end");
  await page.getByRole("link", { name: "Label the front end" }).click();
  await see(items()).toHaveText(["Update web in devIn review", "Update web in prodIn review"]);
  await see(page.getByRole("list", { name: "Findings" })).toContainText("reaches dev and prod");
  await see(page.getByRole("button", { name: "Withdraw" })).toHaveCount(0);
  expect(await seriousViolations(page)).toEqual([]);
  await expect.poll(() => comments(id)).toMatchObject([{ body: expect.stringContaining("+ metadata.labels.tier: front") }]);
  commentId = (await comments(id))[0].id;
});

test("a bad value fails its status with the line, and the push updates the same comment", async () => {
  const commit = await edit("by-hand", base, /port: \d+/, "port: 70000");
  await see(stage()).toHaveText("Has errors");
  await see(page.getByRole("list", { name: "Findings" }).getByRole("listitem").first()).toContainText(`web in dev, prod${base}:10`);
  expect(await seriousViolations(page)).toEqual([]);
  const statuses = () => sandbox.gitea.request("GET", `${repository}/commits/${commit}/statuses`);
  await expect.poll(statuses).toMatchObject([{ status: "failure", description: expect.stringContaining(`${base}:10: spec.port`) }]);
  await expect.poll(() => comments(id)).toMatchObject([{ id: commentId, body: expect.stringContaining("Do not merge") }]);
  await page.goto(`${sandbox.forge.url}/pulls/${id}`);
  await see(page.locator(`#issuecomment-${commentId}`)).toContainText("+ spec.port: 70000");
  await edit("by-hand", base, /port: \d+/, "port: 8088");
});

test("the form warns of it", async () => {
  await page.goto(`/resources/dev/${kind}/todo-dev/web/edit`);
  await page.getByLabel("Port", { exact: true }).fill("8089");
  await see(page.getByText(`Pull request #${id} by sandbox-admin is open, and also changes web.`)).toBeVisible();
});

test("another team sees only its own items", async () => {
  const billing = await signIn("billing-owner");
  expect((await billing.request.get(`/api/changes/${id}`)).status()).toBe(404);
  await edit("by-hand", "apps/invoices/base/microservice.yaml", /labels:\n/, "labels:\n    tier: back\n");
  await billing.getByRole("link", { name: "Update invoices in dev and prod" }).click();
  await see(items(billing)).toHaveText([/invoices in dev/, /invoices in prod/]);
  await see(billing.getByText("This change has 2 more items that you may not see.")).toBeVisible();
  const answer = await (await billing.request.get(`/api/changes/${id}`)).text();
  expect(answer + (await billing.getByRole("main").innerText())).not.toMatch(/\bweb\b|todo-|front|8088/);
  await billing.close();
});

test("after the merge its items reach ready, and the comment says so", async () => {
  await page.goto(`/changes/${id}`);
  await sandbox.merge(id, "rebase");
  await see(items()).toHaveText(["Update web in devReady", "Update web in prodReady"]);
  await see(stage()).toHaveText("Ready");
  await expect.poll(() => comments(id)).toMatchObject([{ id: commentId, body: expect.stringMatching(/(\*\*Ready\.\*\*[^]*){4}/) }]);
  await page.getByRole("link", { name: "Go to web in prod" }).click();
  await see(page.getByRole("status", { name: "Last change" })).toHaveText("Ready");
});

test("the error of a directory that might be anyone's is shown only to those who see all namespaces", async () => {
  await edit("unknown", "apps/todo-api/base/microservice.yaml", /labels:\n/, "labels:\n    tier: back\n");
  const files = { "apps/search/overlays/dev/kustomization.yaml": "resources: [absent.yaml]\n" };
  await sandbox.gitea.commit(sandbox.forge.repository, files, { branch: "unknown" });
  const path = `/changes/${await open("unknown", "Add a directory")}`;
  const reviewer = await signIn("reviewer");
  await reviewer.getByRole("link", { name: "Add a directory" }).click();
  await see(reviewer.getByRole("list", { name: "Findings" })).toContainText("absent.yaml");
  await reviewer.close();
  const answer = await (await page.request.get(`/api${path}`)).text();
  expect(JSON.parse(answer)).toMatchObject({ hiddenItems: 1, proof: { state: "failed" } });
  expect(answer).not.toMatch(/absent\.yaml|apps\/search/);
});

test("a commit pushed straight to main is the last change, and is blamed for its failure", async () => {
  await page.goto(`/resources/dev/${kind}/todo-dev/web`);
  const commit = await edit("main", "apps/web/overlays/dev/microservice.yaml", /:0\.2\.0/, ":0.4.0-broken");
  await see(page.getByRole("status", { name: "Last change" })).toHaveText("Commit on main");
  await see(page.getByRole("main").getByRole("alert")).toContainText(`came with commit ${commit.slice(0, 7)} by sandbox-admin`);
  expect(await seriousViolations(page)).toEqual([]);
});

test("a pull request that takes that version to prod is warned, and the commit can be rolled back", async () => {
  await edit("promote", base, /:0\.1\.0/, ":0.4.0-broken");
  const promotion = await open("promote", "Release to prod");
  await expect
    .poll(() => comments(promotion))
    .toMatchObject([{ body: expect.stringContaining("**web in prod**: This version failed in dev.") }]);
  const { content } = await sandbox.gitea.request<{ content: string }>("GET", `${repository}/contents/${base}?ref=promote`);
  const namesake = atob(content).replace("metadata:\n", "metadata:\n  namespace: billing-prod\n");
  await sandbox.gitea.commit(sandbox.forge.repository, { "apps/copy/overlays/prod/web.yaml": namesake }, { branch: "create" });
  const creation = await open("create", "Start it in prod");
  await expect.poll(() => comments(creation)).toMatchObject([{ body: expect.stringContaining("This version failed in dev.") }]);

  await page.getByRole("main").getByRole("alert").getByRole("button", { name: "Roll back" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Open pull request" }).click();
  await page.waitForURL(/\/changes\/\d+$/);
  await sandbox.merge(Number(page.url().split("/").at(-1)));
  await see(stage()).toHaveText("Ready");
  expect(complaints).toEqual([]);
});
