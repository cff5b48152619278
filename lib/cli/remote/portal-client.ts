import { z } from "zod";
import { misconfigured, readVariables, type Variables } from "@/lib/config/check";
import { webUrl } from "@/lib/config/settings";
import { errorStatuses, isPortalError, PortalError, type ErrorCode, type Problem } from "@/lib/model/errors";
import { fetchOutside } from "@/lib/network/fetch";
import { printable } from "../terminal";
import { tokenSourceOf } from "./token";

interface CallOptions {
  query?: Record<string, string | undefined>;
  /** A request with a body is sent as a POST. */
  body?: unknown;
  signal?: AbortSignal;
}

export interface PortalClient {
  url: string;
  /** An error response is thrown as the portal's own `PortalError`, with the whole problem in its `extensions`. */
  call<Answer>(path: string, options?: CallOptions): Promise<Answer>;
}

/** A submission renders the repository and calls the forge, which is slow on a portal that has just started. */
const timeoutMs = 120_000;

const portalUrl = webUrl.refine((url) => !new URL(url).username, "must not hold credentials; set SLIPWAY_TOKEN").optional();

const givenSchema = z.object({
  "--url": portalUrl,
  SLIPWAY_URL: portalUrl,
});

function errorOf(problem: Problem, aboutToken: string): PortalError {
  const code = Object.hasOwn(errorStatuses, problem.code) ? (problem.code as ErrorCode) : "unavailable";
  const remedy = code === "unauthenticated" ? aboutToken : problem.remedy && printable(problem.remedy);
  return new PortalError(code, {
    message: printable(problem.detail),
    remedy,
    errors: problem.errors,
    retryAfterSeconds: problem.retryAfterSeconds,
    extensions: problem,
  });
}

export function connectPortal(flag: string | undefined, variables: Variables): PortalClient {
  const given = readVariables(givenSchema, flag === undefined ? variables : { ...variables, "--url": flag, SLIPWAY_URL: undefined });
  const { "--url": url = given.SLIPWAY_URL } = given;
  const tokens = tokenSourceOf(variables);
  if (!url) throw misconfigured("The portal's address is not set.", "Set SLIPWAY_URL, or pass --url.");

  async function send(address: string, { body, signal }: CallOptions): Promise<{ response: Response; text: string }> {
    const token = await tokens.current(signal);
    const headers = { accept: "application/json", "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
    const method = body === undefined ? "GET" : "POST";
    const deadline = AbortSignal.timeout(timeoutMs);
    try {
      const response = await fetchOutside(address, {
        method,
        headers,
        body: JSON.stringify(body),
        redirect: "manual",
        signal: AbortSignal.any([deadline, signal ?? deadline]),
      });
      return { response, text: await response.text() };
    } catch (cause) {
      if (isPortalError(cause)) throw cause;
      const { message } = (deadline.aborted ? deadline.reason : ((cause as Error).cause ?? cause)) as Error;
      throw new PortalError("unavailable", {
        message: `The portal at ${url} did not answer (${message}).`,
        remedy: "Check the address, and that it is running.",
        cause,
      });
    }
  }

  return {
    url,
    async call<Answer>(path: string, options: CallOptions = {}): Promise<Answer> {
      const search = new URLSearchParams(
        Object.entries(options.query ?? {}).filter((entry): entry is [string, string] => entry[1] !== undefined),
      );
      const address = `${url}${path}${search.size ? `?${search}` : ""}`;
      const first = await send(address, options);
      // The portal's clock may run ahead of this machine's, so a token can expire there sooner than expected.
      const { response, text } = first.response.status === 401 && tokens.discard() ? await send(address, options) : first;
      const type = response.headers.get("content-type") ?? "";
      if (type.includes("problem+json")) throw errorOf(JSON.parse(text) as Problem, tokens.remedy);
      if (response.ok && type.includes("json")) return JSON.parse(text) as Answer;
      if (response.status >= 500 || response.status === 429) {
        throw new PortalError("unavailable", { message: `${url} answered with HTTP ${response.status}.`, remedy: "Try again shortly." });
      }
      const target = response.headers.get("location")?.split("?")[0];
      const what = target ? `redirects to ${printable(target)}` : `answered with HTTP ${response.status}, and not as Slipway does`;
      throw misconfigured(`${url} ${what}.`, "Give the portal's own address, as it shows in a browser, without a page.");
    },
  };
}
