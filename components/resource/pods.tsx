"use client";
import { RefreshCw, ScrollText } from "lucide-react";
import { useState, type ReactNode } from "react";
import { withQuery } from "@/components/api";
import { ProposalProblem } from "@/components/changes/proposal-problem";
import { Button } from "@/components/ui/button";
import { Card, Tag } from "@/components/ui/card";
import { Dialog } from "@/components/ui/dialog";
import { Status } from "@/components/ui/status";
import { Age } from "@/components/ui/time";
import { useApi } from "@/components/use-api";
import { resourcePath } from "@/lib/model/links";
import type { PodSummary, ResourceDetail } from "@/lib/model/status";

function LogsDialog({ resource, pod, onClose }: { resource: ResourceDetail; pod: PodSummary; onClose(): void }): ReactNode {
  const [previous, setPrevious] = useState(false);
  const [refreshes, setRefreshes] = useState(0);
  const url = withQuery(`/api${resourcePath(resource)}/logs`, { pod: pod.name, previous });
  const logs = useApi<{ text: string }>(url, { version: refreshes }).latest;

  return (
    <Dialog title={`Logs of ${pod.name}`} onClose={onClose}>
      <div className="space-y-3 p-5">
        {logs?.problem ? (
          <ProposalProblem problem={logs.problem} />
        ) : (
          // A reversed column starts scrolled to its end, where the newest lines are.
          <div
            tabIndex={0}
            role="log"
            aria-label="Log lines"
            className="flex max-h-[55dvh] flex-col-reverse overflow-y-auto rounded-lg bg-sunken p-3"
          >
            <pre className="min-h-24 shrink-0 text-xs leading-5 whitespace-pre-wrap wrap-anywhere">
              {logs ? logs.value.text || "It has logged nothing." : "Loading"}
            </pre>
          </div>
        )}
        <div className="flex items-center gap-3">
          {pod.restarts > 0 && (
            <label className="flex items-center gap-2">
              <input type="checkbox" checked={previous} onChange={(event) => setPrevious(event.target.checked)} />
              Before the last restart
            </label>
          )}
          <Button className="ml-auto" onClick={() => setRefreshes(refreshes + 1)}>
            <RefreshCw />
            Refresh
          </Button>
        </div>
      </div>
    </Dialog>
  );
}

function stateOf({ ready, state }: PodSummary): "ready" | "failed" | "terminating" | "progressing" {
  if (state === "Terminating") return "terminating";
  if (ready) return "ready";
  return /Err|BackOff|Invalid|Failed|OOMKilled|Evicted/.test(state) ? "failed" : "progressing";
}

export function Pods({ resource, stale }: { resource: ResourceDetail; stale: boolean }): ReactNode {
  const [reading, setReading] = useState<PodSummary>();
  if (resource.pods.length === 0 && !reading) return null;
  return (
    <Card title="Pods">
      <ul className="divide-y">
        {resource.pods.map((pod) => (
          <li key={pod.name} className="flex flex-wrap items-center gap-x-3 gap-y-1 py-2 pr-3 pl-4">
            <div className="min-w-0 flex-1 basis-full text-xs sm:basis-56 wrap-anywhere">
              <code className="leading-5">{pod.name}</code>
              {pod.outdated && <Tag className="ml-2">Earlier version</Tag>}
              <p className="text-muted">
                {pod.image} · <Age at={pod.createdAt} />
                {pod.restarts > 0 && ` · ${pod.restarts} ${pod.restarts === 1 ? "restart" : "restarts"}`}
              </p>
            </div>
            <Status name={stateOf(pod)} word={pod.state} stale={stale} className="text-xs" />
            {resource.can.readLogs && (
              <Button size="small" variant="ghost" aria-label={`Logs of ${pod.name}`} onClick={() => setReading(pod)}>
                <ScrollText />
                Logs
              </Button>
            )}
          </li>
        ))}
      </ul>
      {reading && resource.can.readLogs && <LogsDialog resource={resource} pod={reading} onClose={() => setReading(undefined)} />}
    </Card>
  );
}
