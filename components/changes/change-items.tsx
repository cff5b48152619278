import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { Card, CardNote } from "@/components/ui/card";
import { TextLink } from "@/components/ui/link";
import { sharedSteps, type Change, type TrackedItem } from "@/lib/model/change";
import { resourcePath } from "@/lib/model/links";
import { narrowedTo, StageStatus } from "./change-rows";
import { FieldTable } from "./field-table";
import { itemInWords, ItemName } from "./item-name";
import { Timeline } from "./timeline";

/** With more items than this, only those that failed start unfolded. */
const mostUnfolded = 4;

/** The page of the item's resource, while it has one. */
export function pageOf({ action, stage, environment, target, unwatched }: TrackedItem, { mergeCommit }: Change): string | undefined {
  const exists = action === "create" ? mergeCommit !== undefined : !(action === "delete" && stage === "ready");
  return exists && !unwatched ? resourcePath({ environment, ...target }) : undefined;
}

export function ItemFields({ item: { action, fields } }: { item: TrackedItem }): ReactNode {
  if (fields.length === 0) return <CardNote>The pull request has the diff.</CardNote>;
  return <FieldTable fields={fields} headings={["Before", "After"]} onlyAfter={action === "create"} />;
}

function Item({ item, change, stale }: { item: TrackedItem; change: Change; stale: boolean }): ReactNode {
  const page = pageOf(item, change);
  const steps = item.timeline.filter(({ step }) => !sharedSteps.includes(step));
  return (
    <li aria-label={itemInWords(item)}>
      <details open={item.stage === "failed" || change.items.length <= mostUnfolded} className="group/item">
        <summary className="flex cursor-pointer list-none items-center gap-2 px-4 py-2.5 -outline-offset-2 hover:bg-sunken">
          <ChevronRight className="size-4 shrink-0 text-muted group-open/item:rotate-90" />
          <ItemName item={item} />
          <span className="ml-auto flex">
            <StageStatus change={narrowedTo(change, item)} stale={stale} />
          </span>
        </summary>
        <div className="grid border-t md:grid-cols-[minmax(0,1fr)_20rem]">
          <div className="min-w-0">
            {item.action !== "delete" && <ItemFields item={item} />}
            {page && (
              <p className="px-4 py-2.5 text-xs">
                <TextLink href={page}>
                  Go to {item.target.name} in {item.environment}
                </TextLink>
              </p>
            )}
          </div>
          <div className="max-md:border-t md:border-l">
            <Timeline label={`Timeline of ${item.target.name} in ${item.environment}`} change={change} action={item.action} steps={steps} />
          </div>
        </div>
      </details>
    </li>
  );
}

/** The items of a batch, each with its own stage and its steps after the merge. */
export function ChangeItems({ change, stale }: { change: Change; stale: boolean }): ReactNode {
  const ready = change.items.filter(({ stage }) => stage === "ready").length;
  const watched = change.items.filter(({ unwatched }) => !unwatched).length;
  const count = change.mergeCommit && watched > 0 && (
    <span className="text-xs text-muted tabular-nums">
      {ready} of {watched} ready
    </span>
  );
  return (
    <Card title="Items" actions={count}>
      <ul aria-label="Items" className="divide-y">
        {change.items.map((item) => (
          <Item key={resourcePath({ environment: item.environment, ...item.target })} item={item} change={change} stale={stale} />
        ))}
      </ul>
    </Card>
  );
}
