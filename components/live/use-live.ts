"use client";
import { useRouter } from "next/navigation";
import { useEffect, useState } from "react";
import { callApi } from "@/components/api";
import { leaveSignedOut } from "@/components/shell/session";
import type { Problem } from "@/lib/model/errors";

/** The portal sends something every 8 s. */
const silenceMs = 20_000;
const reconnectMs = 2_000;
/** With the time for which the portal caches an access review, this clears a hidden tab within a minute of a lost right. */
const hiddenRefreshMs = 30_000;

export interface Live<Value> {
  value: Value;
  /** `value` is still that of an earlier `url`. */
  loading: boolean;
  /** The connection to the portal is lost, so `value` is the last known one. */
  stale: boolean;
  /** Why the portal ended the stream: the resource is gone, the user may no longer see it, or a cluster cannot review access. */
  problem?: Problem;
}

const isRefusal = (problem: Problem | undefined): problem is Problem => [401, 403, 404].includes(problem?.status ?? 0);

/**
 * Follows a stream of snapshots. When `url` changes, the old value stays until the new one arrives. If the portal refuses the stream, the
 * page is rendered again, so that it keeps only what the user may still see.
 */
export function useLive<Value>(url: string, initial: Value): Live<Value> {
  const router = useRouter();
  const [{ from, ...live }, setLive] = useState<Omit<Live<Value>, "loading"> & { from: string }>({
    from: url,
    value: initial,
    stale: false,
  });

  useEffect(() => {
    let source: EventSource | undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let probe: AbortController | undefined;

    function after(ms: number, action: () => void): void {
      clearTimeout(timer);
      timer = setTimeout(action, ms);
    }
    function disconnect(): void {
      source?.close();
      probe?.abort();
      clearTimeout(timer);
    }
    function onProblem(problem: Problem): void {
      setLive((last) => ({ ...last, problem }));
      if (problem.code === "unauthenticated") leaveSignedOut();
      else if (isRefusal(problem)) router.refresh();
    }
    // EventSource gives up after an HTTP error and never notices a frozen connection, so reconnecting is done here.
    function onConnectionLost(): void {
      const hadHttpError = source?.readyState === EventSource.CLOSED;
      disconnect();
      setLive((last) => ({ ...last, stale: true }));
      after(document.hidden ? hiddenRefreshMs : reconnectMs, connect);
      if (!hadHttpError) return;
      // EventSource does not say what the error was.
      probe = new AbortController();
      void callApi(url, { signal: probe.signal }).then(({ problem }) => isRefusal(problem) && onProblem(problem));
    }
    // Browsers allow six HTTP/1.1 connections to a host, so streams in hidden tabs would block the visible one.
    function pause(): void {
      disconnect();
      after(hiddenRefreshMs, connect);
    }
    function connect(): void {
      disconnect();
      source = new EventSource(url);
      after(silenceMs, onConnectionLost);
      source.onerror = onConnectionLost;
      source.addEventListener("ping", () => after(silenceMs, onConnectionLost));
      source.addEventListener("problem", (event) => onProblem(JSON.parse(event.data)));
      source.onmessage = (event) => {
        if (document.hidden) pause();
        else after(silenceMs, onConnectionLost);
        setLive({ from: url, value: JSON.parse(event.data), stale: false });
      };
    }
    const followVisibility = (): void => (document.hidden ? pause() : connect());

    followVisibility();
    document.addEventListener("visibilitychange", followVisibility);
    return () => {
      document.removeEventListener("visibilitychange", followVisibility);
      disconnect();
    };
  }, [url, router]);

  return { ...live, loading: from !== url && !live.stale };
}
