import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { type GitHubDouble, startGitHub } from "../support/github/double";
import { serveOnLoopback } from "../support/loopback";
import { scratch } from "../support/scratch";
import { forgeFor } from "./sites";

let github: GitHubDouble;
let branches = 0;
beforeAll(async () => void (github = await startGitHub()));
afterAll(() => github.stop());
beforeEach(() => void (github.calls.length = github.faults.length = 0));
afterEach(() => void vi.useRealTimers());

function pushed() {
  const branch = `slipway/change-${++branches}`;
  github.repository.commit(branch, { "service.yaml": branch });
  return { branch, base: "main", title: "Change", body: "", reviewers: [], labels: [] };
}

function passMinutes(minutes: number) {
  if (!vi.isFakeTimers()) vi.useFakeTimers({ toFake: ["Date"] });
  vi.setSystemTime(Date.now() + minutes * 60_000);
}

const statusesOf = (request: RegExp) => github.calls.filter((call) => request.test(call.request)).map(({ status }) => status);

test("the double notices a request that GitHub's description does not allow", async () => {
  const headers = { authorization: "token portal-token", "x-github-api-version": "2022-11-28" };
  await fetch(`${github.api}/repos/platform/gitops/pulls?limit=50`, { headers });
  await fetch(`${github.api}/repos/platform/gitops/pulls`, {
    method: "POST",
    headers,
    body: JSON.stringify({ head: "a", base: "b", reviewers: [] }),
  });
  expect(github.violations.splice(0)).toEqual([
    expect.stringContaining("no parameter limit"),
    expect.stringContaining("additionalProperty"),
  ]);
});

test("an unchanged list is read by its ETag, and a changed one afresh", async () => {
  const outcomes: string[] = [];
  const forge = forgeFor(github.variables, { onCall: (outcome) => outcomes.push(outcome) });
  const { pull } = await forge.ensurePull(pushed());
  const first = await forge.listPulls({ page: 1 });
  expect(await forge.listPulls({ page: 1 })).toEqual(first);
  await forge.editPull(pull.number, { title: "Edited" });
  expect((await forge.listPulls({ page: 1 })).pulls[0]?.title).toBe("Edited");
  expect(statusesOf(/^GET .*\/pulls$/)).toEqual([200, 304, 200]);
  expect(outcomes.filter((outcome) => outcome !== "ok")).toEqual(["not-modified"]);
});

test("a pull request from a fork is not the portal's, whoever opened it", async () => {
  const forge = forgeFor(github.variables);
  const proposal = pushed();
  expect((await forge.ensurePull({ ...proposal, branch: `fork:${proposal.branch}` })).pull.ours).toBe(false);
});

test("a dismissed review counts as none, and a renewed request as awaited", async () => {
  const forge = forgeFor(github.variables);
  const { number } = (await forge.ensurePull(pushed())).pull;
  for (const [login, state] of [
    ["first", "APPROVED"],
    ["first", "DISMISSED"],
    ["second", "APPROVED"],
  ])
    github.review(number, login!, state!);
  github.pulls[number - 1]!.awaited.push("second");
  expect(await forge.reviews(number)).toEqual([{ reviewer: "second", state: "awaited" }]);
});

test("check runs count beside statuses, and statuses still show without the permission for runs", async () => {
  const forge = forgeFor(github.variables);
  const conclusions = { running: null, skipped: "skipped", late: "timed_out" };
  github.checkRuns.set(
    "abc",
    Object.entries(conclusions).map(([name, conclusion]) => ({ name, conclusion, status: conclusion ? "completed" : "queued" })),
  );
  github.statuses.set("abc", [{ context: "build", state: "success" }]);
  const states = async () => (await forge.checks("abc")).map(({ name, state }) => `${name} ${state}`);
  expect(await states()).toEqual(["running pending", "skipped passed", "late failed", "build passed"]);
  github.faults.push({ on: /check-runs/, status: 403, message: "Resource not accessible by personal access token" });
  expect(await states()).toEqual(["Checks outside GitHub Actions unknown", "build passed"]);
});

