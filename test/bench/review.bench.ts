// Reviews of pull requests that the portal did not open, on real Gitea with its webhooks.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { git } from "@/lib/git/git";
import { remoteEnvironment } from "@/lib/git/remote";
import { toYaml } from "@/lib/manifests/write";
import { image, local, service, setImage, startReplica, type Replica } from "@/test/changes/support";
import { startGitea } from "@/test/support/gitea";
import { serveOnLoopback } from "@/test/support/loopback";
import { millisecondsFor, percentile, report } from "./report";

const services = 10_000;
const openPulls = 200;
const rounds = 7;
const idleMs = 60_000;
const secret = "the benchmark's own secret";

const directory = mkdtempSync(join(tmpdir(), "slipway-bench-"));
const gitea = await startGitea();
const running: { stop(): Promise<void> }[] = [];
const startedAt = Date.now();
const note = (step: string) => console.error(`${Math.round((Date.now() - startedAt) / 1000)} s: ${step}`);

const manifest = (index: number, tag: string) => ({
  [`apps/service-${index}/service.yaml`]: toYaml(service(`service-${index}`, { image: image(tag) })),
});
const kustomization = (index: number, rest = {}) => ({
  [`apps/service-${index}/kustomization.yaml`]: toYaml({ resources: ["service.yaml"], ...rest }),
});
const count = <Item>(length: number, item: (index: number) => Item) => Array.from({ length }, (_, index) => item(index));

async function until(isDone: () => unknown, stepMs = 5) {
  for (const limit = Date.now() + 30 * 60_000; !(await isDone()); await sleep(stepMs))
    if (Date.now() > limit) throw new Error(`Never: ${isDone}`);
}

