import type { ReactNode } from "react";
import type { Selection } from "./use-selection";

/** Selects one row or, without one, the whole page. A row that cannot be promoted gets a gap, so that names stay in line. */
export function SelectBox({ selection, rowKey }: { selection?: Selection; rowKey?: string }): ReactNode {
  if (!selection?.selectable.length) return null;
  const rows = selection.selectable.filter(({ key }) => !rowKey || key === rowKey);
  if (rows.length === 0) return <span className="w-4 shrink-0 touch:w-7" />;
  const [all, some] = [rows.every(selection.has), rows.some(selection.has)];
  return (
    <label className="-m-2 flex shrink-0 cursor-pointer self-start p-2 touch:my-0 touch:items-center">
      <input
        type="checkbox"
        aria-label={rowKey ? `Select ${rows[0]!.name}` : "Select all on this page"}
        className={rowKey ? "mt-0.5 size-4 touch:mt-0" : "size-4"}
        checked={all}
        ref={(box) => void (box && (box.indeterminate = some && !all))}
        onChange={() => selection.set(rows, !all)}
      />
    </label>
  );
}
