import { LRUCache } from "lru-cache";
import * as oidc from "openid-client";
import { clientAuthMethods, type ClientAuthMethod, type SignInSettings } from "@/lib/config/sign-in-settings";
import { fetchOutside } from "@/lib/network/fetch";
import { claimAt, type Claims, SignInError } from "./claims";

/** The values that a cookie keeps from the start of a sign-in until its callback. */
export type SignInAttempt = Record<"state" | "nonce" | "verifier", string>;

/** A client for the identity provider, which uses the authorization code flow with PKCE. */
export interface Provider {
  metadata(): Promise<oidc.ServerMetadata>;
  begin(): Promise<{ url: string; attempt: SignInAttempt }>;
  /** Takes the query string of the callback request. */
  finish(query: string, attempt: SignInAttempt): Promise<Claims>;
  /** Redeems a code that does not exist. Throws only if the provider refuses the client rather than the code. */
  tryClient(): Promise<void>;
}

const defaultTimeoutSeconds = 10;
const clientAuths = {
  client_secret_post: oidc.ClientSecretPost,
  client_secret_basic: oidc.ClientSecretBasic,
  client_secret_jwt: oidc.ClientSecretJwt,
  none: oidc.None,
};
type Method = keyof typeof clientAuths;

/** Fetches an issuer's OIDC configuration. Plain http is allowed here because the settings accept it only on loopback. */
export function discover(
  issuer: string,
  clientId: string,
  clientAuth?: oidc.ClientAuth,
  timeout = defaultTimeoutSeconds,
): Promise<oidc.Configuration> {
  const execute = [oidc.enableNonRepudiationChecks, ...(issuer.startsWith("http:") ? [oidc.allowInsecureRequests] : [])];
  const options = { timeout, execute, [oidc.customFetch]: fetchOutside as oidc.CustomFetch };
  return oidc.discovery(new URL(issuer), clientId, undefined, clientAuth, options);
}

/** `groups` is no standard scope, and Entra ID, Google and Keycloak refuse a sign-in that asks for a scope that they do not know. */
export function scopesFor({ scopes }: SignInSettings, { scopes_supported: listed }: oidc.ServerMetadata): string[] {
  return scopes ?? ["openid", "profile", "email", ...((listed?.includes("groups") ?? true) ? ["groups"] : [])];
}

/**
 * The ways to send the secret, in the order to try them. A provider lists what any of its clients may use, but may hold each client to
 * one. The body comes first, because several providers decode Basic authentication wrongly.
 */
function methodsFor({ clientSecret, clientAuthMethod }: SignInSettings, server: oidc.ServerMetadata): Method[] {
  if (!clientSecret) return ["none"];
  if (clientAuthMethod) return [clientAuthMethod];
  const listed = server.token_endpoint_auth_methods_supported;
  // With no list, the standard's default is Basic authentication.
  const unlisted: ClientAuthMethod[] = ["client_secret_basic", "client_secret_post"];
  return listed ? clientAuthMethods.filter((method) => listed.includes(method)) : unlisted;
}

function refusesClient(error: unknown): boolean {
  if (error instanceof oidc.WWWAuthenticateChallengeError) return error.status === 401;
  return error instanceof oidc.ResponseBodyError && (error.status === 401 || error.error === "invalid_client");
}

function checkCallback(query: URLSearchParams): void {
  const [error, description] = [query.get("error"), query.get("error_description")?.slice(0, 300)];
  if (error === "access_denied") throw new SignInError("denied", `The provider denied access${description ? `: ${description}` : "."}`);
  if (error && ["invalid_scope", "invalid_client", "unauthorized_client", "invalid_request", "unsupported_response_type"].includes(error)) {
    throw new SignInError("settings", `The provider refused the portal's request: ${[error, description].filter(Boolean).join(": ")}`);
  }
}

export function createProvider(settings: SignInSettings, redirectUri: string, timeoutSeconds?: number): Provider {
  const { issuer, clientId, clientSecret } = settings;
  const fetchMethod = (method: Method): Promise<oidc.Configuration> =>
    discover(issuer, clientId, clientAuths[method](clientSecret), timeoutSeconds);
  const configurations = new LRUCache<Method, oidc.Configuration>({ max: 4, ttl: 10 * 60_000, fetchMethod });
  const metadata = async (): Promise<oidc.ServerMetadata> => (await configurations.forceFetch("none")).serverMetadata();
  let accepted: Method | undefined;

  /** A provider checks the client before it spends the code, so the same code can be sent again in another way. */
  async function asClient<Result>(request: (configuration: oidc.Configuration) => Promise<Result>): Promise<Result> {
    const methods = methodsFor(settings, await metadata()).sort((one, other) => Number(other === accepted) - Number(one === accepted));
    const refusals: string[] = [];
    for (const method of methods) {
      try {
        const result = await request(await configurations.forceFetch(method));
        accepted = method;
        return result;
      } catch (error) {
        if (!refusesClient(error)) throw error;
        refusals.push(`${method}: ${(error as oidc.ResponseBodyError).error ?? "HTTP 401"}`);
      }
    }
    const why = refusals.join(", ") || "it lists no method that uses a secret";
    throw new SignInError("settings", `The provider does not accept the client ${clientId} with its secret (${why}).`);
  }

  return {
    metadata,

    async begin() {
      const attempt = { state: oidc.randomState(), nonce: oidc.randomNonce(), verifier: oidc.randomPKCECodeVerifier() };
      const configuration = await configurations.forceFetch("none");
      const url = oidc.buildAuthorizationUrl(configuration, {
        redirect_uri: redirectUri,
        scope: scopesFor(settings, configuration.serverMetadata()).join(" "),
        state: attempt.state,
        nonce: attempt.nonce,
        code_challenge: await oidc.calculatePKCECodeChallenge(attempt.verifier),
        code_challenge_method: "S256",
      });
      return { url: url.href, attempt };
    },

    async finish(query, { state, nonce, verifier }) {
      checkCallback(new URLSearchParams(query));
      const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      const tokens = await asClient((configuration) => oidc.authorizationCodeGrant(configuration, new URL(redirectUri + query), checks));
      const claims = tokens.claims()!;
      const complete = [settings.usernameClaim, settings.groupsClaim].every((name) => claimAt(claims, name) !== undefined);
      const configuration = await configurations.forceFetch("none");
      if (complete || !configuration.serverMetadata().userinfo_endpoint) return claims;
      // Some providers leave claims out of the ID token, and give them only at the user info endpoint.
      return { ...(await oidc.fetchUserInfo(configuration, tokens.access_token, claims.sub)), ...claims };
    },

    async tryClient() {
      const parameters = { code: oidc.randomState(), redirect_uri: redirectUri, code_verifier: oidc.randomPKCECodeVerifier() };
      await asClient((configuration) => oidc.genericGrantRequest(configuration, "authorization_code", parameters)).catch(
        (error: unknown) => (error instanceof oidc.ResponseBodyError ? undefined : Promise.reject(error)),
      );
    },
  };
}

/** Describes an error for the log, leaving out the tokens and responses that the library attaches to it. */
export function describeFailure(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const { error: code, error_description } = error as { error?: string; error_description?: string };
  return [error.message, code, error_description, error.cause instanceof Error && describeFailure(error.cause)].filter(Boolean).join(": ");
}