describe("a rate limit", () => {
  const noon = Date.UTC(2020, 0, 1, 12);
  const spent = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(noon / 1000 + 599), date: new Date(noon).toUTCString() };

  test.each([
    ["429 with retry-after", { status: 429, headers: { "retry-after": "45" } }, 45, "45 seconds"],
    ["403 with retry-after, which beats the reset time", { status: 403, headers: { ...spent, "retry-after": "120" } }, 120, "2 minutes"],
    ["403 with a spent quota, timed by GitHub's clock", { status: 403, headers: spent }, 600, "10 minutes"],
    ["403 with only a message", { status: 403, message: "You have exceeded a secondary rate limit." }, 60, "60 seconds"],
  ])("given as %s is told to the user and waited out in silence", async (_form, fault, seconds, words) => {
    passMinutes(0);
    const forge = forgeFor(github.variables);
    const proposal = pushed();
    github.faults.push({ on: /^POST/, ...fault });
    const limited = { code: "rate-limited", message: expect.stringContaining(words), facts: { retryAfterSeconds: seconds } };
    await expect(forge.ensurePull(proposal)).rejects.toMatchObject(limited);
    const sent = github.calls.length;
    await expect(forge.listPulls({ page: 1 })).rejects.toMatchObject(limited);
    expect(github.calls).toHaveLength(sent);
    passMinutes(seconds / 60);
    expect((await forge.ensurePull(proposal)).created).toBe(true);
  });

  test("with no stated wait doubles while it lasts", async () => {
    const forge = forgeFor(github.variables);
    for (const seconds of [60, 120, 240]) {
      passMinutes(5);
      github.faults.push({ on: /./, status: 429 });
      await expect(forge.describe()).rejects.toMatchObject({ facts: { retryAfterSeconds: seconds } });
    }
  });

  test("of a second is sat out", async () => {
    github.faults.push({ on: /^POST/, status: 429, headers: { "retry-after": "1" } });
    expect((await forgeFor(github.variables).ensurePull(pushed())).created).toBe(true);
    expect(statusesOf(/^POST/)).toEqual([429, 201]);
  });

  test("is not confused with a missing permission, which is named", async () => {
    const headers = { "x-accepted-github-permissions": "pull_requests=write", "x-ratelimit-remaining": "4999" };
    github.faults.push({ on: /^POST/, status: 403, headers, message: "Resource not accessible" });
    const refusal = { code: "misconfigured", facts: { remedy: expect.stringContaining("pull_requests=write") } };
    await expect(forgeFor(github.variables).ensurePull(pushed())).rejects.toMatchObject(refusal);
  });

  test("is kept clear of by queueing writes, and a long queue is refused with its wait", async () => {
    const forge = forgeFor(github.variables, { writeGapMs: 20 });
    const { number } = (await forge.ensurePull(pushed())).pull;
    const results = await Promise.allSettled(Array.from({ length: 40 }, (_, index) => forge.putComment(number, String(index))));
    const written = (await forge.comments(number)).map(({ body }) => Number(body));
    expect(written).toEqual(results.flatMap(({ status }, index) => (status === "fulfilled" ? [index] : [])));
    expect(results.at(-1)).toMatchObject({ reason: { code: "rate-limited", facts: { retryAfterSeconds: 1 } } });
  });
});

describe("in an outage", () => {
  test("a read is tried twice", async () => {
    const forge = forgeFor(github.variables);
    github.faults.push({ on: /pulls$/, status: 502 });
    await forge.listPulls({ page: 1 });
    github.faults.push({ on: /pulls$/, status: 502 }, { on: /pulls$/, status: 503 });
    await expect(forge.listPulls({ page: 1 })).rejects.toMatchObject({ code: "unavailable" });
    expect(statusesOf(/pulls$/)).toEqual([502, 200, 502, 503]);
  });

  test("a pull request whose answer was lost is found, not opened again", async () => {
    github.faults.push({ on: /^POST/, status: 504, afterEffect: true });
    const proposal = pushed();
    expect(await forgeFor(github.variables).ensurePull(proposal)).toMatchObject({ created: true, pull: { branch: proposal.branch } });
    expect(statusesOf(/^POST/)).toEqual([504]);
  });

  test("a call that hangs is given up", async () => {
    github.faults.push({ on: /./ });
    await expect(forgeFor(github.variables, { timeoutMs: 200 }).describe()).rejects.toMatchObject({ code: "unavailable" });
  });
});

test("GitHub's own reason for refusing a pull request is passed on", async () => {
  github.repository.git("branch", "same", "main");
  const refusal = { code: "refused", message: "GitHub refused to open the pull request: No commits between main and same." };
  await expect(forgeFor(github.variables).ensurePull({ ...pushed(), branch: "same" })).rejects.toMatchObject(refusal);
});

test("an address that is not a forge's API is named as the mistake", async () => {
  const site = await serveOnLoopback((_request, response) => response.end("<html>Sign in</html>"));
  const failure = await forgeFor({ ...github.variables, SLIPWAY_FORGE_API: site.url })
    .describe()
    .catch((error) => error);
  await site.stop();
  expect(failure).toMatchObject({ code: "misconfigured", facts: { remedy: expect.stringContaining("SLIPWAY_FORGE_API") } });
});

describe("an App", () => {
  test("shares one token among callers, and renews it well before it expires", async () => {
    const forge = forgeFor({ ...github.appVariables, SLIPWAY_GITHUB_APP_INSTALLATION_ID: "7" });
    const [first] = await Promise.all([forge.gitCredentials(), forge.gitCredentials(), forge.listPulls({ page: 1 })]);
    passMinutes(45);
    expect(await forge.gitCredentials()).toEqual(first);
    passMinutes(6);
    expect(await forge.gitCredentials()).not.toEqual(first);
    passMinutes(20);
    await forge.listPulls({ page: 1 });
    expect(statusesOf(/installation/)).toEqual([201, 201]);
    expect(statusesOf(/./)).not.toContain(401);
  });

  test("replaces a token that was revoked, for git too", async () => {
    const forge = forgeFor(github.appVariables);
    const revoked = await forge.gitCredentials();
    github.revoke(revoked.password);
    expect((await forge.ensurePull(pushed())).pull.ours).toBe(true);
    expect(await forge.gitCredentials()).not.toEqual(revoked);
  });

  test("reads a key that was saved on Windows, and says so when the file is no key", async () => {
    const key = readFileSync(github.appVariables.SLIPWAY_GITHUB_APP_PRIVATE_KEY_FILE, "utf8");
    const folder = scratch({ windows: `\uFEFF${key.replaceAll("\n", "\r\n")}\r\n`, cut: key.slice(0, 200) });
    const withKey = (file: string) => forgeFor({ ...github.appVariables, SLIPWAY_GITHUB_APP_PRIVATE_KEY_FILE: join(folder, file) });
    expect((await withKey("windows").describe()).account).toBe("slipway-app[bot]");
    expect(() => withKey("cut")).toThrow("is not a private key");
    expect(() => withKey("absent")).toThrow("cannot be read");
  });
});
