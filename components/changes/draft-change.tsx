"use client";
// The draft change is kept in the tab's session storage, as a form's draft is.
import { ListPlus } from "lucide-react";
import { createContext, use, useEffect, useState, type ReactNode } from "react";
import { Link } from "@/components/ui/link";
import type { ChangeRequest } from "@/lib/model/change-request";

export const draftChangePath = "/changes/draft";

interface DraftChange {
  /** Undefined until the browser's storage has been read. */
  items?: ChangeRequest[];
  setItems(items: ChangeRequest[]): void;
}

const DraftContext = createContext<DraftChange>({ setItems() {} });

export const useDraftChange = (): DraftChange => use(DraftContext);

/** The server checks the items, so this only makes sure that they can be listed. */
function load(key: string): ChangeRequest[] {
  try {
    const items = JSON.parse(sessionStorage.getItem(key) ?? "[]") as ChangeRequest[];
    return items.filter((item) => (item.action === "create" ? item.resource.metadata : item.target).name);
  } catch {
    return [];
  }
}

export function DraftChangeProvider({ user, children }: { user?: string; children: ReactNode }): ReactNode {
  const key = `slipway.draft-change.v1 ${user}`;
  const [items, setState] = useState<ChangeRequest[]>();
  useEffect(() => setState(load(key)), [key]);

  function setItems(next: ChangeRequest[]): void {
    setState(next);
    try {
      sessionStorage.setItem(key, JSON.stringify(next));
    } catch {
      // Where storage is blocked or full, the draft lasts until the page is reloaded.
    }
  }

  return <DraftContext value={{ items, setItems }}>{children}</DraftContext>;
}

export function DraftChangeLink(): ReactNode {
  const { items = [] } = useDraftChange();
  return (
    items.length > 0 && (
      <Link
        href={draftChangePath}
        data-draft-change
        className="flex h-7 shrink-0 items-center gap-1.5 rounded-md bg-accent-soft px-2 text-xs font-medium text-accent"
      >
        <ListPlus className="size-3.5" />
        <span className="max-md:sr-only">Draft change:</span> {items.length}
      </Link>
    )
  );
}
