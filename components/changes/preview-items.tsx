import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";
import type { ItemSummary } from "@/lib/model/change";
import { formatPath } from "@/lib/model/resource";
import { ItemName } from "./item-name";

function gistOf({ action, fields }: ItemSummary): string {
  if (action === "create" || action === "delete") return "";
  const [{ path = [], after } = {}, another] = fields as Partial<ItemSummary["fields"][number]>[];
  return another || typeof after === "object"
    ? fields.map(({ path }) => formatPath(path)).join(", ")
    : `${formatPath(path)}: ${after ?? "not set"}`;
}

/** A line for each item of a preview, since a diff of shared files does not show which resources it reaches. */
export function PreviewItems({ items }: { items: ItemSummary[] }): ReactNode {
  return (
    <Card>
      <ul aria-label="Items" className="divide-y">
        {items.map((item, position) => (
          <li key={position} className="flex flex-wrap items-baseline justify-between gap-x-4 px-4 py-2">
            <ItemName item={item} />
            <code className="min-w-0 text-xs text-muted wrap-anywhere">{gistOf(item)}</code>
          </li>
        ))}
      </ul>
    </Card>
  );
}
