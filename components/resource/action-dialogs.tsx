"use client";
import { useState, type ReactNode } from "react";
import { withQuery } from "@/components/api";
import { ProposalDialog } from "@/components/changes/proposal-dialog";
import { ProposalProblem } from "@/components/changes/proposal-problem";
import { Alert } from "@/components/ui/alert";
import { ButtonLink } from "@/components/ui/button";
import type { Target } from "@/lib/model/change-request";
import type { Problem } from "@/lib/model/errors";
import { hostOf, withoutHost } from "@/lib/model/microservice";
import { isHelmValues } from "@/lib/model/helm-values";
import type { ResourceDetail } from "@/lib/model/status";
import { Byline, NewValues, VersionMark } from "./revision";
import { useCounterpartVersion } from "./use-counterpart-version";
import { rollbackChoices, rollbackFields, safestOf, versionOf, type History } from "./use-history";

interface DialogProps {
  resource: ResourceDetail;
  onClose(): void;
}

function targetOf({ group, kind, namespace, name }: ResourceDetail): Target {
  return { group, kind, name, namespace: namespace || undefined };
}

/** A link to the form, prefilled from this resource, for creating it in another environment. The form chooses the namespace. */
function createLink({ kind, declared }: ResourceDetail, environment: string): string {
  const { metadata, ...rest } = withoutHost(declared!.resource);
  return withQuery("/new", {
    kind,
    environment,
    resource: JSON.stringify({ ...rest, metadata: { name: metadata.name, labels: metadata.labels } }),
  });
}

export function PromoteDialog({ resource, history, to, onClose }: DialogProps & { history: History; to: string }): ReactNode {
  const counterpartVersion = useCounterpartVersion(resource, to);
  // With no counterpart there is no dry run, which would otherwise give this warning.
  const status = history?.value?.items[0]?.status;
  const host = resource.declared && hostOf(resource.declared.resource);
  const offerCreate = (problem: Problem): ReactNode =>
    problem.noCounterpart && !isHelmValues(resource) ? (
      <>
        {status && status.state !== "ready" && <Alert tone="warn">{status.detail}</Alert>}
        <Alert
          tone="info"
          title={`${resource.name} is not in ${to} yet.`}
          action={
            <ButtonLink variant="primary" href={createLink(resource, to)}>
              Create it in {to}
            </ButtonLink>
          }
        >
          The form starts from its values in {resource.environment}.{host && ` Its host, ${host}, is not copied: give it another there.`}
        </Alert>
      </>
    ) : undefined;
  const request = { action: "promote", from: resource.environment, environment: to, target: targetOf(resource) } as const;
  return (
    <ProposalDialog
      title={`Promote ${resource.name} to ${to}`}
      request={request}
      version={versionOf(resource) + counterpartVersion}
      explain={resource.declared && offerCreate}
      onClose={onClose}
    />
  );
}

/** The selected version may be far down the list. A row has no position until its dialog has opened, which is a frame later. */
function scrollIntoView(row: HTMLElement | null): void {
  requestAnimationFrame(() => row?.scrollIntoView({ block: "nearest" }));
}

export function RollbackDialog({ resource, history, commit, onClose }: DialogProps & { history: History; commit?: string }): ReactNode {
  const choices = rollbackChoices(history, resource);
  const [picked, setPicked] = useState<{ to?: string } | undefined>(commit ? { to: commit } : undefined);
  // The choice is made once, so that it does not move when the history does.
  if (!picked && history?.value) setPicked({ to: safestOf(choices)?.commit });
  const to = picked?.to;
  const request = to ? ({ action: "rollback", environment: resource.environment, target: targetOf(resource), to } as const) : undefined;
  return (
    <ProposalDialog
      title={`Roll back ${resource.name} in ${resource.environment}`}
      request={request}
      version={versionOf(resource)}
      onClose={onClose}
    >
      {!history && (
        <p role="status" className="text-muted">
          Reading its history
        </p>
      )}
      {history?.problem && <ProposalProblem problem={history.problem} />}
      {history?.value && choices.length === 0 && (
        <Alert tone="info" title="There is no earlier version to go back to.">
          Use Edit to change its values.
        </Alert>
      )}
      {choices.length > 0 && (
        <fieldset className="min-w-0">
          <legend className="mb-1.5 font-medium">Go back to</legend>
          <div className="max-h-56 divide-y overflow-y-auto rounded-lg border">
            {choices.map((revision) => (
              <label
                key={revision.commit}
                ref={revision.commit === to ? scrollIntoView : undefined}
                className="flex cursor-pointer items-start gap-3 px-3 py-2 has-checked:bg-accent-soft"
              >
                <input
                  type="radio"
                  name="revision"
                  className="mt-1"
                  checked={revision.commit === to}
                  onChange={() => setPicked({ to: revision.commit })}
                />
                <span className="min-w-0 flex-1">
                  <NewValues fields={rollbackFields(revision, resource)} />
                  <span className="flex flex-wrap items-center justify-between gap-x-3 text-xs text-muted">
                    <span className="min-w-0 wrap-anywhere">
                      {revision.change && `#${revision.change.id} · `}
                      <Byline revision={revision} />
                    </span>
                    <VersionMark revision={revision} />
                  </span>
                </span>
              </label>
            ))}
          </div>
        </fieldset>
      )}
      {choices.length > 0 && !to && (
        <Alert tone="warn" title="No earlier version is known to work.">
          Choose one anyway, or use Edit to change its values.
        </Alert>
      )}
    </ProposalDialog>
  );
}

export function DeleteDialog({ resource, onClose }: DialogProps): ReactNode {
  const request = { action: "delete", environment: resource.environment, target: targetOf(resource) } as const;
  return (
    <ProposalDialog
      title={`Delete ${resource.name} from ${resource.environment}`}
      request={request}
      version={versionOf(resource)}
      confirmWith={resource.name}
      onClose={onClose}
    >
      <p className="text-muted">It keeps running until the change is merged. Other environments are not touched.</p>
    </ProposalDialog>
  );
}
