import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { isScalar, unnamedEntries, type Field, type Group } from "@/lib/fields/field";
import { findingsWithin, type Finding } from "@/lib/fields/findings";
import type { Placed } from "@/lib/fields/form";
import { pathKey } from "@/lib/fields/values";
import { summaryOf } from "@/lib/fields/words";
import { isJsonObject, valueAt, type Json, type JsonObject, type Path } from "@/lib/model/resource";
import { MemoField } from "./field-view";
import { FreeFormField } from "./free-form-field";
import { useLock, useScope, type FieldProps } from "./scope";
import { StrayValue } from "./stray-value";

/** With more optional values than this in one object, each waits behind a small button. */
const maxShownUnasked = 6;

export interface Row extends Placed {
  value: Json | undefined;
  findings: Finding[];
}

export function rowsOf(fields: Field[], path: Path, value: Json | undefined, findings: Finding[]): Row[] {
  return fields.map((field) => {
    const at = [...path, field.key];
    return { field, path: at, value: valueAt(value, [field.key]), findings: findingsWithin(findings, at) };
  });
}

export function isProminent({ field }: Placed): boolean {
  return field.required || field.first;
}

/** In sixths of a row. An image is long, and the number after it is its port. */
function widthOf(rows: Row[], index: number): string {
  const withPort = (at: number): boolean => rows[at]?.field.shape === "image" && rows[at + 1]?.field.schema.type === "integer";
  const { field, value } = rows[index]!;
  if (withPort(index)) return "@md:col-span-4 @md:col-start-1";
  if (withPort(index - 1)) return "@md:col-span-2";
  return field.shape === "image" || (typeof value === "string" && value.includes("\n")) ? "col-span-full" : "@md:col-span-3";
}

/** Values side by side where there is room, then the folds. */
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

/** As `Rows`, for fields that nobody has to fill in. */
export function OptionalRows({ rows, locked }: { rows: Row[]; locked?: boolean }): ReactNode {
  const { opened, actions } = useScope();
  const scalars = rows.filter(({ field }) => isScalar(field));
  const unasked = (row: Row): boolean =>
    !isProminent(row) && row.value === undefined && row.findings.length === 0 && !opened.get(pathKey(row.path));
  const waiting = locked || scalars.filter((row) => !isProminent(row)).length > maxShownUnasked ? scalars.filter(unasked) : [];
  return (
    <>
      <Rows rows={scalars.filter((row) => !waiting.includes(row))} />
      {waiting.length > 0 && !locked && (
        <div className="flex flex-wrap gap-1.5">
          {waiting.map(({ field, path }) => (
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
      <Rows rows={rows.filter((row) => !isScalar(row.field) && !(locked && unasked(row)))} />
    </>
  );
}

/** What an object holds beyond its schema's fields: YAML where the schema keeps such fields, and otherwise mistakes to remove. */
export function Unnamed({ field, path, value, findings }: FieldProps<Group>): ReactNode {
  const { actions } = useScope();
  const entries = unnamedEntries(field, value);
  const findingsAt = (key: string): Finding[] => findingsWithin(findings, [...path, key]);
  if (!field.open)
    return entries.map(([key, entry]) => (
      <StrayValue key={key} label={key} path={[...path, key]} value={entry} findings={findingsAt(key)} />
    ));

  // No real key is empty, so this place is free to stand for the rest of the object.
  const place = [...path, ""];
  function take(others: Json | undefined): string | undefined {
    if (others !== undefined && !isJsonObject(others)) return "Write these as key: value.";
    const named = field.fields.find(({ key }) => valueAt(others, [key]) !== undefined);
    if (named) return `${named.key} has a field of its own: ${named.label}.`;
    const merged = (old: Json | undefined): JsonObject => {
      const own = Object.entries(isJsonObject(old) ? old : {}).filter(([key]) => field.fields.some((child) => child.key === key));
      return { ...Object.fromEntries(own), ...others };
    };
    return void actions.rearrange(path, merged, (step) => step || undefined);
  }
  return (
    <div className="space-y-1.5">
      <p className="font-medium">Other fields</p>
      <FreeFormField
        field={{ ...field, slot: false }}
        bare="Other fields"
        path={place}
        value={entries.length > 0 ? Object.fromEntries(entries) : undefined}
        findings={["", ...entries.map(([key]) => key)].flatMap(findingsAt)}
        onValue={take}
      />
    </div>
  );
}

export function GroupBody(props: FieldProps<Group>): ReactNode {
  const { field, path, value, findings } = props;
  const { lifted } = useScope().form;
  const locked = Boolean(useLock(path));
  const fields = field.fields.filter(({ id }) => !lifted.some((placed) => placed.field.id === id));
  return (
    <div className="space-y-3 empty:hidden">
      <OptionalRows rows={rowsOf(fields, path, value, findings)} locked={locked} />
      <Unnamed {...props} />
    </div>
  );
}
