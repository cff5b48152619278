import { useMemo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { unreadableWithin, withUnreadableWithin, type Unreadable } from "@/lib/fields/contents";
import { fieldAt } from "@/lib/fields/field";
import { namePath } from "@/lib/fields/form";
import type { FormValues } from "@/lib/fields/form-values";
import { rewriteYaml } from "@/lib/fields/manifest";
import { blankOf, pathKey, withValue } from "@/lib/fields/values";
import { withNameFollowed } from "@/lib/fields/workload-name";
import { isJsonObject, valueAt, type Json, type JsonObject, type Path } from "@/lib/model/resource";
import { controlId, type FieldActions } from "./fields/context";
import type { FormModel } from "./use-resource-form";

export interface Editing {
  actions: FieldActions;
  /** The folds that the user opened or closed. A field that was edited or searched for counts as opened, so that it stays visible. */
  opened: ReadonlyMap<string, boolean>;
  touched: ReadonlySet<string>;
  /** The last edit, if it removed something. */
  removal?: { description: string; undo(): void };
}

interface Removal {
  description: string;
  path: Path;
  before: FormValues;
  /** The resource that it left. Once that changes, undoing would lose the later edit. */
  after: string;
}

function prefixesOf(path: Path): Path[] {
  return path.map((_step, index) => path.slice(0, index + 1));
}

function focusNearest(path: Path): void {
  // `spec` and `metadata` have no control of their own, so the form's first field stands in for them.
  const control = [namePath, ...prefixesOf(path)].map((prefix) => document.getElementById(controlId(prefix))).findLast(Boolean);
  control?.focus({ preventScroll: true });
  control?.scrollIntoView({ block: "nearest" });
}

export function useEditing({ form, values, state: { getValues, setValue } }: FormModel): Editing {
  const [opened, setOpened] = useState<Editing["opened"]>(new Map());
  const [touched, setTouched] = useState<Editing["touched"]>(new Set());
  const [removal, setRemoval] = useState<Removal>();
  // An empty object can have a meaning, as in `automated: {}`. Setting and then clearing a value inside it must not remove it.
  const wantedEmpty = useRef(new Set<string>());

  const actions = useMemo((): Editing["actions"] => {
    const current = (): JsonObject => JSON.parse(getValues("resource")) as JsonObject;

    function openTo(path: Path): void {
      const keys = prefixesOf(path).map(pathKey);
      setOpened((old) => (keys.every((key) => old.get(key)) ? old : new Map([...old, ...keys.map((key) => [key, true] as const)])));
    }
    function replace(resource: JsonObject): void {
      const yaml = getValues("yaml");
      setValue("resource", JSON.stringify(resource));
      if (yaml !== null) setValue("yaml", yaml.includes("#") ? rewriteYaml(yaml, resource) : null);
    }
    function putUnreadable(path: Path, inside: Unreadable): void {
      const all = getValues("unreadable");
      if (all.length + inside.length > 0) setValue("unreadable", withUnreadableWithin(all, path, inside));
    }
    function update(path: Path, value: Json | undefined): void {
      const resource = current();
      for (const prefix of prefixesOf(path.slice(0, -1))) {
        const holder = valueAt(resource, prefix);
        if (holder === undefined) wantedEmpty.current.delete(pathKey(prefix));
        else if (isJsonObject(holder) && Object.keys(holder).length === 0) wantedEmpty.current.add(pathKey(prefix));
      }
      const updated = withValue(form.root, resource, path, value, (at) => wantedEmpty.current.has(pathKey(at)));
      replace(pathKey(path) === pathKey(namePath) ? withNameFollowed(form, updated, valueAt(resource, namePath)) : updated);
      openTo(path);
    }
    function reveal(path: Path): void {
      flushSync(() => {
        for (const prefix of prefixesOf(path)) {
          const item = typeof prefix.at(-1) === "number" && valueAt(current(), prefix) === undefined && fieldAt(form.root, prefix);
          if (item) update(prefix, blankOf(item));
        }
        openTo(path);
      });
      focusNearest(path);
    }

    return {
      reveal,
      setValue(path, value) {
        putUnreadable(path, []);
        update(path, value);
        setTouched((old) => (old.has(pathKey(path)) ? old : new Set(old).add(pathKey(path))));
      },
      updateContents(path, change, description) {
        const before = { ...getValues() };
        const { value, unreadable } = change({ value: valueAt(current(), path), unreadable: unreadableWithin(before.unreadable, path) });
        putUnreadable(path, unreadable);
        update(path, value);
        setRemoval(description ? { description, path, before, after: getValues("resource") } : undefined);
      },
      keepUnreadable(path, text, problem) {
        putUnreadable(path, [{ path: [], text, problem }]);
        setRemoval(undefined);
        openTo(path);
      },
      setOpen: (path, open) => setOpened((old) => new Map(old).set(pathKey(path), open)),
    };
  }, [form, getValues, setValue]);

  function undo({ path, before }: Removal): void {
    for (const key of ["resource", "yaml", "unreadable"] as const) setValue(key, before[key]);
    setRemoval(undefined);
    actions.reveal(path);
  }

  const undoable = removal?.after === values.resource ? { description: removal.description, undo: () => undo(removal) } : undefined;
  return { actions, opened, touched, removal: undoable };
}
