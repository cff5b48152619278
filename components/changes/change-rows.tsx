import clsx from "clsx";
import type { ReactNode } from "react";
import { ExternalLink, Link } from "@/components/ui/link";
import { Status, type StatusName } from "@/components/ui/status";
import { Age } from "@/components/ui/time";
import type { Change, TrackedItem } from "@/lib/model/change";
import { changePath } from "@/lib/model/links";

const closureWords = { declined: "Declined", withdrawn: "Withdrawn", replaced: "Replaced" };

/** A stage covers several situations, so the word and the icon are those of the situation. */
function lookOf({ stage, items, closure, proof, reviews, external }: Change): { name: StatusName; word?: string } {
  const failures = items.filter((item) => item.stage === "failed");
  const overtakenBy = failures.every((item) => item.overtakenBy) ? failures[0]?.overtakenBy : undefined;
  if (stage === "ready" && items.every(({ action }) => action === "delete")) return { name: stage, word: "Deleted" };
  if (stage === "declined") return { name: stage, word: closure ? closureWords[closure.reason] : "Closed" };
  if (stage === "failed" && overtakenBy) return { name: "superseded", word: overtakenBy.undoes ? "Failed, undone" : "Failed, replaced" };
  if (proof?.state === "failed") return { name: "failed", word: external ? "Has errors" : "Out of date" };
  return { name: stage === "in-review" && reviews.some(({ state }) => state === "changes-requested") ? "changes-requested" : stage };
}

/** The change as it stands for one of its items. */
export function narrowedTo(change: Change, item: TrackedItem): Change {
  // A review's error is about one item, or about none.
  const proof = change.external && !item.findings?.some(({ severity }) => severity === "error") ? undefined : change.proof;
  return { ...change, proof, cause: undefined, overtakenBy: undefined, ...item, items: [item] };
}

export function StageStatus({ change, stale }: { change: Change; stale: boolean }): ReactNode {
  return <Status {...lookOf(change)} stale={stale || change.stale} />;
}

function awaitedBy({ stage, reviews }: Change): string {
  return stage === "in-review"
    ? reviews
        .filter(({ state }) => state === "awaited")
        .map(({ reviewer }) => reviewer)
        .join(", ")
    : "";
}

/** `compact` is for a narrow list whose heading already gives the stage. */
export function ChangeRows({ changes, stale, compact }: { changes: Change[]; stale: boolean; compact?: boolean }): ReactNode {
  return (
    <ul className="divide-y">
      {changes.map((change) => (
        <li key={change.id} className="flex flex-wrap items-start gap-x-4 gap-y-1 px-4 py-2.5">
          {!compact && (
            <span className="flex w-40 max-sm:w-full">
              <StageStatus change={change} stale={stale} />
            </span>
          )}
          <div className="min-w-0 flex-1">
            <Link href={changePath(change.id)} className="font-medium wrap-anywhere hover:underline">
              {change.title}
            </Link>
            <p className="mt-0.5 text-xs wrap-anywhere text-muted">
              #{change.id} by {change.requester} · <Age at={change.createdAt} />
              {change.external && " · opened outside Slipway"}
              {change.items.length + change.hiddenItems > 1 && ` · ${change.items.length + change.hiddenItems} items`}
              {change.hiddenItems > 0 && `, ${change.hiddenItems} hidden`}
              {awaitedBy(change) && ` · awaits ${awaitedBy(change)}`}
            </p>
            {compact && lookOf(change).name !== "in-review" && <Status {...lookOf(change)} className="mt-0.5 text-xs" />}
            {(change.stage === "failed" || change.closure?.by || change.proof?.state === "failed") && (
              <p className="mt-0.5 line-clamp-2 text-xs wrap-anywhere">{change.cause}</p>
            )}
          </div>
          <ExternalLink
            href={change.pullRequest.url}
            className={clsx("py-0.5 text-xs font-medium hover:underline", change.stage === "in-review" ? "text-accent" : "text-muted")}
          >
            {change.stage === "in-review" ? "Review" : "Pull request"}
            <span className="sr-only"> #{change.id}</span>
          </ExternalLink>
        </li>
      ))}
    </ul>
  );
}
