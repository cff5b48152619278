// `slipway serve PATH`: a local checkout with no token, no cluster and, at first, no slipway.yaml.
import { readFileSync, statSync } from "node:fs";
import { glob } from "tinyglobby";
import { expect, test } from "vitest";
import { git } from "@/lib/git/git";
import { toYaml } from "@/lib/manifests/write";
import { tooSmallForPhones } from "../support/browser";
import { slipway } from "../support/cli";
import { button, editor, expectAccessible, field, open, page, see, withPage } from "../support/form-page";
import { scratch, writeFiles } from "../support/scratch";
import { serveForTest } from "../support/serve";

withPage();

async function commitAll(root: string) {
  await git(root, ["add", "-A"]);
  await git(root, ["-c", "user.name=owner", "-c", "user.email=owner@example.com", "-c", "commit.gpgsign=false", "commit", "-qm", "Change"]);
}

async function checkoutOf(files: Record<string, object>) {
  const root = scratch(Object.fromEntries(Object.entries(files).map(([path, content]) => [path, toYaml(content)])));
  await git(root, ["init", "-q"]);
  await commitAll(root);
  return root;
}

const modifiedTimes = async (root: string) =>
  (await glob("**", { cwd: root, dot: true, onlyFiles: false, absolute: true })).sort().map((path) => [path, statSync(path).mtimeMs]);

/** Copies the patch, applies it as the page says, and gives the lines that it changes. */
async function appliedLines(root: string, expected: string) {
  await see(page.getByText(expected).last()).toBeVisible();
  await see(page.getByRole("list", { name: "Checks passed" })).toBeVisible();
  await button("Copy the patch").click();
  await see(button("Copied the patch")).toBeVisible();
  const patch = await page.evaluate(() => navigator.clipboard.readText());
  await git(root, ["apply"], { input: patch });
  return patch.split("\n").filter((line) => /^[-+](?![-+]{2})/.test(line));
}

const service = (name: string, namespace: string, tag: string) => ({
  apiVersion: "platform.example.io/v1alpha1",
  kind: "Microservice",
  metadata: { name, namespace },
  spec: { image: `registry.test/${name}:${tag}`, port: 80 },
});

test("a checkout with no slipway.yaml is shown with no health, is not written to, and gives patches that apply", async () => {
  const root = await checkoutOf({ "dev/web.yaml": service("web", "shop-dev", "2"), "prod/web.yaml": service("web", "shop-prod", "1") });
  const before = await modifiedTimes(root);
  const { url, logFile } = await serveForTest({}, [root]);
  expect(readFileSync(logFile, "utf8")).toContain(`Open ${url}`);
  await page.goto(url);
  await see(page.getByRole("columnheader")).toHaveText(["Name", "dev", "prod"]);
  await see(page.getByRole("main")).not.toContainText(/Ready|Missing|Failed|Unknown|KUBECONFIG/);
  await expectAccessible();

  await page.getByRole("link", { name: "web in dev" }).click();
  await see(page.getByText("registry.test/web:2")).toBeVisible();
  await button("Promote to prod").click();
  await see(button("Copy the patch")).toBeEnabled();
  const body = JSON.stringify({
    action: "delete",
    environment: "dev",
    target: { kind: "Microservice", name: "web", namespace: "shop-dev" },
  });
  const answer = await fetch(`${url}/api/changes`, { method: "POST", headers: { "content-type": "application/json" }, body });
  expect(await answer.json()).toMatchObject({ code: "refused", detail: expect.stringContaining("opens no pull request") });
  expect(await modifiedTimes(root)).toEqual(before);

  expect(await appliedLines(root, "web:2")).toEqual(["-  image: registry.test/web:1", "+  image: registry.test/web:2"]);
  await page.goto(url);
  await commitAll(root);
  await see(page.getByRole("link", { name: "web in prod" }).locator("code")).toHaveText("2");
});

test("a Deployment has a form that starts with its image, and a kind with no schema has a YAML editor", async () => {
  const labels = { app: "api" };
  const containers = [{ name: "api", image: "registry.test/api:1" }];
  const root = await checkoutOf({
    "dev/api.yaml": {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: "api", namespace: "shop" },
      spec: { replicas: 1, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
    },
    "dev/queue.yaml": { apiVersion: "example.com/v2", kind: "Queue", metadata: { name: "jobs", namespace: "shop" }, spec: { size: 1 } },
  });
  const kinds = [{ kind: "Deployment.apps" }, { kind: "Queue.example.com" }];
  writeFiles(root, { "slipway.yaml": toYaml({ kinds, environments: [{ name: "dev", path: "dev" }] }) });
  const { url } = await serveForTest({}, [root]);

  await open(`${url}/resources/dev/Deployment.apps/shop/api/edit`);
  await see(field("Replicas")).toHaveValue("1");
  await see(button("Variables")).toHaveAttribute("aria-expanded", "true");
  await see(button("Selector")).toHaveAttribute("aria-expanded", "false");
  await field("Image").fill("registry.test/api:2");
  expect((await appliedLines(root, "api:2")).map((line) => line.replace(/ +/, ""))).toEqual([
    "-image: registry.test/api:1",
    "+image: registry.test/api:2",
  ]);
  await expectAccessible();

  await page.goto(`${url}/catalog`);
  await see(page.getByRole("listitem").filter({ hasText: "Unchecked" })).toContainText("Queue · example.com/v2");
  await open(`${url}/resources/dev/Queue.example.com/shop/jobs/edit`);
  await editor().click();
  await page.keyboard.press("ControlOrMeta+End");
  await page.keyboard.insertText("  durable: true\n");
  await see(page.getByRole("region", { name: "Patch" })).toContainText("Not checked: There is no schema for Queue");
  expect(await appliedLines(root, "durable: true")).toEqual(["+  durable: true"]);
  await expectAccessible();
});

test("of 40 environments, as many as fit get a column, and the URL chooses others", async () => {
  const names = Array.from({ length: 40 }, (_each, index) => `site-${index + 1}`);
  const root = await checkoutOf({
    "slipway.yaml": { environments: names.map((name) => ({ name, path: name })) },
    ...Object.fromEntries(names.map((name) => [`${name}/web.yaml`, service("web", "shop", name)])),
    "site-20/rare.yaml": service("rare", "shop", "1"),
  });
  await page.goto((await serveForTest({}, [root])).url);
  const headers = page.getByRole("columnheader");
  await see(headers).toHaveText(["Name", "site-1", "site-2", "site-3", "site-4", "site-40", "Elsewhere"]);
  await see(page.getByRole("row", { name: "rare" }).getByRole("link", { name: "site-20" })).toBeVisible();
  await page.setViewportSize({ width: 800, height: 800 });
  await see(headers).toHaveText(["Name", "site-1", "site-40", "Elsewhere"]);

  await page.getByText("Showing 2 of 40 environments").click();
  await page.getByRole("checkbox", { name: "site-20" }).check();
  await page.getByRole("checkbox", { name: "site-1", exact: true }).uncheck();
  await expectAccessible();
  await page.reload();
  await see(headers).toHaveText(["Name", "site-20", "site-40", "Elsewhere"]);
  await page.setViewportSize({ width: 390, height: 800 });
  expect(await tooSmallForPhones(page)).toEqual([]);
});

test("a folder that is not a checkout is refused with what to give instead", async () => {
  expect(await slipway(["serve", scratch()])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("not a Git checkout") });
});
