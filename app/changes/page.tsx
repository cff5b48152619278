import type { Metadata } from "next";
import type { ReactNode } from "react";
import { ChangeBrowser } from "@/components/changes/change-browser";
import { changesFilterOf } from "@/components/changes/filter";
import { Page } from "@/components/ui/page";
import { portal } from "@/lib/server/current";
import { queryOf, type SearchParams } from "@/lib/server/pages/search-params";
import { requireUser } from "@/lib/server/pages/user";

export const metadata: Metadata = { title: "Changes" };

export default async function ChangesPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const user = await requireUser();
  const { changes, catalog } = portal();
  const initial = await changes.list(user, changesFilterOf(await queryOf(searchParams)));
  return (
    <Page title="Changes">
      <ChangeBrowser initial={initial} environments={catalog.config().environments.map(({ name }) => name)} />
    </Page>
  );
}
