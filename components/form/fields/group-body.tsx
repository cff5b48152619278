import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { isScalar, unknownEntries, type Field, type Group } from "@/lib/fields/field";
import { findingsWithin, type Finding } from "@/lib/fields/findings";
import type { FieldAtPath } from "@/lib/fields/form";
import { pathKey } from "@/lib/fields/values";
import { summaryOf } from "@/lib/fields/wording";
import { isJsonObject, valueAt, type Json, type Path } from "@/lib/model/resource";
import { MemoField } from "./field-view";
import { FreeFormField } from "./free-form-field";
import { useLock, useFieldsContext, type FieldProps } from "./context";
import { UnexpectedValue } from "./unexpected-value";

/** If an object has more optional scalars than this, each unused one is shown as a small button. */
const maxOptionalShown = 6;

export interface Row extends FieldAtPath {
  value: Json | undefined;
  findings: Finding[];
}

export function rowsOf(fields: Field[], path: Path, value: Json | undefined, findings: Finding[]): Row[] {
  return fields.map((field) => {
    const at = [...path, field.key];
    return { field, path: at, value: valueAt(value, [field.key]), findings: findingsWithin(findings, at) };
  });
}

export function isProminent({ field }: FieldAtPath): boolean {
  return field.required || field.first;
}

/** The width of a field in a six-column grid. An image is wide, and shares its row with the integer after it, which is usually its port. */
function widthOf(rows: Row[], index: number): string {
  const withPort = (at: number): boolean => rows[at]?.field.shape === "image" && rows[at + 1]?.field.schema.type === "integer";
  const { field, value } = rows[index]!;
  if (withPort(index)) return "@md:col-span-4 @md:col-start-1";
  if (withPort(index - 1)) return "@md:col-span-2";
  return field.shape === "image" || (typeof value === "string" && value.includes("\n")) ? "col-span-full" : "@md:col-span-3";
}

/** Shows the scalars side by side where there is room, and then the folds. */
export function Rows({ rows }: { rows: Row[] }): ReactNode {
  const [scalars, folds] = [rows.filter(({ field }) => isScalar(field)), rows.filter(({ field }) => !isScalar(field))];
  return (
    <>
      {scalars.length > 0 && (
        <div className="@container">
          <div className="grid grid-cols-1 gap-x-4 gap-y-3.5 @md:grid-cols-6">
            {scalars.map((row, index) => (
              <div key={pathKey(row.path)} className={widthOf(scalars, index)}>
                <MemoField {...row} />
              </div>
            ))}
          </div>
        </div>
      )}
      {folds.length > 0 && (
        <div>
          {folds.map((row) => (
            <MemoField key={pathKey(row.path)} {...row} />
          ))}
        </div>
      )}
    </>
  );
}

/** Like `Rows`, but optional scalars may be collapsed into buttons. With `compact`, even a few are. */
export function OptionalRows({ rows, locked, compact }: { rows: Row[]; locked?: boolean; compact?: boolean }): ReactNode {
  const { opened, actions } = useFieldsContext();
  const scalars = rows.filter(({ field }) => isScalar(field));
  const isUnused = (row: Row): boolean =>
    !isProminent(row) && row.value === undefined && row.findings.length === 0 && !opened.get(pathKey(row.path));
  const collapsed =
    locked || compact || scalars.filter((row) => !isProminent(row)).length > maxOptionalShown ? scalars.filter(isUnused) : [];
  return (
    <>
      <Rows rows={scalars.filter((row) => !collapsed.includes(row))} />
      {collapsed.length > 0 && !locked && (
        <div className="flex flex-wrap gap-1.5">
          {collapsed.map(({ field, path }) => (
            <button
              key={pathKey(path)}
              type="button"
              aria-label={`Set ${field.label}`}
              title={summaryOf(field)}
              className="flex h-7 max-w-full items-center gap-1 rounded-full border pr-2.5 pl-1.5 text-xs text-muted hover:border-line-strong hover:bg-sunken hover:text-ink"
              onClick={() => actions.reveal(path)}
            >
              <Plus className="size-3.5 shrink-0" />
              <span className="truncate">{field.label}</span>
            </button>
          ))}
        </div>
      )}
      <Rows rows={rows.filter((row) => !isScalar(row.field) && !(locked && isUnused(row)))} />
    </>
  );
}

/**
 * The fields that an object has and its schema does not name. They are edited as YAML if the schema preserves them, and are errors
 * otherwise.
 */
export function UnknownFields({ field, path, value, findings }: FieldProps<Group>): ReactNode {
  const { actions } = useFieldsContext();
  const entries = unknownEntries(field, value);
  const findingsAt = (key: string): Finding[] => findingsWithin(findings, [...path, key]);
  if (!field.open)
    return entries.map(([key, entry]) => (
      <UnexpectedValue key={key} label={key} path={[...path, key]} value={entry} findings={findingsAt(key)} />
    ));

  // No real key is empty, so this path can stand for the object's other fields.
  const otherFieldsPath = [...path, ""];
  function take(others: Json | undefined): string | undefined {
    if (others !== undefined && !isJsonObject(others)) return "Write these as key: value.";
    const named = field.fields.find(({ key }) => valueAt(others, [key]) !== undefined);
    if (named) return `${named.key} has a field of its own: ${named.label}.`;
    const isOwn = (key: unknown): boolean => [...field.fields.map((child) => child.key), ...(field.imageParts ?? [])].includes(String(key));
    return void actions.updateContents(path, ({ value: old, unreadable }) => ({
      value: { ...Object.fromEntries(Object.entries(isJsonObject(old) ? old : {}).filter(([key]) => isOwn(key))), ...others },
      unreadable: unreadable.filter((entry) => isOwn(entry.path[0])),
    }));
  }
  return (
    <div className="space-y-1.5">
      <p className="font-medium">Other fields</p>
      <FreeFormField
        field={{ ...field, isItem: false }}
        ariaLabel="Other fields"
        path={otherFieldsPath}
        value={entries.length > 0 ? Object.fromEntries(entries) : undefined}
        findings={["", ...entries.map(([key]) => key)].flatMap(findingsAt)}
        onValue={take}
      />
    </div>
  );
}

export function GroupBody(props: FieldProps<Group>): ReactNode {
  const { field, path, value, findings } = props;
  const { lifted } = useFieldsContext().form;
  const locked = Boolean(useLock(path));
  const fields = field.fields.filter(({ id }) => !lifted.some((placed) => placed.field.id === id));
  const rows = rowsOf(fields, path, value, findings);
  const leading = fields.some(({ folded }) => folded) ? rows.filter(isProminent) : [];
  return (
    <div className="space-y-3 empty:hidden">
      <Rows rows={leading} />
      <OptionalRows rows={rows.filter((row) => !leading.includes(row))} locked={locked} />
      <UnknownFields {...props} />
    </div>
  );
}
