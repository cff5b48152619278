import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { FollowRights } from "@/components/live/follow-rights";
import { DeletedResource } from "@/components/resource/deletion";
import { ResourceView } from "@/components/resource/resource-view";
import { withProblems } from "@/app/with-problems";
import { isPortalError, orPortalError } from "@/lib/model/errors";
import { addressOf, resourcePath } from "@/lib/model/links";
import { portal } from "@/lib/server/current";
import { promotionTarget, rightsHeldAt } from "@/lib/server/pages/allowed-actions";
import { deletionOf } from "@/lib/server/pages/deletion";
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
  const { status, changes, catalog, repository } = portal();
  const resource = await orPortalError(status.detail(user, address));
  if (isPortalError(resource)) {
    // The name of a generated resource changes with its content.
    const name = repository?.declarations.get(address.environment, address)?.resource.metadata.name ?? address.name;
    if (name !== address.name && (await catalog.allows(user, "list", address))) redirect(resourcePath({ ...address, name }));
    const deletion = resource.code === "not-found" ? await deletionOf(portal(), user, address) : undefined;
    if (!deletion) throw resource;
    return (
      <>
        <FollowRights rights={rightsHeldAt(address, ["list"])} />
        <DeletedResource address={address} deletion={deletion} />
      </>
    );
  }
  const { promoteTo, rights } = await promotionTarget(portal(), user, address);
  return (
    <>
      <FollowRights rights={rights} />
      <ResourceView
        key={resourcePath(address)}
        initial={resource}
        initialChanges={await changes.list(user, { resource: address, limit: 10 })}
        kindTitle={catalog.findKind(address.kind, address.group)?.title ?? address.kind}
        promoteTo={promoteTo}
        startWithRollback={(await queryOf(searchParams)).action === "rollback"}
      />
    </>
  );
}

export default withProblems(ResourcePage);
