import { createRemoteJWKSet, customFetch, decodeJwt, errors, type JWTPayload, jwtVerify, type JWTVerifyGetKey } from "jose";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { isHttpsOrLoopback, type SignInSettings } from "@/lib/config/sign-in-settings";
import { PortalError } from "@/lib/model/errors";
import type { Log } from "@/lib/model/runtime";
import type { User } from "@/lib/model/user";
import { fetchOutside } from "@/lib/network/fetch";
import type { Authenticated, ReviewApis } from "./contract";
import { describeFailure, discover } from "./provider";
import { entryFor, isTrusted, withoutIds } from "./subjects";

/** Anyone can send a token, so this limit keeps unauthenticated callers from overloading the API server. */
const maxQueuedReviews = 200;

export function invalidToken(why: string): PortalError {
  return new PortalError("unauthenticated", { message: `The bearer token ${why}.`, remedy: "See docs/permissions.md for how to get one." });
}

/** Verifies a pipeline's bearer token, which must come from a trusted issuer or belong to a ServiceAccount in the current cluster. */
export function createTokenVerifier(settings: SignInSettings, clusters: ReviewApis, log: Log): (token: string) => Promise<Authenticated> {
  const audience = settings.tokenAudience;
  const keys = new LRUCache<string, JWTVerifyGetKey>({ max: 100, ttl: 3_600_000, fetchMethod: keysOf });
  const reviews = pLimit(8);

  function cannotCheck(whom: string, cause: unknown): PortalError {
    log.warn({ cause: describeFailure(cause) }, "a bearer token could not be checked");
    return new PortalError("unavailable", { message: `The token cannot be checked with ${whom}.`, remedy: "Try again in a moment." });
  }

  async function fromIssuer(token: string, issuer: string, subject: string): Promise<User> {
    let claims: JWTPayload;
    try {
      claims = (await jwtVerify(token, await keys.forceFetch(issuer), { issuer, audience, clockTolerance: 30 })).payload;
    } catch (error) {
      if (error instanceof errors.JWTClaimValidationFailed) throw invalidToken(`has a wrong "${error.claim}" claim`);
      const forged = [errors.JWSSignatureVerificationFailed, errors.JWKSNoMatchingKey, errors.JWSInvalid, errors.JOSENotSupported];
      throw forged.some((kind) => error instanceof kind) ? invalidToken("is not signed by its issuer") : cannotCheck(issuer, error);
    }
    if (!isTrusted(settings.trustedTokens, claims)) {
      const entry = entryFor(claims);
      throw invalidToken(`is for "${subject}", which SLIPWAY_TOKEN_ISSUERS does not list${entry ? ` (${entry} would cover it)` : ""}`);
    }
    const byName = withoutIds(claims);
    return { name: `${issuer}#${subject}`, groups: byName ? [`${issuer}#${byName}`] : [], displayName: byName ?? subject };
  }

  async function fromCluster(token: string): Promise<User> {
    const cluster = clusters.get();
    if (!cluster) throw invalidToken("is a ServiceAccount's, and the portal has no cluster to check it with");
    if (reviews.pendingCount >= maxQueuedReviews) {
      throw new PortalError("rate-limited", { message: "Too many tokens are waiting to be checked.", retryAfterSeconds: 1 });
    }
    const user = await reviews(() => cluster.reviewToken(token, audience)).catch((error: unknown) => {
      throw cannotCheck("the cluster", error);
    });
    if (!user) throw invalidToken("is not accepted by the cluster");
    return user;
  }

  return async (token) => {
    // These claims are not verified yet. They are used only to reject a token early and to choose how to verify it.
    const { iss, sub, aud, exp } = claimsOf(token);
    if (typeof iss !== "string" || typeof sub !== "string" || typeof exp !== "number")
      throw invalidToken("lacks an issuer, a subject or an expiry");
    if (exp * 1000 <= Date.now()) throw invalidToken("has expired");
    if (![aud].flat().includes(audience)) throw invalidToken(`is not for the audience "${audience}"`);
    const expiresAt = exp * 1000;
    if (settings.trustedTokens.some(({ issuer }) => issuer === iss)) return { user: await fromIssuer(token, iss, sub), expiresAt };
    if (sub.startsWith("system:serviceaccount:")) return { user: await fromCluster(token), expiresAt };
    throw invalidToken("comes from an issuer that SLIPWAY_TOKEN_ISSUERS does not list");
  };
}

function claimsOf(token: string): JWTPayload {
  try {
    return decodeJwt(token);
  } catch {
    throw invalidToken("is not a JSON Web Token");
  }
}

async function keysOf(issuer: string): Promise<JWTVerifyGetKey> {
  const { jwks_uri = "" } = (await discover(issuer, "slipway")).serverMetadata();
  if (!isHttpsOrLoopback(jwks_uri)) throw new Error(`${issuer} does not publish its keys over https`);
  return createRemoteJWKSet(new URL(jwks_uri), { timeoutDuration: 10_000, [customFetch]: fetchOutside });
}
