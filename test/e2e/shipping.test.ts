import { expect as expectInPage } from "@playwright/test";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser, openDialog, seriousViolations } from "../support/browser";
import { startSandbox } from "../support/sandbox";

const see = expectInPage.configure({ timeout: 60_000 });
let sandbox, browser, page, registry;
const complaints = [];

beforeAll(async () => {
  [sandbox, browser] = await Promise.all([startSandbox(), launchBrowser()]);
  registry = `${new URL(sandbox.forge.api).host}/platform`;
  page = await (await browser.newContext({ baseURL: sandbox.portal })).newPage();
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && complaints.push(message.text()));
});
afterAll(async () => {
  await browser?.close();
  await sandbox?.stop();
});

const field = (label) => page.getByLabel(label, { exact: true });
const button = (name) => page.getByRole("button", { name, exact: true });
const stage = () => page.getByRole("status", { name: "Stage" });
const servicePage = (environment, name) => `/resources/${environment}/Microservice.platform.example.io/todo-${environment}/${name}`;
const microservices = (environment) => `/apis/platform.example.io/v1alpha1/namespaces/todo-${environment}/microservices`;
const runningImage = async (environment, name) =>
  (await sandbox.cluster.request("GET", `${microservices(environment)}/${name}`)).spec.image;

async function expectAccessible() {
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    expect(await seriousViolations(page)).toEqual([]);
  }
}

async function submit() {
  await button("Open pull request").click();
  await page.waitForURL(/\/changes\/\d+$/);
  await see(stage()).toHaveText("In review");
  return Number(page.url().split("/").at(-1));
}

/** The mark on the window would not survive a reload, and is spoilt if the page says "stale" for even a moment. */
async function mergeAndSee(number, outcome) {
  await page.evaluate(() => {
    window.undisturbed = true;
    const check = () => (window.undisturbed &&= !/stale/i.test(document.body.innerText));
    new MutationObserver(check).observe(document.body, { subtree: true, childList: true, characterData: true });
  });
  await sandbox.merge(number, "squash", { deleteBranch: true });
  await see(stage()).toHaveText(outcome);
  expect(await page.evaluate(() => window.undisturbed)).toBe(true);
}

async function changedLines(number) {
  const diff = await (await fetch(`${sandbox.forge.api}/repos/${sandbox.forge.repository}/pulls/${number}.diff`)).text();
  return diff.split("\n").filter((line) => /^[-+](?![-+]{2})/.test(line));
}

async function editImage(name, image) {
  await page.goto(servicePage("dev", name));
  await page.getByRole("link", { name: "Edit" }).click();
  await field("Image").fill(image);
  return submit();
}

test("an owner is stopped at a bad port, then ships a service and watches it become ready", async () => {
  await page.goto("/");
  await page.getByRole("link", { name: "New service" }).click();
  await field("Port").fill("65536");
  await see(page.getByText("Must be 65535 or less.").first()).toBeVisible();
  const sent = [];
  page.on("request", (request) => request.url().includes("/api/changes") && sent.push(request.url()));
  await field("Name").fill("orders");
  await field("Owner").fill("todo-team");
  await field("Image").fill("nginx:1.27");
  await button("Open pull request").click({ force: true });
  await expectAccessible();
  expect(sent).toEqual([]);

  await field("Port").fill("80");
  const number = await submit();
  const pull = await sandbox.gitea.request("GET", `/repos/${sandbox.forge.repository}/pulls/${number}`);
  expect(pull).toMatchObject({ state: "open", title: expect.stringContaining("orders"), body: expect.stringContaining("nginx:1.27") });
  expect(await changedLines(number)).toEqual(expect.arrayContaining(["+kind: Microservice", "+  port: 80"]));
  await expectAccessible();

  await mergeAndSee(number, "Ready");
  await page.getByRole("link", { name: "Go to orders" }).click();
  await see(page.getByRole("status", { name: "Health" })).toHaveText("Ready");
  await see(page.getByText(/kubectl .*port-forward/)).toBeVisible();
  await expectAccessible();
});

