"use client";
import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { ConnectionAlert } from "@/components/live/connection-alert";
import { useLive } from "@/components/live/use-live";
import { Alert } from "@/components/ui/alert";
import { buttonClasses, ButtonLink } from "@/components/ui/button";
import { Card, CardNote } from "@/components/ui/card";
import { Diff } from "@/components/ui/diff";
import { ExternalLink } from "@/components/ui/link";
import { Page } from "@/components/ui/page";
import { Status } from "@/components/ui/status";
import { Age } from "@/components/ui/time";
import type { ChangeDetail } from "@/lib/model/change";
import { resourcePath } from "@/lib/model/links";
import { StageStatus } from "./change-rows";
import { FieldTable } from "./field-table";
import { Timeline } from "./timeline";
import { WithdrawButton } from "./withdraw-button";

function Outcome({ change, page }: { change: ChangeDetail; page: string }): ReactNode {
  const { stage, action, cause, target, environment } = change;
  if (stage === "ready")
    return <Alert tone="good" title={`${target.name} ${action === "delete" ? "is gone from" : "became ready in"} ${environment}.`} />;
  if (stage !== "failed") return cause && <Alert tone="info">{cause}</Alert>;
  const fixButton =
    action === "create" ? (
      <ButtonLink size="small" href={`${page}/edit`}>
        Edit
      </ButtonLink>
    ) : (
      <ButtonLink size="small" href={`${page}?action=rollback`}>
        <Undo2 />
        Roll back
      </ButtonLink>
    );
  return (
    <Alert tone="bad" title={cause} action={action !== "delete" && fixButton}>
      It can still become ready if the cause goes away.
    </Alert>
  );
}

function ReviewsAndChecks({ change: { reviews, checks, stage } }: { change: ChangeDetail }): ReactNode {
  const row = "flex items-center justify-between gap-3 px-4 py-3.5 wrap-anywhere";
  return (
    <div className="grid gap-4 sm:grid-cols-2">
      <Card title="Reviews">
        {reviews.length === 0 && <CardNote>Nobody has reviewed it, or been asked to.</CardNote>}
        <ul className="divide-y">
          {reviews.map(({ reviewer, state }) => (
            <li key={reviewer} className={row}>
              {reviewer}
              <Status name={state} word={state === "awaited" && stage !== "in-review" ? "Did not review" : undefined} className="text-xs" />
            </li>
          ))}
        </ul>
      </Card>
      <Card title="Checks">
        {checks.length === 0 && <CardNote>No pipeline has reported on it.</CardNote>}
        <ul className="divide-y">
          {checks.map(({ name, state, url }, index) => (
            <li key={index} className={row}>
              <ExternalLink href={url}>{name}</ExternalLink>
              <Status name={state} className="text-xs" />
            </li>
          ))}
        </ul>
      </Card>
    </div>
  );
}

export function ChangeView({ initial }: { initial: ChangeDetail }): ReactNode {
  const live = useLive(`/api/changes/${initial.id}/stream`, initial);
  const change = live.value;
  const page = resourcePath({ environment: change.environment, ...change.target });
  const inReview = change.stage === "in-review";
  const hasPage = change.action === "create" ? change.mergeCommit !== undefined : !(change.action === "delete" && change.stage === "ready");

  const subtitle = (
    <p className="flex flex-wrap items-center gap-x-3 gap-y-1">
      <span role="status" aria-label="Stage" className="flex">
        <StageStatus change={change} stale={live.stale} />
      </span>
      <span>
        #{change.id} by {change.requester} · <Age at={change.createdAt} />
      </span>
    </p>
  );
  const actions = (
    <>
      {change.canWithdraw && inReview && <WithdrawButton id={change.id} />}
      {hasPage && (
        <ButtonLink href={page} variant={inReview ? "secondary" : "primary"}>
          Go to {change.target.name}
        </ButtonLink>
      )}
      <ExternalLink href={change.pullRequest.url} className={buttonClasses({ variant: inReview ? "primary" : "secondary" })}>
        Pull request #{change.pullRequest.number}
      </ExternalLink>
    </>
  );

  return (
    <Page title={change.title} trail={[{ label: "Changes", href: "/changes" }]} subtitle={subtitle} actions={actions}>
      <ConnectionAlert live={live} />
      <Outcome change={change} page={page} />
      <div className="grid items-start gap-4 lg:grid-cols-[26rem_minmax(0,1fr)]">
        <Card title="Timeline">
          <Timeline change={change} />
        </Card>
        <div className="min-w-0 space-y-4">
          {change.reason && (
            <Card title="Reason">
              <p className="px-4 py-3 whitespace-pre-wrap wrap-anywhere">{change.reason}</p>
            </Card>
          )}
          {change.action !== "create" && change.action !== "delete" && (
            <Card title={`What changes in ${change.environment}`}>
              <FieldTable fields={change.fields} headings={["Before", "After"]} />
            </Card>
          )}
          <Card title="Diff">{change.patch ? <Diff patch={change.patch} /> : <CardNote>The pull request has the diff.</CardNote>}</Card>
          <ReviewsAndChecks change={change} />
        </div>
      </div>
    </Page>
  );
}
