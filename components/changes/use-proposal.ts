"use client";
import { useRouter } from "next/navigation";
import { useState } from "react";
import { callApi } from "@/components/api";
import { useApi } from "@/components/use-api";
import type { Change, Preview, Unchanged } from "@/lib/model/change";
import type { PortalRequest } from "@/lib/model/change-request";
import type { Problem } from "@/lib/model/errors";
import { changePath } from "@/lib/model/links";

export interface PreviewState {
  preview?: Preview;
  problem?: Problem;
  loading: boolean;
}

/** Sends a dry run once the request has stayed the same for `debounceMs`, and again for a new `version`. It never returns the result of an earlier request. */
export function usePreview(request: PortalRequest | undefined, debounceMs = 0, version?: string): PreviewState {
  const { result } = useApi<Preview>(request && "/api/changes?dryRun=true", { body: request, debounceMs, version });
  return { preview: result?.value, problem: result?.problem, loading: request !== undefined && !result };
}

export interface Submitter {
  /** If a pull request is opened or withdrawn, navigates to the change's page and resolves to true. */
  submit(request: PortalRequest): Promise<boolean>;
  busy: boolean;
  problem?: Problem;
  /** Git already has what was asked. */
  unchanged?: Unchanged;
  clear(): void;
}

export function useSubmit(): Submitter {
  const router = useRouter();
  const [state, setState] = useState<{ busy?: boolean; problem?: Problem; unchanged?: Unchanged }>({});

  async function submit(request: PortalRequest): Promise<boolean> {
    setState({ busy: true });
    const { value, problem } = await callApi<Change | Unchanged>("/api/changes", { body: request });
    const id = value && ("unchanged" in value ? value.withdrawn : value.id);
    if (id === undefined) setState({ problem, unchanged: value as Unchanged | undefined });
    else router.push(changePath(id));
    return id !== undefined;
  }

  return { submit, busy: state.busy ?? false, problem: state.problem, unchanged: state.unchanged, clear: () => setState({}) };
}
