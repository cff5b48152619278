"use client";
import { Undo2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Button } from "@/components/ui/button";
import type { Change } from "@/lib/model/change";
import { ProposalDialog } from "./proposal-dialog";

/** Proposes one change that undoes every item of a merged one. */
export function RevertButton({ change: { id, items }, size }: { change: Change; size?: "small" }): ReactNode {
  const [asking, setAsking] = useState<{ baseCommit?: string }>();
  const deletes = items.some(({ action }) => action === "create");
  return (
    <>
      <Button size={size} onClick={() => setAsking({})}>
        <Undo2 />
        Roll back
      </Button>
      {asking && (
        <ProposalDialog
          title={`Roll back change #${id}`}
          request={{ action: "revert", change: id, ...asking }}
          version=""
          confirmWith={deletes ? "roll back" : undefined}
          outdatedTitle="Someone has changed the same fields since. Rolling back would overwrite that."
          onRenew={({ baseCommit }) => setAsking({ baseCommit: String(baseCommit) })}
          onClose={() => setAsking(undefined)}
        >
          <p className="text-muted">
            Every field that it set gets its earlier value, and later changes to other fields stay.{" "}
            {deletes && <strong className="font-medium text-ink">What it created is deleted.</strong>}
          </p>
        </ProposalDialog>
      )}
    </>
  );
}
