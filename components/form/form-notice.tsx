import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Alert } from "@/components/ui/alert";
import { Button } from "@/components/ui/button";
import type { FormValues } from "@/lib/fields/form-values";
import { useFieldsContext } from "./fields/context";
import type { FormModel } from "./use-resource-form";

export function FormNotice({ model: { notice, setNotice, state, values } }: { model: FormModel }): ReactNode {
  const fields = useFieldsContext();
  if (!notice) return null;
  const { lines, undo } = notice;
  // Undoing also discards what was typed since, so it can be undone in turn.
  const restore = (earlier: FormValues): void => {
    state.reset(earlier);
    setNotice({ lines: ["The form is back as it was."], undo: { label: "Undo that", values } });
  };
  const actions = (
    <div className="-my-1 flex gap-1">
      {undo && (
        <Button size="small" onClick={() => restore(undo.values)}>
          {undo.label}
        </Button>
      )}
      <Button variant="ghost" size="small" aria-label="Dismiss" onClick={() => (setNotice(undefined), fields.actions.reveal([]))}>
        <X />
      </Button>
    </div>
  );
  return (
    <Alert tone={undo ? "info" : "warn"} action={actions}>
      {lines.join(" ")}
    </Alert>
  );
}
