"use client";
import { Boxes, ChevronLeft, ChevronRight, CloudOff, LoaderCircle, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { withQuery } from "@/components/api";
import { ConnectionAlert } from "@/components/live/connection-alert";
import { useLive } from "@/components/live/use-live";
import { useUrlFilter } from "@/components/live/use-url-filter";
import { useCheckout } from "@/components/shell/checkout";
import { Alert } from "@/components/ui/alert";
import { Button, ButtonLink } from "@/components/ui/button";
import { Card, Empty } from "@/components/ui/card";
import type { Overview } from "@/lib/model/status";
import { ColumnPicker } from "./column-picker";
import { chosenColumns, defaultColumns } from "./columns";
import { dashboardFilterOf, type DashboardFilter } from "./filter";
import { FilterBar } from "./filter-bar";
import { HealthCounts } from "./health-counts";
import { PromoteBar } from "./promote-bar";
import { ServiceTable } from "./service-table";
import { useSelection } from "./use-selection";
import { useWidth } from "./use-width";

function fewOf(names: string[]): string {
  return names.length > 5 ? `${names.slice(0, 4).join(", ")} and ${names.length - 4} more` : names.join(", ");
}

function Pager({ overview: { page, pageSize, totalRows }, onPage }: { overview: Overview; onPage(page: number): void }): ReactNode {
  if (totalRows <= pageSize && page === 1) return null;
  const last = Math.min(page * pageSize, totalRows);
  return (
    <nav aria-label="Pages" className="flex items-center justify-end gap-2 border-t px-4 py-2">
      <span className="mr-auto text-xs text-muted tabular-nums">
        {(page - 1) * pageSize + 1}–{last} of {totalRows.toLocaleString("en")}
      </span>
      <Button size="small" disabled={page === 1} onClick={() => onPage(page - 1)}>
        <ChevronLeft />
        Previous
      </Button>
      <Button size="small" disabled={last === totalRows} onClick={() => onPage(page + 1)}>
        Next
        <ChevronRight />
      </Button>
    </nav>
  );
}

function Indexing({ done, total }: NonNullable<Overview["indexing"]>): ReactNode {
  return (
    <label className="flex items-center gap-3 border-b px-4 py-2 text-xs text-muted">
      <progress value={total > 0 ? done : undefined} max={total} className="h-3 w-28 shrink-0" />
      Reading Git{total > 0 && `: ${done.toLocaleString("en")} of ${total.toLocaleString("en")} directories`}. Missing and drifted services
      show when it is done.
    </label>
  );
}

interface NoRowsProps {
  loading: boolean;
  stale: boolean;
  filtered: boolean;
  createPath?: string;
  onClear(): void;
}

function NoRows({ loading, stale, filtered, createPath, onClear }: NoRowsProps): ReactNode {
  const checkout = useCheckout();
  if (loading)
    return (
      <Empty icon={LoaderCircle} title="Looking for services">
        They appear here as soon as the cluster and the repository have been read.
      </Empty>
    );
  if (filtered) return <Empty icon={SearchX} title="Nothing matches" action={<Button onClick={onClear}>Clear the filters</Button>} />;
  if (checkout)
    return (
      <Empty icon={Boxes} title="Nothing of the kinds on offer is committed here">
        Run <code>slipway init</code> to write slipway.yaml, list your kinds and environments in it, and start again.
      </Empty>
    );
  if (stale)
    return (
      <Empty icon={CloudOff} title="No services can be shown now">
        They appear here as soon as the portal can watch them in the cluster.
      </Empty>
    );
  return (
    <Empty icon={Boxes} title="No services yet" action={createPath && <ButtonLink href={createPath}>Create the first one</ButtonLink>}>
      {createPath && "All you need is an image and a port. "}If you expected to see some, ask your platform team for access to their
      namespace.
    </Empty>
  );
}

interface DashboardProps {
  initial: Overview;
  environments: string[];
  kinds: { kind: string; title: string }[];
  /** Absent for someone who may create nothing. */
  createPath?: string;
}

export function Dashboard({ initial, environments, kinds, createPath }: DashboardProps): ReactNode {
  const [{ columns, ...filter }, setFilter] = useUrlFilter(dashboardFilterOf);
  const checkout = useCheckout();
  const [width, measured] = useWidth(checkout ? 1230 : 894);
  const live = useLive(withQuery("/api/overview/stream", filter), initial);
  const overview = live.value;
  const selection = useSelection(overview.rows, environments);
  const narrow = (change: DashboardFilter): void => setFilter({ page: undefined, ...change });
  const lost = overview.environments.filter(({ stale }) => stale).map(({ name }) => name);
  const unwatched = [...new Set(overview.environments.flatMap((each) => each.unwatched))].map(
    (why) => `${fewOf(overview.environments.filter((each) => each.unwatched.includes(why)).map(({ name }) => name))}: ${why}`,
  );
  // These follow slipway.yaml while the page is open.
  const current = overview.environments.map(({ name }) => name);
  const shown = chosenColumns(current, columns) ?? defaultColumns(current, width);

  return (
    <div ref={measured} className="min-w-0 space-y-4">
      <ConnectionAlert live={live} />
      {lost.length > 0 && !overview.loading && (
        <Alert tone="warn" title={`Stale in ${fewOf(lost)}: the cluster cannot be reached.`}>
          What is shown was last known, and some services may be left out. The page recovers by itself.
        </Alert>
      )}
      {unwatched.length > 0 && (
        <Alert tone="info" title="Some resources may be left out, because their kind cannot be watched.">
          <ul>
            {unwatched.map((line) => (
              <li key={line}>{line}</li>
            ))}
          </ul>
        </Alert>
      )}
      {!checkout && (
        <HealthCounts
          counts={overview.counts}
          chosen={filter.health}
          stale={live.stale || lost.length > 0}
          onChoose={(health) => narrow({ health })}
        />
      )}
      <Card>
        <FilterBar
          filter={filter}
          environments={environments}
          kinds={kinds}
          owners={overview.owners}
          loading={live.loading || overview.loading}
          onChange={narrow}
        />
        {!filter.environment && (columns || shown.length < current.length) && (
          <ColumnPicker environments={current} shown={shown} onChoose={(names) => setFilter({ columns: names?.join() })} />
        )}
        {overview.indexing && <Indexing {...overview.indexing} />}
        {overview.rows.length > 0 ? (
          <ServiceTable
            rows={overview.rows}
            order={environments}
            selection={createPath ? selection : undefined}
            environments={overview.environments.filter(({ name }) => shown.includes(name))}
            kindTitles={Object.fromEntries(kinds.length > 1 ? kinds.map(({ kind, title }) => [kind, title]) : [])}
            stale={live.stale}
            onOwner={(owner) => narrow({ owner })}
          />
        ) : (
          <NoRows
            loading={live.loading || overview.loading || overview.indexing !== undefined}
            stale={lost.length + unwatched.length > 0}
            filtered={Object.values(filter).some(Boolean)}
            createPath={createPath}
            onClear={() => setFilter(dashboardFilterOf({ columns }))}
          />
        )}
        {overview.rows.length > 0 && <Pager overview={overview} onPage={(page) => setFilter({ page: page > 1 ? page : undefined })} />}
        <PromoteBar selection={selection} environments={environments} />
      </Card>
    </div>
  );
}
