import { zodResolver } from "@hookform/resolvers/zod";
import { deepEqual } from "fast-equals";
import { useEffect, useMemo, useRef, useState } from "react";
import { useForm, useWatch, type UseFormReturn } from "react-hook-form";
import * as z from "zod/mini";
import { formOf, type Form } from "@/lib/fields/form";
import type { ChangeOrBatch } from "@/lib/model/change-request";
import { currentAddress, loadDraft, saveDraft } from "./drafts";
import { validateForm, type FormValidation } from "@/lib/fields/validate-form";
import type { EnvironmentChoice, FormSetup } from "@/lib/fields/form-setup";
import { useValidator } from "./use-validator";
import { requestOf, startingValues, formValuesSchema, type FormValues } from "@/lib/fields/form-values";

/** Tells the user what was done to the values, and offers to undo it. */
export interface Notice {
  lines: string[];
  undo?: { label: string; values: FormValues };
}

export interface FormModel {
  form: Form;
  state: UseFormReturn<FormValues, unknown, ChangeOrBatch>;
  values: FormValues;
  environment: EnvironmentChoice;
  /** The environment that the user chose, if it is no longer on offer and `environment` has replaced it. */
  unavailableEnvironment?: string;
  validation: FormValidation;
  validator: ReturnType<typeof useValidator>;
  notice?: Notice;
  setNotice(notice?: Notice): void;
  forgetDraft(): void;
}

/** Holds the form's values, validates them and saves them as a draft. */
export function useResourceForm(setup: FormSetup): FormModel {
  const { kindSchema, version, hints, environments, user } = setup;
  const form = useMemo(() => formOf(kindSchema, version, hints), [kindSchema, version, hints]);
  const [start] = useState(() => startingValues(form, setup));
  const [notice, setNotice] = useState<Notice | undefined>(start.notes.length > 0 ? { lines: start.notes } : undefined);

  const addIssues = (payload: z.core.ParsePayload<FormValues>): void => {
    const { value: input, issues } = payload;
    const { findings, parsed } = validateForm(form, input, environment, validator.validate);
    for (const { message } of parsed?.problems ?? []) issues.push({ code: "custom", path: ["yaml"], message, input });
    for (const { text, level } of findings)
      if (level === "error") issues.push({ code: "custom", path: ["resource"], message: text, input });
  };
  const requestSchema = (): z.ZodMiniType<ChangeOrBatch, FormValues> =>
    z.pipe(
      formValuesSchema.check(addIssues),
      z.transform((valid: FormValues) => requestOf({ ...valid, environment: environment.name }, setup)),
    );
  // The resolver only guards the submit. The errors on screen are computed during rendering, so that they appear in the same frame as the
  // keystroke.
  const state: FormModel["state"] = useForm({
    defaultValues: start.values,
    resolver: (...given) => zodResolver(requestSchema())(...given),
    reValidateMode: "onSubmit",
  });
  const values = useWatch({ control: state.control }) as FormValues;

  const environment = environments.find(({ name }) => name === values.environment) ?? environments[0]!;
  const validator = useValidator(kindSchema, environment.admission);
  const { resource, yaml, unreadable, base } = values;
  const validation = useMemo(
    () => validateForm(form, { resource, yaml, unreadable, base }, environment, validator.validate),
    [form, resource, yaml, unreadable, base, environment, validator],
  );

  const address = useRef("");
  const { reset, subscribe } = state;
  useEffect(() => {
    address.current = currentAddress();
    const draft = loadDraft(user, address.current);
    if (draft) {
      reset(draft);
      setNotice({ lines: ["Your draft was restored."], undo: { label: "Discard it", values: start.values } });
    }
    const save = ({ values: typed }: { values: FormValues }): void =>
      void saveDraft(user, address.current, deepEqual(typed, start.values) ? undefined : typed);
    return subscribe({ formState: { values: true }, callback: save });
  }, [user, start, reset, subscribe]);

  const forgetDraft = (): void => void saveDraft(user, address.current);
  return {
    form,
    state,
    values: { ...values, environment: environment.name },
    environment,
    unavailableEnvironment: values.environment === environment.name ? undefined : values.environment,
    validation,
    validator,
    notice,
    setNotice,
    forgetDraft,
  };
}
