import { readFileSync } from "node:fs";
import { get } from "node:https";
import type { Browser, Page } from "@playwright/test";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { afterAll, beforeAll, expect, onTestFinished, test, type TestContext } from "vitest";
import { parse } from "yaml";
import { resourceDetailSchema, resourcePageSchema, streamEventSchema } from "@/lib/status/api-schemas";
import { launchBrowser } from "../support/browser";
import { microserviceCrd, namespace, startControlPlane, type TestControlPlane } from "../support/control-plane";
import { reportHealth, service, servicePath } from "../support/live";
import { serveOnLoopback } from "../support/loopback";
import { relayTo } from "../support/relay";
import { scratch } from "../support/scratch";
import { serveCluster } from "../support/serve-cluster";

const promised = { timeout: 30_000 };
let plane: TestControlPlane;
let browser: Browser;

beforeAll(async () => {
  [plane, browser] = await Promise.all([startControlPlane(), launchBrowser()]);
  await plane.apply(microserviceCrd, namespace("todo"));
});
afterAll(() => Promise.all([browser.close(), plane.stop()]));

const textOf = (page: Page) => () => page.locator("main").innerText();

/**
 * Opens the dashboard and a service's page on a portal of their own, and waits until each shows a pushed change, so that both are
 * known to be connected. Tests run at the same time on one cluster, so each has services named after its `scenario`.
 */
async function openPages({ expect, onTestFinished }: TestContext, scenario: string, kubeconfig = plane.kubeconfig) {
  await plane.apply(service("todo", `web-${scenario}`), service("todo", `retired-${scenario}`));
  const portal = await serveCluster(kubeconfig, scratch({}, onTestFinished));
  onTestFinished(portal.stop);
  const relay = await relayTo(portal.url, onTestFinished);
  const pages = [await browser.newPage(), await browser.newPage()];
  onTestFinished(async () => void (await Promise.all(pages.map((page) => page.close()))));
  for (const page of pages) page.setDefaultTimeout(60_000);
  await pages[0].goto(relay.url);
  await expect.poll(textOf(pages[0])).toContain(`retired-${scenario}`);
  await pages[1].goto(`${relay.url}/resources/default/Microservice.platform.example.io/todo/web-${scenario}`);
  const message = `Reported before the ${scenario}.`;
  await reportHealth(plane, "todo", `web-${scenario}`, "progressing", { message });
  for (const page of pages) await expect.poll(textOf(page)).toContain(message);
  return {
    relay,
    pages,
    expectStale: () => Promise.all(pages.map((page) => expect.poll(textOf(page), promised).toMatch(/stale/i))),
    async expectCaughtUp() {
      for (const page of pages) {
        await expect.poll(textOf(page)).toContain(`Changed during the ${scenario}.`);
        await expect.poll(textOf(page)).not.toMatch(new RegExp(`stale|retired-${scenario}`, "i"));
      }
    },
  };
}

async function changeTheCluster(scenario: string) {
  await plane.request("DELETE", servicePath("todo", `retired-${scenario}`));
  await reportHealth(plane, "todo", `web-${scenario}`, "failed", { message: `Changed during the ${scenario}.` });
}

function kubeconfigThrough({ onTestFinished }: TestContext, server: string) {
  const clusters = [{ name: "through", cluster: { server, "insecure-skip-tls-verify": true } }];
  const { users } = parse(readFileSync(plane.kubeconfig, "utf8"));
  const contexts = [{ name: "through", context: { cluster: "through", user: users[0].name } }];
  return `${scratch({ config: JSON.stringify({ "current-context": "through", contexts, clusters, users }) }, onTestFinished)}/config`;
}

test.concurrent("the dashboard filters by owner, and shows that it is loading until the rows are those of the filter", async (context) => {
  const { expect } = context;
  await plane.apply(service("todo", "picked", { owner: "picker-team" }));
  const {
    relay,
    pages: [page],
  } = await openPages(context, "picking");
  const loading = page.getByRole("img", { name: "Loading" });
  expect(await loading.count()).toBe(0);
  relay.freeze();
  await page.getByLabel("Owner").selectOption("picker-team");
  await loading.waitFor();
  relay.cut();
  relay.restore();
  await expect.poll(() => page.getByRole("rowheader").allInnerTexts()).toEqual([expect.stringContaining("picked")]);
  expect([await loading.count(), new URL(page.url()).search]).toEqual([0, "?owner=picker-team"]);
  expect(await page.getByLabel("Owner").locator("option").allInnerTexts()).toContain("todo-team");
});

