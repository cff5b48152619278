import { hash, randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { exportJWK, generateKeyPair, type GenerateKeyPairResult, type JWTPayload, jwtVerify, SignJWT } from "jose";
import { pino } from "pino";
import { createAuth } from "@/lib/auth/auth";
import type { ReviewApis } from "@/lib/auth/contract";
import { readSignInSettings } from "@/lib/config/sign-in-settings";
import { serveOnLoopback } from "../support/loopback";

export const publicUrl = "https://portal.example.com";

export const clientVariables = (issuer: string) => ({
  SLIPWAY_OIDC_ISSUER: issuer,
  SLIPWAY_OIDC_CLIENT_ID: "portal",
  SLIPWAY_OIDC_CLIENT_SECRET: "client-secret",
  SLIPWAY_SESSION_SECRET: "s".repeat(32),
});

/** An Auth, and the lines that it logs. */
export function authFor(
  issuer: string,
  variables: Record<string, string> = {},
  clusters: ReviewApis = { get: () => undefined },
  timeoutSeconds?: number,
) {
  const signIn = readSignInSettings({ ...clientVariables(issuer), ...variables });
  const logged: string[] = [];
  const log = pino({}, { write: (line) => logged.push(line) });
  const auth = createAuth({ signIn, publicUrl, clusters, log, auditLog: log, timeoutSeconds });
  return { ...auth, logged, asBearer: (token: string) => auth.authenticate(new Headers({ authorization: `Bearer ${token}` })) };
}

export type Issuer = Awaited<ReturnType<typeof startIssuer>>;

export interface IssuerOptions {
  /** Its public address, if something stands in front of it. */
  url?: string;
  /** The scopes that it lists. It then refuses any other. */
  scopes?: string[];
  claims?: string[];
  /** The ways of client authentication that it lists, and the one that this client is registered for. */
  methods?: string[] | null;
  method?: string;
}

/** RSA keys are slow to make, so all issuers share them. */
let keyPairs: Promise<[GenerateKeyPairResult, GenerateKeyPairResult]> | undefined;

async function clientAuthOf({ headers }: IncomingMessage, form: URLSearchParams): Promise<[method: string, isRight: boolean]> {
  const assertion = form.get("client_assertion");
  if (assertion) return ["client_secret_jwt", await jwtVerify(assertion, Buffer.from("client-secret")).then(Boolean, () => false)];
  if (headers.authorization)
    return ["client_secret_basic", decodeURIComponent(atob(headers.authorization.slice(6))) === "portal:client-secret"];
  return ["client_secret_post", form.get("client_secret") === "client-secret"];
}

/** An OIDC provider that says whatever a test wants, which a real one will not. The browser test signs in at real Gitea. */
export async function startIssuer(options: IssuerOptions = {}) {
  const { scopes, method = "client_secret_post", methods = [method] } = options;
  const [keys, otherKeys] = await (keyPairs ??= Promise.all([generateKeyPair("RS256"), generateKeyPair("RS256")]));
  const grants = new Map<string, { challenge: string; idToken: string; userInfo: object }>();
  const faults = new Map<string, "fails" | "hangs">();
  const [scopesAsked, methodsTried]: string[][] = [[], []];
  /** The claims of the next browsers to arrive, or the error that each is sent back with. */
  const visitors: JWTPayload[] = [];

  function sign(claims: JWTPayload, { forged = false } = {}) {
    const now = Math.floor(Date.now() / 1000);
    const token = new SignJWT({ iss: options.url ?? server.url, sub: "1", iat: now, exp: now + 300, ...claims });
    return token.setProtectedHeader({ alg: "RS256", kid: "only" }).sign((forged ? otherKeys : keys).privateKey);
  }

  /** The user's visit to the provider. Answers the address that they are sent back to. */
  async function authorize(location: string, claims: JWTPayload, { forged = false, userInfo = {} } = {}) {
    const asked = Object.fromEntries(new URL(location).searchParams);
    const back = (answer: Record<string, string>) => `${asked.redirect_uri}?${new URLSearchParams({ ...answer, state: asked.state! })}`;
    scopesAsked.push(asked.scope!);
    const unknown = asked.scope!.split(" ").filter((scope) => scopes && !scopes.includes(scope));
    if (unknown.length > 0) return back({ error: "invalid_scope", error_description: `Invalid scopes: ${unknown}` });
    if (claims.error) return back({ error: String(claims.error) });
    const code = randomUUID();
    const idToken = await sign({ aud: asked.client_id, nonce: asked.nonce, ...claims }, { forged });
    grants.set(code, { challenge: asked.code_challenge!, idToken, userInfo });
    return back({ code });
  }

  const server = await serveOnLoopback(async (request, response) => {
    const answer = (body: object, status = 200) =>
      void response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const url = options.url ?? server.url;
    const fault = faults.get(request.url!);
    if (fault) return void (fault === "fails" && response.writeHead(502).end("<html>Bad gateway</html>"));
    if (request.url!.startsWith("/authorize?"))
      return void response.writeHead(302, { location: await authorize(url + request.url, visitors.shift() ?? {}) }).end();
    if (request.url === "/keys") return answer({ keys: [{ ...(await exportJWK(keys.publicKey)), kid: "only" }] });
    if (request.url === "/user") return answer({ sub: "1", ...grants.get(request.headers.authorization!.split(" ")[1]!)!.userInfo });
    if (request.url !== "/token") {
      const endpoints = { authorization_endpoint: `${url}/authorize`, token_endpoint: `${url}/token`, userinfo_endpoint: `${url}/user` };
      const listed = {
        scopes_supported: scopes,
        claims_supported: options.claims,
        token_endpoint_auth_methods_supported: methods ?? undefined,
      };
      return answer({ issuer: url, jwks_uri: `${url}/keys`, ...endpoints, ...listed });
    }
    const form = new URLSearchParams(await text(request));
    const [used, isRight] = await clientAuthOf(request, form);
    methodsTried.push(used);
    if (used !== method || !isRight) {
      if (used === "client_secret_basic") response.setHeader("www-authenticate", 'Basic realm="issuer"');
      return answer({ error: "invalid_client" }, used === "client_secret_basic" ? 401 : 400);
    }
    const grant = grants.get(form.get("code")!);
    if (grant?.challenge !== hash("sha256", form.get("code_verifier")!, "base64url")) return answer({ error: "invalid_grant" }, 400);
    answer({ token_type: "Bearer", access_token: form.get("code"), id_token: grant.idToken });
  });

  return { ...server, sign, authorize, faults, visitors, scopesAsked, methodsTried };
}
