import { Fragment, type ReactNode } from "react";
import { narrowed } from "@/lib/manifests/value-changes";
import type { FieldChange } from "@/lib/model/merge-patch";
import { formatPath, type Json, type Path } from "@/lib/model/resource";

function Value({ value }: { value?: Json }): ReactNode {
  if (value === undefined) return <span className="font-sans text-muted">not set</span>;
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** A long path wraps between its steps, and not in the middle of a word. */
function FieldName({ path }: { path: Path }): ReactNode {
  return formatPath(path)
    .split(/(?=\.)/)
    .map((step, index) => (
      <Fragment key={index}>
        <wbr />
        {step}
      </Fragment>
    ));
}

interface FieldTableProps {
  fields: FieldChange[];
  headings: [before: string, after: string];
  /** A new resource has no earlier values. */
  onlyAfter?: boolean;
}

/** Fields with two values each, under the two headings. */
export function FieldTable({ fields, headings, onlyAfter }: FieldTableProps): ReactNode {
  return (
    <table className="w-full table-fixed text-left text-xs">
      <thead className="text-muted">
        <tr className="border-b bg-sunken/60 *:py-1.5 *:pl-4 *:font-medium">
          <th scope="col" className={onlyAfter ? "w-[58%]" : "w-[26%]"}>
            Field
          </th>
          {(onlyAfter ? ["Value"] : headings).map((heading) => (
            <th key={heading} scope="col">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody className="divide-y font-mono">
        {narrowed(fields).map(({ path, before, after }) => (
          <tr key={formatPath(path)} className="align-top *:py-2 *:pl-4 *:wrap-anywhere *:last:pr-4">
            <th scope="row" className="font-normal">
              <FieldName path={path} />
            </th>
            {!onlyAfter && (
              <td>
                <Value value={before} />
              </td>
            )}
            <td>
              <Value value={after} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
