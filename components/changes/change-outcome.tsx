import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { Alert } from "@/components/ui/alert";
import { ButtonLink } from "@/components/ui/button";
import { TextLink } from "@/components/ui/link";
import type { ChangeDetail, LaterCommit, TrackedItem } from "@/lib/model/change";
import { changePath } from "@/lib/model/links";
import { RevertButton } from "./revert-button";

function LaterCommitLink({ later: { commit, change } }: { later: LaterCommit }): ReactNode {
  return change ? <TextLink href={changePath(change)}>change #{change}</TextLink> : <>commit {commit.slice(0, 7)}</>;
}

/** Where main does not have the item, there is nothing to edit or roll back. */
function hasReachedCluster({ timeline }: TrackedItem): boolean {
  return timeline.some(({ step, state }) => step === "synced" && state === "done");
}

function Failure({ change, page }: { change: ChangeDetail; page: string }): ReactNode {
  const { action, cause, overtakenBy, canPropose } = change;
  if (overtakenBy)
    return (
      <Alert
        tone="info"
        title={
          <>
            It failed, and was {overtakenBy.undoes ? "undone" : "replaced"} by <LaterCommitLink later={overtakenBy} />.
          </>
        }
      >
        {cause}
      </Alert>
    );
  const reachedCluster = hasReachedCluster(change);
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
    <Alert tone="bad" title={cause} action={canPropose && reachedCluster && action !== "delete" && fixButton}>
      {reachedCluster && "It can still become ready if the cause goes away."}
    </Alert>
  );
}

function BatchFailure({ change }: { change: ChangeDetail }): ReactNode {
  const { items, cause, canPropose, hiddenItems } = change;
  const failures = items.filter(({ stage }) => stage === "failed");
  const standing = failures.filter(({ overtakenBy }) => !overtakenBy);
  if (failures[0] && standing.length === 0)
    return (
      <Alert
        tone="info"
        title={
          <>
            What failed was {failures[0].overtakenBy!.undoes ? "undone" : "replaced"} by{" "}
            <LaterCommitLink later={failures[0].overtakenBy!} />.
          </>
        }
      >
        {cause}
      </Alert>
    );
  const recovery = failures.every(hasReachedCluster) ? ", and can still become ready if the cause goes away" : "";
  const canRollBack = canPropose && hiddenItems === 0 && items.some((item) => item.stage !== "failed" || hasReachedCluster(item));
  return (
    <Alert tone="bad" title={cause} action={canRollBack && <RevertButton change={change} size="small" />}>
      {failures.length > 0 && `${failures.length} of ${items.length} items failed${recovery}.`}
    </Alert>
  );
}

/** The one thing to know about a change, at the top of its page. `page` is its resource's. */
export function ChangeOutcome({ change, page }: { change: ChangeDetail; page: string }): ReactNode {
  const { stage, action, cause, target, environment, proof, closure, overtakenBy } = change;
  const size = change.items.length + change.hiddenItems;
  // An external change may have items that the portal does not watch, among the hidden ones too.
  const isAllWatched = !change.external || (change.hiddenItems === 0 && !change.items.some(({ unwatched }) => unwatched));
  if (size > 1 && stage === "ready")
    return (
      <Alert tone="good" title={isAllWatched ? `All ${size} items became ready.` : "Every item that the portal watches became ready."} />
    );
  if (size > 1 && stage === "failed") return <BatchFailure change={change} />;
  if (stage === "ready")
    return <Alert tone="good" title={`${target.name} ${action === "delete" ? "is gone from" : "became ready in"} ${environment}.`} />;
  if (stage === "failed") return <Failure change={change} page={page} />;
  if (proof?.state === "failed")
    return (
      <Alert tone="bad" title="Do not merge this as it is.">
        {proof.detail}
      </Alert>
    );
  const successor = closure?.replacedBy ?? overtakenBy?.change;
  const link = successor && (
    <ButtonLink size="small" href={changePath(successor)}>
      Go to #{successor}
    </ButtonLink>
  );
  return (
    cause && (
      <Alert tone="info" action={link}>
        {cause}
      </Alert>
    )
  );
}
