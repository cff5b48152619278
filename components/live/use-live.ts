"use client";
import { useEffect, useState } from "react";
import type { Problem } from "@/lib/model/errors";

/** The portal sends something every 8 s. */
const silenceMs = 20_000;
const reconnectMs = 2_000;

export interface Live<Value> {
  value: Value;
  /** The connection to the portal is lost, so `value` is the last known one. */
  stale: boolean;
  /** Why the portal ended the stream: the resource is gone, the user may no longer see it, or a cluster cannot review access. */
  problem?: Problem;
}

/** Follows a stream of snapshots. When `url` changes, the old value stays until the new one arrives. */
export function useLive<Value>(url: string, initial: Value): Live<Value> {
  const [live, setLive] = useState<Live<Value>>({ value: initial, stale: false });

  useEffect(() => {
    let source: EventSource | undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;

    function after(ms: number, action: () => void): void {
      clearTimeout(timer);
      timer = setTimeout(action, ms);
    }
    function disconnect(): void {
      source?.close();
      clearTimeout(timer);
    }
    // EventSource gives up after an HTTP error and never notices a frozen connection, so reconnecting is done here.
    function onConnectionLost(): void {
      disconnect();
      setLive((last) => ({ ...last, stale: true }));
      after(reconnectMs, connect);
    }
    function connect(): void {
      disconnect();
      // Browsers allow six HTTP/1.1 connections to a host: streams in hidden tabs would block the visible one.
      if (document.hidden) return;
      source = new EventSource(url);
      after(silenceMs, onConnectionLost);
      source.onerror = onConnectionLost;
      source.addEventListener("ping", () => after(silenceMs, onConnectionLost));
      source.addEventListener("problem", (event) => setLive((last) => ({ ...last, problem: JSON.parse(event.data) })));
      source.onmessage = (event) => {
        after(silenceMs, onConnectionLost);
        setLive({ value: JSON.parse(event.data), stale: false });
      };
    }

    connect();
    document.addEventListener("visibilitychange", connect);
    return () => {
      document.removeEventListener("visibilitychange", connect);
      disconnect();
    };
  }, [url]);

  return live;
}
