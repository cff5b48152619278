import type { ReactNode } from "react";
import { useCheckout } from "@/components/shell/checkout";
import { Tag } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Status } from "@/components/ui/status";
import { Age } from "@/components/ui/time";
import { resourcePath } from "@/lib/model/links";
import type { Overview, ServiceRow } from "@/lib/model/status";
import { LagTag } from "./lag-tag";
import { OtherCells } from "./other-cells";
import { sourceFor, type Cell } from "./promotion";
import { SelectBox } from "./select-box";
import type { Selection } from "./use-selection";

/** The cell already shows these in its own way. */
const repeatedColumns = /^(age|ready|phase|status|message|reason)$/i;

function ResourceCell({ cell, source, stale }: { cell: Cell; source?: Cell; stale: boolean }): ReactNode {
  const checkout = useCheckout();
  const columns = cell.columns.filter(({ name, value }) => value && !repeatedColumns.test(name)).slice(0, 4);
  return (
    <Link href={resourcePath(cell)} className="-mx-2 block rounded-md px-2 py-1.5 hover:bg-sunken">
      <span className="sr-only">
        {cell.name} in {cell.environment}:{" "}
      </span>
      <span className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
        {checkout ? !cell.version && "In Git" : <Status name={cell.health} stale={stale || cell.stale} />}
        {cell.version && (
          <code title={cell.version} className="min-w-0 truncate text-xs">
            {cell.version}
          </code>
        )}
        <LagTag cell={cell} source={source} />
        {cell.drifted && <Tag className="text-warn!">Drifted</Tag>}
        {cell.unmanaged && <Tag className="text-warn!">Not in Git</Tag>}
      </span>
      <span className="mt-0.5 block truncate text-xs text-muted *:not-first:before:px-1.5 *:not-first:before:content-['·'] *:empty:hidden">
        {cell.namespace && <span>{cell.namespace}</span>}
        <Age at={cell.createdAt} />
      </span>
      {!cell.version && columns.length > 0 && (
        <span className="mt-0.5 flex flex-wrap gap-x-3 text-xs text-muted">
          {columns.map(({ name, value }) => (
            <span key={name} className="truncate">
              {name} <span className="text-ink">{value}</span>
            </span>
          ))}
        </span>
      )}
      {!checkout && cell.health !== "ready" && cell.message && (
        <span className="mt-0.5 line-clamp-2 text-xs wrap-anywhere max-md:line-clamp-3">{cell.message}</span>
      )}
    </Link>
  );
}

interface ServiceTableProps {
  rows: ServiceRow[];
  /** Those that get a column. The others share the last one. */
  environments: Overview["environments"];
  /** Empty where only one kind is offered. */
  kindTitles: Record<string, string>;
  /** Every environment, in the order of promotion. */
  order: string[];
  /** Absent for someone who may promote nothing. */
  selection?: Selection;
  stale: boolean;
  onOwner(owner: string): void;
}

export function ServiceTable({ rows, environments, kindTitles, order, selection, stale, onOwner }: ServiceTableProps): ReactNode {
  const othersOf = (cells: Cell[]): Cell[] => cells.filter((cell) => !environments.some(({ name }) => name === cell.environment));
  const hasOthers = rows.some(({ cells }) => othersOf(cells).length > 0);
  return (
    <div className="overflow-x-auto">
      <table className="w-full table-fixed text-left max-md:block">
        <thead className="text-xs text-muted max-md:hidden">
          <tr className="border-b bg-sunken/60 *:w-44 *:px-4 *:py-2 *:font-medium">
            <th scope="col" className="w-40!">
              <span className="flex gap-2.5">
                <SelectBox selection={selection} />
                Name
              </span>
            </th>
            {environments.map(({ name, stale: lost }) => (
              <th key={name} scope="col" className="wrap-anywhere">
                {name} {lost && <Tag className="ml-1 text-warn!">Stale</Tag>}
              </th>
            ))}
            {hasOthers && (
              <th scope="col" className="w-40!">
                Elsewhere
              </th>
            )}
          </tr>
        </thead>
        <tbody className="divide-y max-md:block">
          {rows.map(({ key, kind, name, owner, cells }) => (
            <tr key={key} className="align-top max-md:block max-md:py-2">
              <th scope="row" className="px-4 py-2.5 font-normal max-md:block max-md:py-1">
                <div className="flex gap-2.5">
                  <SelectBox selection={selection} rowKey={key} />
                  <div className="min-w-0">
                    <Link href={resourcePath(cells[0]!)} className="inline-block font-semibold wrap-anywhere hover:underline">
                      {name}
                    </Link>
                    <span className="mt-0.5 flex flex-wrap items-center gap-x-1.5 text-xs text-muted">
                      {kindTitles[kind]}
                      {kindTitles[kind] && owner && <span>·</span>}
                      {owner && (
                        <button
                          type="button"
                          title={`Show only what ${owner} owns`}
                          onClick={() => onOwner(owner)}
                          className="truncate hover:text-ink hover:underline"
                        >
                          {owner}
                        </button>
                      )}
                    </span>
                  </div>
                </div>
              </th>
              {environments.map(({ name: environment }) => {
                const here = cells.filter((cell) => cell.environment === environment);
                if (here.length === 0)
                  return (
                    <td key={environment} className="px-4 py-2.5 text-muted max-md:hidden">
                      <span aria-hidden>–</span>
                      <span className="sr-only">Not here</span>
                    </td>
                  );
                return (
                  <td key={environment} className="px-4 py-1 max-md:flex max-md:gap-3 max-md:py-0">
                    <span aria-hidden className="w-20 shrink-0 pt-2 wrap-anywhere text-xs font-medium text-muted md:hidden">
                      {environment}
                    </span>
                    <div className="min-w-0 flex-1">
                      {here.map((cell) => (
                        <ResourceCell
                          key={`${cell.namespace}/${cell.name}`}
                          cell={cell}
                          source={sourceFor({ cells }, environment, order)}
                          stale={stale}
                        />
                      ))}
                    </div>
                  </td>
                );
              })}
              {hasOthers && (
                <td className="px-4 py-2 max-md:flex max-md:gap-3 max-md:py-0 max-md:empty:hidden">
                  {othersOf(cells).length > 0 && (
                    <>
                      <span aria-hidden className="w-20 shrink-0 pt-3.5 text-xs font-medium text-muted md:hidden">
                        Elsewhere
                      </span>
                      <OtherCells cells={othersOf(cells)} stale={stale} />
                    </>
                  )}
                </td>
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
