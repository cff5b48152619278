import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { Octokit } from "octokit";
import type { RepositorySettings } from "@/lib/config/repository-settings";
import { fetchOutside } from "@/lib/network/fetch";

export type CallOutcome = "ok" | "not-modified" | "refused" | "rate-limited" | "failed";

export interface TransportOptions {
  timeoutMs?: number;
  /** Called for every request that is sent. */
  onCall?(outcome: CallOutcome, seconds: number): void;
}

interface BufferedResponse {
  status: number;
  headers: Headers;
  text: string;
}

/** The portal waits out a rate limit up to this long. A longer one is reported to the user. */
const maxWaitMs = 3000;

/**
 * Octokit's own throttling and retries are turned off. They would sleep through a rate limit for up to an hour while a user waits, and they
 * repeat writes that may already have succeeded.
 */
export function octokitFor(settings: RepositorySettings, options: TransportOptions): typeof Octokit {
  const quiet = (): void => {};
  return Octokit.defaults({
    baseUrl: settings.api,
    userAgent: "slipway",
    throttle: { enabled: false },
    retry: { enabled: false },
    log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
    request: { fetch: createForgeFetch(options) },
  });
}

/**
 * A `fetch` with a timeout, ETag caching and one retry for failed reads, which sends nothing while a rate limit lasts. It reports every
 * kind of rate limit as a 429 with `retry-after`.
 */
function createForgeFetch({ timeoutMs = 20_000, onCall }: TransportOptions): (url: string, init: RequestInit) => Promise<Response> {
  const etagCache = new LRUCache<string, BufferedResponse>({ maxSize: 32 * 2 ** 20, sizeCalculation: ({ text }) => text.length + 1000 });
  let blockedUntil = 0;
  let limitsInARow = 0;

  async function send(url: string, init: RequestInit): Promise<BufferedResponse> {
    const cached = init.method === "GET" ? etagCache.get(url) : undefined;
    const headers = new Headers(init.headers);
    // Later versions of GitHub's API drop `merge_commit_sha`.
    headers.set("x-github-api-version", "2022-11-28");
    if (cached) headers.set("if-none-match", cached.headers.get("etag")!);
    const started = performance.now();
    let outcome: CallOutcome = "failed";
    try {
      const response = await fetchOutside(url, { ...init, headers, signal: AbortSignal.timeout(timeoutMs) });
      const answer = { status: response.status, headers: response.headers, text: await response.text() };
      outcome = outcomeOf(answer);
      recordRateLimit(answer, outcome === "rate-limited");
      if (cached && outcome === "not-modified") return cached;
      if (init.method === "GET" && answer.status === 200 && answer.headers.has("etag")) etagCache.set(url, answer);
      return answer;
    } finally {
      onCall?.(outcome, (performance.now() - started) / 1000);
    }
  }

  function recordRateLimit({ headers }: BufferedResponse, limited: boolean): void {
    const seconds = announcedWait(headers, limited) ?? (limited ? 60 * 2 ** Math.min(limitsInARow, 4) : 0);
    // Requests that were in flight together count as hitting one limit, not several.
    if (Date.now() >= blockedUntil) limitsInARow = limited ? limitsInARow + 1 : 0;
    if (seconds > 0) blockedUntil = Math.max(blockedUntil, Date.now() + seconds * 1000);
  }

  return async (url, init) => {
    for (let attempt = 1; ; attempt++) {
      const waitMs = blockedUntil - Date.now();
      if (waitMs > maxWaitMs || attempt > 2) {
        return new Response(null, { status: 429, headers: { "retry-after": String(Math.max(1, Math.ceil(waitMs / 1000))) } });
      }
      if (waitMs > 0) await sleep(waitMs);
      const answer = await send(url, init);
      if (outcomeOf(answer) === "rate-limited") continue;
      if (answer.status < 500 || init.method !== "GET" || attempt > 1) return new Response(answer.text || null, answer);
      await sleep(300);
    }
  };
}

function outcomeOf({ status, headers, text }: BufferedResponse): CallOutcome {
  if (status === 304) return "not-modified";
  if (status < 400) return "ok";
  if (status >= 500) return "failed";
  const limited = status === 429 || (status === 403 && (announcedWait(headers, true) !== undefined || /rate limit/i.test(text)));
  return limited ? "rate-limited" : "refused";
}

/** Returns the seconds to wait. It uses the forge's own Date header, because our clock may differ. */
function announcedWait(headers: Headers, limited: boolean): number | undefined {
  const now = Date.parse(headers.get("date") ?? "") || Date.now();
  const retryAfter = limited ? headers.get("retry-after") : null;
  const reset = headers.get("x-ratelimit-remaining") === "0" ? headers.get("x-ratelimit-reset") : null;
  let seconds = NaN;
  if (retryAfter) seconds = /^\d+$/.test(retryAfter) ? Number(retryAfter) : (Date.parse(retryAfter) - now) / 1000;
  else if (reset) seconds = Number(reset) - now / 1000 + 1;
  return Number.isNaN(seconds) ? undefined : Math.min(Math.max(seconds, 1), 3660);
}
