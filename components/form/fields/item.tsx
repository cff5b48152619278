import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { FieldMessages } from "@/components/ui/field";
import { fits, isScalar } from "@/lib/fields/field";
import { messagesOf } from "@/lib/fields/findings";
import { FieldBody, MemoField } from "./field-view";
import type { FieldProps } from "./context";

const removeIcon = <X />;

export function RemoveButton({ what, onClick }: { what: string; onClick(): void }): ReactNode {
  return (
    <Button variant="ghost" size="small" aria-label={`Remove ${what}`} title="Remove" onClick={onClick}>
      {removeIcon}
    </Button>
  );
}

/** The controls of a list's item or a map's value. */
export function ItemBody(props: FieldProps): ReactNode {
  const { field, path, value, findings } = props;
  if (isScalar(field) || !fits(field, value)) return <MemoField {...props} />;
  const own = field.shape === "free-form" ? [] : findings.filter((finding) => finding.path.length === path.length);
  return (
    <div className="space-y-3">
      {own.length > 0 && <FieldMessages {...messagesOf(own)} />}
      <FieldBody {...props} />
    </div>
  );
}
