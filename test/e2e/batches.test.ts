import { expect as expectInPage } from "@playwright/test";
import { afterAll, beforeAll, expect, test } from "vitest";
import { batch, setImage, update } from "../changes/support";
import { launchBrowser, openDialog, seriousViolations } from "../support/browser";
import { startSandbox } from "../support/sandbox";

const see = expectInPage.configure({ timeout: 60_000 });
let sandbox, browser, page;
const complaints = [];

beforeAll(async () => {
  [sandbox, browser] = await Promise.all([startSandbox(), launchBrowser()]);
  page = await (await browser.newContext({ baseURL: sandbox.portal, reducedMotion: "reduce" })).newPage();
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => complaints.push(error.message));
});
afterAll(async () => {
  await browser?.close();
  await sandbox?.stop();
});

const field = (label) => page.getByLabel(label, { exact: true });
const button = (name) => page.getByRole("button", { name, exact: true });
const stage = () => page.getByRole("status", { name: "Stage" });
const items = () => page.getByRole("list", { name: "Items" }).locator("> li");
const running = async (environment, name) =>
  (await sandbox.cluster.request("GET", `/apis/platform.example.io/v1alpha1/namespaces/todo-${environment}/microservices/${name}`)).spec
    .image;

async function expectAccessible() {
  expect(await seriousViolations(page)).toEqual([]);
}

async function submitAndMerge() {
  const from = page.url();
  await button("Open pull request").click();
  await page.waitForURL((url) => url.href !== from && /\/changes\/\d+$/.test(url.href));
  await see(stage()).toHaveText("In review");
  await sandbox.merge(Number(page.url().split("/").at(-1)), "squash");
}

async function addForBothEnvironments(name) {
  await field("Name").fill(name);
  await field("Owner").fill("todo-team");
  await page.getByRole("group", { name: "Also create in" }).getByLabel("prod").check();
  await see(page.getByRole("list", { name: "Checks passed" })).toContainText("prod");
  await expectAccessible();
  await button("Add to a change").click();
  await page.waitForURL("**/changes/draft");
}

test("a service and its database are created in dev and prod by one pull request, and four items become ready", async () => {
  await page.goto("/new");
  await field("Image").fill("nginx:1.27");
  await field("Port").fill("80");
  await addForBothEnvironments("orders");
  await page.goto("/new?kind=Database");
  await button("Development").click();
  await addForBothEnvironments("orders-db");

  await see(items()).toHaveCount(4);
  await button("Remove: Create orders in prod").click();
  await see(items()).toHaveCount(3);
  await button("Undo").click();
  await see(page.getByRole("link", { name: "Draft change: 4" })).toBeVisible();
  await see(button("Open pull request")).toBeEnabled();
  await expectAccessible();
  await submitAndMerge();

  await see(stage()).toHaveText("Ready");
  await see(items().locator("summary")).toHaveText(
    ["orders in dev", "orders in prod", "Database orders-db in dev", "Database orders-db in prod"].map((what) => `Create ${what}Ready`),
  );
  await see(page.getByRole("link", { name: /Draft change/ })).toHaveCount(0);
  expect(await sandbox.gitea.request("GET", `/repos/${sandbox.forge.repository}/pulls?state=all`)).toHaveLength(1);
});

test("three services are promoted together, and the page says which one failed", async () => {
  const release = batch(update("orders", { spec: { image: "nginx:1.28" } }), setImage("web", "0.4.0-broken"));
  const answer = await page.request.post("/api/changes", { data: release });
  await sandbox.merge((await answer.json()).id);

  // The page opens its stream once it has hydrated, and a box that is ticked before that is not noticed.
  await Promise.all([page.waitForResponse(/overview\/stream/), page.goto("/")]);
  const row = (name) => page.getByRole("row").filter({ has: page.getByLabel(`Select ${name}`, { exact: true }) });
  await see(row("web")).toContainText("0.4.0-broken");
  for (const name of ["orders", "todo-api", "web"]) {
    await see(row(name)).toContainText("Behind dev");
    await field(`Select ${name}`).check();
  }
  await expectAccessible();
  await button("Promote to prod").click();
  await see(items()).toHaveCount(3);
  await see(page.getByRole("dialog")).toContainText(/web in prod: .*fail/i);
  await submitAndMerge();

  await see(items().locator("summary")).toHaveText([/orders to prodReady/, /todo-api to prodReady/, /web to prodFailed/]);
  await see(stage()).toHaveText("Failed");
  await see(page.getByRole("main").getByRole("alert")).toContainText(/web in prod: .*pull/i);
  await expectAccessible();
});

test("rolling the change back undoes all three", async () => {
  await button("Roll back").click();
  await see(page.getByRole("dialog").getByRole("list", { name: "Items" }).getByRole("listitem")).toHaveCount(3);
  await submitAndMerge();
  await see(stage()).toHaveText("Ready");
  const images = await Promise.all(["orders", "todo-api", "web"].map((name) => running("prod", name)));
  expect(images.map((image) => image.split(":").at(-1))).toEqual(["1.27", "0.1.0", "0.1.0"]);
  expect(complaints).toEqual([]);
});

test("a promotion in the draft asks again once its source has another version", async () => {
  await page.goto("/resources/dev/Microservice.platform.example.io/todo-dev/orders");
  await openDialog(button("Promote to prod"));
  await button("Add to a change").click();
  await page.waitForURL("**/changes/draft");
  await see(button("Open pull request")).toBeEnabled();
  const answer = await page.request.post("/api/changes", { data: update("orders", { spec: { image: "nginx:1.29" } }) });
  await sandbox.merge((await answer.json()).id);
  await expect.poll(() => running("dev", "orders")).toBe("nginx:1.29");
  await page.reload();
  await see(page.getByRole("main")).toContainText("Someone has changed the same fields in Git.");
  await see(button("Open pull request")).toBeDisabled();
});
