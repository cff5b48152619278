"use client";
import { ListPlus, Plus, X } from "lucide-react";
import { useRef, useState, type ReactNode } from "react";
import { Alert } from "@/components/ui/alert";
import { Button, ButtonLink } from "@/components/ui/button";
import { Card, CardNote, Empty } from "@/components/ui/card";
import type { ChangeRequest } from "@/lib/model/change-request";
import { useDraftChange } from "./draft-change";
import { targetOf } from "./draft-items";
import { itemInWords, ItemName } from "./item-name";
import { ProposalForm } from "./proposal-form";

const addMore = (
  <div className="flex flex-wrap justify-center gap-2">
    <ButtonLink size="small" href="/catalog">
      <Plus />
      Add something new
    </ButtonLink>
    <ButtonLink size="small" href="/">
      Choose a service to edit
    </ButtonLink>
  </div>
);

/** The collected edits beside their one preview. */
export function DraftView(): ReactNode {
  const draft = useDraftChange();
  const [removal, setRemoval] = useState<{ what: string; earlier: ChangeRequest[] }>();
  // The draft is emptied once it is submitted, but stays on screen until the change's page has loaded.
  const [submitted, setSubmitted] = useState<ChangeRequest[]>();
  const top = useRef<HTMLDivElement>(null);
  const items = submitted ?? draft.items;

  /** The button that was pressed goes away, so the focus moves to where Undo is. */
  function replaceItems(next: ChangeRequest[], what?: string): void {
    setRemoval(what ? { what, earlier: items! } : undefined);
    draft.setItems(next);
    top.current?.focus();
  }

  const undo = removal && (
    <Button size="small" onClick={() => replaceItems(removal.earlier)}>
      Undo
    </Button>
  );
  return (
    <div ref={top} tabIndex={-1} className="space-y-4 outline-none">
      {removal && <Alert tone="info" title={removal.what} action={undo} />}
      {!items?.length ? (
        <Card>
          {items ? (
            <Empty icon={ListPlus} title="Nothing is collected yet" action={addMore}>
              Choose “Add to a change” in any form or dialog, and the edits gather here.
            </Empty>
          ) : (
            <CardNote>Reading your draft</CardNote>
          )}
        </Card>
      ) : (
        <div className="grid items-start gap-4 lg:grid-cols-[26rem_minmax(0,1fr)]">
          <Card title={items.length === 1 ? "1 item" : `${items.length} items`}>
            <ul aria-label="Items" className="divide-y">
              {items.map((item, position) => {
                const named = { ...item, target: targetOf(item) };
                const remove = (): void => replaceItems(items.toSpliced(position, 1), `Removed: ${itemInWords(named)}.`);
                return (
                  <li key={position} className="flex items-center justify-between gap-3 py-2 pr-2 pl-4">
                    <div className="min-w-0">
                      <ItemName item={named} />
                      {item.reason && <p className="text-xs text-muted wrap-anywhere">{item.reason}</p>}
                    </div>
                    <Button variant="ghost" size="small" aria-label={`Remove: ${itemInWords(named)}`} onClick={remove}>
                      <X />
                    </Button>
                  </li>
                );
              })}
            </ul>
            <div className="flex border-t p-3">{addMore}</div>
          </Card>
          <Card title="Pull request">
            <ProposalForm
              request={{ action: "batch", items }}
              version=""
              isDraft
              outdatedTitle="Someone has changed the same fields in Git. Nothing was proposed."
              onRenew={() => draft.setItems(items.map((item) => ({ ...item, baseCommit: undefined })))}
              onCancel={() => replaceItems([], "The draft was discarded.")}
              onSubmitted={() => {
                setSubmitted(items);
                draft.setItems([]);
              }}
            />
          </Card>
        </div>
      )}
    </div>
  );
}
