import type { Metadata } from "next";
import type { ReactNode } from "react";
import { ResourceView } from "@/components/resource/resource-view";
import { withProblems } from "@/app/with-problems";
import { addressOf, resourcePath } from "@/lib/model/links";
import { portal } from "@/lib/server/current";
import { promotionTarget } from "@/lib/server/pages/allowed-actions";
import { queryOf, type SearchParams } from "@/lib/server/pages/search-params";
import { requireUser } from "@/lib/server/pages/user";

interface Props {
  params: Promise<Parameters<typeof addressOf>[0]>;
  searchParams: SearchParams;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  const { name, environment } = await params;
  return { title: `${name} in ${environment}` };
}

async function ResourcePage({ params, searchParams }: Props): Promise<ReactNode> {
  const user = await requireUser();
  const address = addressOf(await params);
  const { status, changes, catalog } = portal();
  const resource = await status.detail(user, address);
  return (
    <ResourceView
      key={resourcePath(address)}
      initial={resource}
      initialChanges={await changes.list(user, { resource: address, limit: 10 })}
      kindTitle={catalog.findKind(address.kind, address.group)?.title ?? address.kind}
      promoteTo={await promotionTarget(portal(), user, address)}
      startWithRollback={(await queryOf(searchParams)).action === "rollback"}
    />
  );
}

export default withProblems(ResourcePage);
