// Where a pipeline's bearer token comes from. A wait for a review outlasts most tokens, so each request asks for the current one.
import { readFile } from "node:fs/promises";
import { decodeJwt, type JWTPayload } from "jose";
import { z } from "zod";
import { misconfigured, readVariables, type Variables } from "@/lib/config/check";
import { webUrl } from "@/lib/config/settings";
import { explain, PortalError } from "@/lib/model/errors";
import { fetchOutside } from "@/lib/network/fetch";

export interface TokenSource {
  current(signal?: AbortSignal): Promise<string | undefined>;
  /** Forgets a token that the portal refused. Returns true if the next one may differ. */
  discard(): boolean;
  /** What to do when the portal refuses the token. */
  remedy: string;
}

const tokenSchema = z.string().regex(/^[!-~]+$/, "must be the token alone, with no spaces or line breaks inside");
const variablesSchema = z.object({
  SLIPWAY_TOKEN: tokenSchema.optional(),
  SLIPWAY_TOKEN_FILE: z.string().optional(),
  SLIPWAY_TOKEN_AUDIENCE: z.string().optional(),
  ACTIONS_ID_TOKEN_REQUEST_URL: webUrl.optional(),
  ACTIONS_ID_TOKEN_REQUEST_TOKEN: tokenSchema.optional(),
  GITHUB_ACTIONS: z.string().optional(),
});

const renewalMarginMs = 60_000;
const timeoutMs = 20_000;

function claimsOf(token: string | undefined): JWTPayload {
  try {
    return decodeJwt(token ?? "");
  } catch {
    return {};
  }
}

function fromFile(file: string): TokenSource {
  const refuse = (cause: string): never => {
    throw misconfigured(`SLIPWAY_TOKEN_FILE ${cause}.`, "Name a file that holds only the token.");
  };
  return {
    async current() {
      const text = await readFile(file, "utf8").catch((error: unknown) => refuse(`cannot be read (${explain(error)})`));
      return tokenSchema.safeParse(text.trim()).data ?? refuse("does not hold one token");
    },
    discard: () => true,
    remedy: "Check that the token in SLIPWAY_TOKEN_FILE is current and made for this portal.",
  };
}

async function requestFromActions(url: URL, requestToken: string, signal?: AbortSignal): Promise<string> {
  const deadline = AbortSignal.timeout(timeoutMs);
  const unavailable = (cause: string): PortalError =>
    new PortalError("unavailable", { message: `GitHub Actions gave no token (${cause}).`, remedy: "Try again shortly." });
  const response = await fetchOutside(url, {
    headers: { accept: "application/json", authorization: `Bearer ${requestToken}` },
    redirect: "manual",
    signal: AbortSignal.any([deadline, signal ?? deadline]),
  }).catch((error: unknown) => Promise.reject(unavailable(explain(error))));
  const answer = z.object({ value: tokenSchema }).safeParse(await response.json().catch(() => undefined));
  if (response.ok && answer.success) return answer.data.value;
  if (response.ok || response.status >= 500 || response.status === 429) throw unavailable(`HTTP ${response.status}`);
  throw misconfigured(`GitHub Actions refused to give a token (HTTP ${response.status}).`, "Give the job the permission id-token: write.");
}

function fromActions(address: string, requestToken: string, audience: string, token: string | undefined): TokenSource {
  const url = new URL(address);
  url.searchParams.set("audience", audience);
  return {
    async current(signal) {
      const expiresAt = (claimsOf(token).exp ?? 0) * 1000;
      if (Date.now() > expiresAt - renewalMarginMs) token = await requestFromActions(url, requestToken, signal);
      return token;
    },
    discard: () => ((token = undefined), true),
    remedy: "Check the portal's SLIPWAY_TOKEN_ISSUERS, and that the job has the portal's SLIPWAY_TOKEN_AUDIENCE.",
  };
}

export function tokenSourceOf(variables: Variables): TokenSource {
  const given = readVariables(variablesSchema, variables);
  const { SLIPWAY_TOKEN: token, SLIPWAY_TOKEN_FILE: file } = given;
  const { ACTIONS_ID_TOKEN_REQUEST_URL: address, ACTIONS_ID_TOKEN_REQUEST_TOKEN: requestToken } = given;
  if (token && file) throw misconfigured("SLIPWAY_TOKEN and SLIPWAY_TOKEN_FILE are both set.", "Set only one of them.");
  if (file) return fromFile(file);
  // A token that an earlier step of the job fetched is renewed too. Any other token is someone else's, and is never replaced.
  const { job_workflow_ref: workflow, aud } = claimsOf(token);
  if (address && requestToken && (!token || workflow)) {
    return fromActions(address, requestToken, given.SLIPWAY_TOKEN_AUDIENCE ?? [aud].flat()[0] ?? "slipway", token);
  }
  const missing = given.GITHUB_ACTIONS ? "Give the job the permission id-token: write, or set SLIPWAY_TOKEN" : "Set SLIPWAY_TOKEN";
  return {
    current: async () => token,
    discard: () => false,
    remedy: token ? "Check that SLIPWAY_TOKEN is current and made for this portal." : `${missing}: see docs/commands.md.`,
  };
}
