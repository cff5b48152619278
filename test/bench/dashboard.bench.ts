// The built portal with 10,000 Microservices in a real API server, and a directory for each in Gitea.
// Baselines: a bare watch, one viewer, and a portal with 100 services.
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { get as getSecurely } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { parse } from "yaml";
import { git } from "@/lib/git/git";
import { remoteEnvironment } from "@/lib/git/remote";
import { toYaml } from "@/lib/manifests/write";
import { resourcePath } from "@/lib/model/links";
import { waitFor } from "@/lib/sandbox/processes";
import { binding, clusterRoles } from "@/lib/sandbox/roles";
import { startIssuer } from "../auth/issuer";
import { microserviceCrd, namespace, startControlPlane, type TestControlPlane } from "../support/control-plane";
import { bareRepository } from "../support/git-repository";
import { startGitea } from "../support/gitea";
import { microservices, reportHealth, service, servicePath } from "../support/live";
import { serveCluster } from "../support/serve-cluster";
import { millisecondsFor, percentile, report } from "./report";

const [services, teams, viewers, writesPerSecond, seconds] = [10_000, 10, 200, 50, 20];
const directory = mkdtempSync(join(tmpdir(), "slipway-bench-"));
const cleanups: (() => unknown)[] = [() => rmSync(directory, { recursive: true, force: true })];
const placeOf = (index: number) => [`team-${index % teams}`, `app-${String(index).padStart(5, "0")}`] as const;
const rounded = (value: number) => Number(value.toPrecision(3));

const gitea = await startGitea();
cleanups.push(gitea.stop);

/** Answers the variables that connect a portal to the repository. */
async function declareServices(count: number) {
  const files = { "slipway.yaml": toYaml({ environments: [{ name: "dev", path: "apps/*" }] }) };
  for (let index = 0; index < count; index++) {
    const [team, name] = placeOf(index);
    files[`apps/${name}/kustomization.yaml`] = toYaml({ resources: ["service.yaml"] });
    files[`apps/${name}/service.yaml`] = toYaml(service(team, name, { owner: team }));
  }
  const local = await bareRepository(mkdtempSync(join(directory, "git-")));
  await local.commit(files);
  const { url, account, token } = await gitea.createRepository(`services-${count}`, {});
  await git(local.gitDir, ["push", "--quiet", "--force", url, "main"], { env: remoteEnvironment({ username: account, password: token }) });
  return { SLIPWAY_REPOSITORY: url, SLIPWAY_FORGE: "gitea", SLIPWAY_FORGE_TOKEN: token };
}

async function startWorld(count: number) {
  const plane = await startControlPlane();
  cleanups.push(plane.stop);
  await plane.apply(microserviceCrd, ...Array.from({ length: teams }, (_, index) => namespace(placeOf(index)[0])));
  await pLimit(32).map(
    Array.from({ length: count }, (_, index) => placeOf(index)),
    async ([team, name]) => {
      await plane.request("POST", servicePath(team), service(team, name, { owner: team }));
      await reportHealth(plane, team, name, "ready");
    },
  );
  return servePortal({ plane, count, variables: await declareServices(count), headersOf: () => ({}) });
}

interface Setting {
  plane: TestControlPlane;
  count: number;
  variables: Record<string, string>;
  headersOf(viewer: number): Record<string, string>;
}
type World = Awaited<ReturnType<typeof servePortal>>;

async function servePortal(setting: Setting) {
  const portal = await serveCluster(setting.plane.kubeconfig, mkdtempSync(join(directory, "portal-")), setting.variables);
  cleanups.push(portal.stop);
  const read = async (path: string) => (await fetch(`${portal.url}/api${path}`, { headers: setting.headersOf(teams - 1) })).json();
  const [team, name] = placeOf(setting.count - 1);
  await waitFor("the first list", async () => (await read(`/resources?limit=1&owner=${team}`)).total === setting.count / teams);
  const last = resourcePath({ environment: "dev", group: "platform.example.io", kind: "Microservice", namespace: team, name });
  await waitFor("the Git index", async () => (await read(last)).declared);
  return { ...setting, portal };
}