test("a promotion with no counterpart offers a form that is already filled in", async () => {
  await page.goto(servicePage("dev", "orders"));
  await openDialog(button("Promote to prod"));
  await page.getByRole("link", { name: "Create it in prod" }).click();
  await see(field("Image")).toHaveValue("nginx:1.27");
  await see(field("Namespace")).toHaveValue("todo-prod");

  await submit();
  await button("Withdraw").click();
  await button("Close the pull request").click();
  await see(stage()).toHaveText("Withdrawn");
});

test("an image is updated by a one-line diff, then promoted", async () => {
  const image = `${registry}/todo-api:0.3.0`;
  const update = await editImage("todo-api", image);
  expect(await changedLines(update)).toEqual([
    expect.stringMatching(/^- {2}image: .*:0\.2\.0/),
    expect.stringMatching(/^\+ {2}image: .*:0\.3\.0/),
  ]);
  await mergeAndSee(update, "Ready");
  expect(await runningImage("prod", "todo-api")).toBe(`${registry}/todo-api:0.1.0`);

  await page.goto(servicePage("dev", "todo-api"));
  await openDialog(button("Promote to prod"));
  await see(page.getByRole("dialog")).toContainText(image);
  await expectAccessible();
  await mergeAndSee(await submit(), "Ready");
  expect(await runningImage("prod", "todo-api")).toBe(image);
});

test("a broken image fails with its reason, and is rolled back", async () => {
  await mergeAndSee(await editImage("web", `${registry}/web:0.4.0-broken`), "Failed");
  await see(page.getByRole("main").getByRole("alert")).toContainText(/pull/i);
  await expectAccessible();

  await page.goto("/");
  await see(page.getByRole("row").nth(1)).toContainText(/web.*Failed/);
  await expectAccessible();
  await page.getByRole("link", { name: /^web in dev/ }).click();
  await page.getByRole("alert").getByRole("button", { name: "Roll back" }).click();
  await see(page.getByRole("radio", { name: /web:0\.2\.0/ })).toBeChecked();
  await mergeAndSee(await submit(), "Ready");
  expect(await runningImage("dev", "web")).toBe(`${registry}/web:0.2.0`);
});

test("a deletion is confirmed by name, and followed until the service is gone", async () => {
  await page.setViewportSize({ width: 360, height: 640 });
  await page.goto(servicePage("dev", "orders"));
  await openDialog(button("Delete"));
  await see(page.getByRole("dialog")).toContainText(/kustomization\.yaml\s*removed.*orders\.yaml\s*removed.*port: 80/s);
  await see(field("Type orders to confirm")).toBeInViewport();
  await field("Type orders to confirm").fill("order");
  await see(button("Open pull request")).toBeDisabled();
  await field("Type orders to confirm").fill("orders");
  await mergeAndSee(await submit(), "Deleted");
  const { items } = await sandbox.cluster.request("GET", microservices("dev"));
  expect(items.map(({ metadata }) => metadata.name)).toEqual(["todo-api", "web"]);
});

test("filters live in the address, and no screen is wider than a phone", async () => {
  await page.setViewportSize({ width: 360, height: 740 });
  await page.goto("/");
  await page.getByRole("searchbox").fill("web");
  await see(page).toHaveURL(/\?q=web$/);
  await see(page.getByRole("link", { name: /^todo-api/ })).toHaveCount(0);
  await page.reload();
  await see(page.getByRole("searchbox")).toHaveValue("web");

  for (const path of ["/", "/changes", "/changes/1", "/new", "/catalog", servicePage("dev", "web")]) {
    await page.goto(path);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(360);
    await expectAccessible();
  }
});

test("a dropped stream shows as stale, and the page catches up with what it missed", async () => {
  await page.route("**/stream*", (route) => route.abort());
  await page.goto(servicePage("dev", "web"));
  await see(page.getByRole("status", { name: "Health" })).toHaveText("Ready(stale)");

  sandbox.pauseSyncer();
  await sandbox.cluster.request("DELETE", `${microservices("dev")}/web`);
  await page.unroute("**/stream*");
  await see(page.getByRole("status", { name: "Health" })).toHaveText("Missing");
});

test("no page threw, or broke its content security policy", () => {
  expect(complaints).toEqual([]);
});
