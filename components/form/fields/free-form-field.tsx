import { deepEqual } from "fast-equals";
import { useState, type ReactNode } from "react";
import { Textarea } from "@/components/ui/input";
import type { Finding } from "@/lib/fields/findings";
import { readFreeForm } from "@/lib/fields/manifest";
import { blankOf, pathKey } from "@/lib/fields/values";
import { toYaml } from "@/lib/manifests/write";
import type { Json } from "@/lib/model/resource";
import { FieldFrame } from "./frame";
import { useLock, useFieldsContext, type FieldProps } from "./context";

interface FreeFormProps extends FieldProps {
  /** Receives the value instead of the field at `path`. It returns an error message if it cannot accept the value. */
  onValue?(value: Json | undefined): string | undefined;
}

/** A YAML text area, for a field whose schema does not describe its shape. */
export function FreeFormField({ onValue, ...props }: FreeFormProps): ReactNode {
  const { field, path, value, ariaLabel = field.label } = props;
  const { actions, unreadable } = useFieldsContext();
  const locked = Boolean(useLock(path));
  const [typed, setTyped] = useState<{ text: string; value?: Json; warnings: string[] }>();
  const pending = unreadable.find((entry) => !entry.isKey && pathKey(entry.path) === pathKey(path));
  const current = !pending && typed && deepEqual(typed.value, value) ? typed : undefined;
  const text = pending?.text ?? current?.text ?? (value === undefined ? "" : toYaml(value));
  const warnings = current?.warnings.map((warning): Finding => ({ path, level: "warning", text: warning })) ?? [];

  function change(next: string): void {
    const { value: read = field.isItem ? blankOf(field) : undefined, problem = onValue?.(read), warnings } = readFreeForm(next);
    if (problem) return actions.keepUnreadable(path, next, problem);
    setTyped({ text: next, value: read, warnings });
    if (!onValue) actions.setValue(path, read);
  }

  return (
    <FieldFrame {...props} findings={[...props.findings, ...warnings]} ariaLabel={`${ariaLabel}, as YAML`}>
      {(control) => (
        <Textarea
          {...control}
          id={`${control.id}-yaml`}
          value={text}
          readOnly={locked}
          rows={3}
          placeholder="Any YAML or JSON"
          spellCheck={false}
          autoCapitalize="off"
          className="field-sizing-content max-h-96 min-h-20 font-mono text-xs leading-5"
          onChange={({ target }) => change(target.value)}
        />
      )}
    </FieldFrame>
  );
}
