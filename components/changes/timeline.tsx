import clsx from "clsx";
import { Circle, CircleCheck, CircleDot, CircleMinus, CircleX, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { ExternalLink } from "@/components/ui/link";
import { Moment } from "@/components/ui/time";
import type { Change, TimelineEntry } from "@/lib/model/change";

const stepNames: Record<TimelineEntry["step"], string> = {
  proposed: "Proposed",
  checks: "Checks",
  reviews: "Reviews",
  merged: "Merged",
  synced: "Synced to the cluster",
  observed: "Seen by its controller",
  ready: "Ready",
};

const stateLooks: Record<TimelineEntry["state"], [word: string, icon: LucideIcon, colour: string]> = {
  done: ["done", CircleCheck, "text-good"],
  current: ["waiting", CircleDot, "text-accent"],
  pending: ["not yet", Circle, "text-line-strong"],
  failed: ["failed", CircleX, "text-bad"],
  skipped: ["skipped", CircleMinus, "text-muted"],
};

function nameOf({ step, state }: TimelineEntry, action: Change["action"]): string {
  if (step === "ready" && action === "delete") return "Gone";
  if (step === "ready" && state === "failed") return "Not ready";
  return step === "merged" && state === "failed" ? "Not merged" : stepNames[step];
}

interface TimelineProps {
  change: Change;
  /** These are the first item's by default. */
  action?: Change["action"];
  steps?: TimelineEntry[];
  label?: string;
}

export function Timeline({ change, action = change.action, steps = change.timeline, label = "Timeline" }: TimelineProps): ReactNode {
  return (
    <ol aria-label={label} className="p-4">
      {steps.map((entry) => {
        const [word, Icon, colour] = stateLooks[entry.state];
        const quiet = entry.state === "pending" || entry.state === "skipped";
        return (
          <li key={entry.step} aria-current={entry.state === "current" ? "step" : undefined} className="group flex gap-3">
            <div className="flex flex-col items-center">
              <Icon className={clsx("size-5 shrink-0", colour)} />
              <span className={clsx("my-1 w-px grow group-last:hidden", entry.state === "done" ? "bg-good/40" : "bg-line")} />
            </div>
            <div className="min-w-0 flex-1 pb-4 group-last:pb-0">
              <p className="flex items-baseline justify-between gap-3">
                <span className={quiet ? "text-muted" : "font-medium"}>{nameOf(entry, action)}</span>
                <span className="shrink-0 text-xs text-muted tabular-nums">
                  <span className={clsx((entry.at || entry.state === "pending") && "sr-only")}>{word} </span>
                  {entry.at && <Moment at={entry.at} />}
                </span>
              </p>
              {/* The cause is already at the top of the page. */}
              {entry.detail && entry.detail !== change.cause && (
                <p className="mt-0.5 text-xs wrap-anywhere text-muted">
                  {entry.detail} {entry.url && entry.url !== change.pullRequest.url && <ExternalLink href={entry.url}>View</ExternalLink>}
                </p>
              )}
            </div>
          </li>
        );
      })}
    </ol>
  );
}
