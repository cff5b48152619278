import { useMemo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { fieldAt } from "@/lib/fields/field";
import type { Form } from "@/lib/fields/form";
import { rewriteYaml } from "@/lib/fields/manifest";
import { blankOf, isWithin, pathKey, withValue } from "@/lib/fields/values";
import { isJsonObject, valueAt, type Json, type JsonObject, type Path } from "@/lib/model/resource";
import { controlId, type FieldActions } from "./fields/context";
import type { FormModel } from "./use-resource-form";

export interface Editing {
  actions: FieldActions;
  /** The folds that the user opened or closed. A field that was edited or searched for counts as opened, so that it stays visible. */
  opened: ReadonlyMap<string, boolean>;
  touched: ReadonlySet<string>;
}

function prefixesOf(path: Path): Path[] {
  return path.map((_step, index) => path.slice(0, index + 1));
}

function focusNearest(path: Path): void {
  const control = prefixesOf(path)
    .map((prefix) => document.getElementById(controlId(prefix)))
    .findLast(Boolean);
  control?.focus({ preventScroll: true });
  control?.scrollIntoView({ block: "nearest" });
}

export function useEditing(form: Form, { getValues, setValue }: FormModel["state"]): Editing {
  const [opened, setOpened] = useState<Editing["opened"]>(new Map());
  const [touched, setTouched] = useState<Editing["touched"]>(new Set());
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
    function forgetUnreadable(path: Path): void {
      const unreadable = getValues("unreadable");
      if (unreadable.some((entry) => isWithin(entry.path, path)))
        setValue(
          "unreadable",
          unreadable.filter((entry) => !isWithin(entry.path, path)),
        );
    }
    function update(path: Path, change: (value: Json | undefined) => Json | undefined): void {
      const resource = current();
      for (const prefix of prefixesOf(path.slice(0, -1))) {
        const value = valueAt(resource, prefix);
        if (value === undefined) wantedEmpty.current.delete(pathKey(prefix));
        else if (isJsonObject(value) && Object.keys(value).length === 0) wantedEmpty.current.add(pathKey(prefix));
      }
      replace(withValue(form.root, resource, path, change(valueAt(resource, path)), (at) => wantedEmpty.current.has(pathKey(at))));
      openTo(path);
    }
    function reveal(path: Path): void {
      flushSync(() => {
        for (const prefix of prefixesOf(path)) {
          const item = typeof prefix.at(-1) === "number" && valueAt(current(), prefix) === undefined && fieldAt(form.root, prefix);
          if (item) update(prefix, () => blankOf(item));
        }
        openTo(path);
      });
      focusNearest(path);
    }

    return {
      reveal,
      setValue(path, value) {
        forgetUnreadable(path);
        update(path, () => value);
        setTouched((old) => (old.has(pathKey(path)) ? old : new Set(old).add(pathKey(path))));
      },
      updateContainer(path, change, moved) {
        // Text that does not parse yet moves with its item.
        const unreadable = getValues("unreadable").flatMap((entry) => {
          if (!isWithin(entry.path, path)) return [entry];
          const step = entry.path.length > path.length ? moved?.(entry.path[path.length]!) : undefined;
          return step === undefined ? [] : [{ ...entry, path: entry.path.with(path.length, step) }];
        });
        setValue("unreadable", unreadable);
        update(path, change);
      },
      keepUnreadable(path, text, problem) {
        setValue("unreadable", [
          ...getValues("unreadable").filter((entry) => pathKey(entry.path) !== pathKey(path)),
          { path, text, problem },
        ]);
        openTo(path);
      },
      setOpen: (path, open) => setOpened((old) => new Map(old).set(pathKey(path), open)),
    };
  }, [form, getValues, setValue]);

  return { actions, opened, touched };
}
