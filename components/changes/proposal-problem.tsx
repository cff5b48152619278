import type { ReactNode } from "react";
import { Alert } from "@/components/ui/alert";
import { Button } from "@/components/ui/button";
import { TextLink } from "@/components/ui/link";
import type { Change } from "@/lib/model/change";
import type { ChangeRequest } from "@/lib/model/change-request";
import type { Problem } from "@/lib/model/errors";
import { changePath } from "@/lib/model/links";

export type Replacement = Pick<ChangeRequest, "replaces" | "combine">;

/** Why a preview or a submission was refused. `onReplace` is given the members to add to the request. */
export function ProposalProblem({ problem, onReplace }: { problem: Problem; onReplace?(replacement: Replacement): void }): ReactNode {
  const open = problem.code === "change-open" ? (problem.change as Change | undefined) : undefined;
  if (open) {
    const canCombine = problem.canCombine === true;
    const canReplace = problem.canReplace !== false;
    const size = open.items.length + open.hiddenItems;
    const closing = `${canCombine ? "Either way, its pull request is closed" : "Replacing closes its pull request"}${size > 1 ? `, with all ${size} of its items` : ""}.`;
    const actions = onReplace && canReplace && (
      <div className="flex flex-wrap gap-2">
        {canCombine && (
          <Button size="small" onClick={() => onReplace({ replaces: open.id, combine: true })}>
            Combine the two
          </Button>
        )}
        <Button size="small" onClick={() => onReplace({ replaces: open.id })}>
          Replace it with mine
        </Button>
      </div>
    );
    return (
      <Alert
        tone="warn"
        title={(problem.others as number[]).length > 0 ? problem.detail : "A change to this is already in review."}
        action={actions}
      >
        <TextLink href={changePath(open.id)}>
          #{open.id} {open.title}
        </TextLink>{" "}
        by {open.requester}. {canCombine && "It changes other fields, so one new pull request can do both. "}
        {canReplace ? closing : problem.remedy}
      </Alert>
    );
  }
  return (
    <Alert tone="bad" title={problem.detail}>
      {problem.errors && (
        <ul className="space-y-1">
          {problem.errors
            .filter(({ plain }) => !problem.detail.includes(plain))
            .map(({ field, plain }) => (
              <li key={field + plain}>
                <code className="text-xs">{field}</code> {plain}
              </li>
            ))}
        </ul>
      )}
      {problem.remedy}
      {problem.code === "unauthenticated" && (
        <>
          {" "}
          <TextLink href="/auth/sign-in" target="_blank">
            Sign in again in a new tab
          </TextLink>
          , then retry here.
        </>
      )}
    </Alert>
  );
}
