import { useEffect, useEffectEvent } from "react";
import { usePreview, useSubmit, type Previewed } from "@/components/changes/use-proposal";
import { findingsOf, type Finding } from "@/lib/fields/findings";
import { namePath } from "@/lib/fields/form";
import type { ChangeRequest } from "@/lib/model/change-request";
import type { Problem } from "@/lib/model/errors";
import type { FormSetup } from "@/lib/fields/form-setup";
import type { ResourceForm } from "./use-resource-form";
import { requestOf } from "./values";

const idleMs = 600;

export interface Proposing {
  previewed: Previewed;
  /** What the server refused, where no field can show it. */
  problem?: Problem;
  /** What the server refused, field by field. */
  findings: Finding[];
  busy: boolean;
  /** There is nothing to propose. */
  unchanged: boolean;
  submit(request: ChangeRequest): Promise<void>;
}

/** The dry run and the submission. Neither is sent while the form has errors. */
export function useProposing({ form, values, judgement, validator, forgetDraft }: ResourceForm, setup: FormSetup): Proposing {
  const { resource, valid } = judgement;

  // The reason changes no diff, so typing it asks for no new one.
  const request = requestOf({ ...values, reason: "" }, setup);
  const untouched = request.action === "update" && Object.keys(request.patch).length === 0;
  const judged = Boolean(validator.validate ?? validator.failure);
  const previewed = usePreview(setup.repository && judged && valid && !untouched ? request : undefined, idleMs);

  const submitter = useSubmit();
  const asked = JSON.stringify(request);
  const forgetAnswer = useEffectEvent(() => (submitter.problem || submitter.unchanged) && submitter.clear());
  useEffect(() => void forgetAnswer(), [asked]);

  const problem = submitter.problem ?? previewed.problem;
  const taken: Finding[] =
    problem?.code === "name-taken" ? [{ path: namePath, level: "error", text: `${problem.detail} ${problem.remedy ?? ""}`.trim() }] : [];
  const findings = [...taken, ...findingsOf(form, resource, problem?.errors ?? []).map((finding) => ({ ...finding, unfilled: false }))];
  return {
    previewed,
    problem: findings.length > 0 ? undefined : problem,
    findings,
    busy: submitter.busy,
    unchanged: untouched || submitter.unchanged || previewed.preview?.patch === "",
    async submit(wanted) {
      if (await submitter.submit(wanted)) forgetDraft();
    },
  };
}
