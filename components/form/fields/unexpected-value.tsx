import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { FieldMessages } from "@/components/ui/field";
import { noContents } from "@/lib/fields/contents";
import { messagesOf, type Finding } from "@/lib/fields/findings";
import { flowText } from "@/lib/manifests/write";
import type { Json, Path } from "@/lib/model/resource";
import { controlId, useFieldsContext } from "./context";

/** A value that no control can show, because the schema has no such field or gives it another shape. It stays until it is removed. */
export function UnexpectedValue({
  label,
  path,
  value,
  findings,
}: {
  label: string;
  path: Path;
  value: Json;
  findings: Finding[];
}): ReactNode {
  const { actions } = useFieldsContext();
  function remove(): void {
    actions.updateContents(path, () => noContents, `Removed ${label}.`);
    // Revealing a list's item would add it again.
    actions.reveal(typeof path.at(-1) === "number" ? path.slice(0, -1) : path);
  }
  return (
    <div className="col-span-full min-w-0 py-1">
      <div className="flex items-center gap-3 rounded-md border border-dashed border-line-strong py-1 pr-1 pl-2.5">
        <span className="font-medium wrap-anywhere">{label}</span>
        <code className="min-w-0 flex-1 truncate text-xs text-muted">{flowText(value)}</code>
        <Button id={controlId(path)} variant="ghost" size="small" aria-label={`Remove ${label}`} onClick={remove}>
          Remove
        </Button>
      </div>
      <FieldMessages {...messagesOf(findings)} />
    </div>
  );
}
