"use client";
import { ArrowUpFromLine, Pencil, Trash2, Undo2 } from "lucide-react";
import { lazy, Suspense, useState, type ReactNode } from "react";
import { withQuery } from "@/components/api";
import { narrowedTo } from "@/components/changes/change-rows";
import { FieldTable } from "@/components/changes/field-table";
import { ConnectionAlert } from "@/components/live/connection-alert";
import { useLive } from "@/components/live/use-live";
import { useCheckout } from "@/components/shell/checkout";
import { Alert } from "@/components/ui/alert";
import { Button, ButtonLink } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { TextLink } from "@/components/ui/link";
import { Page } from "@/components/ui/page";
import type { ChangeList, TrackedItem } from "@/lib/model/change";
import { mayBeNamed } from "@/lib/model/generated-name";
import { isHelmValues } from "@/lib/model/helm-values";
import { changePath, resourcePath } from "@/lib/model/links";
import type { ResourceDetail } from "@/lib/model/status";
import { DeleteDialog, PromoteDialog, RollbackDialog } from "./action-dialogs";
import { DeletedResource, DeletionAlert } from "./deletion";
import { GitHistory } from "./git-history";
import { lastChange, lastMerged, type LastChange } from "./last-change";
import { Pods } from "./pods";
import { ResourceTitle } from "./resource-title";
import { Conditions, Details, Events } from "./sections";
import { Summary } from "./summary";
import { rollbackChoices, useHistory } from "./use-history";

const DeclaredManifest = lazy(() => import("./declared-manifest"));

interface ResourceViewProps {
  initial: ResourceDetail;
  initialChanges: ChangeList;
  kindTitle: string;
  /** The next environment, where the user may propose there. */
  promoteTo?: string;
  startWithRollback: boolean;
}

function WhyNotReady({ resource, origin, onRollback }: { resource: ResourceDetail; origin?: LastChange; onRollback?(): void }): ReactNode {
  const { diagnosis, health } = resource;
  if (!diagnosis) return null;
  const failed = health === "failed";
  const { change, commit } = origin ?? {};
  const rollback = failed && onRollback && (
    <Button size="small" onClick={onRollback}>
      <Undo2 />
      Roll back
    </Button>
  );
  return (
    <Alert tone={failed ? "bad" : health === "progressing" ? "info" : "warn"} title={diagnosis.cause} action={rollback}>
      {diagnosis.nextStep}
      {failed && change?.stage === "failed" && (
        <>
          {" "}
          It came with <TextLink href={changePath(change.id)}>change #{change.id}</TextLink> by {change.requester}.
        </>
      )}
      {failed && commit?.status?.state === "failed" && (
        <>
          {" "}
          This version came with commit <code>{commit.commit.slice(0, 7)}</code> by {commit.author}.
        </>
      )}
    </Alert>
  );
}

