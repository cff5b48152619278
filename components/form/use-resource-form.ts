import { zodResolver } from "@hookform/resolvers/zod";
import { deepEqual } from "fast-equals";
import { useEffect, useMemo, useRef, useState } from "react";
import { useForm, useWatch, type UseFormReturn } from "react-hook-form";
import * as z from "zod/mini";
import { formOf, type Form } from "@/lib/fields/form";
import type { ChangeRequest } from "@/lib/model/change-request";
import { currentAddress, loadDraft, saveDraft } from "./drafts";
import { judge, type Judgement } from "./judge";
import type { EnvironmentChoice, FormSetup } from "@/lib/fields/form-setup";
import { useValidator } from "./use-validator";
import { requestOf, startingValues, valuesSchema, type Values } from "./values";

/** Something that was done to the values, and how to take it back. */
export interface FormNotice {
  lines: string[];
  undo?: { label: string; values: Values };
}

export interface ResourceForm {
  form: Form;
  state: UseFormReturn<Values, unknown, ChangeRequest>;
  values: Values;
  environment: EnvironmentChoice;
  /** The environment that was chosen, if it is no longer on offer and another stands in its place. */
  withdrawn?: string;
  judgement: Judgement;
  validator: ReturnType<typeof useValidator>;
  notice?: FormNotice;
  setNotice(notice?: FormNotice): void;
  forgetDraft(): void;
}

/** The form's values, their verdict and their draft. */
export function useResourceForm(setup: FormSetup): ResourceForm {
  const { crd, hints, environments, user } = setup;
  const form = useMemo(() => formOf(crd, crd.spec.versions[0]!.name, hints), [crd, hints]);
  const [start] = useState(() => startingValues(form, setup));
  const [notice, setNotice] = useState<FormNotice | undefined>(start.notes.length > 0 ? { lines: start.notes } : undefined);

  const verdictOf = (payload: z.core.ParsePayload<Values>): void => {
    const { value: input, issues } = payload;
    const { findings, reading } = judge(form, input, environment, validator.validate);
    for (const { message } of reading?.problems ?? []) issues.push({ code: "custom", path: ["yaml"], message, input });
    for (const { text, level } of findings)
      if (level === "error") issues.push({ code: "custom", path: ["resource"], message: text, input });
  };
  const requestSchema = z.pipe(
    valuesSchema.check(verdictOf),
    z.transform((valid: Values) => requestOf({ ...valid, environment: environment.name }, setup)),
  );
  // The resolver guards the submit. What the fields show is judged while rendering, so a keystroke and its verdict are one frame.
  const state: ResourceForm["state"] = useForm({
    defaultValues: start.values,
    resolver: zodResolver(requestSchema),
    reValidateMode: "onSubmit",
  });
  const values = useWatch({ control: state.control }) as Values;

  const environment = environments.find(({ name }) => name === values.environment) ?? environments[0]!;
  const validator = useValidator(crd, environment.admission);
  const { resource, yaml, unreadable, base } = values;
  const judgement = useMemo(
    () => judge(form, { resource, yaml, unreadable, base }, environment, validator.validate),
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
    const keep = ({ values: typed }: { values: Values }): void =>
      void saveDraft(user, address.current, deepEqual(typed, start.values) ? undefined : typed);
    return subscribe({ formState: { values: true }, callback: keep });
  }, [user, start, reset, subscribe]);

  const forgetDraft = (): void => void saveDraft(user, address.current);
  return {
    form,
    state,
    values: { ...values, environment: environment.name },
    environment,
    withdrawn: values.environment === environment.name ? undefined : values.environment,
    judgement,
    validator,
    notice,
    setNotice,
    forgetDraft,
  };
}
