// Today's portal, with no cluster, on a repository that an earlier release's portal wrote.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect as expectInPage, type Browser } from "@playwright/test";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { releases } from "../compatibility/releases";
import { restoreRepository } from "../compatibility/restore";
import { launchBrowser } from "../support/browser";
import { startOwnGitea, type TestGitea } from "../support/gitea";
import { serveCluster } from "../support/serve-cluster";

const see = expectInPage.configure({ timeout: 60_000 });
let gitea: TestGitea, browser: Browser;
beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser?.close());

describe.each(releases)("on a repository of $name", (release) => {
  const changes = release.data("changes.json");
  const withStage = (stage: string) => changes.filter(({ shown }) => shown.stage === stage);
  let directory: string, repositoryName: string, portal: Awaited<ReturnType<typeof serveCluster>>;

  beforeAll(async () => {
    [directory, gitea] = [mkdtempSync(join(tmpdir(), "slipway-release-")), await startOwnGitea()];
    const { repository, url, token } = await restoreRepository(gitea, release, mkdtempSync(join(directory, "git-")));
    repositoryName = repository;
    writeFileSync(join(directory, "no-cluster"), "");
    const variables = { SLIPWAY_REPOSITORY: url, SLIPWAY_FORGE: "gitea", SLIPWAY_FORGE_TOKEN: token };
    portal = await serveCluster(join(directory, "no-cluster"), directory, variables);
  });
  afterAll(async () => {
    await portal?.stop();
    await gitea?.stop();
    rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  });

  const get = async (path: string) => (await fetch(portal.url + path)).json();
  async function submit(request: object) {
    const response = await fetch(`${portal.url}/api/changes`, { method: "POST", body: JSON.stringify(request) });
    return { status: response.status, body: await response.json() };
  }

  test.for(changes)("change $shown.id ($shown.action, $shown.stage) opens whole", async ({ shown, steps, pull }) => {
    const change = () => get(`/api/changes/${shown.id}`);
    // Only an outcome comment stores a cause. For other changes, the portal words it afresh.
    const { cause, ...recorded } = shown;
    const outcome = pull.mergeCommit && { mergeCommit: pull.mergeCommit, ...(cause && { cause }) };
    await expect.poll(change).toMatchObject({ ...recorded, ...outcome });
    const { timeline } = await change();
    // Reviews and checks are the forge's own data, and are not restored.
    const { reviews, checks, ...stored } = steps;
    expect(Object.fromEntries(timeline.map(({ step, state }) => [step, state]))).toMatchObject(stored);
  });

  test("an open change keeps its lock: the same request finds it, and another is refused", async () => {
    for (const { request, shown } of withStage("in-review")) {
      expect(await submit(request)).toMatchObject({ status: 200, body: { id: shown.id } });
      const { environment, target } = shown;
      const other =
        shown.action === "create"
          ? { ...request, resource: { ...request.resource, spec: { ...request.resource.spec, port: 9999 } } }
          : { action: "update", environment, target, patch: { metadata: { labels: { rival: "yes" } } } };
      expect(await submit(other)).toMatchObject({ status: 409, body: { code: "change-open", change: { id: shown.id } } });
    }
    expect(await get("/api/changes")).toMatchObject({ total: changes.length });
  });

  test("links to its pages, with their query parameters, show what they did", async () => {
    const page = await browser.newPage({ baseURL: portal.url });
    onTestFinished(() => page.close());
    const database = "Database.platform.example.io";
    const resource = "{apiVersion: platform.example.io/v1alpha1, kind: Database, metadata: {name: linked}}";
    const links: [path: string, shown: RegExp, hidden?: RegExp][] = [
      ["/?q=todo-api", /todo-api in dev:/, /todo-db in dev:\s*Unknown/],
      ["/?kind=Database", /todo-db in dev:\s*Unknown/, /todo-api in dev:/],
      ["/?namespace=elsewhere", /Services/, /todo-api in dev:/],
      ["/?owner=nobody", /Services/, /todo-api in dev:/],
      ["/?health=failed", /Services/, /todo-api in dev:/],
      ["/?environment=prod", /todo-api in prod:/, /todo-api in dev:/],
      ["/changes?stage=failed", /todo-api/, /orders/],
      ["/changes?environment=prod", /Promote web/, /orders/],
      ["/changes?cursor=2", /orders/, /todo-api/],
      [`/catalog/${database}?version=v1alpha1&field=spec.backups`, /retentionDays/, /storageGiB/],
      [`/catalog/${database}?q=storage`, /storageGiB/, /highAvailability/],
      [`/new?kind=${database}&version=v1alpha1&preset=Production&spec.storageGiB=77`, /(?=.*highAvailability: true).*storageGiB: 77/s],
      [`/new?kind=${database}&version=v9`, /v9 is not/],
      [`/new?${new URLSearchParams({ resource })}`, /kind: Database.*name: linked/s],
      ["/resources/dev/Microservice.platform.example.io/todo-dev/todo-api?action=rollback", /Roll back todo-api in dev/],
    ];
    for (const [path, shown, hidden] of links) {
      await page.goto(path);
      await see(page.getByRole("main"), path).toContainText(shown, { useInnerText: true });
      if (hidden) await see(page.getByRole("main"), path).not.toContainText(hidden, { useInnerText: true });
    }
  });

  test("an open change can be withdrawn and proposed again, and another is followed through its merge", async () => {
    const [first, second] = withStage("in-review");
    const withdrawn = await fetch(`${portal.url}/api/changes/${first.shown.id}`, { method: "DELETE" });
    expect(await withdrawn.json()).toMatchObject({ stage: "declined" });
    expect(await submit(first.request)).toMatchObject({ status: 201, body: { id: changes.length + 1 } });

    const mergeCommit = await gitea.merge(repositoryName, second.shown.id);
    await expect.poll(() => get(`/api/changes/${second.shown.id}`)).toMatchObject({ stage: "merged", mergeCommit });
  });

  test("no outcome comment was rewritten or added", async () => {
    for (const { pull } of changes.filter(({ pull }) => pull.mergeCommit)) {
      const comments = await gitea.request<{ body: string }[]>("GET", `/repos/${repositoryName}/issues/${pull.number}/comments`);
      expect(comments.map(({ body }) => body)).toEqual(pull.comments);
    }
  });
});
