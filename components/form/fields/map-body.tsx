import clsx from "clsx";
import { Plus } from "lucide-react";
import { lazy, Suspense, useRef, useState, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { Button } from "@/components/ui/button";
import { FieldMessages, Notes } from "@/components/ui/field";
import { Input } from "@/components/ui/input";
import {
  mapRowsOf,
  unlessEmpty,
  unreadableWithin,
  withBlankRow,
  withKeyTyped,
  withoutRow,
  type Contents,
  type MapContents,
  type Reserved,
} from "@/lib/fields/contents";
import { isScalar, type Collection } from "@/lib/fields/field";
import { findingsWithin, messagesOf } from "@/lib/fields/findings";
import { blankOf } from "@/lib/fields/values";
import { ownerLabel, valueAt } from "@/lib/model/resource";
import { ItemBody, RemoveButton } from "./item";
import { controlId, useLock, useFieldsContext, type FieldProps } from "./context";

// The tools are optional help, so the form must keep working if their code cannot be downloaded.
const VariableTools = lazy(() => import("../service/variable-tools").catch(() => ({ default: () => null })));

const reservedLabels: Reserved = new Map([[ownerLabel, "Use the Owner field for this label."]]);

interface KeyProps {
  id: string;
  name: string;
  placeholder: string;
  text: string;
  errors: string[];
  locked: boolean;
  onText(text: string): void;
}

function KeyInput({ id, name, placeholder, text, errors, locked, onText }: KeyProps): ReactNode {
  // Spaces around a key are dropped, but not from under the cursor.
  const [typed, setTyped] = useState<string>();
  return (
    <div data-field className="min-w-0">
      <Input
        id={id}
        aria-label={name}
        aria-invalid={errors.length > 0}
        aria-describedby={`${id}-notes`}
        placeholder={placeholder}
        readOnly={locked}
        value={typed?.trim() === text ? typed : text}
        onChange={({ target }) => (setTyped(target.value), onText(target.value))}
        onBlur={() => setTyped(undefined)}
      />
      <Notes id={`${id}-notes`}>
        <FieldMessages errors={errors} />
      </Notes>
    </div>
  );
}

export function MapBody({ field, path, value, findings }: FieldProps<Collection>): ReactNode {
  const { actions, unreadable, service } = useFieldsContext();
  const locked = Boolean(useLock(path));
  const present = new Map(mapRowsOf({ value, unreadable: unreadableWithin(unreadable, path) }).map((row) => [row.key, row]));
  // Rows keep their place and identity while their keys are retyped. An object would move a key such as "80" to the front.
  const known = useRef<{ key: string; id: number }[]>([]);
  const nextId = useRef(0);
  const kept = known.current.filter(({ key }) => present.has(key));
  const added = [...present.keys()].filter((key) => !kept.some((row) => row.key === key));
  const rows = (known.current = [...kept, ...added.map((key) => ({ key, id: nextId.current++ }))]);
  const reserved: Reserved = field.id === "metadata.labels" ? reservedLabels : new Map();
  const addId = `${controlId(path)}-add`;
  const keyId = (index: number): string => `${controlId(path)}-key-${index}`;

  function change(edit: (contents: Contents) => MapContents, removal?: string): void {
    function edited(contents: Contents): Contents {
      const { keys, ...next } = edit(contents);
      known.current = rows.flatMap(({ key, id }) => (keys.has(key) ? [{ key: keys.get(key)!, id }] : []));
      return unlessEmpty(field, next);
    }
    actions.updateContents(path, edited, removal);
  }
  function remove(key: string, name: string): void {
    change((contents) => withoutRow(contents, key, reserved), `Removed ${present.get(key)!.text.trim() || name}.`);
    document.getElementById(addId)?.focus();
  }
  function add(): void {
    flushSync(() => change((contents) => withBlankRow(contents, blankOf(field.item), reserved)));
    document.getElementById(keyId(known.current.findIndex(({ key }) => key === "")))?.focus();
  }

  const holdsVariables = service && (field.id === "spec.env" || field.id === "spec.secretEnv");
  const inline = isScalar(field.item);
  return (
    <div className="space-y-2">
      {rows.map(({ key, id }, index) => {
        const at = [...path, key];
        const name = `${field.item.label} ${index + 1}`;
        const inside = findingsWithin(findings, at);
        const ofKey = inside.filter((finding) => finding.isKey && finding.path.length === at.length);
        return (
          <div
            key={id}
            className={clsx("grid gap-2", inline ? "grid-cols-[1fr_1fr_auto]" : "grid-cols-[1fr_auto] rounded-md border p-2.5")}
          >
            <KeyInput
              id={keyId(index)}
              name={`${name} ${holdsVariables ? "name" : "key"}`}
              placeholder={holdsVariables ? "NAME" : "Key"}
              text={present.get(key)!.text}
              errors={messagesOf(ofKey).errors}
              locked={locked}
              onText={(text) => change((contents) => withKeyTyped(contents, key, text, reserved))}
            />
            <div className={clsx("min-w-0", !inline && "col-span-full row-start-2")}>
              <ItemBody
                field={field.item}
                path={at}
                value={valueAt(value, [key])}
                findings={inside.filter((finding) => !ofKey.includes(finding))}
                ariaLabel={`${name} value`}
              />
            </div>
            <div className="mt-1 touch:mt-0">{!locked && <RemoveButton what={name} onClick={() => remove(key, name)} />}</div>
          </div>
        );
      })}
      {!locked && (
        <div className="flex flex-wrap items-center gap-2">
          <Button id={addId} size="small" aria-label={`Add entry to ${field.label}`} onClick={add}>
            <Plus />
            Add entry
          </Button>
          {holdsVariables && (
            <Suspense>
              <VariableTools field={field} path={path} value={value} findings={findings} />
            </Suspense>
          )}
        </div>
      )}
    </div>
  );
}
