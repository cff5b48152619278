import type { ReactNode } from "react";
import { Status } from "@/components/ui/status";
import { Age } from "@/components/ui/time";
import { narrowed } from "@/lib/manifests/value-changes";
import type { HistoryEntry } from "@/lib/model/change";
import type { FieldChange } from "@/lib/model/merge-patch";
import { formatPath, type Json } from "@/lib/model/resource";

const mostFieldsShown = 3;

function textOf(value: Json | undefined): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "not set");
}

/** The new value of each field, a line each. */
export function NewValues({ fields }: { fields: FieldChange[] }): ReactNode {
  const values = narrowed(fields);
  return (
    <span className="block text-xs">
      {values.slice(0, mostFieldsShown).map(({ path, after }) => (
        <code key={formatPath(path)} className="line-clamp-3 leading-5 break-all">
          {formatPath(path[0] === "spec" && path.length > 1 ? path.slice(1) : path)}: {textOf(after)}
        </code>
      ))}
      {values.length > mostFieldsShown && <span className="text-muted">and {values.length - mostFieldsShown} more</span>}
    </span>
  );
}

export function VersionMark({ revision: { status }, stale }: { revision: HistoryEntry; stale?: boolean }): ReactNode {
  return (
    status && (
      <span title={status.detail} className="flex shrink-0 text-xs leading-5">
        <Status name={status.state} stale={stale} />
      </span>
    )
  );
}

/** Who made it, and when. The author of a change's merge commit is its reviewer, so the requester is named instead. */
export function Byline({ revision: { commit, change, author, at } }: { revision: HistoryEntry }): ReactNode {
  return (
    <>
      <code>{commit.slice(0, 7)}</code> · {change?.requester ?? author} · <Age at={at} />
    </>
  );
}
