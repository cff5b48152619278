"use client";
import { useEffect, useEffectEvent, useState } from "react";
import { callApi } from "@/components/api";
import type { Preview } from "@/lib/model/change";
import type { PortalRequest } from "@/lib/model/change-request";
import type { PreviewState } from "./use-proposal";

export interface PinnedPreview extends PreviewState {
  /** Drops the preview, and makes another from main as it is now. */
  renew(): void;
}

/**
 * A dry run whose values stay the same until the request changes or it is renewed. When `version` changes, it is run again with its own
 * `baseCommit`. That brings its warnings up to date, or else gives a problem beside the old preview.
 */
export function usePinnedPreview(request: PortalRequest | undefined, version: string): PinnedPreview {
  const [renewals, setRenewals] = useState(0);
  const key = request && JSON.stringify([request, renewals]);
  const [last, setLast] = useState<Omit<PreviewState, "loading"> & { key?: string }>();
  const current = last?.key === key ? last : undefined;

  const run = useEffectEvent(async (signal: AbortSignal) => {
    const shown = current?.preview;
    const body = { ...request, baseCommit: shown?.baseCommit ?? request?.baseCommit };
    const { value, problem } = await callApi<Preview>("/api/changes?dryRun=true", { body, signal });
    if (!signal.aborted) setLast({ key, preview: value ?? shown, problem });
  });
  useEffect(() => {
    const cancel = new AbortController();
    if (key) void run(cancel.signal);
    return () => cancel.abort();
  }, [key, version]);

  return {
    preview: current?.preview,
    problem: current?.problem,
    loading: key !== undefined && !current,
    renew: () => setRenewals(renewals + 1),
  };
}
