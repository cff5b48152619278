import { useMemo, useState, type ReactNode } from "react";
import { unreadableWithin, withUnreadableWithin } from "@/lib/fields/contents";
import { fieldAt, fieldOf, type Group } from "@/lib/fields/field";
import { findingsWithin } from "@/lib/fields/findings";
import { withValue } from "@/lib/fields/values";
import { readValues, withValuesWritten } from "@/lib/fields/values-text";
import { explain } from "@/lib/model/errors";
import { valueAt } from "@/lib/model/resource";
import { FieldsContext, useFieldsContext, type FieldActions, type FieldProps } from "./context";
import { GroupBody, Rows } from "./group-body";
import { TextField } from "./scalar-fields";

/** Fields for the Helm values that a text holds. The text is edited in place, so its comments stay. */
export default function ValuesField(props: FieldProps): ReactNode {
  const { field, path, value, findings } = props;
  const context = useFieldsContext();
  const { schema, first } = field.values!;
  const root = useMemo(() => fieldOf(schema, { first }) as Group, [schema, first]);
  // A key that is removed and typed again would lose its comment and its place, were each edit made on top of the last.
  const [written, setWritten] = useState({ from: value, to: value });
  const values = readValues(value);
  if (!values) return <TextField {...props} />;

  const updateContents: FieldActions["updateContents"] = (at, change, removal) => {
    const inner = at.slice(path.length);
    try {
      context.actions.updateContents(
        path,
        ({ value: text, unreadable }) => {
          const [present, from] = [readValues(text) ?? {}, text === written.to ? written.from : text];
          const changed = change({ value: valueAt(present, inner), unreadable: unreadableWithin(unreadable, inner) });
          const to = withValuesWritten(String(from ?? ""), withValue(root, present, inner, changed.value));
          setWritten({ from, to });
          return { value: to, unreadable: withUnreadableWithin(unreadable, inner, changed.unreadable) };
        },
        removal,
      );
    } catch (error) {
      context.actions.keepUnreadable(at, "", `${explain(error)} Change it in the YAML instead.`);
    }
    inner.forEach((_step, depth) => context.actions.setOpen(at.slice(0, path.length + depth + 1), true));
  };
  const setValue: FieldActions["setValue"] = (at, wanted) => updateContents(at, () => ({ value: wanted, unreadable: [] }));
  const lifted = first.flatMap((id) => {
    const [inner, found] = [id.split("."), fieldAt(root, id.split("."))];
    const label = inner.length > 1 ? `${found?.label} of ${inner.slice(0, -1).join(".")}` : found?.label;
    const at = [...path, ...inner];
    return found
      ? [{ field: { ...found, label: label! }, path: at, value: valueAt(values, inner), findings: findingsWithin(findings, at) }]
      : [];
  });
  return (
    <FieldsContext value={{ ...context, form: { ...context.form, lifted }, actions: { ...context.actions, setValue, updateContents } }}>
      <div role="group" aria-label={field.label} className="space-y-3">
        <Rows rows={lifted} />
        <GroupBody field={root} path={path} value={values} findings={findings} />
      </div>
    </FieldsContext>
  );
}
