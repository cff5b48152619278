// Providers differ in the scopes that they know and in how a client proves itself. Each here refuses what its documentation says it does.
import { expect, onTestFinished, test } from "vitest";
import { checkSignIn } from "@/lib/cli/doctor/sign-in";
import { authFor, clientVariables, publicUrl, startIssuer, type IssuerOptions } from "./issuer";

const standard = ["openid", "profile", "email"];
const both = ["client_secret_basic", "client_secret_post"];

async function providerWith(options: IssuerOptions, variables: Record<string, string> = {}, timeoutSeconds?: number) {
  const issuer = await startIssuer(options);
  onTestFinished(issuer.stop);
  const auth = authFor(issuer.url, variables, undefined, timeoutSeconds);

  /** Resolves to the failure that the page is told, or to the user's groups. */
  async function signIn() {
    const cookies: string[] = [];
    const headers = () => new Headers({ host: new URL(publicUrl).host, cookie: cookies.join("; ") });
    async function visit(step: "signIn" | "callback", address: string) {
      const response = await auth[step](new Request(address, { headers: headers() }));
      cookies.push(...response.headers.getSetCookie().map((line) => line.split(";")[0]!));
      return new URL(response.headers.get("location")!, publicUrl);
    }
    let at = await visit("signIn", `${publicUrl}/auth/sign-in`);
    if (at.origin === issuer.url)
      at = await visit("callback", await issuer.authorize(at.href, { email: "owner@example.com" }, { userInfo: { groups: ["todo"] } }));
    return at.searchParams.get("failure") ?? (await auth.authenticate(headers()))?.groups;
  }

  async function doctor() {
    const checks = await checkSignIn({ ...clientVariables(issuer.url), ...variables });
    return checks.filter(({ state }) => state !== "ok").map(({ state, message, items = [] }) => [state, message, ...items].join(" "));
  }
  return { issuer, signIn, doctor, logged: auth.logged };
}

test.each<[string, IssuerOptions, string]>([
  ["refuses the scope groups, as Entra ID, Google and Keycloak do", { scopes: standard }, "openid profile email"],
  ["lists the scope groups, as Dex and Okta do", { scopes: [...standard, "groups"] }, "openid profile email groups"],
  ["lists no scopes", {}, "openid profile email groups"],
])("a provider that %s signs people in with no setting", async (_case, options, scope) => {
  const { issuer, signIn } = await providerWith(options);
  expect([await signIn(), issuer.scopesAsked]).toEqual([["oidc:todo"], [scope]]);
});

test("named scopes are sent as they are, and both the page and doctor say when one is unknown", async () => {
  const { signIn, doctor, logged } = await providerWith({ scopes: standard }, { SLIPWAY_OIDC_SCOPES: "email groups" });
  expect([await signIn(), logged]).toEqual(["settings", [expect.stringContaining("invalid_scope: Invalid scopes: groups")]]);
  expect(await doctor()).toEqual([expect.stringMatching(/^warning It does not list these scopes.* groups$/)]);
});

test("doctor warns when a provider offers groups neither as a scope nor as a claim", async () => {
  expect(await (await providerWith({ scopes: standard })).doctor()).toEqual([expect.stringMatching(/^warning .*the claim "groups"/)]);
  expect(await (await providerWith({ scopes: standard, claims: ["groups"] })).doctor()).toEqual([]);
});

test.each<[string, IssuerOptions, string[]]>([
  ["lists only Basic", { methods: ["client_secret_basic"], method: "client_secret_basic" }, ["client_secret_basic"]],
  ["lists only the body", { methods: ["client_secret_post"] }, ["client_secret_post"]],
  ["lists only a signed assertion", { methods: ["client_secret_jwt"], method: "client_secret_jwt" }, ["client_secret_jwt"]],
  ["lists nothing, which means Basic", { methods: null, method: "client_secret_basic" }, ["client_secret_basic"]],
  ["lists both, but holds this client to Basic", { methods: both, method: "client_secret_basic" }, both.toReversed()],
])("a provider that %s gets the secret in that way, and the way is remembered", async (_case, options, tried) => {
  const { issuer, signIn, doctor } = await providerWith(options);
  expect([await signIn(), await signIn()]).toEqual([["oidc:todo"], ["oidc:todo"]]);
  expect(issuer.methodsTried).toEqual([...tried, tried.at(-1)]);
  expect(await doctor()).toEqual([]);
});

test("a named method is the only one tried, whatever the provider lists", async () => {
  const named = { SLIPWAY_OIDC_CLIENT_AUTH_METHOD: "client_secret_basic" };
  const { issuer, signIn } = await providerWith({ methods: ["client_secret_post"], method: "client_secret_basic" }, named);
  expect([await signIn(), issuer.methodsTried]).toEqual([["oidc:todo"], ["client_secret_basic"]]);
});

test.each<[IssuerOptions, string, string]>([
  [{ methods: both }, "hunter2", "client_secret_post: invalid_client, client_secret_basic: HTTP 401"],
  [{ methods: ["private_key_jwt"] }, "client-secret", "it lists no method that uses a secret"],
])("a client that the provider refuses is a problem for doctor (%#)", async (options, SLIPWAY_OIDC_CLIENT_SECRET, cause) => {
  const { signIn, doctor } = await providerWith(options, { SLIPWAY_OIDC_CLIENT_SECRET });
  expect(await signIn()).toBe("settings");
  expect(await doctor()).toEqual([expect.stringMatching(new RegExp(`^problem (?!.*hunter2).*${cause}`))]);
});

const steps = ["/.well-known/openid-configuration", "/token", "/keys", "/user"];

test.each(steps.flatMap((path) => [[path, "fails"] as const, [path, "hangs"] as const]))(
  "when %s %s, there is no session, and the next try works",
  async (path, fault) => {
    const { issuer, signIn, logged } = await providerWith({}, {}, fault === "hangs" ? 1 : undefined);
    issuer.faults.set(path, fault);
    expect(await signIn()).toBe("provider");
    expect(logged).toEqual([expect.stringMatching(fault === "hangs" ? /timed out|timeout/ : /HTTP|unexpected/)]);
    issuer.faults.clear();
    await expect.poll(signIn).toEqual(["oidc:todo"]);
  },
);

test("doctor asks each issuer of pipelines' tokens, and warns of an entry that new GitHub repositories do not match", async () => {
  const [actions, stopped] = [await startIssuer(), await startIssuer()];
  onTestFinished(actions.stop);
  await stopped.stop();
  const SLIPWAY_TOKEN_ISSUERS = `${actions.url}#repo:acme/*, ${actions.url}#repo:beta@7/*, ${stopped.url}#*`;
  expect(await (await providerWith({}, { SLIPWAY_TOKEN_ISSUERS })).doctor()).toEqual([
    expect.stringMatching(/^problem .*does not answer as a token issuer/),
    expect.stringMatching(/^warning .*July 2026.*#repo:acme\/\*$/),
  ]);
});
