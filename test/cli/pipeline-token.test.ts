// GitHub Actions' token service as its toolkit calls it, in front of the portal's real check of tokens.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { followChange } from "@/lib/cli/remote/follow";
import { connectPortal } from "@/lib/cli/remote/portal-client";
import { authFor, startIssuer } from "../auth/issuer";
import { recordOnLoopback } from "../support/loopback";
import { scratch } from "../support/scratch";

afterEach(() => void vi.useRealTimers());

const job = {
  sub: "repo:acme@123456/api@456789:ref:refs/heads/main",
  repository_owner_id: "123456",
  repository_id: "456789",
  job_workflow_ref: "acme/api/.github/workflows/release.yml@refs/heads/main",
};

/** Each request to the portal takes `minutesEach` on the clock. Its change is ready at the fourth. */
async function startPipeline({ minutesEach = 0, audience = "slipway" } = {}) {
  vi.useFakeTimers({ toFake: ["Date"] });
  const issuer = await startIssuer();
  onTestFinished(issuer.stop);
  const failures: number[] = [];
  const actions = await recordOnLoopback(async ({ url, headers }, response) => {
    const query = new URL(url!, actions.url).searchParams;
    const status = failures.shift() ?? (headers.authorization === "Bearer runner" && query.get("api-version") ? 200 : 401);
    response
      .writeHead(status)
      .end(status === 200 ? JSON.stringify({ value: await issuer.sign({ ...job, aud: query.get("audience")! }) }) : "");
  });
  const auth = authFor(issuer.url, { SLIPWAY_TOKEN_ISSUERS: `${issuer.url}#repo:acme@123456/*`, SLIPWAY_TOKEN_AUDIENCE: audience });
  const answers: number[] = [];
  const portal = await recordOnLoopback(async ({ headers }, response) => {
    const refusal = await auth.asBearer(headers.authorization?.slice(7) ?? "").then(
      () => undefined,
      ({ code, message }) => ({ code, detail: message }),
    );
    answers.push(refusal ? 401 : 200);
    vi.setSystemTime(Date.now() + minutesEach * 60_000);
    response.writeHead(answers.at(-1)!, { "content-type": refusal ? "application/problem+json" : "application/json" });
    response.end(JSON.stringify(refusal ?? { stage: answers.length < 4 ? "in-review" : "ready" }));
  });
  const inActions = { ACTIONS_ID_TOKEN_REQUEST_URL: `${actions.url}/idtoken?api-version=2.0`, ACTIONS_ID_TOKEN_REQUEST_TOKEN: "runner" };
  return { issuer, actions, failures, answers, inActions, connect: (variables: object) => connectPortal(portal.url, { ...variables }) };
}

test("a wait outlasts five-minute tokens and an outage of their service, with no token set", async () => {
  const { actions, failures, answers, inActions, connect } = await startPipeline({ minutesEach: 3 });
  failures.push(200, 503);
  expect(await followChange(connect(inActions), 1, 3_600_000)).toEqual({ subject: { stage: "ready" } });
  expect([answers, actions.requests.length]).toEqual([[200, 200, 200, 200], 3]);
});

test("a token that an earlier step fetched is renewed for the same audience", async () => {
  const { issuer, actions, inActions, connect } = await startPipeline({ minutesEach: 6, audience: "staging" });
  const portal = connect({ ...inActions, SLIPWAY_TOKEN: await issuer.sign({ ...job, aud: "staging" }) });
  await portal.call("/");
  expect(actions.requests).toEqual([]);
  await portal.call("/");
  expect(actions.requests.map(({ url }) => url)).toEqual(["/idtoken?api-version=2.0&audience=staging"]);
});

test("another kind of token is never replaced by the job's", async () => {
  const { issuer, actions, inActions, connect } = await startPipeline();
  const SLIPWAY_TOKEN = await issuer.sign({ sub: "deployer", aud: "slipway", exp: 1 });
  await expect(connect({ ...inActions, SLIPWAY_TOKEN }).call("/")).rejects.toThrow("has expired");
  expect(actions.requests).toEqual([]);
});

test("a refused token is replaced once, and the refusal names the settings", async () => {
  const { answers, inActions, connect } = await startPipeline({ audience: "staging" });
  await expect(connect(inActions).call("/")).rejects.toMatchObject({
    facts: { remedy: expect.stringContaining("SLIPWAY_TOKEN_AUDIENCE") },
  });
  expect(answers).toEqual([401, 401]);
  await connect({ ...inActions, SLIPWAY_TOKEN_AUDIENCE: "staging" }).call("/");
});

test("a job without the permission is told which one it needs", async () => {
  const { inActions, connect } = await startPipeline();
  for (const variables of [{ GITHUB_ACTIONS: "true" }, { ...inActions, ACTIONS_ID_TOKEN_REQUEST_TOKEN: "other" }]) {
    await expect(connect(variables).call("/")).rejects.toMatchObject({ facts: { remedy: expect.stringContaining("id-token: write") } });
  }
});

test("a token file is read for each request, as a kubelet rotates it", async () => {
  const { issuer, answers, connect } = await startPipeline({ minutesEach: 6 });
  const SLIPWAY_TOKEN_FILE = join(scratch(), "token");
  const portal = connect({ SLIPWAY_TOKEN_FILE });
  await expect(portal.call("/")).rejects.toThrow("SLIPWAY_TOKEN_FILE cannot be read");
  for (const ending of ["\n", "\r\n"]) {
    writeFileSync(SLIPWAY_TOKEN_FILE, (await issuer.sign({ ...job, aud: "slipway" })) + ending);
    await portal.call("/");
  }
  expect(answers).toEqual([200, 200]);
});
