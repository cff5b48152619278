import { Plus } from "lucide-react";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { FollowCatalog } from "@/components/catalog/follow-catalog";
import { Dashboard } from "@/components/dashboard/dashboard";
import { dashboardFilterOf } from "@/components/dashboard/filter";
import { OpenChanges } from "@/components/dashboard/open-changes";
import { FollowRights } from "@/components/live/follow-rights";
import { ButtonLink } from "@/components/ui/button";
import { Page } from "@/components/ui/page";
import { portal } from "@/lib/server/current";
import { kindsToCreate } from "@/lib/server/pages/allowed-actions";
import { catalogRevision, isIndexing, nameOf } from "@/lib/server/pages/offered-kinds";
import { queryOf, type SearchParams } from "@/lib/server/pages/search-params";
import { requireUser } from "@/lib/server/pages/user";

export const metadata: Metadata = { title: { absolute: "Services · Slipway" } };

const inReview = { stage: "in-review", limit: 8 } as const;

export default async function DashboardPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const user = await requireUser();
  const { status, changes, catalog, checkout } = portal();
  const { page = 1, columns: _columns, ...filter } = dashboardFilterOf(await queryOf(searchParams));
  const [overview, open, { creatable, rights }] = await Promise.all([
    status.overview(user, filter, page),
    changes.list(user, inReview),
    kindsToCreate(portal(), user),
  ]);
  const kinds = catalog.kinds().map(({ kind, title }) => ({ kind, title }));
  // The first kind on offer is often a CronJob or a ConfigMap where the services are Deployments.
  const first = creatable.find(({ crd }) => crd) ?? creatable.find(({ kind }) => kind === "Deployment") ?? creatable[0];
  const createPath = first && `/new?kind=${nameOf(first)}`;
  const create = createPath && (
    <ButtonLink href={createPath} variant="primary">
      <Plus />
      New {first.title === "Service" ? "service" : first.title}
    </ButtonLink>
  );
  return (
    <Page
      title="Services"
      subtitle={checkout && `What the last commit of ${checkout} declares. No cluster is connected, so their health is not known.`}
      actions={create}
    >
      {isIndexing() && <FollowCatalog revision={catalogRevision()} />}
      <FollowRights rights={rights} />
      <div className={checkout ? undefined : "grid items-start gap-4 xl:grid-cols-[minmax(0,1fr)_20rem]"}>
        <Dashboard
          initial={overview}
          environments={catalog.config().environments.map(({ name }) => name)}
          kinds={kinds}
          createPath={createPath}
        />
        {!checkout && <OpenChanges initial={open} filter={inReview} />}
      </div>
    </Page>
  );
}
