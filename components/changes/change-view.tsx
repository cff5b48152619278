"use client";
import clsx from "clsx";
import type { ReactNode } from "react";
import { ConnectionAlert } from "@/components/live/connection-alert";
import { useLive } from "@/components/live/use-live";
import { Alert } from "@/components/ui/alert";
import { buttonClasses, ButtonLink } from "@/components/ui/button";
import { Card, CardNote, Tag } from "@/components/ui/card";
import { Diff } from "@/components/ui/diff";
import { ExternalLink, TextLink } from "@/components/ui/link";
import { Page } from "@/components/ui/page";
import { Status } from "@/components/ui/status";
import { Age } from "@/components/ui/time";
import { proofCheckStates, sharedSteps, type ChangeDetail } from "@/lib/model/change";
import { changePath, resourcePath } from "@/lib/model/links";
import { ChangeItems, ItemFields, pageOf } from "./change-items";
import { ChangeOutcome } from "./change-outcome";
import { StageStatus } from "./change-rows";
import { FieldTable } from "./field-table";
import { Findings } from "./findings";
import { ItemName } from "./item-name";
import { RevertButton } from "./revert-button";
import { Timeline } from "./timeline";
import { WithdrawButton } from "./withdraw-button";

function ReviewsAndChecks({ change: { reviews, checks, stage, proof, external } }: { change: ChangeDetail }): ReactNode {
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
        <ul className="divide-y">
          {proof && (
            <li className={row}>
              <span>
                {external ? "Rendered against main" : "Proof against main"}
                {proof.state !== "failed" && <span className="mt-0.5 block text-xs text-muted">{proof.detail}</span>}
              </span>
              <Status name={proofCheckStates[proof.state]} className="text-xs" />
            </li>
          )}
          {checks.map(({ name, state, url }, index) => (
            <li key={index} className={row}>
              <ExternalLink href={url}>{name}</ExternalLink>
              <Status name={state} word={state === "unknown" ? "Not readable" : undefined} className="text-xs" />
            </li>
          ))}
          {checks.length === 0 && (
            <li>
              <CardNote>No pipeline has reported on it.</CardNote>
            </li>
          )}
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
  const isBatch = change.items.length + change.hiddenItems > 1;
  const hasPage = !isBatch && pageOf(change, change) !== undefined;
  // A failure has its own button, and a later commit has already overwritten what was superseded.
  const canRevert = change.canPropose && change.hiddenItems === 0 && ["merged", "synced", "ready"].includes(change.stage);

  const subtitle = (
    <p className="flex flex-wrap items-center gap-x-3 gap-y-1">
      <span role="status" aria-label="Stage" className="flex">
        <StageStatus change={change} stale={live.stale} />
      </span>
      <span>
        #{change.id} by {change.requester} · <Age at={change.createdAt} />
        {change.reverts && (
          <>
            {" "}
            · undoes <TextLink href={changePath(change.reverts)}>#{change.reverts}</TextLink>
          </>
        )}
      </span>
      {change.external && <Tag>Opened outside Slipway</Tag>}
    </p>
  );
  const actions = (
    <>
      {change.canWithdraw && inReview && <WithdrawButton id={change.id} />}
      {canRevert && <RevertButton change={change} />}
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
      <ChangeOutcome change={change} page={page} />
      {change.amended && (
        <Alert tone="warn">
          {inReview
            ? "Someone edited it in review. This page shows what would be merged."
            : "This page shows what was merged, which is not what was first asked for."}
        </Alert>
      )}
      {change.hiddenItems > 0 && (
        <Alert tone="info">
          This change has {change.hiddenItems === 1 ? "1 more item" : `${change.hiddenItems} more items`} that you may not see.
        </Alert>
      )}
      <div
        className={clsx("grid items-start gap-4", isBatch ? "lg:grid-cols-[20rem_minmax(0,1fr)]" : "lg:grid-cols-[26rem_minmax(0,1fr)]")}
      >
        <Card title="Timeline">
          <Timeline change={change} steps={change.timeline.filter(({ step }) => !isBatch || sharedSteps.includes(step))} />
        </Card>
        <div className="min-w-0 space-y-4">
          {change.reason && (
            <Card title="Reason">
              <p className="px-4 py-3 whitespace-pre-wrap wrap-anywhere">{change.reason}</p>
            </Card>
          )}
          <Findings change={change} />
          {isBatch && <ChangeItems change={change} stale={live.stale} />}
          {!isBatch && change.external && (
            <Card title={<ItemName item={change} />}>
              <ItemFields item={change} />
            </Card>
          )}
          {!isBatch && !change.external && change.action !== "create" && change.action !== "delete" && (
            <Card title={`What changes in ${change.environment}`}>
              <FieldTable fields={change.fields} headings={["Before", "After"]} />
            </Card>
          )}
          {!change.external && (
            <Card title="Diff">{change.patch ? <Diff patch={change.patch} /> : <CardNote>The pull request has the diff.</CardNote>}</Card>
          )}
          <ReviewsAndChecks change={change} />
        </div>
      </div>
    </Page>
  );
}
