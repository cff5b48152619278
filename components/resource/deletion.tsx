import type { ReactNode } from "react";
import { Alert } from "@/components/ui/alert";
import { TextLink } from "@/components/ui/link";
import { Page } from "@/components/ui/page";
import { Age } from "@/components/ui/time";
import type { HistoryEntry } from "@/lib/model/change";
import { changePath, type ResourceAddress } from "@/lib/model/links";
import { ResourceTitle } from "./resource-title";

export function DeletionAlert({ name, deletion, stillRuns }: { name: string; deletion: HistoryEntry; stillRuns?: boolean }): ReactNode {
  const { change, commit, author, title, at } = deletion;
  const headline = (
    <>
      {name} was deleted {stillRuns && "from Git "}by{" "}
      {change ? <TextLink href={changePath(change.id)}>#{change.id}</TextLink> : `commit ${commit.slice(0, 7)}`}.
      {stillRuns && " The cluster still has it."}
    </>
  );
  return (
    <Alert tone={stillRuns ? "warn" : "info"} title={headline}>
      {change?.title ?? title} · {change?.requester ?? author} · <Age at={at} />
    </Alert>
  );
}

/** The page of a resource that neither Git nor the cluster has any more. */
export function DeletedResource({ address, deletion }: { address: ResourceAddress; deletion: HistoryEntry }): ReactNode {
  return (
    <Page title={<ResourceTitle address={address} />} trail={[{ label: "Services", href: "/" }]}>
      <DeletionAlert name={address.name} deletion={deletion} />
    </Page>
  );
}
