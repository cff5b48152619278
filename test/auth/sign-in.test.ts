import { hash } from "node:crypto";
import fc from "fast-check";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { safeReturnTo } from "@/lib/model/return-to";
import { authFor, type Issuer, publicUrl, startIssuer } from "./issuer";

let issuer: Issuer;
beforeAll(async () => void (issuer = await startIssuer()));
afterAll(() => issuer.stop());
afterEach(() => void vi.useRealTimers());

const owner = { email: "owner@example.com", name: "Owner", groups: ["todo-team"] };
const guids = (count: number) =>
  Array.from({ length: count }, (_, index) => hash("md5", String(index)).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"));

/** Keeps cookies as a browser does, which includes dropping one that is too large. */
function browserAt(variables: Record<string, string> = {}) {
  const auth = authFor(issuer.url, variables);
  const cookies = new Map<string, string>();
  const headers = () => new Headers({ host: "portal.example.com", cookie: [...cookies].map((pair) => pair.join("=")).join("; ") });

  async function visit(step: "signIn" | "callback" | "signOut", address: string) {
    const response = await auth[step](new Request(new URL(address, publicUrl), { headers: headers() }));
    for (const line of response.headers.getSetCookie().filter(({ length }) => length <= 4096)) {
      expect(line).toMatch(/^__Host-.*; Path=\/; HttpOnly; Secure; SameSite=Lax$/);
      const [name, value] = line.split(/[=;]/) as [string, string];
      if (line.includes("Max-Age=0;")) cookies.delete(name);
      else cookies.set(name, value);
    }
    return response.headers.get("location")!;
  }
  const begin = (returnTo = "/") => visit("signIn", `/auth/sign-in?${new URLSearchParams({ returnTo })}`);
  const signIn = async (claims: Record<string, unknown>, options = {}) =>
    visit("callback", await issuer.authorize(await begin(), claims, options));
  return { auth, cookies, headers, visit, begin, signIn, user: () => auth.authenticate(headers()) };
}

test("a visitor signs in, returns to their page, is known to another replica, and signs out", async () => {
  const browser = browserAt({ SLIPWAY_OIDC_LOGIN_CLAIM: "preferred_username" });
  expect(await browser.user()).toBeUndefined();
  const back = await issuer.authorize(await browser.begin("/new?kind=Database"), { ...owner, preferred_username: "octo" });
  expect(await browser.visit("callback", back)).toBe("/new?kind=Database");
  const user = {
    name: "oidc:owner@example.com",
    groups: ["oidc:todo-team"],
    displayName: "Owner",
    email: "owner@example.com",
    login: "octo",
  };
  expect(await authFor(issuer.url).authenticate(browser.headers())).toEqual(user);
  expect(await browser.visit("callback", back)).toBe("/");
  expect(await browser.visit("signOut", "/auth/sign-out")).toBe("/auth/signed-out");
  expect([...browser.cookies.keys()]).toEqual(["__Host-slipway-signed-out.0"]);
  expect(browser.auth.logged.map((line) => JSON.parse(line))).toMatchObject([{ verb: "sign-in", user: user.name }, { verb: "sign-out" }]);
});

test("signing out ends that session for open streams too, and the browser is not signed in again unasked", async () => {
  const browser = browserAt();
  await browser.signIn(owner);
  const otherDevice = browser.headers();
  await browser.signIn(owner);
  const [ofStream, told] = [browser.headers(), [] as string[]];
  browser.auth.subscribeToSignOuts((name) => told.push(name));
  expect(await browser.auth.authenticate(ofStream)).toBeDefined();

  await browser.visit("signOut", "/auth/sign-out");
  expect([await browser.auth.authenticate(ofStream), told]).toEqual([undefined, ["oidc:owner@example.com"]]);
  expect(await browser.auth.authenticate(otherDevice)).toBeDefined();
  expect(browser.auth.entryPath(browser.headers(), "/changes")).toBe("/auth/signed-out?returnTo=%2Fchanges");
  await browser.signIn(owner);
  expect(await browser.user()).toBeDefined();
  expect(browser.auth.entryPath(browser.headers(), "/")).toBe("/auth/sign-in");
});

test("a session ends on time, even one that was just used", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const browser = browserAt({ SLIPWAY_SESSION_HOURS: "1" });
  await browser.signIn(owner);
  vi.setSystemTime(Date.now() + 3_598_000);
  expect(await browser.user()).toBeDefined();
  vi.setSystemTime(Date.now() + 2_000);
  expect(await browser.user()).toBeUndefined();
});

test("a cookie that is altered, sealed with another secret, or meant for an attempt is no session", async () => {
  const browser = browserAt();
  await browser.signIn(owner);
  expect(await authFor(issuer.url, { SLIPWAY_SESSION_SECRET: "t".repeat(32) }).authenticate(browser.headers())).toBeUndefined();
  const [[name, sealed]] = [...browser.cookies] as [[string, string]];
  await browser.begin();
  const attempt = [...browser.cookies.values()].at(-1)!;
  for (const value of [
    sealed.replace(/\.(.)([^.]+\.[^.]+)$/, (_, first, rest) => `.${first === "A" ? "B" : "A"}${rest}`),
    attempt,
    "junk",
  ]) {
    browser.cookies.set(name, value);
    expect(await browser.user()).toBeUndefined();
  }
});

