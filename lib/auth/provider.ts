import { LRUCache } from "lru-cache";
import * as oidc from "openid-client";
import type { SignInSettings } from "@/lib/config/sign-in-settings";
import { claimAt, type Claims, SignInError } from "./claims";

/** The values that a cookie keeps from the start of a sign-in until its callback. */
export type SignInAttempt = Record<"state" | "nonce" | "verifier", string>;

/** A client for the identity provider, which uses the authorization code flow with PKCE. */
export interface Provider {
  begin(): Promise<{ url: string; attempt: SignInAttempt }>;
  /** Takes the query string of the callback request. */
  finish(query: string, attempt: SignInAttempt): Promise<Claims>;
}

/** Fetches an issuer's OIDC configuration. Plain http is allowed here because the settings accept it only on loopback. */
export function discover(issuer: string, clientId: string, clientAuth?: oidc.ClientAuth): Promise<oidc.Configuration> {
  const execute = [oidc.enableNonRepudiationChecks, ...(issuer.startsWith("http:") ? [oidc.allowInsecureRequests] : [])];
  return oidc.discovery(new URL(issuer), clientId, undefined, clientAuth, { timeout: 10, execute });
}

/** Sends the client secret in the body if the provider supports that, because several providers decode Basic authentication wrongly. */
function secretAuth(secret: string): oidc.ClientAuth {
  return (server, ...request) => {
    const inBody = server.token_endpoint_auth_methods_supported?.includes("client_secret_post") ?? true;
    return (inBody ? oidc.ClientSecretPost(secret) : oidc.ClientSecretBasic(secret))(server, ...request);
  };
}

export function createProvider(settings: SignInSettings, redirectUri: string): Provider {
  const clientAuth = settings.clientSecret ? secretAuth(settings.clientSecret) : oidc.None();
  const fetchMethod = (issuer: string): Promise<oidc.Configuration> => discover(issuer, settings.clientId, clientAuth);
  const configurations = new LRUCache<string, oidc.Configuration>({ max: 1, ttl: 10 * 60_000, fetchMethod });

  return {
    async begin() {
      const attempt = { state: oidc.randomState(), nonce: oidc.randomNonce(), verifier: oidc.randomPKCECodeVerifier() };
      const url = oidc.buildAuthorizationUrl(await configurations.forceFetch(settings.issuer), {
        redirect_uri: redirectUri,
        scope: settings.scopes.join(" "),
        state: attempt.state,
        nonce: attempt.nonce,
        code_challenge: await oidc.calculatePKCECodeChallenge(attempt.verifier),
        code_challenge_method: "S256",
      });
      return { url: url.href, attempt };
    },

    async finish(query, { state, nonce, verifier }) {
      if (new URLSearchParams(query).get("error") === "access_denied") throw new SignInError("denied", "The provider denied access.");
      const configuration = await configurations.forceFetch(settings.issuer);
      const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      const tokens = await oidc.authorizationCodeGrant(configuration, new URL(redirectUri + query), checks);
      const claims = tokens.claims()!;
      const complete = [settings.usernameClaim, settings.groupsClaim].every((name) => claimAt(claims, name) !== undefined);
      if (complete || !configuration.serverMetadata().userinfo_endpoint) return claims;
      // Some providers leave claims out of the ID token, and give them only at the user info endpoint.
      return { ...(await oidc.fetchUserInfo(configuration, tokens.access_token, claims.sub)), ...claims };
    },
  };
}

/** Describes an error for the log, leaving out the tokens and responses that the library attaches to it. */
export function describeFailure(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const { error: code, error_description } = error as { error?: string; error_description?: string };
  return [error.message, code, error_description, error.cause instanceof Error && describeFailure(error.cause)].filter(Boolean).join(": ");
}
