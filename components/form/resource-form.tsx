"use client";
import { useCallback, useEffect, useMemo, useRef, useState, type FormEvent, type KeyboardEvent, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { ProposalProblem, type Replacement } from "@/components/changes/proposal-problem";
import { Alert } from "@/components/ui/alert";
import { Button } from "@/components/ui/button";
import { findingsWithin, type Finding } from "@/lib/fields/findings";
import { namePath, namespacePath } from "@/lib/fields/form";
import type { FormSetup } from "@/lib/fields/form-setup";
import { locksOf, type Lock } from "@/lib/fields/locks";
import { pathKey } from "@/lib/fields/values";
import { hasSchema } from "@/lib/model/kind-schema";
import { isMicroservice } from "@/lib/model/microservice";
import { valueAt } from "@/lib/model/resource";
import { Conflicts } from "./conflicts";
import { ErrorSummary } from "./error-summary";
import { FieldsContext, ResourceContext, type FieldsContextValue } from "./fields/context";
import { FormNotice } from "./form-notice";
import { allowSubmit, leaveForm, rejoinForm } from "./form-owner";
import { IdentityFields } from "./identity-fields";
import { ManifestPane, type PaneView } from "./manifest-pane";
import { OtherEnvironments } from "./other-environments";
import { RemovalNotice } from "./removal-notice";
import { SpecFields } from "./spec-fields";
import { SubmitPanel } from "./submit-panel";
import { AfterTyping, useTyping } from "./typing";
import { useBulkEdits } from "./use-bulk-edits";
import { useDroppedManifest } from "./use-dropped-manifest";
import { useEditing } from "./use-editing";
import { useFormProposal } from "./use-form-proposal";
import { useResourceForm, type FormModel } from "./use-resource-form";
import { useSteadyLayout } from "./use-steady-layout";

/** Returns the same array for as long as the same fields are locked, so that a keystroke does not render every field. */
function useLocks({ form, validation: { resource, previous } }: FormModel): Lock[] {
  const identity = previous ? [namespacePath, namePath].filter((path) => valueAt(resource, path) === valueAt(previous, path)) : [];
  const locks = JSON.stringify([
    ...identity.map((path) => ({ path, reason: path === namePath ? "another name is another resource" : "" })),
    ...locksOf(form.root, resource, previous),
  ]);
  return useMemo(() => JSON.parse(locks) as Lock[], [locks]);
}

/** Creates or edits one resource of any kind. */
export function ResourceForm({ setup }: { setup: FormSetup }): ReactNode {
  const { existing, presets, registries, revision } = setup;
  const model = useResourceForm(setup);
  const { form, state, values, environment, validation } = model;
  const { resource, parsed } = validation;
  const { actions, opened, touched, removal } = useEditing(model);
  const bulkEdits = useBulkEdits(model, setup);
  const latestEdits = useRef(bulkEdits);
  useEffect(() => void (latestEdits.current = bulkEdits));
  const chooseEnvironment = useCallback((name: string) => latestEdits.current.chooseEnvironment(name), []);
  const proposal = useFormProposal(model, setup);
  const hasFields = hasSchema(setup.kindSchema);
  const [view, setView] = useState<PaneView>(!hasFields ? "editor" : existing ? "diff" : "yaml");
  const [submitFailed, setSubmitFailed] = useState(false);
  const [hydrated, setHydrated] = useState(false);
  useEffect(() => setHydrated(true), []);
  const locks = useLocks(model);
  const unreadable = JSON.stringify(values.unreadable);
  const namespace = valueAt(resource, namespacePath);
  const context = useMemo((): FieldsContextValue => {
    const { name, unservedFields = [] } = environment;
    const service = { environment: name, namespace: typeof namespace === "string" ? namespace : undefined, unservedFields, revision };
    return {
      form,
      actions,
      opened,
      locks,
      unreadable: JSON.parse(unreadable),
      registries,
      service: isMicroservice(form) ? service : undefined,
    };
  }, [form, actions, opened, locks, unreadable, registries, environment, namespace, revision]);
  useSteadyLayout();
  const { isTyping, handlers } = useTyping();

  useDroppedManifest(
    (text) => bulkEdits.importManifest(text) || setView("editor"),
    (why) => model.setNotice({ lines: [why] }),
  );

  const isDeferred = ({ unfilled, path }: Finding): boolean =>
    Boolean(unfilled) && !submitFailed && view !== "editor" && !touched.has(pathKey(path));
  const findings = [...validation.findings, ...proposal.findings];
  const shown = findings.filter((finding) => !isDeferred(finding));
  const unreadableYaml = parsed && !parsed.resource;

  function onSubmit(event: FormEvent<HTMLFormElement>): void {
    const controls = event.currentTarget;
    flushSync(() => setSubmitFailed(!validation.valid));
    const collects = (event.nativeEvent as SubmitEvent).submitter?.getAttribute("name") === "add-to-change";
    void state.handleSubmit(collects ? proposal.addToChange : proposal.submit, () => {
      const firstOnScreen = controls.querySelector<HTMLElement>("[aria-invalid=true]");
      if (unreadableYaml) setView("editor");
      else if (firstOnScreen) firstOnScreen.focus();
      else actions.reveal(findings.find(({ level }) => level === "error")?.path ?? []);
    })(event);
  }

  function onKeyDown(event: KeyboardEvent): void {
    allowSubmit(event);
    // In a text box, these keys undo typing.
    const asksUndo = event.key === "z" && (event.ctrlKey || event.metaKey) && event.target instanceof HTMLButtonElement;
    if (!asksUndo || !removal) return;
    event.preventDefault();
    removal.undo();
  }

  const replace = (replacement: Replacement): void =>
    void state.handleSubmit((request) => proposal.submit({ ...request, ...replacement }))();

  const pane = (shownView: PaneView, onView?: typeof setView): ReactNode => (
    <ManifestPane
      view={shownView}
      onView={onView}
      resource={resource}
      yaml={values.yaml}
      parsed={parsed}
      findings={shown}
      diff={
        setup.repository && {
          previewState: proposal.previewState,
          idle: existing && validation.valid ? "Change a field to see the diff." : "The diff appears once the form is complete.",
        }
      }
      onYaml={bulkEdits.typeYaml}
      recoveryActions={
        <>
          {bulkEdits.openAsOther && (
            <Button size="small" onClick={bulkEdits.openAsOther}>
              Open it as {parsed?.other?.kind}
            </Button>
          )}
          <Button size="small" onClick={() => state.setValue("yaml", null)}>
            Back to the form's values
          </Button>
        </>
      }
    />
  );

  const { problem } = proposal;
  return (
    <FieldsContext value={context}>
      <ResourceContext value={resource}>
        <form
          aria-label={form.kind}
          aria-busy={!model.validator.validate && !model.validator.failure}
          onSubmit={onSubmit}
          onKeyDown={onKeyDown}
          onFocus={leaveForm}
          onBlur={rejoinForm}
        >
          {/* Text typed before hydration would be lost, so the controls are disabled until then. They look enabled, to avoid a flash. */}
          <fieldset
            disabled={!hydrated}
            className="grid min-w-0 items-start gap-4 disabled:[&_:is(input,select,textarea)]:bg-surface lg:grid-cols-[minmax(0,7fr)_minmax(0,5fr)]"
          >
            <div className="min-w-0 space-y-3">
              <FormNotice model={model} />
              {!hasFields && (
                <Alert tone="warn" title={`Unchecked: no schema was found for ${form.kind}.`}>
                  Edit it as YAML. A misspelt or wrong field will not be noticed here.
                </Alert>
              )}
              <fieldset {...handlers} disabled={unreadableYaml} className="min-w-0 rounded-lg border bg-surface">
                {!existing && presets.length > 0 && (
                  <div role="group" aria-label="Presets" className="flex flex-wrap items-center gap-1.5 border-b px-4 py-2.5 sm:px-5">
                    <span className="mr-1 text-xs text-muted">Start from</span>
                    {presets.map((preset) => (
                      <Button key={preset.name} size="small" title={preset.description} onClick={() => bulkEdits.applyPreset(preset)}>
                        {preset.name}
                      </Button>
                    ))}
                  </div>
                )}
                <div className="p-4 sm:px-5">
                  <IdentityFields
                    metadata={resource.metadata}
                    findings={findingsWithin(shown, ["metadata"])}
                    environment={environment}
                    environments={setup.environments}
                    onEnvironment={existing ? undefined : chooseEnvironment}
                  />
                  <AfterTyping isTyping={isTyping}>
                    {!existing && setup.repository && <OtherEnvironments model={model} environments={setup.environments} />}
                  </AfterTyping>
                </div>
                {hasFields && <SpecFields resource={resource} findings={shown} />}
              </fieldset>
              {!hasFields && <div className="flex flex-col lg:h-[32rem]">{pane("editor")}</div>}
              <RemovalNotice removal={removal} />
            </div>
            <div className="flex min-w-0 flex-col gap-4 lg:sticky lg:top-4 lg:h-full lg:max-h-[calc(100dvh-2rem)] lg:min-h-[clamp(35rem,100dvh-13.5rem,48rem)] lg:contain-size">
              <AfterTyping isTyping={isTyping}>
                {hasFields ? pane(view, setView) : setup.repository && pane("diff")}
                <SubmitPanel setup={setup} model={model} proposal={proposal} reason={state.register("reason")}>
                  <ErrorSummary shown={shown} waiting={findings.filter(isDeferred)} submitFailed={submitFailed} />
                  {problem?.code === "edited-meanwhile" && existing ? (
                    <Conflicts problem={problem} address={existing.address} onResolve={bulkEdits.resolve} />
                  ) : (
                    problem && <ProposalProblem problem={problem} onReplace={replace} />
                  )}
                </SubmitPanel>
              </AfterTyping>
            </div>
          </fieldset>
        </form>
      </ResourceContext>
    </FieldsContext>
  );
}
