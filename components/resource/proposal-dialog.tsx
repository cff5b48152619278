"use client";
import { LoaderCircle } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState, type ReactNode, type SyntheticEvent } from "react";
import { CopyPatch } from "@/components/changes/copy-patch";
import { NothingToChange } from "@/components/changes/nothing-to-change";
import { PreviewChecks, PreviewWarnings } from "@/components/changes/preview-notes";
import { ProposalProblem, type Replacement } from "@/components/changes/proposal-problem";
import { useSubmit } from "@/components/changes/use-proposal";
import { useCheckout } from "@/components/shell/checkout";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Dialog } from "@/components/ui/dialog";
import { Diff } from "@/components/ui/diff";
import { Field } from "@/components/ui/field";
import { Input } from "@/components/ui/input";
import type { ChangeRequest } from "@/lib/model/change-request";
import type { Problem } from "@/lib/model/errors";
import { EditedMeanwhile } from "./edited-meanwhile";
import { usePinnedPreview } from "./use-pinned-preview";

interface ProposalDialogProps {
  title: string;
  /** Absent while there is nothing to propose. */
  request?: ChangeRequest;
  /** The preview is checked again whenever this changes. */
  version: string;
  /** What must be typed before it can be submitted. */
  confirmWith?: string;
  /** Renders a custom message for some refusals. Where it returns nothing, the usual alert is shown. */
  explain?(problem: Problem): ReactNode;
  onClose(): void;
  children?: ReactNode;
}

/** Shows a change's diff, then opens its pull request. What is submitted is what was shown, or it is refused. */
export function ProposalDialog({ title, request, version, confirmWith, explain, onClose, children }: ProposalDialogProps): ReactNode {
  const [reason, setReason] = useState({ text: "", isOld: false });
  const [typed, setTyped] = useState("");
  const pinned = usePinnedPreview(request, version);
  const submitter = useSubmit();
  const checkout = useCheckout();
  const result = useRef<HTMLDivElement>(null);
  const outdated = [pinned.problem, submitter.problem].find((each) => each?.code === "edited-meanwhile");
  const problem = outdated ? undefined : (submitter.problem ?? pinned.problem);
  const unchanged = !outdated && (submitter.unchanged !== undefined || pinned.preview?.patch === "");
  const preview = outdated || unchanged ? undefined : pinned.preview;
  const submittable = preview !== undefined && (!confirmWith || typed.trim() === confirmWith);

  // An answer to one request says nothing about the next.
  const forgetAnswer = useEffectEvent(submitter.clear);
  const asked = JSON.stringify(request);
  useEffect(() => forgetAnswer(), [asked]);

  // The control that had the focus goes with the preview, or with the notice that replaced it.
  const isOutdated = outdated !== undefined;
  useEffect(() => {
    if (isOutdated) result.current?.focus();
  }, [isOutdated]);

  function renew(): void {
    submitter.clear();
    pinned.renew();
    setTyped("");
    setReason({ ...reason, isOld: reason.text !== "" });
    result.current?.focus();
  }

  function submit(replacement?: Replacement): void {
    if (!request || !submittable || checkout) return;
    void submitter.submit({ ...request, ...replacement, baseCommit: preview.baseCommit, reason: reason.text.trim() || undefined });
  }

  function withdraw(replaces: number): void {
    if (request) void submitter.submit({ ...request, replaces, baseCommit: pinned.preview?.baseCommit });
  }

  function onSubmit(event: SyntheticEvent): void {
    event.preventDefault();
    submit();
  }

  return (
    <Dialog title={title} onClose={onClose}>
      <form onSubmit={onSubmit} className="space-y-4 px-5 pt-5">
        {children}
        <div ref={result} tabIndex={-1} className="space-y-4 outline-none">
          {outdated && request && <EditedMeanwhile problem={outdated} environment={request.environment} onRenew={renew} />}
          {pinned.loading && (
            <p role="status" className="flex h-28 items-center justify-center gap-2 rounded-lg border text-muted">
              <LoaderCircle className="size-4 motion-safe:animate-spin" />
              Working out the diff
            </p>
          )}
          {unchanged && (
            <NothingToChange
              openChange={submitter.unchanged ? submitter.unchanged.open?.id : pinned.preview?.openChange}
              busy={submitter.busy}
              onWithdraw={withdraw}
            />
          )}
          {preview && (
            <>
              <PreviewWarnings preview={preview} />
              <Card>
                <Diff patch={preview.patch} />
              </Card>
              <PreviewChecks preview={preview} />
              {!checkout && (
                <Field
                  label="Reason"
                  aside={reason.isOld ? "written for the earlier preview: does it still hold?" : "optional, for the reviewer"}
                >
                  {(control) => (
                    <Input
                      {...control}
                      maxLength={2000}
                      value={reason.text}
                      onChange={(event) => setReason({ text: event.target.value, isOld: false })}
                    />
                  )}
                </Field>
              )}
            </>
          )}
          {problem && (explain?.(problem) ?? <ProposalProblem problem={problem} onReplace={submittable ? submit : undefined} />)}
        </div>
        {checkout ? (
          <div className="sticky bottom-0 -mx-5 border-t bg-surface px-5 py-3">
            <CopyPatch preview={preview} disabled={!preview} />
          </div>
        ) : (
          <div className="sticky bottom-0 -mx-5 flex flex-wrap items-end justify-end gap-2 border-t bg-surface px-5 py-3">
            {confirmWith && preview && (
              <div className="min-w-0 grow basis-full sm:basis-0">
                <Field label={`Type ${confirmWith} to confirm`}>
                  {(control) => <Input {...control} value={typed} onChange={(event) => setTyped(event.target.value)} />}
                </Field>
              </div>
            )}
            <Button onClick={onClose}>Cancel</Button>
            <Button type="submit" variant={confirmWith ? "danger" : "primary"} disabled={!submittable} busy={submitter.busy}>
              Open pull request
            </Button>
          </div>
        )}
      </form>
    </Dialog>
  );
}
