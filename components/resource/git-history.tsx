import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Card, CardNote } from "@/components/ui/card";
import { TextLink } from "@/components/ui/link";
import type { HistoryEntry } from "@/lib/model/change";
import { changePath } from "@/lib/model/links";
import { Byline, NewValues, VersionMark } from "./revision";
import type { History } from "./use-history";

interface GitHistoryProps {
  history: History;
  stale: boolean;
  /** The entries that the viewer may go back to. */
  restorable: HistoryEntry[];
  onRestore?(commit: string): void;
}

function Entry({ revision, stale, onRestore }: { revision: HistoryEntry } & Pick<GitHistoryProps, "stale" | "onRestore">): ReactNode {
  const { commit, change, title, action, fields } = revision;
  return (
    <li className="space-y-0.5 px-4 py-2.5">
      <div className="flex items-start justify-between gap-3">
        <p className="min-w-0 wrap-anywhere">
          {change && (
            <TextLink href={changePath(change.id)} className="mr-1.5">
              #{change.id}
            </TextLink>
          )}
          {change?.title ?? title}
        </p>
        <VersionMark revision={revision} stale={stale} />
      </div>
      <NewValues fields={fields} />
      <div className="flex items-center justify-between gap-2">
        <p className="min-w-0 text-xs wrap-anywhere text-muted">
          {action === "create" && "Created · "}
          {action === "delete" && "Deleted · "}
          <Byline revision={revision} />
        </p>
        {onRestore && (
          <Button
            size="small"
            variant="ghost"
            className="-my-1 -mr-2"
            aria-label={`Restore ${commit.slice(0, 7)}`}
            onClick={() => onRestore(commit)}
          >
            Restore
          </Button>
        )}
      </div>
    </li>
  );
}

export function GitHistory({ history, stale, restorable, onRestore }: GitHistoryProps): ReactNode {
  const revisions = history?.value?.items;
  return (
    <Card title="History">
      {!history && <CardNote>Reading Git</CardNote>}
      {history?.problem && (
        <CardNote>
          {history.problem.detail} {history.problem.remedy}
        </CardNote>
      )}
      {revisions?.length === 0 && <CardNote>Git has no record of it.</CardNote>}
      <ul aria-label="History" className="divide-y">
        {revisions?.map((revision) => (
          <Entry
            key={revision.commit}
            revision={revision}
            stale={stale}
            onRestore={restorable.includes(revision) ? onRestore : undefined}
          />
        ))}
      </ul>
    </Card>
  );
}
