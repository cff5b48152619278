"use client";
// SWR would add 6 kB to the form's first load, for a cache that must not be used here: a dry run, a log or a registry's answer is only
// true at the moment that it was requested.
import { useEffect, useState } from "react";
import { callApi, type ApiResult } from "./api";

interface ApiOptions {
  /** Makes the request a POST. */
  body?: unknown;
  /** The request is sent again when this changes. */
  version?: string | number;
  /** The request is sent only after it has stayed the same for this long. */
  debounceMs?: number;
}

interface Fetched<Value> {
  /** The result of the current request. It is undefined until that arrives. */
  result?: ApiResult<Value>;
  /** The last result that arrived, which may be that of an earlier request. */
  latest?: ApiResult<Value>;
}

/** Fetches from the portal's API while `path` is defined. A new request cancels the previous one, and a failure is not retried. */
export function useApi<Value>(path: string | undefined, { body, version, debounceMs = 0 }: ApiOptions = {}): Fetched<Value> {
  const request = path && JSON.stringify({ path, body, version });
  const [last, setLast] = useState<{ request: string; result: ApiResult<Value> }>();

  useEffect(() => {
    if (!request) return;
    const { path, body } = JSON.parse(request) as { path: string; body?: unknown };
    // Most requests are replaced by the next keystroke before they are sent, and aborting costs time.
    let cancel: AbortController | undefined;
    const timer = setTimeout(async () => {
      cancel = new AbortController();
      const result = await callApi<Value>(path, { body, signal: cancel.signal });
      if (!cancel.signal.aborted) setLast({ request, result });
    }, debounceMs);
    return () => {
      clearTimeout(timer);
      cancel?.abort();
    };
  }, [request, debounceMs]);

  return { result: last?.request === request ? last?.result : undefined, latest: last?.result };
}
