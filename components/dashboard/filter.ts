import { healths, type ResourceFilter } from "@/lib/model/status";

export type DashboardFilter = ResourceFilter & {
  page?: number;
  /** The environments that get a column, with commas. It narrows no rows. */
  columns?: string;
};

/** Invalid values in a hand-edited URL are ignored. */
export function dashboardFilterOf({
  q,
  environment,
  kind,
  namespace,
  owner,
  health,
  page,
  columns,
}: Record<string, string | undefined>): DashboardFilter {
  const pageNumber = Number.isSafeInteger(Number(page)) && Number(page) > 1 ? Number(page) : undefined;
  return {
    q: q?.trim().slice(0, 200),
    environment,
    kind,
    namespace,
    owner,
    health: healths.find((name) => name === health),
    page: pageNumber,
    columns,
  };
}
