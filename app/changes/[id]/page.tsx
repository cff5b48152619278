import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { ChangeView } from "@/components/changes/change-view";
import { withProblems } from "@/app/with-problems";
import { portal } from "@/lib/server/current";
import { requireUser } from "@/lib/server/pages/user";

interface Props {
  params: Promise<{ id: string }>;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  return { title: `Change #${(await params).id}` };
}

async function ChangePage({ params }: Props): Promise<ReactNode> {
  const user = await requireUser();
  const { id } = await params;
  if (!/^[1-9]\d{0,8}$/.test(id)) notFound();
  return <ChangeView key={id} initial={await portal().changes.get(user, Number(id))} />;
}

export default withProblems(ChangePage);
