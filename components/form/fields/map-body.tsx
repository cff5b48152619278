import clsx from "clsx";
import { Plus } from "lucide-react";
import { useRef, useState, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { Button } from "@/components/ui/button";
import { FieldMessages } from "@/components/ui/field";
import { Input } from "@/components/ui/input";
import { isScalar, type Collection } from "@/lib/fields/field";
import { findingsWithin } from "@/lib/fields/findings";
import { ownerPath } from "@/lib/fields/form";
import { blankOf, pathKey } from "@/lib/fields/values";
import { isJsonObject, valueAt, type Json } from "@/lib/model/resource";
import { ItemBody, RemoveButton } from "./item";
import { controlId, useLock, useFieldsContext, type FieldProps } from "./context";

type Entries = [string, Json | undefined][];

interface KeyProps {
  id: string;
  name: string;
  current: string;
  locked: boolean;
  /** Returns an error message if the key cannot be used. */
  rename(key: string): string | undefined;
}

/** A key that another entry has is never written, so typing "ab" does not overwrite the entry "a". */
function KeyInput({ id, name, current, locked, rename }: KeyProps): ReactNode {
  const [typed, setTyped] = useState<{ text: string; problem?: string }>();
  return (
    <div className="min-w-0">
      <Input
        id={id}
        aria-label={name}
        aria-invalid={Boolean(typed?.problem)}
        placeholder="Key"
        readOnly={locked}
        value={typed?.text ?? current}
        // The browser refuses to submit a form while a control has such a message.
        ref={(input) => input?.setCustomValidity(typed?.problem ?? "")}
        onChange={({ target }) => setTyped({ text: target.value, problem: rename(target.value.trim()) })}
        onBlur={() => typed?.problem || setTyped(undefined)}
      />
      <FieldMessages errors={typed?.problem ? [typed.problem] : []} />
    </div>
  );
}

export function MapBody({ field, path, value, findings }: FieldProps<Collection>): ReactNode {
  const { actions } = useFieldsContext();
  const locked = Boolean(useLock(path));
  const present = Object.keys(isJsonObject(value) ? value : {});
  // Rows keep their place and identity while their keys are retyped. An object would move a key such as "80" to the front.
  const known = useRef<{ key: string; id: number }[]>([]);
  const nextId = useRef(0);
  const kept = known.current.filter(({ key }) => present.includes(key));
  const rows = [...kept, ...present.filter((key) => !kept.some((row) => row.key === key)).map((key) => ({ key, id: nextId.current++ }))];
  known.current = rows;
  const addId = `${controlId(path)}-add`;
  const keyId = (index: number): string => `${controlId(path)}-key-${index}`;

  function change(edit: (entries: Entries) => Entries, moved = (step: string | number): string | number | undefined => step): void {
    const edited = (old: Json | undefined): Json | undefined => {
      const entries = edit(Object.entries(isJsonObject(old) ? old : {}));
      return entries.length > 0 || field.isItem ? Object.fromEntries(entries) : undefined;
    };
    actions.updateContainer(path, edited, moved);
  }
  function rename(from: string, to: string): string | undefined {
    if (to !== from && present.includes(to)) return to ? "Another entry has this key." : "Give this entry a key.";
    if (pathKey([...path, to]) === pathKey(ownerPath)) return "Use the Owner field for this label.";
    known.current = rows.map((row) => (row.key === from ? { ...row, key: to } : row));
    return void change(
      (entries) => entries.map(([key, entry]) => [key === from ? to : key, entry]),
      (step) => (step === from ? to : step),
    );
  }
  function remove(gone: string): void {
    change(
      (entries) => entries.filter(([key]) => key !== gone),
      (step) => (step === gone ? undefined : step),
    );
    document.getElementById(addId)?.focus();
  }
  function add(): void {
    if (!present.includes("")) flushSync(() => change((entries) => [...entries, ["", blankOf(field.item)]]));
    document.getElementById(keyId(known.current.findIndex(({ key }) => key === "")))?.focus();
  }

  const inline = isScalar(field.item);
  return (
    <div className="space-y-2">
      {rows.map(({ key, id }, index) => {
        const at = [...path, key];
        const name = `${field.item.label} ${index + 1}`;
        return (
          <div
            key={id}
            className={clsx("grid gap-2", inline ? "grid-cols-[1fr_1fr_auto]" : "grid-cols-[1fr_auto] rounded-md border p-2.5")}
          >
            <KeyInput id={keyId(index)} name={`${name} key`} current={key} locked={locked} rename={(to) => rename(key, to)} />
            <div className={clsx("min-w-0", !inline && "col-span-full row-start-2")}>
              <ItemBody
                field={field.item}
                path={at}
                value={valueAt(value, [key])}
                findings={findingsWithin(findings, at)}
                ariaLabel={`${name} value`}
              />
            </div>
            <div className="mt-1">{!locked && <RemoveButton what={name} onClick={() => remove(key)} />}</div>
          </div>
        );
      })}
      {!locked && (
        <Button id={addId} size="small" aria-label={`Add entry to ${field.label}`} onClick={add}>
          <Plus />
          Add entry
        </Button>
      )}
    </div>
  );
}
