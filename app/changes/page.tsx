import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { ChangeBrowser } from "@/components/changes/change-browser";
import { changesFilterOf } from "@/components/changes/filter";
import { Page } from "@/components/ui/page";
import { changePath } from "@/lib/model/links";
import { portal } from "@/lib/server/current";
import { queryOf, type SearchParams } from "@/lib/server/pages/search-params";
import { requireUser } from "@/lib/server/pages/user";

export const metadata: Metadata = { title: "Changes" };

export default async function ChangesPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const user = await requireUser();
  const { changes, catalog } = portal();
  // A pull request links here, because it has no number yet when its description is written.
  const { record } = await searchParams;
  const id = typeof record === "string" ? await changes.idOfRecord(user, record).catch(() => undefined) : undefined;
  if (id) redirect(changePath(id));
  const initial = await changes.list(user, changesFilterOf(await queryOf(searchParams)));
  return (
    <Page title="Changes">
      <ChangeBrowser initial={initial} environments={catalog.config().environments.map(({ name }) => name)} />
    </Page>
  );
}
