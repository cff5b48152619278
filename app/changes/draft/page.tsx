import type { Metadata } from "next";
import type { ReactNode } from "react";
import { DraftView } from "@/components/changes/draft-view";
import { Page } from "@/components/ui/page";
import { requireUser } from "@/lib/server/pages/user";

export const metadata: Metadata = { title: "Draft change" };

export default async function DraftChangePage(): Promise<ReactNode> {
  await requireUser();
  return (
    <Page
      title="Draft change"
      trail={[{ label: "Changes", href: "/changes" }]}
      subtitle="Edits for one pull request. They are kept in this tab until you open it."
    >
      <DraftView />
    </Page>
  );
}
