import { narrowed } from "@/lib/manifests/value-changes";
import type { FieldChange } from "@/lib/model/merge-patch";
import { fieldsOf, type ChangeItem, type ChangeRecord } from "../record/record";
import { effectiveRecord } from "../track/stage";
import type { ChangeState } from "../track/state";
import { oneLine, shortened } from "./escape";
import { nameOf, someOf } from "./items";

/** `image to 1.4.2`, where that is the whole change, and otherwise the fields' names. */
function summaryOfFields(fields: FieldChange[]): string {
  const names = [...new Set(fields.map(({ path }) => String(path.at(-1))))];
  const [{ before, after } = {}] = fields as Partial<FieldChange>[];
  if (fields.length > 1 || typeof after === "object") return names.length > 3 ? `${fields.length} fields` : names.join(", ");
  if (after === undefined) return `remove ${names[0]}`;
  // An image's repository is left out when it stays the same, so that the tag fits in the title.
  const repository = /^[^@\s]+(?=:[\w.-]+(@|$))/.exec(String(after))?.[0];
  const newPart =
    repository?.includes("/") && String(before).startsWith(`${repository}:`) ? String(after).slice(repository.length + 1) : String(after);
  return `${names[0]} to ${shortened(newPart.replace(/(@sha256:[0-9a-f]{12})[0-9a-f]+$/, "$1"), 60)}`;
}

/** For items that have the same action. */
function phraseOf(items: ChangeItem[]): string {
  const names = someOf(items.map(nameOf));
  const environments = someOf(items.map(({ environment }) => environment));
  const origins = someOf(items.flatMap(({ origin }) => origin ?? []));
  const [summary, another] = new Set(items.map((item) => summaryOfFields(narrowed(fieldsOf(item)))));
  const gist = another === undefined && fieldsOf(items[0]!).length > 0 ? `: ${summary}` : "";
  const phrases = {
    create: `Create ${names} in ${environments}`,
    update: `Update ${names} in ${environments}${gist}`,
    promote: `Promote ${names} from ${origins} to ${environments}${gist}`,
    rollback: `Roll back ${names} in ${environments}${gist}`,
    delete: `Delete ${names} from ${environments}`,
  };
  return phrases[items[0]!.action];
}

export function titleOf({ items, reverts }: ChangeRecord): string {
  const actions = [...new Set(items.map(({ action }) => action))];
  const phrases = actions.map((action) => phraseOf(items.filter((item) => item.action === action)));
  return oneLine(shortened(`${reverts ? `Roll back change ${reverts}: ` : ""}${phrases.join("; ")}`, 200));
}

/** An external change has its author's title, which may name any of its items, so only those who see them all get it. */
export function titleFor(visible: ChangeState, whole: ChangeState): string {
  return visible.record.isExternal && visible.items.length === whole.items.length ? whole.pull.title : titleOf(effectiveRecord(visible));
}
