// A keystroke's main-thread time and the first load's JavaScript, each beside a bare Next.js page built in the same run.
// HTTPRoute and Application come from the corpus that SLIPWAY_CORPUS names.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Locator, Page } from "@playwright/test";
import { execa } from "execa";
import getPort from "get-port";
import { parse, stringify } from "yaml";
import { packageFile } from "@/lib/config/package-root";
import { waitFor } from "@/lib/sandbox/processes";
import { platformConfigFor } from "@/lib/sandbox/seed";
import { launchBrowser } from "../support/browser";
import { startSandbox } from "../support/sandbox";
import { writeFiles } from "../support/scratch";
import { percentile, report } from "./report";

const keystrokes = 120;
const corpus = process.env.SLIPWAY_CORPUS;
const bareDirectory = packageFile(".next-bare");
const next = execa({ preferLocal: true, cwd: bareDirectory, env: { NEXT_TELEMETRY_DISABLED: "1" } });

const backend = (name: string) => ({ name, port: 8080, weight: 1 });
const rule = (path: string) => ({
  matches: [{ path: { type: "PathPrefix", value: path }, headers: [{ name: "x-env", value: "canary" }] }],
  filters: [{ type: "RequestHeaderModifier", requestHeaderModifier: { add: [{ name: "x-route", value: path }] } }],
  backendRefs: [backend("web"), backend("web-canary")],
});

/** Filled in as a real one would be, with every group open. Typing `breaks` at the end of the field makes the resource invalid. */
const forms = [
  { kind: "Microservice", atMost: 2.5, label: "Port", breaks: "0", spec: { image: "registry.example.com/todo/web:1.0.0", port: 8080 } },
  {
    kind: "HTTPRoute",
    crd: "httproutes.gateway.networking.k8s.io",
    atMost: 5,
    group: "Path",
    label: "Value",
    // Only a CEL rule refuses this.
    breaks: "#",
    spec: { parentRefs: [{ name: "public" }], hostnames: ["todo.example.com"], rules: ["/api", "/static", "/admin"].map(rule) },
  },
  {
    kind: "Application",
    crd: "applications.argoproj.io",
    atMost: 5,
    label: "Limit",
    breaks: "x",
    spec: {
      project: "default",
      destination: { namespace: "todo-dev", name: "in-cluster" },
      source: {
        repoURL: "https://git.example.com/todo.git",
        path: "chart",
        helm: { parameters: [{ name: "replicas", value: "2" }], valuesObject: { a: { b: 1 } } },
      },
      syncPolicy: { automated: { prune: true }, syncOptions: ["CreateNamespace=true"], retry: { limit: 5, backoff: { duration: "5s" } } },
    },
  },
];

async function buildBarePage() {
  writeFiles(bareDirectory, {
    "next.config.mjs": `export default { turbopack: { root: ${JSON.stringify(packageFile())} } };`,
    "app/layout.js": "export default function Layout({ children }) { return <html><body>{children}</body></html>; }",
    "app/page.js": 'export default function Page() { return <input aria-label="Plain" />; }',
  });
  await next`next build`;
}

/** Every script that the page fetches by itself, lazy ones included, until it is ready and has been quiet for a second. */
async function gzippedKilobytes(page: Page, url: string) {
  const sizes: Promise<number>[] = [];
  page.on(
    "response",
    (response) => response.request().resourceType() === "script" && sizes.push(response.body().then((body) => gzipSync(body).length)),
  );
  await page.goto(url);
  await page.locator("form[aria-busy=true]").waitFor({ state: "detached" });
  for (let seen = -1; seen !== sizes.length; await page.waitForTimeout(1000)) seen = sizes.length;
  const total = (await Promise.all(sizes)).reduce((sum, size) => sum + size, 0);
  await page.context().close();
  return total / 1000;
}

