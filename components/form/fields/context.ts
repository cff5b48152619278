import { createContext, useContext } from "react";
import type { Contents } from "@/lib/fields/contents";
import type { Field } from "@/lib/fields/field";
import type { Finding } from "@/lib/fields/findings";
import type { Form } from "@/lib/fields/form";
import type { Lock } from "@/lib/fields/locks";
import { isWithin } from "@/lib/fields/values";
import type { Json, JsonObject, Path } from "@/lib/model/resource";
import type { FormValues } from "@/lib/fields/form-values";

export interface FieldActions {
  /** Sets or clears a field's value, and marks the field as touched. */
  setValue(path: Path, value: Json | undefined): void;
  /** Changes a list, a map or a group as a whole. With `removal`, which says what was removed, the user can undo it. */
  updateContents(path: Path, change: (contents: Contents) => Contents, removal?: string): void;
  keepUnreadable(path: Path, text: string, problem: string): void;
  setOpen(path: Path, open: boolean): void;
  /** Opens whatever hides a field, adds the list items on the way, and moves the focus to it. */
  reveal(path: Path): void;
}

/** What all fields share. An ordinary keystroke must not change it, because every field would render again. */
export interface FieldsContextValue {
  form: Form;
  actions: FieldActions;
  opened: ReadonlyMap<string, boolean>;
  locks: Lock[];
  unreadable: FormValues["unreadable"];
  registries: string[];
  /** Present in a Microservice's form. */
  service?: { environment: string; namespace?: string; unservedFields: string[]; revision?: string };
}

export interface FieldProps<Shape extends Field = Field> {
  field: Shape;
  path: Path;
  value: Json | undefined;
  /** The findings at this field and inside it. */
  findings: Finding[];
  /** The accessible name of a control that has no label of its own: a list's item, a map's value. */
  ariaLabel?: string;
}

export const FieldsContext = createContext<FieldsContextValue | undefined>(undefined);
/** For the few fields that look at their neighbours. */
export const ResourceContext = createContext<JsonObject>({});

export function useFieldsContext(): FieldsContextValue {
  return useContext(FieldsContext)!;
}

export function useLock(path: Path): Lock | undefined {
  return useFieldsContext().locks.find((lock) => isWithin(path, lock.path));
}

export function controlId(path: Path): string {
  return `field/${path.map(encodeURIComponent).join("/")}`;
}
