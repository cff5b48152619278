import { expect as expectInPage } from "@playwright/test";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launchBrowser, seriousViolations } from "@/test/support/browser";
import { builtCli, startSandbox } from "@/test/support/sandbox";
import { openDialog } from "../support/browser";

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

const dialog = () => page.getByRole("dialog");
const button = (name) => page.getByRole("button", { name, exact: true }).first();
const history = () => page.getByRole("list", { name: "History" }).getByRole("listitem");
const forge = (path) => sandbox.gitea.request("GET", `/repos/${sandbox.forge.repository}${path}`);
const imageOf = (name, tag) => `${new URL(sandbox.forge.api).host}/platform/${name}:${tag}`;
const open = (environment, name) => page.goto(`/resources/${environment}/Microservice.platform.example.io/todo-${environment}/${name}`);
const propose = (...args) => execa(process.execPath, [builtCli, "propose", "--url", sandbox.portal, ...args]);
const openPulls = async () => (await forge("/pulls?state=open")).length;

/** Proposes and merges a change, and waits for that stage. */
async function ship(environment, name, args, stage) {
  const { id } = JSON.parse((await propose("-e", environment, "--name", name, "-o", "json", ...args)).stdout);
  await sandbox.merge(id, "merge");
  const stageNow = async () => (await (await fetch(`${sandbox.portal}/api/changes/${id}`)).json()).stage;
  await expect.poll(stageNow, { timeout: 60_000 }).toBe(stage);
  return id;
}
const release = (name, tag, stage, environment = "dev") => ship(environment, name, ["--image", imageOf(name, tag)], stage);

const expectAccessible = async () => expect(await seriousViolations(page)).toEqual([]);

test("Sync names the overlay for the value that it holds, also when the base has the same", async () => {
  await open("prod", "web");
  await see(page.getByText("apps/web/base/microservice.yaml")).toBeVisible();
  await see(page.getByText("apps/web/overlays")).toHaveCount(0);
  await release("web", "0.1.0", "ready");
  await open("dev", "web");
  await see(page.getByText("image fromapps/web/overlays/dev/microservice.yaml")).toBeVisible();
  await see(page.getByText("port fromapps/web/base/microservice.yaml")).toBeVisible();
});

test("History says what each change did and how it ended, and Roll back passes over the version that failed", async () => {
  const broken = await release("web", "0.4.0-broken", "failed");
  await release("web", "broken", "failed");
  await see(history()).toHaveText([
    /Update web in dev: image to broken.*Failed/,
    /image to 0\.4\.0-broken.*Failed.*image: .*web:0\.4\.0-broken/,
    /image to 0\.1\.0.*Ready/,
    /Unknown.*Created/,
  ]);
  await see(history().getByRole("link", { name: `#${broken}` })).toHaveAttribute("href", `/changes/${broken}`);
  await see(page.getByText("Merge pull request")).toHaveCount(0);
  await expectAccessible();

  await button("Roll back").click();
  await see(page.getByRole("radio", { name: /web:0\.1\.0.*Ready/ })).toBeChecked();
  await see(button("Open pull request")).toBeEnabled();
  await see(dialog()).not.toContainText("This version");
  await page.getByRole("radio", { name: /web:0\.4\.0-broken.*Failed/ }).check();
  await see(dialog()).toContainText(`This version failed in dev, with change #${broken}.`);
  await expectAccessible();
});

test("an open Roll back says what a colleague merged, and proposes only the preview that is then opened", async () => {
  await page.getByRole("radio", { name: /web:0\.1\.0/ }).check();
  await see(button("Open pull request")).toBeEnabled();
  await page.getByLabel("Reason").fill("The image is broken.");
  await release("web", "0.3.0", "ready");
  await see(dialog().getByRole("row", { name: /spec\.image.*web:broken.*web:0\.3\.0/ })).toBeVisible();
  await see(button("Open pull request")).toBeDisabled();
  await see(page.getByRole("radio", { name: /web:0\.1\.0/ })).toBeChecked();
  await expectAccessible();

  await button("Show the new preview").click();
  await see(dialog()).toContainText(/image: \S+web:0\.3\.0.*image: \S+web:0\.1\.0.*written for the earlier preview/s);
  await see(page.getByLabel("Reason")).toHaveValue("The image is broken.");
  expect(await page.evaluate(() => document.activeElement.closest("dialog") !== null)).toBe(true);
  await expectAccessible();
  await button("Open pull request").click();
  await page.waitForURL(/\/changes\/\d+$/);
  await sandbox.merge(Number(page.url().split("/").at(-1)));
  await see(page.getByRole("status", { name: "Stage" })).toHaveText("Ready");
});