/** Each viewer is a user of their own, who may see one team's namespace, so no two share an access review. */
async function withSignIn(world: World) {
  const issuer = await startIssuer();
  cleanups.push(issuer.stop);
  const users = Array.from({ length: viewers }, (_, viewer) => `viewer-${viewer}`);
  const bindings = users.map((user, viewer) =>
    binding(user, "viewer", { kind: "User", name: `${issuer.url}#${user}` }, placeOf(viewer)[0]),
  );
  await world.plane.apply(...clusterRoles([microserviceCrd.metadata.name]), ...bindings);
  const tokens = await Promise.all(users.map((sub) => issuer.sign({ sub, aud: "slipway", exp: Math.floor(Date.now() / 1000) + 3600 })));
  const signIn = { SLIPWAY_OIDC_ISSUER: issuer.url, SLIPWAY_OIDC_CLIENT_ID: "portal", SLIPWAY_SESSION_SECRET: "s".repeat(32) };
  const variables = { ...world.variables, ...signIn, SLIPWAY_TOKEN_ISSUERS: `${issuer.url}#*` };
  return servePortal({ ...world, variables, headersOf: (viewer) => ({ authorization: `Bearer ${tokens[viewer]}` }) });
}

/** When each write was sent, by the number that it carries in its message. */
const sentAt: number[] = [];
let staleEvents = 0;

function write({ plane, count }: World) {
  const id = sentAt.push(performance.now()) - 1;
  // 37 shares no factor with the counts, so writes go round the services and the teams.
  return reportHealth(plane, ...placeOf((id * 37) % count), id % 3 ? "progressing" : "failed", { message: `write ${id}.` });
}

async function writeSteadily(world: World, duration: number) {
  const [start, writes] = [performance.now(), [] as Promise<unknown>[]];
  for (let index = 0; index < duration * writesPerSecond; index++) {
    await sleep(Math.max(0, start + (index * 1000) / writesPerSecond - performance.now()));
    writes.push(write(world));
  }
  await Promise.all(writes);
  await sleep(2000);
}

/** Notes how long each write after this moment takes to show up in the response, which is read the same way for portal and watch. */
async function listen(request: ReturnType<typeof get>, delays: number[], { awaitData = true } = {}) {
  const [response] = (await once(request, "response")) as [IncomingMessage];
  if (response.statusCode !== 200) throw new Error(`${request.path} answered ${response.statusCode}.`);
  const [firstId, seen] = [sentAt.length, new Set<number>()];
  const lines = createInterface(response).on("error", () => {});
  await new Promise<void>((resolve) => {
    if (!awaitData) resolve();
    lines.on("line", (line) => {
      const now = performance.now();
      if (line.startsWith("data:")) resolve();
      if (line.includes('"stale":true')) staleEvents++;
      for (const [, id] of line.matchAll(/"write (\d+)\."/g)) {
        if (Number(id) >= firstId && !seen.has(Number(id))) delays.push(now - sentAt[Number(id)]);
        seen.add(Number(id));
      }
    });
  });
  return () => request.destroy();
}

async function watchBare({ plane }: World, delays: number[]) {
  const { clusters, users } = parse(readFileSync(plane.kubeconfig, "utf8"));
  const path = `/apis/${microservices.apiVersion}/microservices`;
  const { metadata } = await plane.request("GET", `${path}?limit=1`);
  const options = {
    ca: atob(clusters[0].cluster["certificate-authority-data"]),
    headers: { authorization: `Bearer ${users[0].user.token}` },
  };
  return listen(getSecurely(`${plane.url}${path}?watch=true&resourceVersion=${metadata.resourceVersion}`, options), delays, {
    awaitData: false,
  });
}

/** As the API server counts them. The portal renews each watch now and then, so the most of a few readings is taken. */
async function upstreamWatches({ plane }: World) {
  const readings = [];
  for (let reading = 0; reading < 3; reading++) {
    const metrics = await plane.request<string>("GET", "/metrics");
    const counts = [...metrics.matchAll(/^apiserver_longrunning_requests\{.*verb="WATCH".*\} (\d+)$/gm)];
    readings.push(counts.reduce((sum, [, count]) => sum + Number(count), 0));
    await sleep(300);
  }
  return Math.max(...readings);
}

