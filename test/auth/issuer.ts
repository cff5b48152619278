import { hash, randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { exportJWK, generateKeyPair, type JWTPayload, SignJWT } from "jose";
import { pino } from "pino";
import { createAuth } from "@/lib/auth/auth";
import type { ReviewApis } from "@/lib/auth/contract";
import { readSignInSettings } from "@/lib/config/sign-in-settings";
import { serveOnLoopback } from "../support/loopback";

export const publicUrl = "https://portal.example.com";

/** An Auth, and the lines that it logs. */
export function authFor(issuer: string, variables: Record<string, string> = {}, clusters: ReviewApis = { get: () => undefined }) {
  const secrets = { SLIPWAY_OIDC_CLIENT_SECRET: "client-secret", SLIPWAY_SESSION_SECRET: "s".repeat(32) };
  const signIn = readSignInSettings({ SLIPWAY_OIDC_ISSUER: issuer, SLIPWAY_OIDC_CLIENT_ID: "portal", ...secrets, ...variables });
  const logged: string[] = [];
  const log = pino({}, { write: (line) => logged.push(line) });
  const auth = createAuth({ signIn, publicUrl, clusters, log, auditLog: log });
  return { ...auth, logged, asBearer: (token: string) => auth.authenticate(new Headers({ authorization: `Bearer ${token}` })) };
}

export type Issuer = Awaited<ReturnType<typeof startIssuer>>;

/** An OIDC provider that says whatever a test wants, which a real one will not. The browser test signs in at real Gitea. */
export async function startIssuer() {
  const [keys, otherKeys] = [await generateKeyPair("RS256"), await generateKeyPair("RS256")];
  const grants = new Map<string, { challenge: string; idToken: string; userInfo: object }>();

  function sign(claims: JWTPayload, { forged = false } = {}) {
    const now = Math.floor(Date.now() / 1000);
    const token = new SignJWT({ iss: server.url, sub: "1", iat: now, exp: now + 300, ...claims });
    return token.setProtectedHeader({ alg: "RS256", kid: "only" }).sign((forged ? otherKeys : keys).privateKey);
  }

  const server = await serveOnLoopback(async (request, response) => {
    const answer = (body: object, status = 200) =>
      void response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const { url } = server;
    if (request.url === "/keys") return answer({ keys: [{ ...(await exportJWK(keys.publicKey)), kid: "only" }] });
    if (request.url === "/user") return answer({ sub: "1", ...grants.get(request.headers.authorization!.split(" ")[1]!)!.userInfo });
    if (request.url !== "/token") {
      const endpoints = { authorization_endpoint: `${url}/authorize`, token_endpoint: `${url}/token`, userinfo_endpoint: `${url}/user` };
      return answer({ issuer: url, jwks_uri: `${url}/keys`, ...endpoints });
    }
    const form = new URLSearchParams(await text(request));
    const grant = grants.get(form.get("code")!);
    if (form.get("client_secret") !== "client-secret") return answer({ error: "invalid_client" }, 400);
    if (grant?.challenge !== hash("sha256", form.get("code_verifier")!, "base64url")) return answer({ error: "invalid_grant" }, 400);
    answer({ token_type: "Bearer", access_token: form.get("code"), id_token: grant.idToken });
  });

  return {
    ...server,
    sign,
    /** The user's visit to the provider. Answers the address that they are sent back to. */
    async authorize(location: string, claims: JWTPayload, { forged = false, userInfo = {} } = {}) {
      const asked = Object.fromEntries(new URL(location).searchParams);
      const code = randomUUID();
      const idToken = await sign({ aud: asked.client_id, nonce: asked.nonce, ...claims }, { forged });
      grants.set(code, { challenge: asked.code_challenge!, idToken, userInfo });
      return `${asked.redirect_uri}?${new URLSearchParams({ code, state: asked.state! })}`;
    },
  };
}
