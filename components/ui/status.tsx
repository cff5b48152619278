import clsx from "clsx";
import {
  CircleCheck,
  CircleDashed,
  CircleHelp,
  CircleMinus,
  CirclePause,
  CircleX,
  Clock,
  GitMerge,
  GitPullRequest,
  GitPullRequestClosed,
  LoaderCircle,
  RefreshCw,
  SkipForward,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Check, Review, Stage, VersionStatus } from "@/lib/model/change";
import type { Health, SyncerStatus } from "@/lib/model/status";

const tones = { good: "text-good", warn: "text-warn", bad: "text-bad", busy: "text-accent", quiet: "text-muted" };

export type StatusName = Health | Stage | SyncerStatus["state"] | Check["state"] | Review["state"] | VersionStatus["state"];

/** The one vocabulary of states. A new state fails compilation until it has a word and an icon here. */
const looks: Record<StatusName, [word: string, icon: LucideIcon, tone: keyof typeof tones]> = {
  ready: ["Ready", CircleCheck, "good"],
  progressing: ["Progressing", LoaderCircle, "busy"],
  failed: ["Failed", CircleX, "bad"],
  terminating: ["Terminating", CircleMinus, "warn"],
  missing: ["Missing", CircleDashed, "warn"],
  unknown: ["Unknown", CircleHelp, "quiet"],
  "never-run": ["Never run", CircleDashed, "warn"],
  "in-review": ["In review", GitPullRequest, "busy"],
  declined: ["Declined", GitPullRequestClosed, "quiet"],
  merged: ["Merged", GitMerge, "busy"],
  synced: ["Synced", RefreshCw, "busy"],
  superseded: ["Superseded", SkipForward, "quiet"],
  "out-of-sync": ["Out of sync", RefreshCw, "warn"],
  syncing: ["Syncing", LoaderCircle, "busy"],
  suspended: ["Suspended", CirclePause, "warn"],
  pending: ["Running", Clock, "quiet"],
  passed: ["Passed", CircleCheck, "good"],
  awaited: ["Awaited", Clock, "quiet"],
  approved: ["Approved", CircleCheck, "good"],
  "changes-requested": ["Changes requested", CircleX, "bad"],
};

export function statusWord(name: StatusName): string {
  return looks[name][0];
}

/** A stale status is grey, so that out-of-date information never looks healthy. */
export function Status({
  name,
  stale,
  word,
  className,
}: {
  name: StatusName;
  stale?: boolean;
  word?: string;
  className?: string;
}): ReactNode {
  const [usualWord, Icon, tone] = looks[name];
  return (
    <span className={clsx("inline-flex items-center gap-1.5 font-medium whitespace-nowrap", tones[stale ? "quiet" : tone], className)}>
      <Icon className={clsx("size-[1.15em] shrink-0", Icon === LoaderCircle && !stale && "motion-safe:animate-spin")} />
      <span>{word ?? usualWord}</span>
      {stale && <span className="font-normal">(stale)</span>}
    </span>
  );
}
