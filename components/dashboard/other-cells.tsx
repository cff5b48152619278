import type { ReactNode } from "react";
import { useCheckout } from "@/components/shell/checkout";
import { Link } from "@/components/ui/link";
import { Status, statusWord } from "@/components/ui/status";
import { resourcePath } from "@/lib/model/links";
import { healths, type ServiceRow } from "@/lib/model/status";

const mostNamed = 3;

/** A row's resources in the environments that have no column, worst first, so that a hidden column hides no problem. */
export function OtherCells({ cells, stale }: { cells: ServiceRow["cells"]; stale: boolean }): ReactNode {
  const checkout = useCheckout();
  const sorted = cells.toSorted((one, other) => healths.indexOf(one.health) - healths.indexOf(other.health));
  const links = (some: typeof cells): ReactNode =>
    some.map((cell) => (
      <Link
        key={resourcePath(cell)}
        href={resourcePath(cell)}
        title={cell.version}
        className="flex items-center gap-2 py-0.5 hover:underline"
      >
        <span className="truncate">{cell.environment}</span>
        {checkout ? (
          <code className="max-w-1/2 shrink-0 truncate text-muted">{cell.version}</code>
        ) : (
          <Status name={cell.health} stale={stale || cell.stale} />
        )}
      </Link>
    ));
  if (cells.length <= mostNamed) return <div className="text-xs">{links(sorted)}</div>;
  const worst = sorted[0]!.health;
  const worstCells = sorted.filter(({ health }) => health === worst);
  const word = `${worstCells.length} ${worstCells.length < cells.length ? `of ${cells.length} ` : ""}${statusWord(worst).toLowerCase()}`;
  return (
    <details className="text-xs">
      <summary className="py-0.5 whitespace-nowrap marker:text-muted">
        {checkout ? (
          `${cells.length} more`
        ) : (
          <Status name={worst} word={word} stale={stale || worstCells.some((cell) => cell.stale)} className="align-bottom" />
        )}
      </summary>
      {links(sorted)}
    </details>
  );
}
