import { useEffect, useEffectEvent } from "react";
import { useAddToChange } from "@/components/changes/use-add-to-change";
import { usePreview, useSubmit, type PreviewState } from "@/components/changes/use-proposal";
import { useCheckout } from "@/components/shell/checkout";
import { findingsOf, type Finding } from "@/lib/fields/findings";
import { namePath } from "@/lib/fields/form";
import type { ChangeOrBatch } from "@/lib/model/change-request";
import type { Problem } from "@/lib/model/errors";
import type { FormSetup } from "@/lib/fields/form-setup";
import type { FormModel } from "./use-resource-form";
import { requestOf } from "@/lib/fields/form-values";

const previewDebounceMs = 600;

export interface FormProposal {
  previewState: PreviewState;
  /** The server's refusal, if no field can show it. */
  problem?: Problem;
  /** The server's errors that belong to fields. */
  findings: Finding[];
  busy: boolean;
  /** Whether Git already has these values. */
  unchanged: boolean;
  submit(request: ChangeOrBatch): Promise<void>;
  addToChange(request: ChangeOrBatch): void;
}

/** The dry run and the submission. Neither is sent while the form has errors. */
export function useFormProposal({ form, values, validation, validator, forgetDraft }: FormModel, setup: FormSetup): FormProposal {
  const { resource, valid } = validation;

  // The reason does not affect the diff, so typing it does not start a dry run.
  const request = requestOf({ ...values, reason: "" }, setup);
  const untouched = request.action === "update" && Object.keys(request.patch).length === 0;
  const validatorLoaded = Boolean(validator.validate ?? validator.failure);
  const wanted = setup.repository && validatorLoaded && valid && !untouched ? request : undefined;
  const previewState = usePreview(wanted, previewDebounceMs, setup.revision);

  const checkout = useCheckout();
  const submitter = useSubmit();
  const addToChange = useAddToChange();
  const asked = JSON.stringify(request);
  const clearSubmitResult = useEffectEvent(() => (submitter.problem || submitter.unchanged) && submitter.clear());
  useEffect(() => void clearSubmitResult(), [asked]);

  const problem = submitter.problem ?? previewState.problem;
  // Another environment's refusal is shown whole, because it names that environment.
  const errors = problem?.item ? [] : (problem?.errors ?? []);
  const taken: Finding[] =
    problem?.code === "name-taken" ? [{ path: namePath, level: "error", text: `${problem.detail} ${problem.remedy ?? ""}`.trim() }] : [];
  const findings = [...taken, ...findingsOf(form, resource, errors).map((finding) => ({ ...finding, unfilled: false }))];
  return {
    previewState,
    problem: findings.length > 0 ? undefined : problem,
    findings,
    busy: submitter.busy,
    unchanged: untouched || submitter.unchanged !== undefined || previewState.preview?.patch === "",
    addToChange(change) {
      addToChange(change);
      forgetDraft();
    },
    async submit(change) {
      if (!checkout && (await submitter.submit(change))) forgetDraft();
    },
  };
}
