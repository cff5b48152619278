"use client";
import { useEffect, useMemo, useRef, useState } from "react";
import useSWR from "swr";
import { callApi, type ApiResult } from "./api";

interface ApiOptions {
  /** Makes the request a POST, whose result is never reused for a later request. */
  body?: unknown;
  /** The request is sent again when this changes. */
  version?: string;
  /** The request is sent only after it has stayed the same for this long. */
  debounceMs?: number;
}

interface Fetched<Value> {
  /** The result of the current request. It is undefined until that arrives. */
  result?: ApiResult<Value>;
  /** The result of the current request or, until that arrives, of the one before. */
  latest?: ApiResult<Value>;
  refresh(): void;
}

/** Returns the key once it has stayed the same for `ms`, and undefined until then. */
function useDebounced(key: string | undefined, ms: number): string | undefined {
  const [steady, setSteady] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setSteady(key), ms);
    return () => clearTimeout(timer);
  }, [key, ms]);
  return ms === 0 || steady === key ? key : undefined;
}

/** Fetches from the portal's API while `path` is defined. A failure is a result like any other, and is not retried. */
export function useApi<Value>(path: string | undefined, { body, version, debounceMs = 0 }: ApiOptions = {}): Fetched<Value> {
  const request = path && JSON.stringify([path, body, version]);
  const isPost = body !== undefined;
  // A dry run is about main as it was at the time, so each gets a cache key of its own.
  const key = useMemo(() => (request && isPost ? `${request} ${Math.random()}` : request), [request, isPost]);
  const lastPost = useRef<AbortController>(undefined);

  function send(): Promise<ApiResult<Value>> {
    if (!isPost) return callApi(path!);
    // A slow request that nobody waits for would hold one of the browser's few connections.
    lastPost.current?.abort();
    lastPost.current = new AbortController();
    return callApi(path!, { body, signal: lastPost.current.signal });
  }

  const options = { revalidateOnFocus: false, revalidateOnReconnect: false, dedupingInterval: 0 };
  const { data: result, mutate } = useSWR(useDebounced(key, debounceMs), send, options);
  const previous = useRef(result);
  useEffect(() => void (previous.current = result ?? previous.current));
  return { result, latest: result ?? previous.current, refresh: () => void mutate() };
}