test("an open Promote swaps in no newer version, and is refused when its destination has changed unseen", async () => {
  await page.route("**/api/overview/stream*", (route) => route.abort());
  await open("dev", "todo-api");
  await openDialog(button("Promote to prod"));
  await see(dialog()).toContainText("todo-api:0.2.0");
  await release("todo-api", "0.3.0", "ready");
  await see(dialog().getByRole("row", { name: /spec\.image.*0\.2\.0.*0\.3\.0/ })).toBeVisible();
  await see(button("Open pull request")).toBeDisabled();
  await button("Show the new preview").click();
  await see(button("Open pull request")).toBeEnabled();

  await release("todo-api", "0.2.0", "ready", "prod");
  await button("Open pull request").click();
  await see(dialog().getByRole("table")).toContainText(/In prod now.*0\.1\.0.*0\.2\.0/);
  expect(await openPulls()).toBe(0);
  await expectAccessible();
  await page.unrouteAll();
});

test("an open Promote notices that its destination has caught up, and offers to withdraw a change that would undo that", async () => {
  await button("Cancel").click();
  await Promise.all([page.waitForResponse(/overview\/stream/), button("Promote to prod").click()]);
  await see(button("Open pull request")).toBeEnabled();
  await release("todo-api", "0.3.0", "ready", "prod");
  await see(dialog()).toContainText("There is nothing to change");
  await button("Cancel").click();

  const { id } = JSON.parse(
    (await propose("-e", "prod", "--name", "todo-api", "--image", imageOf("todo-api", "0.1.0"), "-o", "json")).stdout,
  );
  await button("Promote to prod").click();
  await see(dialog()).toContainText(`Change #${id} is still in review`);
  await expectAccessible();
  await button("Withdraw it").click();
  await page.waitForURL(`/changes/${id}`);
  await see(page.getByRole("status", { name: "Stage" })).toHaveText("Withdrawn");
  expect(await openPulls()).toBe(0);
});

test("a version that has not run, or has failed, is promoted with a warning, however healthy the cluster is", async () => {
  sandbox.pauseSyncer();
  await release("todo-api", "0.4.0-crash", "merged");
  await open("dev", "todo-api");
  await see(page.getByRole("status", { name: "Health" })).toHaveText("Ready");
  await see(history().first()).toContainText("Never run");
  await button("Promote to prod").click();
  await see(dialog()).toContainText("This version has not been seen to run in dev.");
  await expectAccessible();

  await release("web", "0.4.0-broken", "merged");
  const promotion = ["-e", "prod", "--name", "web", "--promote-from", "dev"];
  expect((await propose(...promotion, "--dry-run")).stderr).toContain("warning: This version failed in dev");
  const { stdout, stderr } = await propose(...promotion, "-o", "json");
  expect(stderr).toContain("warning: This version failed in dev");
  expect((await forge(`/pulls/${JSON.parse(stdout).id}`)).body).toMatch(/Before you merge\s+- This version failed in dev/);
  const combined = await propose("-e", "prod", "--name", "web", "--set", "spec.port=8082", "--combine");
  expect(combined.stderr).toContain("warning: This version failed in dev");

  sandbox.resumeSyncer();
  await see(dialog()).toContainText("This version failed in dev.");
});

test("an open Delete asks again after an edit, and the page then says which change deleted the resource", async () => {
  await open("prod", "todo-api");
  await openDialog(button("Delete"));
  await page.getByLabel("Type todo-api to confirm").fill("todo-api");
  await ship("prod", "todo-api", ["--set", "spec.port=8081"], "ready");
  await button("Show the new preview").click();
  await see(page.getByLabel("Type todo-api to confirm")).toHaveValue("");
  await button("Cancel").click();

  sandbox.pauseSyncer();
  const id = await ship("prod", "todo-api", ["--delete"], "merged");
  await see(page.getByText(`todo-api was deleted from Git by #${id}. The cluster still has it.`)).toBeVisible();
  await expectAccessible();
  sandbox.resumeSyncer();
  await see(page.getByText(`todo-api was deleted by #${id}.`)).toBeVisible();
  await see(page.getByText("that you may see")).toHaveCount(0);
  await page.reload();
  await see(page.getByRole("link", { name: `#${id}` })).toHaveAttribute("href", `/changes/${id}`);
  await expectAccessible();
});

test("a resource that a commit deleted names the commit, and one that never existed is not found", async () => {
  await page.goto("/resources/dev/Database.platform.example.io/todo-dev/todo-db");
  const commit = await sandbox.gitea.commit(sandbox.forge.repository, {
    "apps/todo-db/overlays/dev/kustomization.yaml": "resources: []\n",
  });
  await see(page.getByText(`todo-db was deleted by commit ${commit.slice(0, 7)}.`)).toBeVisible();
  expect((await open("dev", "nothing")).status()).toBe(404);
});
