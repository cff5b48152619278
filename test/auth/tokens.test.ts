import { SignJWT, UnsecuredJWT } from "jose";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { authFor, type Issuer, startIssuer } from "./issuer";

let issuer: Issuer;
let stranger: Issuer;
beforeAll(async () => void ([issuer, stranger] = [await startIssuer(), await startIssuer()]));
afterAll(() => Promise.all([issuer.stop(), stranger.stop()]));
afterEach(() => void vi.useRealTimers());

const pipeline = { sub: "repo:acme/todo:ref:refs/heads/main", aud: "slipway" };
const trusting = ({ url }: Issuer) => authFor(url, { SLIPWAY_TOKEN_ISSUERS: `${url}#repo:acme/*, ${url}#exact` });
const unsigned = () => ({ ...pipeline, iss: issuer.url, exp: Date.now() / 1000 + 60 });

test("a trusted issuer's token names a pipeline by issuer and subject, with no groups of its own choosing", async () => {
  const user = await trusting(issuer).asBearer(await issuer.sign({ ...pipeline, aud: ["other", "slipway"], groups: ["system:masters"] }));
  expect(user).toEqual({ name: `${issuer.url}#${pipeline.sub}`, groups: [], displayName: pipeline.sub });
});

test.each<[string, () => Promise<string> | string, string]>([
  ["is forged", () => issuer.sign(pipeline, { forged: true }), "not signed by its issuer"],
  ["is unsigned", () => new UnsecuredJWT(unsigned()).encode(), "not signed by its issuer"],
  [
    "is signed with a shared secret",
    () => new SignJWT(unsigned()).setProtectedHeader({ alg: "HS256" }).sign(new Uint8Array(32)),
    "not signed",
  ],
  ["has expired", () => issuer.sign({ ...pipeline, exp: Date.now() / 1000 - 1 }), "has expired"],
  ["never expires", () => issuer.sign({ ...pipeline, exp: undefined }), "lacks"],
  ["is not valid yet", () => issuer.sign({ ...pipeline, nbf: Date.now() / 1000 + 200 }), 'wrong "nbf"'],
  ["is for another audience", () => issuer.sign({ ...pipeline, aud: "slipway-staging" }), 'not for the audience "slipway"'],
  ["is another organization's", () => issuer.sign({ ...pipeline, sub: "repo:acme-fans/todo" }), "does not list"],
  ["only begins like a listed subject", () => issuer.sign({ ...pipeline, sub: "exactly" }), "does not list"],
  ["comes from an unlisted issuer", () => stranger.sign(pipeline), "an issuer that"],
  ["poses as a ServiceAccount", () => stranger.sign({ ...pipeline, sub: "system:serviceaccount:ci:deployer" }), "no cluster"],
  ["is no token", () => "ghp_something", "not a JSON Web Token"],
  ["is empty", () => "", "is empty"],
])("a token that %s is refused", async (_case, token, why) => {
  await expect(trusting(issuer).asBearer(await token())).rejects.toMatchObject({
    code: "unauthenticated",
    message: expect.stringContaining(why),
  });
});

test("a token that was accepted is refused from the moment it expires", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const auth = trusting(issuer);
  const token = await issuer.sign({ ...pipeline, exp: Math.floor(Date.now() / 1000) + 2 });
  expect(await auth.asBearer(token)).toBeDefined();
  vi.setSystemTime(Date.now() + 2000);
  await expect(auth.asBearer(token)).rejects.toThrow("has expired");
});

test("an issuer that is down is an outage, not a refusal", async () => {
  const stopped = await startIssuer();
  await stopped.stop();
  await expect(trusting(stopped).asBearer(await stopped.sign(pipeline))).rejects.toMatchObject({ code: "unavailable" });
});

describe("GitHub Actions' subjects", () => {
  const job = (subject: string, ownerId = "123456") =>
    issuer.sign({ aud: "slipway", sub: `repo:${subject}:ref:refs/heads/main`, repository_owner_id: ownerId, repository_id: "456789" });
  const trustingOnly = (subject: string) => authFor(issuer.url, { SLIPWAY_TOKEN_ISSUERS: `${issuer.url}#${subject}` });

  test.each(["acme/api", "acme@123456/api@456789"])("the documented entry and RoleBinding cover %s", async (subject) => {
    expect(await trustingOnly("repo:acme@123456/*").asBearer(await job(subject))).toMatchObject({
      name: `${issuer.url}#repo:${subject}:ref:refs/heads/main`,
      groups: [`${issuer.url}#repo:acme/api:ref:refs/heads/main`],
    });
  });

  test.each(["acme/api", "acme@999/api@456789"])("a later holder of the owner's name is refused as %s", async (subject) => {
    await expect(trustingOnly("repo:acme@123456/*").asBearer(await job(subject, "999"))).rejects.toThrow("does not list");
  });

  test("an entry without IDs still covers older repositories, and a new one's refusal gives the entry to add", async () => {
    expect(await trustingOnly("repo:acme/*").asBearer(await job("acme/api"))).toBeDefined();
    await expect(trustingOnly("repo:acme/*").asBearer(await job("acme@123456/api@456789"))).rejects.toThrow(
      `(${issuer.url}#repo:acme@123456/* would cover it)`,
    );
  });
});
