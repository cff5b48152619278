"use client";
import { LoaderCircle } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState, type ReactNode, type SyntheticEvent } from "react";
import { useCheckout } from "@/components/shell/checkout";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Diff } from "@/components/ui/diff";
import { Field } from "@/components/ui/field";
import { Input } from "@/components/ui/input";
import type { PortalRequest } from "@/lib/model/change-request";
import type { Problem } from "@/lib/model/errors";
import { ChildManifests } from "./child-manifests";
import { CopyPatch } from "./copy-patch";
import { EditedMeanwhile } from "./edited-meanwhile";
import { NothingToChange } from "./nothing-to-change";
import { PreviewItems } from "./preview-items";
import { PreviewChecks, PreviewWarnings } from "./preview-notes";
import { ProposalProblem, type Replacement } from "./proposal-problem";
import { useAddToChange } from "./use-add-to-change";
import { usePinnedPreview } from "./use-pinned-preview";
import { useSubmit } from "./use-proposal";

export interface ProposalFormProps {
  /** Absent while there is nothing to propose. */
  request?: PortalRequest;
  /** The preview is checked again whenever this changes. */
  version: string;
  /** What must be typed before it can be submitted. */
  confirmWith?: string;
  /** Renders a custom message for some refusals. Where it returns nothing, the usual alert is shown. */
  explain?(problem: Problem): ReactNode;
  /** The request is the draft change, whose page lists its items. */
  isDraft?: boolean;
  /** Heads the notice that Git has changed the same fields. */
  outdatedTitle?: string;
  /** The user has seen that notice, and asks for a preview from main as it is now. */
  onRenew?(problem: Problem): void;
  onSubmitted?(): void;
  onCancel(): void;
  children?: ReactNode;
}

/** Shows a change's diff, then opens its pull request. What is submitted is what was shown, or it is refused. */
export function ProposalForm(props: ProposalFormProps): ReactNode {
  const { request, version, confirmWith, explain, isDraft, outdatedTitle, onRenew, onSubmitted, onCancel, children } = props;
  const addToChange = useAddToChange();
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
    onRenew?.(outdated!);
    pinned.renew();
    setTyped("");
    setReason({ ...reason, isOld: reason.text !== "" });
    result.current?.focus();
  }

  const given = { reason: reason.text.trim() || undefined };

  async function submit(replacement?: Replacement): Promise<void> {
    if (!request || !submittable || checkout) return;
    if (await submitter.submit({ ...request, ...replacement, ...given, baseCommit: preview.baseCommit })) onSubmitted?.();
  }

  function withdraw(replaces: number): void {
    if (request) void submitter.submit({ ...request, replaces, baseCommit: pinned.preview?.baseCommit });
  }

  function onSubmit(event: SyntheticEvent): void {
    event.preventDefault();
    void submit();
  }

  return (
    <form onSubmit={onSubmit} className="space-y-4 px-5 pt-5">
      {children}
      <div ref={result} tabIndex={-1} className="space-y-4 outline-none">
        {outdated && <EditedMeanwhile problem={outdated} title={outdatedTitle} onRenew={renew} />}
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
            {preview.items.length > 1 && !isDraft && <PreviewItems items={preview.items} />}
            <Card>
              <Diff patch={preview.patch} />
            </Card>
            <PreviewChecks preview={preview} />
            <ChildManifests manifests={preview.children} />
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
            <div className="min-w-0 grow basis-full sm:basis-40">
              <Field label={`Type ${confirmWith} to confirm`}>
                {(control) => <Input {...control} value={typed} onChange={(event) => setTyped(event.target.value)} />}
              </Field>
            </div>
          )}
          <Button onClick={onCancel}>{isDraft ? "Discard" : "Cancel"}</Button>
          {!isDraft && request?.action !== "revert" && (
            <Button disabled={!submittable} onClick={() => addToChange({ ...request!, ...given, baseCommit: preview!.baseCommit })}>
              Add to a change
            </Button>
          )}
          <Button type="submit" variant={confirmWith ? "danger" : "primary"} disabled={!submittable} busy={submitter.busy}>
            Open pull request
          </Button>
        </div>
      )}
    </form>
  );
}
