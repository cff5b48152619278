"use client";
import { useState, type ReactNode } from "react";
import { withQuery } from "@/components/api";
import { ProposalProblem } from "@/components/changes/proposal-problem";
import { Alert } from "@/components/ui/alert";
import { ButtonLink } from "@/components/ui/button";
import { Age } from "@/components/ui/time";
import type { Target } from "@/lib/model/change-request";
import type { Problem } from "@/lib/model/errors";
import type { ResourceDetail } from "@/lib/model/status";
import { ProposalDialog } from "./proposal-dialog";
import { rollbackSummary, type History } from "./use-history";

interface DialogProps {
  resource: ResourceDetail;
  onClose(): void;
}

function targetOf({ group, kind, namespace, name }: ResourceDetail): Target {
  return { group, kind, name, namespace: namespace || undefined };
}

/** A link to the form, prefilled from this resource, for creating it in another environment. The form chooses the namespace. */
function createLink({ kind, declared }: ResourceDetail, environment: string): string {
  const { metadata, ...rest } = declared!.resource;
  return withQuery("/new", {
    kind,
    environment,
    resource: JSON.stringify({ ...rest, metadata: { name: metadata.name, labels: metadata.labels } }),
  });
}

export function PromoteDialog({ resource, to, onClose }: DialogProps & { to: string }): ReactNode {
  const offerCreate = (problem: Problem): ReactNode =>
    problem.noCounterpart ? (
      <Alert
        tone="info"
        title={`${resource.name} is not in ${to} yet.`}
        action={
          <ButtonLink variant="primary" href={createLink(resource, to)}>
            Create it in {to}
          </ButtonLink>
        }
      >
        The form starts from its values in {resource.environment}.
      </Alert>
    ) : undefined;
  // The request names the commit on screen, so that a version merged after the preview is not promoted unseen.
  const baseCommit = resource.declared?.commit;
  const request = { action: "promote", from: resource.environment, environment: to, target: targetOf(resource), baseCommit } as const;
  return (
    <ProposalDialog title={`Promote ${resource.name} to ${to}`} request={request} explain={offerCreate} onClose={onClose}>
      {resource.health !== "ready" && (
        <Alert tone="warn" title={`${resource.name} is not ready in ${resource.environment}.`}>
          You would promote something that has not been seen to work.
        </Alert>
      )}
    </ProposalDialog>
  );
}

export function RollbackDialog({ resource, history, commit, onClose }: DialogProps & { history: History; commit?: string }): ReactNode {
  const [picked, setPicked] = useState(commit);
  const choices = (history?.value?.items ?? []).filter((revision) => rollbackSummary(revision, resource));
  const to = picked ?? choices[0]?.commit;
  const request = to ? ({ action: "rollback", environment: resource.environment, target: targetOf(resource), to } as const) : undefined;
  return (
    <ProposalDialog title={`Roll back ${resource.name} in ${resource.environment}`} request={request} onClose={onClose}>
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
          <div className="max-h-48 divide-y overflow-y-auto rounded-lg border">
            {choices.map((revision) => (
              <label key={revision.commit} className="flex cursor-pointer items-start gap-3 px-3 py-2 has-checked:bg-accent-soft">
                <input
                  type="radio"
                  name="revision"
                  className="mt-1"
                  checked={revision.commit === to}
                  onChange={() => setPicked(revision.commit)}
                />
                <span className="min-w-0 text-xs">
                  <code className="line-clamp-2 leading-5 wrap-anywhere">{rollbackSummary(revision, resource)}</code>
                  <span className="block truncate text-muted">
                    {revision.commit.slice(0, 7)} · <Age at={revision.at} /> · {revision.subject}
                  </span>
                </span>
              </label>
            ))}
          </div>
        </fieldset>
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
      confirmWith={resource.name}
      onClose={onClose}
    >
      <p className="text-muted">It keeps running until the pull request is merged. Other environments are not touched.</p>
    </ProposalDialog>
  );
}
