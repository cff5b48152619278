// What the pages offer and say, with sign-in on, as the cluster's answers about rights come and go.
import { readFileSync } from "node:fs";
import { expect as expectInPage, type Browser } from "@playwright/test";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { binding, clusterRoles } from "@/lib/sandbox/roles";
import { startIssuer, type Issuer } from "../auth/issuer";
import { microservice } from "../operator/support";
import { launchBrowser, seriousViolations } from "../support/browser";
import { microserviceCrd, namespace, startControlPlane, type TestControlPlane } from "../support/control-plane";
import { recordOnLoopback } from "../support/loopback";
import { relayTo } from "../support/relay";
import { scratch } from "../support/scratch";
import { serveForTest } from "../support/serve";

const see = expectInPage.configure({ timeout: 60_000 });
const servicePage = "/resources/default/Microservice.platform.example.io/todo-dev/web";
let plane: TestControlPlane, issuer: Issuer, browser: Browser;

beforeAll(async () => {
  [plane, issuer, browser] = await Promise.all([startControlPlane(), startIssuer(), launchBrowser()]);
  const roles = ["viewer", "proposer"].map((role) => binding(role, role, { kind: "User", name: `${issuer.url}#${role}` }, "todo-dev"));
  await plane.apply(microserviceCrd, namespace("todo-dev"), ...clusterRoles([microserviceCrd.metadata.name]), ...roles);
  await plane.apply(microservice("web"));
});
afterAll(() => Promise.all([browser?.close(), issuer?.stop(), plane?.stop()]));

async function startPortal(settings = {}) {
  const signIn = { SLIPWAY_OIDC_ISSUER: issuer.url, SLIPWAY_OIDC_CLIENT_ID: "portal", SLIPWAY_SESSION_SECRET: "s".repeat(32) };
  const { url } = await serveForTest({ ...signIn, SLIPWAY_TOKEN_ISSUERS: `${issuer.url}#*`, KUBECONFIG: plane.kubeconfig, ...settings });
  return async function pageAs(role: string) {
    const token = await issuer.sign({ sub: role, aud: "slipway", exp: Math.floor(Date.now() / 1000) + 3600 });
    const context = await browser.newContext({ baseURL: url, extraHTTPHeaders: { authorization: `Bearer ${token}` } });
    onTestFinished(() => context.close());
    return context.newPage();
  };
}

function withServer(server: string) {
  const kubeconfig = parse(readFileSync(plane.kubeconfig, "utf8"));
  kubeconfig.clusters[0].cluster.server = server;
  return `${scratch({ kubeconfig: stringify(kubeconfig) })}/kubeconfig`;
}

test("only someone who may propose is offered a new service", async () => {
  const pageAs = await startPortal();
  for (const [role, buttons] of Object.entries({ proposer: 1, viewer: 0 })) {
    const page = await pageAs(role);
    const offeredAt = (path: string) => page.goto(path).then(() => page.getByRole("link", { name: "New service" }).count());
    await expect.poll(() => offeredAt("/")).toBe(buttons);
    await see(page.getByRole("link", { name: /^web in default/ })).toBeVisible();
    for (const path of ["/catalog", "/catalog/Microservice"]) await expect.poll(() => offeredAt(path), { message: path }).toBe(buttons);
  }
});

test("while reviews are slow, a new service is offered only once it is known to be allowed", async () => {
  const link = await relayTo(plane.url);
  const pageAs = await startPortal({ KUBECONFIG: withServer(link.url) });
  const [proposer, viewer] = [await pageAs("proposer"), await pageAs("viewer")];
  link.freeze();
  for (const page of [proposer, viewer]) {
    await page.goto("/catalog");
    await see(page.getByRole("link", { name: "Fields" })).toBeVisible();
    expect(await page.getByRole("link", { name: "New service" }).count()).toBe(0);
  }
  link.cut();
  link.restore();
  await see(proposer.getByRole("link", { name: "New service" })).toBeVisible();
  expect(await viewer.getByRole("link", { name: "New service" }).count()).toBe(0);
});

test("the form offers only the environments and namespaces where one may propose, though another cluster is down", async () => {
  // It refuses watches at once, and leaves access reviews waiting until it thaws.
  let frozen = true;
  const down = await recordOnLoopback(({ method }, response) => void ((method === "POST" && frozen) || response.writeHead(503).end()));
  const kubeconfig = parse(readFileSync(plane.kubeconfig, "utf8"));
  kubeconfig.clusters.push({ name: "down", cluster: { server: down.url, "insecure-skip-tls-verify": true } });
  kubeconfig.contexts.push({ name: "down", context: { cluster: "down" } });
  const environments = [
    { name: "edge", path: "edge", cluster: "down" },
    { name: "dev", path: "dev", namespaces: ["*-dev"] },
    { name: "prod", path: "prod", namespaces: ["*-prod"] },
  ];
  await plane.apply(namespace("billing-dev"), namespace("todo-prod"));
  const directory = scratch({ kubeconfig: stringify(kubeconfig), "slipway.yaml": stringify({ environments }) });
  const pageAs = await startPortal({ KUBECONFIG: `${directory}/kubeconfig`, SLIPWAY_CONFIG: `${directory}/slipway.yaml` });

  const page = await pageAs("proposer");
  const optionsOf = (label: string) => page.getByLabel(label, { exact: true }).locator("option").allTextContents();
  await expect.poll(() => page.goto("/new").then(() => optionsOf("Namespace"))).toEqual(["todo-dev"]);
  expect(await optionsOf("Environment")).toEqual(["dev"]);
  expect(await page.content()).not.toMatch(/billing-dev|todo-prod/);
  const review = down.requests.findLast(({ method }) => method === "POST")!;
  expect(review.socket.destroyed, "the page waited for the review to time out").toBe(false);
  frozen = false;

  // For someone with no other place, the cluster that is down may be the very one.
  const viewer = await pageAs("viewer");
  await viewer.goto("/new");
  await see(viewer.getByRole("main")).toContainText("the cluster down does not answer access reviews");
});

test("while the API server is down, every page says that permissions cannot be checked, and all recovers", async () => {
  const pageAs = await startPortal();
  const [open, page] = [await pageAs("proposer"), await pageAs("proposer")];
  await open.goto(servicePage);
  await plane.stopApiServer();
  await see(open.getByRole("main")).toContainText("Your permissions cannot be checked");

  for (const [path, text] of Object.entries({
    "/": "No services can be shown now",
    "/changes": "No changes to show",
    "/new": "does not answer access reviews",
    [`${servicePage}/edit`]: "does not answer access reviews",
    [servicePage]: "does not answer access reviews",
  })) {
    await page.goto(path);
    await see(page.getByRole("main"), path).toContainText(text);
    await see(page.getByRole("main"), path).toContainText("Permissions in default cannot be checked");
  }
  expect(await seriousViolations(page)).toEqual([]);

  await plane.startApiServer();
  await see(open.getByRole("main")).not.toContainText("cannot be checked");
  await page.getByRole("button", { name: "Try again" }).click();
  await see(page.getByRole("heading", { level: 1 })).toContainText("web");
}, 240_000);
