import type { ReactNode } from "react";
import { Alert } from "@/components/ui/alert";
import { Button } from "@/components/ui/button";
import { TextLink } from "@/components/ui/link";
import { changePath } from "@/lib/model/links";

interface NothingToChangeProps {
  /** The id of a change to the same resource that is in review. */
  openChange?: number;
  busy: boolean;
  onWithdraw(id: number): void;
}

export function NothingToChange({ openChange, busy, onWithdraw }: NothingToChangeProps): ReactNode {
  const title = "There is nothing to change: Git already has this.";
  if (openChange === undefined) return <Alert tone="info" title={title} />;
  const withdraw = (
    <Button size="small" busy={busy} onClick={() => onWithdraw(openChange)}>
      Withdraw it
    </Button>
  );
  return (
    <Alert tone="warn" title={title} action={withdraw}>
      <TextLink href={changePath(openChange)}>Change #{openChange}</TextLink> is still in review. Withdrawing closes its pull request.
    </Alert>
  );
}