/** Presses the key, or takes it back, and gives the main thread's CPU time over all the tasks from a key press to the frame after it: script, style, layout and paint. */
async function typistIn(page: Page, field: Locator, key: string, judged: boolean) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const busyMs = async () =>
    (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")!.value * 1000;
  await field.press("End");
  return async (breaking: boolean) => {
    const before = await busyMs();
    await page.keyboard.press(breaking ? key : "Backspace");
    const expression = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(document.activeElement.ariaInvalid))))";
    const { result } = await session.send("Runtime.evaluate", { expression, awaitPromise: true });
    const spent = (await busyMs()) - before;
    if (judged && result.value !== String(breaking)) throw new Error("The verdict was not on screen in the frame after the keystroke.");
    return spent;
  };
}

await buildBarePage();
const barePort = await getPort({ host: "127.0.0.1" });
const bareUrl = `http://127.0.0.1:${barePort}`;
const bareServer = next({ reject: false })`next start --hostname 127.0.0.1 --port ${barePort}`;
const [sandbox, browser] = await Promise.all([startSandbox(), launchBrowser()]);
const newPage = async () => (await browser.newContext({ baseURL: sandbox.portal, viewport: { width: 1440, height: 900 } })).newPage();

try {
  await waitFor("the bare page", async () => (await fetch(bareUrl)).ok);
  const bare = await gzippedKilobytes(await newPage(), bareUrl);
  for (const [name, path, atMost] of [
    ["Microservice form", "/new?kind=Microservice", 2.2],
    ["dashboard", "/", 1.5],
  ] as const) {
    const size = await gzippedKilobytes(await newPage(), path);
    report(
      `${name}, first-load JavaScript over a bare page's`,
      size / bare,
      { atMost },
      `${size.toFixed(0)} kB and ${bare.toFixed(0)} kB gzipped`,
    );
  }

  const crds = corpus ? forms.flatMap(({ crd }) => crd ?? []) : [];
  const config = parse(platformConfigFor(["todo"]));
  config.kinds.push(...crds.map((crd) => ({ crd })));
  const files = crds.map((crd) => [`crds/${crd}.json`, readFileSync(join(corpus!, "crds", `${crd}.json`))]);
  await sandbox.gitea.commit(sandbox.forge.repository, { "slipway.yaml": stringify(config), ...Object.fromEntries(files) });
  // An open form renders afresh when the catalog changes, which would be counted as a keystroke's work.
  for (const { kind } of forms.filter(({ crd }) => !crd || corpus))
    await waitFor(`${kind} to be on offer`, async () => (await fetch(`${sandbox.portal}/catalog/${kind}`)).ok);

  for (const { kind, crd, atMost, group, label, breaks, spec } of forms) {
    if (crd && !corpus) {
      console.log(`not run ${kind}: set SLIPWAY_CORPUS to a folder that has crds/${crd}.json`);
      continue;
    }
    const [page, plain] = [await newPage(), await newPage()];
    await plain.goto(bareUrl);
    await page.goto(`/new?${new URLSearchParams({ kind, name: "orders", spec: JSON.stringify(spec) })}`);
    await page.locator("form[aria-busy=false]").waitFor();
    const controls = await page.locator("form :is(input, select, textarea)").count();
    const around = group ? page.getByRole("group", { name: group, exact: true }) : page;
    const typists = [
      await typistIn(page, around.getByRole("textbox", { name: label, exact: true }).first(), breaks, true),
      await typistIn(plain, plain.getByLabel("Plain"), "0", false),
    ];
    // The two take turns, so that whatever else the machine does weighs on both.
    const samples: number[][] = [[], []];
    for (let count = 0; count < keystrokes; count++)
      for (const [index, press] of typists.entries()) samples[index].push(await press(count % 2 === 0));
    await Promise.all([page, plain].map((each) => each.context().close()));
    const [p95, baseline] = samples.map((each) => percentile(each, 95));
    const detail = `${p95.toFixed(1)} ms and ${baseline.toFixed(1)} ms; ${controls} controls on screen`;
    report(`${kind}, keystroke to rendered verdict, p95 over a plain input's`, p95 / baseline, { atMost }, detail);
  }
} finally {
  bareServer.kill();
  await Promise.all([browser.close(), sandbox.stop(), bareServer]);
  rmSync(bareDirectory, { recursive: true, force: true });
}
