import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import type { Editing } from "./use-editing";

/** It comes after the fields and sticks to the window's edge, so it is in sight without moving what is under the pointer. */
export function RemovalNotice({ removal }: Pick<Editing, "removal">): ReactNode {
  return (
    <div role="status" className="sticky bottom-4 z-10 w-fit max-w-full empty:m-0">
      {removal && (
        <div className="flex items-center gap-4 rounded-lg border border-line-strong bg-surface py-1.5 pr-1.5 pl-3.5 shadow-lg">
          <span className="min-w-0 wrap-anywhere">{removal.description}</span>
          <Button size="small" aria-keyshortcuts="Control+Z Meta+Z" onClick={removal.undo}>
            Undo
          </Button>
        </div>
      )}
    </div>
  );
}