try {
  const environments = [{ name: "dev", path: "apps/*" }];
  const repository = await gitea.createRepository("services", { "slipway.yaml": toYaml({ environments, reviews: { publish: true } }) });
  const path = `/repos/${repository.repository}`;
  const env = remoteEnvironment({ username: repository.account, password: repository.token });
  await git(directory, ["clone", "--quiet", "--bare", repository.url, "."], { env });

  /** Commits each branch's files on top of main, and pushes them all. */
  async function push(branches: Record<string, Record<string, string>>) {
    const parent = await git(directory, ["rev-parse", "main"]);
    const commits = Object.entries(branches).map(([branch, files]) => {
      const edits = Object.entries(files).map(([file, text]) => `M 100644 inline ${file}\ndata ${text.length}\n${text}\n`);
      return `commit refs/heads/${branch}\ncommitter owner <owner@example.invalid> now\ndata 4\nEdit\nfrom ${parent}\n${edits.join("")}\n`;
    });
    await git(directory, ["fast-import", "--quiet", "--date-format=now"], { input: commits.join("") });
    await git(directory, ["push", "--quiet", "origin", ...Object.keys(branches)], { env, timeoutMs: 600_000 });
  }
  const open = async (head: string) =>
    (await gitea.request<{ number: number }>("POST", `${path}/pulls`, { head, base: "main", title: head })).number;

  await push({
    main: Object.fromEntries(count(services, (index) => Object.entries({ ...manifest(index, "v1"), ...kustomization(index) })).flat()),
  });
  await push(Object.fromEntries(count(openPulls + rounds, (index) => [`edit-${index}`, manifest(index, "v2")])));
  note("pushed");
  const opening = pLimit(3).map(count(openPulls, String), (index) => open(`edit-${index}`));
  const portal = await startReplica(
    gitea,
    repository,
    { SLIPWAY_LOG_LEVEL: "debug", SLIPWAY_WEBHOOK_SECRET: secret },
    { waitsForIndex: false },
  );
  running.push(portal);
  await until(() => portal.portal.repository!.declarations.state().commit, 500);
  note("indexed");
  const ids = await opening;
  note("opened");
  const reviewed = () => portal.lines.flatMap(({ msg, change }) => (msg === "reviewed a pull request" ? [change] : []));
  const commentsWritten = () => portal.proxy.calls.filter((call) => /^POST .*\/comments$/.test(call));
  const progress = setInterval(() => note(`${reviewed().length} reviewed, ${commentsWritten().length} commented`), 60_000).unref();
  await until(() => commentsWritten().length >= openPulls, 500);
  clearInterval(progress);
  note("reviewed");
  // Each comment counts as an update of its pull request, whose reviews and checks are then read again.
  const readsFeedback = (call: string) => /\/(reviews|status)\b/.test(call);
  for (let calls = -1; calls < 0 || calls > 2;) calls = (await callsDuring(portal, 4_000)).filter(readsFeedback).length;

  async function callsDuring({ proxy }: Replica, ms: number) {
    const before = proxy.calls.length;
    await sleep(ms);
    return proxy.calls.slice(before);
  }
  // Before there were external changes, their reviews and checks were not read, so the baseline leaves those calls out.
  const polling = (await callsDuring(portal, idleMs)).filter((call) => !readsFeedback(call)).length;

  const receiver = await serveOnLoopback(async (request, response) => {
    portal.portal.receiveWebhook(new Headers(request.headers as Record<string, string>), await buffer(request));
    response.writeHead(202).end();
  });
  running.push(receiver);
  const config = { url: receiver.url, secret, content_type: "json" };
  await gitea.request("POST", `${path}/hooks`, { type: "gitea", active: true, events: ["push", "pull_request"], config });

  const [submissions, reviews]: number[][] = [[], []];
  for (let round = 0; round < rounds; round++) {
    // Gitea works on after it has answered, and that is not the next measurement's cost.
    await sleep(2_000);
    submissions.push(await millisecondsFor(() => portal.propose(setImage(`service-${services - 1 - round}`, "v2"))));
    await sleep(2_000);
    const id = await open(`edit-${openPulls + round}`);
    // The portal reads the comments again once the forge has stored its own.
    const isPublished = () => portal.proxy.calls.filter((call) => call.includes(`/issues/${id}/comments`)).length >= 3;
    reviews.push(await millisecondsFor(() => until(isPublished)));
    note(`a submission took ${Math.round(submissions.at(-1)!)} ms, and a review ${Math.round(reviews.at(-1)!)} ms`);
  }
  const [review, submission] = [percentile(reviews, 50), percentile(submissions, 50)];
  const size = `${services} services and ${openPulls} open pull requests`;
  const times = `${Math.round(review)} ms against ${Math.round(submission)} ms, medians of ${rounds}`;
  report(`from opening a pull request to its status and comment, over a submission, ${size}`, review / submission, { atMost: 2 }, times);

  await sleep(10_000);
  const withWebhooks = (await callsDuring(portal, idleMs)).length;
  const calls = `${withWebhooks} against ${polling} requests in ${idleMs / 1000} s`;
  report("an idle portal's calls to the forge and to Git with webhooks, over polling", withWebhooks / polling, { atMost: 0.2 }, calls);

  const before = reviewed().length;
  const touched = [0, 1];
  await push({
    main: Object.assign(manifest(services / 2, "v3"), ...touched.map((index) => kustomization(index, { namePrefix: "new-" }))),
  });
  const isCurrent = async () => {
    const { items } = await portal.changes.list(local, { stage: "in-review", limit: 500 });
    return items.every(({ external, proof }) => !external || proof?.state === "holds");
  };
  await until(async () => reviewed().length >= before + touched.length && (await isCurrent()), 500);
  const others = reviewed()
    .slice(before)
    .filter((id) => !touched.some((index) => ids[index] === id));
  report("untouched pull requests rendered again after a commit to main", others.length, { atMost: 0 }, `${touched.length} were touched`);
} finally {
  for (const part of running.reverse()) await part.stop();
  await gitea.stop();
  rmSync(directory, { recursive: true, force: true });
}