export function ResourceView({ initial, initialChanges, kindTitle, promoteTo, startWithRollback }: ResourceViewProps): ReactNode {
  const { environment, kind, namespace, name } = initial;
  const path = resourcePath(initial);
  const live = useLive(`/api${path}/stream`, initial);
  const listed = useLive(withQuery("/api/changes/stream", { environment, kind, namespace, name, limit: 10 }), initialChanges).value.items;
  // Another item of a batch may have failed, which says nothing about this resource.
  const isOwn = (item: TrackedItem): boolean =>
    mayBeNamed(item.target, name) && resourcePath({ environment: item.environment, ...item.target, name }) === path;
  const changes = listed.flatMap((change) => change.items.filter(isOwn).map((item) => narrowedTo(change, item)));
  const resource = live.value;
  const checkout = useCheckout();
  const history = useHistory(resource, changes, live.problem);
  const [dialog, setDialog] = useState<{ action: "promote" | "rollback" | "delete"; commit?: string } | undefined>(
    startWithRollback ? { action: "rollback" } : undefined,
  );
  const stale = live.stale || resource.stale || live.problem !== undefined;
  const inGit = resource.declared !== undefined && !live.problem;
  const changeable = inGit && resource.can.propose;
  const rollBack = (commit?: string): void => setDialog({ action: "rollback", commit });
  const earlier = rollbackChoices(history, resource);
  const shared = { resource, onClose: () => setDialog(undefined) };

  const revisions = history?.value?.items ?? [];
  const [latest] = revisions;
  const deletion = latest?.action === "delete" ? latest : undefined;
  if (deletion && live.problem?.code === "not-found") return <DeletedResource address={initial} deletion={deletion} />;

  const subtitle = (
    <>
      {kindTitle}
      {namespace && (
        <>
          {" "}
          in <TextLink href={withQuery("/", { namespace })}>{namespace}</TextLink>
        </>
      )}
      {resource.owner && (
        <>
          , owned by <TextLink href={withQuery("/", { owner: resource.owner })}>{resource.owner}</TextLink>
        </>
      )}
    </>
  );
  const actions = (
    <>
      {changeable && (
        <ButtonLink href={`${path}/edit`} variant="primary">
          <Pencil />
          Edit
        </ButtonLink>
      )}
      {inGit && promoteTo && (
        <Button onClick={() => setDialog({ action: "promote" })}>
          <ArrowUpFromLine />
          Promote to {promoteTo}
        </Button>
      )}
      {changeable && (
        <Button onClick={() => rollBack()}>
          <Undo2 />
          Roll back
        </Button>
      )}
      {changeable && !isHelmValues(resource) && (
        <Button variant="danger" onClick={() => setDialog({ action: "delete" })}>
          <Trash2 />
          Delete
        </Button>
      )}
    </>
  );

  return (
    <Page title={<ResourceTitle address={initial} />} trail={[{ label: "Services", href: "/" }]} subtitle={subtitle} actions={actions}>
      <ConnectionAlert live={live} />
      {deletion && resource.unmanaged && !live.problem && <DeletionAlert name={name} deletion={deletion} stillRuns />}
      {resource.partOf && (
        <Alert tone="info">
          {isHelmValues(resource.partOf) ? "The Helm release" : `The ${resource.partOf.kind}`}{" "}
          <TextLink href={withQuery("/", { environment, q: resource.partOf.name })}>{resource.partOf.name}</TextLink> makes this {kindTitle}
          , so it is changed there.
        </Alert>
      )}
      {!checkout && <Summary resource={resource} last={lastChange(changes, revisions)} isRead={history !== undefined} stale={stale} />}
      {!checkout && (
        <WhyNotReady
          resource={resource}
          origin={lastMerged(changes, revisions)}
          onRollback={changeable && earlier.length > 0 ? () => rollBack() : undefined}
        />
      )}
      <div className="grid items-start gap-4 lg:grid-cols-[minmax(0,1fr)_26rem]">
        <div className="min-w-0 space-y-4">
          {resource.drift.length > 0 && (
            <Card title="Differences from Git">
              <FieldTable fields={resource.drift} headings={["In Git", "In the cluster"]} />
            </Card>
          )}
          {checkout ? (
            <Suspense>
              <DeclaredManifest declared={resource.declared} />
            </Suspense>
          ) : (
            <>
              <Conditions resource={resource} />
              <Pods resource={resource} stale={stale} />
              <Events resource={resource} />
            </>
          )}
        </div>
        <div className="min-w-0 space-y-4">
          <Details resource={resource} />
          <GitHistory history={history} stale={stale} restorable={earlier} onRestore={changeable ? rollBack : undefined} />
        </div>
      </div>
      {dialog?.action === "promote" && promoteTo && <PromoteDialog {...shared} history={history} to={promoteTo} />}
      {dialog?.action === "rollback" && changeable && <RollbackDialog {...shared} history={history} commit={dialog.commit} />}
      {dialog?.action === "delete" && resource.can.propose && <DeleteDialog {...shared} />}
    </Page>
  );
}
