import type { Problem } from "@/lib/model/errors";

export type ApiResult<Value> = { value: Value; problem?: undefined } | { value?: undefined; problem: Problem };

const unreachable: Problem = {
  type: "about:blank",
  title: "unavailable",
  status: 503,
  code: "unavailable",
  detail: "The portal did not answer.",
  remedy: "Check your connection and try again. Nothing that you typed is lost, and a retry cannot open a second pull request.",
};

/** Calls the portal's API. It never rejects: a lost connection, a proxy's error page or an abort is returned as a problem. */
export async function callApi<Value>(
  path: string,
  { body, ...init }: { method?: string; body?: unknown; signal?: AbortSignal } = {},
): Promise<ApiResult<Value>> {
  try {
    const sent = body === undefined ? {} : { method: "POST", body: JSON.stringify(body), headers: { "content-type": "application/json" } };
    const response = await fetch(path, { ...sent, ...init });
    const answer: unknown = await response.json();
    if (response.ok) return { value: answer as Value };
    return { problem: (answer as Problem).detail ? (answer as Problem) : unreachable };
  } catch {
    return { problem: unreachable };
  }
}

/** Appends the parameters that have a value to a path. */
export function withQuery(path: string, parameters: object): string {
  const query = new URLSearchParams(Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, String(value)]] : [])));
  return query.size ? `${path}?${query}` : path;
}
