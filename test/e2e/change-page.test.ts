import { expect as expectInPage } from "@playwright/test";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser, seriousViolations } from "@/test/support/browser";
import { startSandbox } from "@/test/support/sandbox";

const see = expectInPage.configure({ timeout: 60_000 });
let sandbox, browser, page;

beforeAll(async () => {
  [sandbox, browser] = await Promise.all([startSandbox(), launchBrowser()]);
  page = await (await browser.newContext({ baseURL: sandbox.portal })).newPage();
  page.setDefaultTimeout(60_000);
});
afterAll(async () => {
  await browser?.close();
  await sandbox?.stop();
});

const stage = () => page.getByRole("status", { name: "Stage" });
const button = (name) => page.getByRole("button", { name, exact: true });
const forge = (method, path, body?) => sandbox.gitea.request(method, `/repos/${sandbox.forge.repository}${path}`, body);
const webImage = (tag) => `${new URL(sandbox.forge.api).host}/platform/web:${tag}`;

async function propose(environment, spec, more = {}) {
  const target = { kind: "Microservice", namespace: `todo-${environment}`, name: "web" };
  const body = JSON.stringify({ action: "update", environment, target, patch: { spec }, ...more });
  const answer = await fetch(`${sandbox.portal}/api/changes`, { method: "POST", headers: { "content-type": "application/json" }, body });
  expect(answer.status).toBe(201);
  return (await answer.json()).id;
}

async function editFile(branch, filename, from, to) {
  const text = atob((await forge("GET", `/contents/${filename}?ref=${encodeURIComponent(branch)}`)).content);
  expect(text).toMatch(from);
  await sandbox.gitea.commit(sandbox.forge.repository, { [filename]: text.replace(from, to) }, { branch });
}

test("an open page follows a review that asks for changes, a reviewer's edit, and its merge", async () => {
  const id = await propose("dev", { image: webImage("0.3.0") });
  await page.goto(`/changes/${id}`);
  await see(page.getByText("Merging it changes what was asked, and nothing else.")).toBeVisible();
  await forge("POST", `/pulls/${id}/reviews`, { event: "REQUEST_CHANGES", body: "Take the older one." });
  await see(stage()).toHaveText("Changes requested");
  const [{ filename }] = await forge("GET", `/pulls/${id}/files`);
  await editFile((await forge("GET", `/pulls/${id}`)).head.label, filename, "0.3.0", "0.1.0");
  await see(page.getByRole("heading", { level: 1 })).toHaveText("Update web in dev: image to 0.1.0");
  await sandbox.merge(id, "squash");
  await see(stage()).toHaveText("Ready");
  await see(page.getByText("This page shows what was merged")).toBeVisible();
  await see(page.getByRole("main")).not.toContainText("0.3.0");
  await page.goto("/changes");
  await see(page.getByRole("link", { name: "Update web in dev: image to 0.1.0" })).toBeVisible();
});

test("a failed change that was undone says so, and offers no Roll back", async () => {
  const broken = await propose("dev", { image: webImage("0.4.0-broken") });
  await page.goto(`/changes/${broken}`);
  await sandbox.merge(broken, "squash");
  await see(page.getByRole("link", { name: "Roll back" })).toBeVisible();
  const undoing = await propose("dev", { image: webImage("0.1.0") });
  await sandbox.merge(undoing, "merge");
  await see(stage()).toHaveText("Failed, undone");
  await see(page.getByText(`It failed, and was undone by change #${undoing}.`)).toBeVisible();
  await see(page.getByRole("link", { name: "Roll back" })).toHaveCount(0);
});

test("a change to another field can be combined with the open one, which then says what replaced it", async () => {
  const first = await propose("prod", { image: webImage("0.3.0") });
  await page.goto("/resources/prod/Microservice.platform.example.io/todo-prod/web/edit");
  await page.getByLabel("Port", { exact: true }).fill("8081");
  await button("Open pull request").click();
  await button("Combine the two").click();
  await page.waitForURL(/\/changes\/\d+$/);
  const both = Number(page.url().split("/").at(-1));
  await see(page.getByRole("heading", { level: 1 })).toHaveText("Update web in prod: image, port");
  await page.goto(`/changes/${first}`);
  await see(stage()).toHaveText("Replaced");
  await page.getByRole("link", { name: `Go to #${both}` }).click();

  await editFile("main", "apps/web/base/microservice.yaml", /\d+\.\d+\.\d+$/m, "0.0.9");
  await see(stage()).toHaveText("Out of date");
  await see(page.getByRole("alert").filter({ hasText: "Do not merge this as it is." })).toContainText(
    "Someone else has changed spec.image",
  );
  expect(await seriousViolations(page)).toEqual([]);
});