test.each([
  ["a forged ID token", owner, { forged: true }, "provider"],
  ["an expired ID token", { ...owner, exp: 1 }, {}, "provider"],
  ["another client's ID token", { ...owner, aud: "other" }, {}, "provider"],
  ["another attempt's ID token", { ...owner, nonce: "other" }, {}, "provider"],
  ["an unverified address", { ...owner, email_verified: false }, {}, "unverified-email"],
  ["no name", { groups: [] }, {}, "no-name"],
  ["groups that the provider left out", { email: owner.email, _claim_names: { groups: "src1" } }, {}, "too-many-groups"],
  ["more groups than cookies hold", { ...owner, groups: guids(1000) }, {}, "too-many-groups"],
])("%s gives no session, a page that says why, and a log without secrets", async (_case, claims, options, failure) => {
  const browser = browserAt();
  expect(await browser.signIn(claims, options)).toContain(`/auth/signed-out?failure=${failure}&`);
  expect(browser.cookies.size).toBe(0);
  expect(browser.auth.logged).toEqual([expect.not.stringMatching(/eyJ|client-secret/)]);
});

test("a sign-in begun in one browser cannot be finished in another", async () => {
  const [first, second] = [browserAt(), browserAt()];
  await second.begin();
  expect(await second.visit("callback", await issuer.authorize(await first.begin(), owner))).toContain("failure=expired");
  expect(await second.user()).toBeUndefined();
});

test("a denial, a wrong client secret and a provider that is down are told apart", async () => {
  const browser = browserAt({ SLIPWAY_OIDC_CLIENT_SECRET: "stale" });
  const state = new URL(await browser.begin()).searchParams.get("state");
  expect(await browser.visit("callback", `/auth/callback?error=access_denied&state=${state}`)).toContain("failure=denied");
  expect(await browser.signIn(owner)).toContain("failure=settings");
  expect(browser.auth.logged.at(-1)).toContain("invalid_client");
  const stopped = await startIssuer();
  await stopped.stop();
  const lost = browserAt({ SLIPWAY_OIDC_ISSUER: stopped.url });
  expect(await lost.begin("/changes")).toBe("/auth/signed-out?failure=provider&returnTo=%2Fchanges");
  expect(lost.auth.logged[0]).toContain("ECONNREFUSED");
});

test("several tabs sign in at once, and abandoned attempts do not pile up", async () => {
  const browser = browserAt();
  const locations = [];
  for (let tab = 0; tab < 12; tab++) locations.push(await browser.begin(`/changes/${tab}`));
  expect(browser.cookies.size).toBe(5);
  for (const tab of [9, 11])
    expect(await browser.visit("callback", await issuer.authorize(locations[tab]!, owner))).toBe(`/changes/${tab}`);
});

test("a sign-in begun at another address moves to the public one, once", async () => {
  const { signIn } = authFor(issuer.url);
  const from = async (address: string) =>
    (await signIn(new Request(address, { headers: { host: "inner:3000" } }))).headers.get("location")!;
  const moved = await from("http://inner:3000/auth/sign-in?returnTo=/changes");
  expect(moved).toBe(`${publicUrl}/auth/sign-in?returnTo=%2Fchanges&moved=1`);
  expect(await from(moved)).toContain(`${issuer.url}/authorize`);
});

test("hundreds of groups fit, and a later, smaller session leaves none of them behind", async () => {
  const browser = browserAt();
  await browser.signIn({ ...owner, groups: guids(400) });
  expect((await browser.user())?.groups).toEqual(
    guids(400)
      .map((group) => `oidc:${group}`)
      .sort(),
  );
  await browser.signIn(owner);
  expect(browser.cookies.size).toBe(1);
  expect((await browser.user())?.groups).toEqual(["oidc:todo-team"]);
});

test("thousands of groups are narrowed to those that matter", async () => {
  const browser = browserAt({ SLIPWAY_OIDC_GROUPS: "acme:*, /teams/*" });
  await browser.signIn({ ...owner, groups: [...guids(5000), "acme:todo", "/teams/a/b", "other:todo"] });
  expect((await browser.user())?.groups).toEqual(["oidc:/teams/a/b", "oidc:acme:todo"]);
});

test("claims may be nested, single, or only in the user info", async () => {
  const browser = browserAt({ SLIPWAY_OIDC_GROUPS_CLAIM: "realm.roles", SLIPWAY_OIDC_GROUPS_PREFIX: "team:" });
  await browser.signIn({}, { userInfo: { email: owner.email, realm: { roles: "todo" } } });
  expect(await browser.user()).toMatchObject({ name: "oidc:owner@example.com", groups: ["team:todo"] });
});

test("without prefixes, a provider still cannot hand out Kubernetes' own names", async () => {
  const browser = browserAt({ SLIPWAY_OIDC_USERNAME_PREFIX: "-", SLIPWAY_OIDC_GROUPS_PREFIX: "-" });
  expect(await browser.signIn({ email: "system:kube-scheduler" })).toContain("failure=no-name");
  await browser.signIn({ ...owner, groups: ["system:masters", "todo-team"] });
  expect(await browser.user()).toMatchObject({ name: "owner@example.com", groups: ["todo-team"] });
});

test("whatever is asked, the way back stays on the portal", () => {
  const piece = fc.constantFrom("/", "\\", "\t", "\r\n", ".", "..", "%2f", "%2e", "@", ":", "?", "#", " ", "https:", "other.example", "é");
  const stays = fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
    const path = safeReturnTo(`/${pieces.join("")}`);
    expect(new URL(path, publicUrl).origin).toBe(publicUrl);
    expect(path).toMatch(/^\/[!-~]*$/);
  });
  fc.assert(stays, { seed: 7, numRuns: 3000 });
  expect(["https://other.example/", "/auth/sign-in", null].map(safeReturnTo)).toEqual(["/", "/", "/"]);
});
