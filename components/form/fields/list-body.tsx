import { ArrowDown, ArrowUp, Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { arranged, unlessEmpty } from "@/lib/fields/contents";
import { fieldsIn, isScalar, type Collection } from "@/lib/fields/field";
import { findingsWithin } from "@/lib/fields/findings";
import { summariseValue, pathKey } from "@/lib/fields/values";
import { ItemBody, RemoveButton } from "./item";
import { FoldToggle } from "./fold";
import { controlId, useLock, useFieldsContext, type FieldProps } from "./context";

/** In a longer list, items stay folded until they are opened. */
const maxOpenItems = 5;
/** A pasted list can have thousands of items. Beyond this many, an item is shown only if it has a finding or the user asks for it. */
const maxRows = 100;

/** React skips an element that it has seen before, and a list renders at each keystroke in any of its items. */
const icons = { up: <ArrowUp />, down: <ArrowDown />, add: <Plus /> };

export function ListBody({ field, path, value, findings }: FieldProps<Collection>): ReactNode {
  const { actions, opened } = useFieldsContext();
  const locked = Boolean(useLock(path));
  const { item, schema } = field;
  const items = Array.isArray(value) ? value : [];
  const [showAll, setShowAll] = useState(false);
  const addId = `${controlId(path)}-add`;

  // A list that is not named in the plural, such as `add` or `command`, does not say what its items are.
  const isPlural = item.label !== field.label;
  const nameOf = (index: number): string => `${item.label} ${index + 1}`;

  function arrange(order: number[], removal?: string): void {
    actions.updateContents(path, (contents) => unlessEmpty(field, arranged(contents, order)), removal);
  }
  function remove(index: number): void {
    const others = [...items.keys()].filter((other) => other !== index);
    arrange(others, `Removed ${nameOf(index)}.`);
    // The focused button is about to be removed.
    document.getElementById(addId)?.focus();
  }
  function move(index: number, to: number): void {
    arrange([...items.keys()].with(index, to).with(to, index));
    actions.reveal([...path, to]);
  }
  function add(): void {
    const first = item.shape === "group" ? fieldsIn(item).find(({ required }) => required) : undefined;
    actions.reveal([...path, items.length, ...(first ? [first.key] : [])]);
  }

  return (
    <div className="space-y-2">
      {items.map((entry, index) => {
        const at = [...path, index];
        const name = nameOf(index);
        const inside = findingsWithin(findings, at);
        if (index >= maxRows && !showAll && inside.length === 0 && !opened.get(pathKey(at))) return null;
        const body = <ItemBody field={item} path={at} value={entry} findings={inside} ariaLabel={name} />;
        const removeButton = !locked && <RemoveButton what={name} onClick={() => remove(index)} />;
        if (isScalar(item)) {
          return (
            <div key={index} className="grid grid-cols-[1fr_auto] gap-2 [&>button]:mt-1 touch:[&>button]:mt-0">
              {body}
              {removeButton}
            </div>
          );
        }
        const open = opened.get(pathKey(at)) ?? (items.length <= maxOpenItems || inside.length > 0);
        const ordered = !locked && items.length > 1 && schema["x-kubernetes-list-type"] !== "set";
        return (
          <div key={index} data-layer role="group" aria-label={name} className="rounded-md border">
            <div className="flex items-center rounded-[5px] bg-sunken/60 py-0.5 pr-1 pl-2">
              <FoldToggle
                path={at}
                label={name}
                open={open}
                summary={summariseValue(entry, schema["x-kubernetes-list-map-keys"])}
                findings={inside}
              />
              {ordered && index > 0 && (
                <Button variant="ghost" size="small" aria-label={`Move ${name} up`} onClick={() => move(index, index - 1)}>
                  {icons.up}
                </Button>
              )}
              {ordered && index < items.length - 1 && (
                <Button variant="ghost" size="small" aria-label={`Move ${name} down`} onClick={() => move(index, index + 1)}>
                  {icons.down}
                </Button>
              )}
              {removeButton}
            </div>
            {open && <div className="p-2.5 sm:p-3">{body}</div>}
          </div>
        );
      })}
      {items.length > maxRows && !showAll && (
        <Button size="small" className="mr-2" onClick={() => (setShowAll(true), actions.reveal([...path, maxRows]))}>
          Show all {items.length}
        </Button>
      )}
      {!locked && (
        <Button id={addId} size="small" aria-label={isPlural ? undefined : `Add item to ${field.label}`} onClick={add}>
          {icons.add}
          Add {isPlural ? item.noun : "item"}
        </Button>
      )}
    </div>
  );
}
