import { z } from "zod";
import { commaList, misconfigured, readVariables, type Variables } from "./check";

/** A pipeline's tokens are accepted from this issuer when their subject matches. */
export interface TrustedSubjects {
  issuer: string;
  /** Either the whole subject, or a prefix followed by `*`. */
  subject: string;
}

export const clientAuthMethods = ["client_secret_post", "client_secret_basic", "client_secret_jwt"] as const;
export type ClientAuthMethod = (typeof clientAuthMethods)[number];

export interface SignInSettings {
  issuer: string;
  clientId: string;
  /** A public client has no secret, and is protected by PKCE alone. */
  clientSecret?: string;
  /** How the secret is sent. If it is not named, the provider's discovery document decides. */
  clientAuthMethod?: ClientAuthMethod;
  /** If they are not named, the provider's discovery document decides. */
  scopes?: string[];
  usernameClaim: string;
  usernamePrefix: string;
  groupsClaim: string;
  groupsPrefix: string;
  /** Globs that match the provider's group names. If any are given, other groups are left out of the session. */
  keptGroups: string[];
  /** The claim that holds the user's account on the forge. */
  loginClaim?: string;
  sessionSecret: string;
  sessionSeconds: number;
  trustedTokens: TrustedSubjects[];
  tokenAudience: string;
}

/** Accepts an IPv6 address with or without brackets. */
export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

/** Issuers must use https, because anyone who can alter an issuer's keys in transit can sign in as any user. */
export function isHttpsOrLoopback(address: string): boolean {
  if (!URL.canParse(address)) return false;
  const { protocol, hostname } = new URL(address);
  return protocol === "https:" || (protocol === "http:" && isLoopback(hostname));
}

const issuerUrl = z
  .string()
  .refine(isHttpsOrLoopback, "must be an https URL (http only on loopback)")
  .transform((url) => url.replace(/\/\.well-known\/openid-configuration\/?$/, ""));

// A blank variable counts as unset, so "-" stands for no prefix, as it does for the API server.
const prefix = z
  .string()
  .transform((text) => (text === "-" ? "" : text))
  .default("oidc:");

// The subject is required because a shared issuer, such as GitHub Actions, also signs tokens for other organizations.
const trustedSubjects = z
  .string()
  .regex(/^[^#]+#([^*]+\*?|\*)$/, "write ISSUER#SUBJECT, such as https://token.actions.githubusercontent.com#repo:acme/*")
  .transform((entry) => ({ issuer: entry.slice(0, entry.indexOf("#")), subject: entry.slice(entry.indexOf("#") + 1) }))
  .pipe(z.object({ issuer: issuerUrl, subject: z.string() }));

const variablesSchema = z.object({
  SLIPWAY_OIDC_ISSUER: issuerUrl,
  SLIPWAY_OIDC_CLIENT_ID: z.string("is needed for sign-in"),
  SLIPWAY_OIDC_CLIENT_SECRET: z.string().optional(),
  SLIPWAY_OIDC_CLIENT_AUTH_METHOD: z.enum(clientAuthMethods, `must be one of ${clientAuthMethods.join(", ")}`).optional(),
  SLIPWAY_OIDC_SCOPES: z
    .string()
    .transform((text) => [...new Set(["openid", ...text.split(/[\s,]+/).filter(Boolean)])])
    .optional(),
  SLIPWAY_OIDC_USERNAME_CLAIM: z.string().default("email"),
  SLIPWAY_OIDC_USERNAME_PREFIX: prefix,
  SLIPWAY_OIDC_GROUPS_CLAIM: z.string().default("groups"),
  SLIPWAY_OIDC_GROUPS_PREFIX: prefix,
  SLIPWAY_OIDC_GROUPS: z.string().transform(commaList).default([]),
  SLIPWAY_OIDC_LOGIN_CLAIM: z.string().optional(),
  SLIPWAY_SESSION_SECRET: z
    .string("is needed for sign-in; make one with `openssl rand -base64 32`")
    .min(32, "must have at least 32 characters; make one with `openssl rand -base64 32`"),
  SLIPWAY_SESSION_HOURS: z.coerce.number("must be a number of hours").positive().max(720).default(8),
  SLIPWAY_TOKEN_ISSUERS: z.string().transform(commaList).pipe(z.array(trustedSubjects)).default([]),
  SLIPWAY_TOKEN_AUDIENCE: z.string().default("slipway"),
});

/** Returns undefined if sign-in is not configured. */
export function readSignInSettings(variables: Variables): SignInSettings | undefined {
  if (!variables.SLIPWAY_OIDC_ISSUER?.trim()) {
    // A partial configuration must be an error. Treating it as no sign-in would let everyone do everything.
    const stray = ["SLIPWAY_OIDC_CLIENT_ID", "SLIPWAY_OIDC_CLIENT_SECRET", "SLIPWAY_TOKEN_ISSUERS"].find((name) => variables[name]?.trim());
    if (stray) throw misconfigured(`${stray} is set without SLIPWAY_OIDC_ISSUER.`, "Set both, or neither: see docs/permissions.md.");
    return undefined;
  }
  const given = readVariables(variablesSchema, variables);
  if (given.SLIPWAY_OIDC_CLIENT_AUTH_METHOD && !given.SLIPWAY_OIDC_CLIENT_SECRET) {
    throw misconfigured(
      "SLIPWAY_OIDC_CLIENT_AUTH_METHOD is set without SLIPWAY_OIDC_CLIENT_SECRET.",
      "Set the secret, or unset the method.",
    );
  }
  return {
    issuer: given.SLIPWAY_OIDC_ISSUER,
    clientId: given.SLIPWAY_OIDC_CLIENT_ID,
    clientSecret: given.SLIPWAY_OIDC_CLIENT_SECRET,
    clientAuthMethod: given.SLIPWAY_OIDC_CLIENT_AUTH_METHOD,
    scopes: given.SLIPWAY_OIDC_SCOPES,
    usernameClaim: given.SLIPWAY_OIDC_USERNAME_CLAIM,
    usernamePrefix: given.SLIPWAY_OIDC_USERNAME_PREFIX,
    groupsClaim: given.SLIPWAY_OIDC_GROUPS_CLAIM,
    groupsPrefix: given.SLIPWAY_OIDC_GROUPS_PREFIX,
    keptGroups: given.SLIPWAY_OIDC_GROUPS,
    loginClaim: given.SLIPWAY_OIDC_LOGIN_CLAIM,
    sessionSecret: given.SLIPWAY_SESSION_SECRET,
    sessionSeconds: Math.ceil(given.SLIPWAY_SESSION_HOURS * 3600),
    trustedTokens: given.SLIPWAY_TOKEN_ISSUERS,
    tokenAudience: given.SLIPWAY_TOKEN_AUDIENCE,
  };
}
