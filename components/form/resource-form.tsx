"use client";
import { X } from "lucide-react";
import { useEffect, useMemo, useState, type FormEvent, type KeyboardEvent, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { ProposalProblem } from "@/components/changes/proposal-problem";
import { Alert } from "@/components/ui/alert";
import { Button } from "@/components/ui/button";
import type { Finding } from "@/lib/fields/findings";
import { namePath, namespacePath } from "@/lib/fields/form";
import { locksOf, type Lock } from "@/lib/fields/locks";
import { pathKey } from "@/lib/fields/values";
import { valueAt } from "@/lib/model/resource";
import { Conflicts } from "./conflicts";
import { ErrorSummary } from "./error-summary";
import { ResourceContext, ScopeContext } from "./fields/scope";
import { IdentityFields } from "./identity-fields";
import { ManifestPane, type PaneView } from "./manifest-pane";
import type { FormSetup } from "@/lib/fields/form-setup";
import { SpecFields } from "./spec-fields";
import { SubmitPanel } from "./submit-panel";
import { useDroppedManifest } from "./use-dropped-manifest";
import { useEditing } from "./use-editing";
import { useProposing } from "./use-proposing";
import { useResourceForm, type ResourceForm as Model } from "./use-resource-form";
import { useWholeEdits } from "./use-whole-edits";
import type { Values } from "./values";

/** Keeps its identity for as long as the same fields are locked. */
function useLocks({ form, judgement: { resource, previous } }: Model): Lock[] {
  const identity = previous ? [namespacePath, namePath].filter((path) => valueAt(resource, path) === valueAt(previous, path)) : [];
  const locks = JSON.stringify([
    ...identity.map((path) => ({ path, reason: path === namePath ? "another name is another resource" : "" })),
    ...locksOf(form.root, resource, previous),
  ]);
  return useMemo(() => JSON.parse(locks) as Lock[], [locks]);
}

function Notice({ model: { notice, setNotice, state, values } }: { model: Model }): ReactNode {
  if (!notice) return null;
  const { lines, undo } = notice;
  // Whatever was typed since goes with it, so this too can be taken back.
  const takeBack = (earlier: Values): void => {
    state.reset(earlier);
    setNotice({ lines: ["The form is back as it was."], undo: { label: "Undo that", values } });
  };
  const actions = (
    <div className="-my-1 flex gap-1">
      {undo && (
        <Button size="small" onClick={() => takeBack(undo.values)}>
          {undo.label}
        </Button>
      )}
      <Button variant="ghost" size="small" aria-label="Dismiss" onClick={() => setNotice(undefined)}>
        <X />
      </Button>
    </div>
  );
  return (
    <Alert tone={undo ? "info" : "warn"} action={actions}>
      {lines.join(" ")}
    </Alert>
  );
}

/** In a list's row or deep in a group, Enter means "done with this value", not "open the pull request". */
function holdEnter(event: KeyboardEvent): void {
  if (event.key === "Enter" && event.target instanceof HTMLInputElement && event.target.closest("[role=group]")) event.preventDefault();
}

/** Creates or edits one resource of any kind. */
export function ResourceForm({ setup }: { setup: FormSetup }): ReactNode {
  const { existing, presets, registries } = setup;
  const model = useResourceForm(setup);
  const { form, state, values, environment, judgement } = model;
  const { resource, reading } = judgement;
  const { actions, opened, touched } = useEditing(form, state);
  const whole = useWholeEdits(model, setup);
  const proposing = useProposing(model, setup);
  const [view, setView] = useState<PaneView>(existing ? "diff" : "yaml");
  const [insistent, setInsistent] = useState(false);
  const [live, setLive] = useState(false);
  useEffect(() => setLive(true), []);
  const locks = useLocks(model);
  const unreadable = JSON.stringify(values.unreadable);
  const scope = useMemo(
    () => ({ form, actions, opened, locks, unreadable: JSON.parse(unreadable), registries }),
    [form, actions, opened, locks, unreadable, registries],
  );

  useDroppedManifest(
    (text) => whole.takeManifest(text) || setView("editor"),
    (why) => model.setNotice({ lines: [why] }),
  );

  const waits = ({ unfilled, path }: Finding): boolean =>
    Boolean(unfilled) && !insistent && view !== "editor" && !touched.has(pathKey(path));
  const findings = [...judgement.findings, ...proposing.findings];
  const shown = findings.filter((finding) => !waits(finding));
  const unreadableYaml = reading && !reading.resource;

  function onSubmit(event: FormEvent<HTMLFormElement>): void {
    const controls = event.currentTarget;
    flushSync(() => setInsistent(!judgement.valid));
    void state.handleSubmit(proposing.submit, () => {
      const firstOnScreen = controls.querySelector<HTMLElement>("[aria-invalid=true]");
      if (unreadableYaml) setView("editor");
      else if (firstOnScreen) firstOnScreen.focus();
      else actions.reveal(findings.find(({ level }) => level === "error")?.path ?? []);
    })(event);
  }

  const replace = (replaces: number): void => void state.handleSubmit((request) => proposing.submit({ ...request, replaces }))();

  const { problem } = proposing;
  return (
    <ScopeContext value={scope}>
      <ResourceContext value={resource}>
        <form
          aria-label={form.kind}
          aria-busy={!model.validator.validate && !model.validator.failure}
          onSubmit={onSubmit}
          onKeyDown={holdEnter}
        >
          {/* What is typed before the page is live would be lost. The controls keep their look meanwhile, so nothing flashes. */}
          <fieldset
            disabled={!live}
            className="grid min-w-0 items-start gap-4 disabled:[&_:is(input,select,textarea)]:bg-surface lg:grid-cols-[minmax(0,7fr)_minmax(0,5fr)]"
          >
            <div className="min-w-0 space-y-3">
              <Notice model={model} />
              <fieldset disabled={unreadableYaml} className="min-w-0 rounded-lg border bg-surface">
                {!existing && presets.length > 0 && (
                  <div role="group" aria-label="Presets" className="flex flex-wrap items-center gap-1.5 border-b px-4 py-2.5 sm:px-5">
                    <span className="mr-1 text-xs text-muted">Start from</span>
                    {presets.map((preset) => (
                      <Button key={preset.name} size="small" title={preset.description} onClick={() => whole.applyPreset(preset)}>
                        {preset.name}
                      </Button>
                    ))}
                  </div>
                )}
                <div className="p-4 sm:px-5">
                  <IdentityFields
                    resource={resource}
                    findings={shown}
                    environment={environment}
                    environments={setup.environments}
                    onEnvironment={existing ? undefined : whole.chooseEnvironment}
                  />
                </div>
                <SpecFields resource={resource} findings={shown} />
              </fieldset>
            </div>
            <div className="flex min-w-0 flex-col gap-4 lg:sticky lg:top-4 lg:h-full lg:max-h-[calc(100dvh-2rem)] lg:min-h-[clamp(35rem,100dvh-13.5rem,48rem)] lg:contain-size">
              <ManifestPane
                view={view}
                onView={setView}
                resource={resource}
                yaml={values.yaml}
                reading={reading}
                findings={shown}
                diff={
                  setup.repository && {
                    previewed: proposing.previewed,
                    idle: existing && judgement.valid ? "Change a field to see the diff." : "The diff appears once the form is complete.",
                  }
                }
                onYaml={whole.typeYaml}
                mends={
                  <>
                    {whole.openAsOther && (
                      <Button size="small" onClick={whole.openAsOther}>
                        Open it as {reading?.other?.kind}
                      </Button>
                    )}
                    <Button size="small" onClick={() => state.setValue("yaml", null)}>
                      Back to the form's values
                    </Button>
                  </>
                }
              />
              <SubmitPanel setup={setup} model={model} proposing={proposing} reason={state.register("reason")}>
                <ErrorSummary shown={shown} waiting={findings.filter(waits)} insistent={insistent} />
                {problem?.code === "edited-meanwhile" && existing ? (
                  <Conflicts problem={problem} address={existing.address} onResolve={whole.resolve} />
                ) : (
                  problem && <ProposalProblem problem={problem} onReplace={replace} />
                )}
              </SubmitPanel>
            </div>
          </fieldset>
        </form>
      </ResourceContext>
    </ScopeContext>
  );
}