async function comparePages(large: World, small: World) {
  const search = (round: number) => `q=${placeOf(round)[1]}`;
  const paths = {
    "first page": () => "/",
    "search page": (round: number) => `/?${search(round)}`,
    "first page of /api/overview": () => "/api/overview",
    "search of /api/overview": (round: number) => `/api/overview?${search(round)}`,
    "first page of /api/resources": () => "/api/resources",
    "search of /api/resources": (round: number) => `/api/resources?${search(round)}`,
  };
  for (const [name, pathFor] of Object.entries(paths)) {
    const times = new Map([large, small].map((world) => [world, [] as number[]]));
    for (let round = 0; round < 40; round++) {
      for (const [world, samples] of times) {
        // A write before each request, so that none is answered from what the last one computed.
        await write(world);
        await sleep(10);
        const took = await millisecondsFor(async () => {
          const response = await fetch(world.portal.url + pathFor(round));
          if (!(await response.text()).includes("app-0")) throw new Error(`${pathFor(round)} shows no service.`);
        });
        if (round >= 10) samples.push(took);
      }
    }
    const [slow, fast] = [...times.values()].map((samples) => percentile(samples, 50));
    report(`${name}, times as long as with 100 services`, slow / fast, { atMost: 2 }, `${rounded(slow)} ms against ${rounded(fast)} ms`);
  }
}

async function underViewers(world: World, route: string, duration: number) {
  const [bare, viewed] = [[] as number[], [] as number[]];
  const open = (viewer: number) =>
    listen(get(`${world.portal.url}${route}?owner=${placeOf(viewer)[0]}`, { agent: false, headers: world.headersOf(viewer) }), viewed);
  const closers = [await watchBare(world, bare), await open(0)];
  const withOne = await upstreamWatches(world);
  closers.push(...(await Promise.all(Array.from({ length: viewers - 1 }, (_, index) => open(index + 1)))));
  const withAll = await upstreamWatches(world);
  const cpuSeconds = async () =>
    Number(/^process_cpu_seconds_total (.+)$/m.exec(await (await fetch(`${world.portal.url}/metrics`)).text())![1]);
  const cpuBefore = await cpuSeconds();
  await writeSteadily(world, duration);
  const cores = ((await cpuSeconds()) - cpuBefore) / duration;
  for (const close of closers) close();
  report(
    `upstream watches added by ${viewers - 1} more viewers of ${route}`,
    withAll - withOne,
    { atMost: 0 },
    `the portal used ${rounded(cores)} cores`,
  );
  return { bare, viewed };
}

async function measureStreams(world: World) {
  const { bare, viewed } = await underViewers(world, "/api/stream", seconds);
  const [ours, baseline] = [percentile(viewed, 95), percentile(bare, 95)];
  report("share of writes that reached each viewer", viewed.length / viewers / (seconds * writesPerSecond), { atLeast: 1 / teams });
  report(
    "p95 from write to viewer, ms over a bare watch",
    ours - baseline,
    { atMost: 50 },
    `${rounded(ours)} ms against ${rounded(baseline)} ms`,
  );

  await underViewers(world, "/api/overview/stream", seconds / 2);
  report("events that said stale, with the cluster up throughout", staleEvents, { atMost: 0 });
  const peakKb = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${world.portal.pid}/status`, "utf8"))![1]);
  report("the portal's peak memory, MB", (peakKb * 1024) / 1e6, { atMost: 400 });
}

try {
  const large = await startWorld(services);
  const small = await startWorld(100);
  await comparePages(large, small);
  await Promise.all([small.portal.stop(), small.plane.stop()]);
  await measureStreams(large);
  await large.portal.stop();

  console.log("With sign-in:");
  await measureStreams(await withSignIn(large));
} finally {
  for (const cleanup of cleanups.toReversed()) await cleanup();
}
