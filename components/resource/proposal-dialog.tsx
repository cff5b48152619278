"use client";
import { LoaderCircle } from "lucide-react";
import { useState, type ReactNode, type SyntheticEvent } from "react";
import { PreviewNotes } from "@/components/changes/preview-notes";
import { ProposalProblem, type Replacement } from "@/components/changes/proposal-problem";
import { usePreview, useSubmit } from "@/components/changes/use-proposal";
import { Alert } from "@/components/ui/alert";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Dialog } from "@/components/ui/dialog";
import { Diff } from "@/components/ui/diff";
import { Field } from "@/components/ui/field";
import { Input } from "@/components/ui/input";
import type { ChangeRequest } from "@/lib/model/change-request";
import type { Problem } from "@/lib/model/errors";

interface ProposalDialogProps {
  title: string;
  /** Absent while there is nothing to propose. */
  request?: ChangeRequest;
  /** What must be typed before it can be submitted. */
  confirmWith?: string;
  /** Renders a custom message for some refusals. Where it returns nothing, the usual alert is shown. */
  explain?(problem: Problem): ReactNode;
  onClose(): void;
  children?: ReactNode;
}

/** Shows a change's diff, then opens its pull request. */
export function ProposalDialog({ title, request, confirmWith, explain, onClose, children }: ProposalDialogProps): ReactNode {
  const [reason, setReason] = useState("");
  const [typed, setTyped] = useState("");
  const { preview, loading, ...previewState } = usePreview(request);
  const submitter = useSubmit();
  const problem = submitter.problem ?? previewState.problem;
  const unchanged = submitter.unchanged || preview?.patch === "";
  const submittable = Boolean(preview?.patch) && (!confirmWith || typed.trim() === confirmWith);

  function submit(replacement?: Replacement): void {
    if (request && submittable) void submitter.submit({ ...request, ...replacement, reason: reason.trim() || undefined });
  }

  function onSubmit(event: SyntheticEvent): void {
    event.preventDefault();
    submit();
  }

  return (
    <Dialog title={title} onClose={onClose}>
      <form onSubmit={onSubmit} className="space-y-4 px-5 pt-5">
        {children}
        {loading && (
          <p role="status" className="flex h-28 items-center justify-center gap-2 rounded-lg border text-muted">
            <LoaderCircle className="size-4 motion-safe:animate-spin" />
            Working out the diff
          </p>
        )}
        {unchanged && <Alert tone="info" title="There is nothing to change: Git already has this." />}
        {preview?.patch && (
          <>
            <Card>
              <Diff patch={preview.patch} />
            </Card>
            <PreviewNotes preview={preview} />
            <Field label="Reason" aside="optional, for the reviewer">
              {(control) => <Input {...control} maxLength={2000} value={reason} onChange={(event) => setReason(event.target.value)} />}
            </Field>
          </>
        )}
        {problem && (explain?.(problem) ?? <ProposalProblem problem={problem} onReplace={submittable ? submit : undefined} />)}
        <div className="sticky bottom-0 -mx-5 flex flex-wrap items-end justify-end gap-2 border-t bg-surface px-5 py-3">
          {confirmWith && preview?.patch && (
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
      </form>
    </Dialog>
  );
}