test.concurrent("until the repository has been read, nothing is said not to exist", async ({ expect, onTestFinished }) => {
  const forge = await serveOnLoopback((_request, response) => void response.writeHead(503).end());
  const repository = { SLIPWAY_REPOSITORY: `${forge.url}/acme/gitops`, SLIPWAY_FORGE: "gitea", SLIPWAY_FORGE_TOKEN: "token" };
  const [portal, page] = [await serveCluster(plane.kubeconfig, scratch({}, onTestFinished), repository), await browser.newPage()];
  onTestFinished(async () => void (await Promise.all([page.close(), portal.stop(), forge.stop()])));
  for (const [path, text] of Object.entries({
    "/resources/dev/Microservice.platform.example.io/todo/web": "still finding out",
    "/resources/default/Microservice.platform.example.io/todo/only-in-git": "still reading the repository",
    "/?q=only-in-git": "Looking for services",
  })) {
    await page.goto(portal.url + path);
    await expect.poll(textOf(page)).toContain(text);
  }
  expect(await (await fetch(`${portal.url}/api/resources?q=only-in-git`)).json()).toMatchObject({ total: 0, stale: true });
});

test.concurrent.for(["cut", "freeze"] as const)(
  "pages say stale when their stream suffers a %s, and catch up without a reload",
  async (fault, context) => {
    const { relay, expectStale, expectCaughtUp } = await openPages(context, fault);
    relay[fault]();
    await changeTheCluster(fault);
    await expectStale();
    relay.restore();
    await expectCaughtUp();
  },
);

test.concurrent("pages say stale when the portal's connection to the cluster freezes, and catch up without a reload", async (context) => {
  const link = await relayTo(plane.url, context.onTestFinished);
  const { expectStale, expectCaughtUp } = await openPages(context, "outage", kubeconfigThrough(context, link.url));
  link.freeze();
  await changeTheCluster("outage");
  await expectStale();
  link.restore();
  await expectCaughtUp();
});

test.concurrent("pages say stale after a 410 until the portal has listed again, and catch up without a reload", async (context) => {
  let [expiring, expired] = [false, false];
  let allowList;
  const listAllowed = new Promise((resolve) => (allowList = resolve));
  // The next watch asks the real server for a version that it no longer has, and the list after that is held back.
  const proxy = await serveOnLoopback(async ({ url, headers: { authorization } }, response) => {
    const ofServices = url.includes("/microservices?");
    if (ofServices && expired) await listAllowed;
    const expires = ofServices && expiring && !expired && url.includes("watch=true");
    if (expires) await changeTheCluster("expiry");
    expired ||= expires;
    const path = expires ? url.replace(/resourceVersion=\d+/, "resourceVersion=1") : url;
    const upstream = get(plane.url + path, { headers: { authorization }, rejectUnauthorized: false }, (answer) => {
      response.writeHead(answer.statusCode, { "content-type": "application/json" }).flushHeaders();
      answer.pipe(response);
    });
    upstream.on("error", () => response.destroy());
    response.on("close", () => upstream.destroy());
  });
  context.onTestFinished(proxy.stop);
  const { expectStale, expectCaughtUp } = await openPages(context, "expiry", kubeconfigThrough(context, proxy.url));
  expiring = true;
  await context.expect.poll(() => expired).toBe(true);
  await expectStale();
  allowList();
  await expectCaughtUp();
});

test("pages say stale while the API server restarts, and catch up without a reload", async (context) => {
  const { expectStale, expectCaughtUp } = await openPages(context, "restart");
  await plane.stopApiServer();
  await expectStale();
  await plane.startApiServer();
  await changeTheCluster("restart");
  await expectCaughtUp();
});

test("programs list, follow and inspect services over HTTP, and are told what is wrong with a query", async () => {
  await plane.apply(namespace("many"), ...Array.from({ length: 150 }, (_, index) => service("many", `app-${index}`)));
  const portal = await serveCluster(plane.kubeconfig, scratch());
  onTestFinished(portal.stop);
  const read = async (path: string) => (await fetch(`${portal.url}/api${path}`)).json();
  await expect.poll(() => read("/resources?namespace=many&q=")).toMatchObject({ total: 150, stale: false });
  const { next } = resourcePageSchema.parse(await read("/resources?namespace=many"));
  expect((await read(`/resources?namespace=many&cursor=${next}`)).items).toHaveLength(50);

  const { body } = await fetch(`${portal.url}/api/stream?namespace=many`);
  const events = body!.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
  const nextEvent = async () => streamEventSchema.parse(JSON.parse((await events.read()).value!.data));
  expect(await nextEvent()).toMatchObject({ reset: true, upserts: { length: 150 } });
  await reportHealth(plane, "many", "app-7", "ready");
  await expect.poll(nextEvent).toMatchObject({ reset: false, upserts: [{ name: "app-7", health: "ready" }] });
  await events.cancel();

  const one = "/resources/default/Microservice.platform.example.io/many/app-7";
  expect(resourceDetailSchema.parse(await read(one)).health).toBe("ready");
  expect(await read(`${one}/history`)).toEqual({ items: [] });
  for (const path of [`${one}0000`, `${one}0000/stream`, `${one}/logs?pod=other`]) expect(await read(path)).toMatchObject({ status: 404 });
  const mistakes = {
    "/resources?limit=0": "limit",
    "/stream?health=green": "health",
    "/overview?page=last": "page",
    [`${one}/logs`]: "pod",
  };
  for (const [path, name] of Object.entries(mistakes))
    expect(await read(path)).toMatchObject({ status: 400, detail: expect.stringContaining(name) });
});
