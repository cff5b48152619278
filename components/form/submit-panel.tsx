import { Check, CircleHelp, Ellipsis, GitPullRequest } from "lucide-react";
import type { ReactNode } from "react";
import type { UseFormRegisterReturn } from "react-hook-form";
import { CopyPatch } from "@/components/changes/copy-patch";
import { PreviewNotes } from "@/components/changes/preview-notes";
import { useCheckout } from "@/components/shell/checkout";
import { Alert } from "@/components/ui/alert";
import { Button } from "@/components/ui/button";
import { Field } from "@/components/ui/field";
import { FilePath } from "@/components/ui/file-path";
import { Input } from "@/components/ui/input";
import { ExternalLink } from "@/components/ui/link";
import { namePath } from "@/lib/fields/form";
import { hasSchema } from "@/lib/model/kind-schema";
import { valueAt } from "@/lib/model/resource";
import type { FormSetup } from "@/lib/fields/form-setup";
import type { FormProposal } from "./use-form-proposal";
import type { FormModel } from "./use-resource-form";

function Line({ icon, children }: { icon: ReactNode; children: ReactNode }): ReactNode {
  return (
    <p className="flex gap-1.5 text-xs text-muted wrap-anywhere [&>svg]:mt-px [&>svg]:size-3.5 [&>svg]:shrink-0">
      {icon}
      <span>{children}</span>
    </p>
  );
}

/** The checks that a valid form has passed: the browser's own at first, and the dry run's once that has answered. */
function Checks({
  setup,
  model: { validation, validator },
  proposal: { previewState },
}: Pick<PanelProps, "setup" | "model" | "proposal">): ReactNode {
  if (previewState.preview) return <PreviewNotes preview={previewState.preview} />;
  const unchecked = new Set(validation.unchecked.map(({ why }) => why));
  return (
    <div className="space-y-1">
      {validator.validate && hasSchema(setup.kindSchema) && <Line icon={<Check className="text-good" />}>Valid against the schema</Line>}
      {validator.failure && <Line icon={<CircleHelp />}>Not checked in the browser: {validator.failure}</Line>}
      {[...unchecked].map((why) => (
        <Line key={why} icon={<CircleHelp />}>
          Unchecked: {why}
        </Line>
      ))}
      {previewState.loading && <Line icon={<Ellipsis />}>Checking against the repository…</Line>}
    </div>
  );
}

interface PanelProps {
  setup: FormSetup;
  model: FormModel;
  proposal: FormProposal;
  reason: UseFormRegisterReturn;
  /** The form's errors and the server's refusal. */
  children: ReactNode;
}

export function SubmitPanel({ setup, model, proposal, reason, children }: PanelProps): ReactNode {
  const { repository } = setup;
  const checkout = useCheckout();
  const { previewState, unchanged, busy, problem, findings } = proposal;
  // Only the dry run knows the files: an edit often goes to an overlay, not to the manifest.
  // Which file decides an existing resource's field is known only from the dry run.
  const expected = setup.existing
    ? ""
    : model.environment.path.split("*").join(String(valueAt(model.validation.resource, namePath) ?? "*"));
  const paths = previewState.preview?.files.length ? previewState.preview.files : [expected].filter(Boolean);
  return (
    <section
      aria-label={checkout ? "Patch" : "Pull request"}
      className="flex min-h-0 shrink-0 flex-col gap-3 rounded-lg border bg-surface p-4 lg:max-h-[68%]"
    >
      {repository && !checkout && (
        <Field label="Reason" aside="optional">
          {(control) => (
            <Input
              {...control}
              {...reason}
              maxLength={2000}
              spellCheck
              autoCapitalize="sentences"
              placeholder="What reviewers should know"
            />
          )}
        </Field>
      )}
      <div className="-m-1 min-h-0 space-y-3 overflow-auto p-1 text-xs">
        {repository && (
          <dl className="grid grid-cols-[auto_1fr] gap-x-3 gap-y-1 text-xs wrap-anywhere">
            <dt className="text-muted">Repository</dt>
            <dd>
              <ExternalLink href={repository.url}>{repository.name}</ExternalLink>
            </dd>
            <dt className="text-muted">Path</dt>
            <dd>
              {paths.map((path) => (
                <FilePath key={path} path={path} />
              ))}
            </dd>
          </dl>
        )}
        {children}
        {model.unavailableEnvironment && (
          <Alert tone="warn">
            You cannot propose in {model.unavailableEnvironment} just now, so this goes to {model.environment.name}.
          </Alert>
        )}
        {model.validation.valid && !problem && findings.length === 0 && !unchanged && (
          <Checks setup={setup} model={model} proposal={proposal} />
        )}
      </div>
      {checkout ? (
        <CopyPatch preview={previewState.preview} disabled={unchanged || previewState.loading} />
      ) : (
        <div className="flex flex-wrap gap-2">
          <Button type="submit" variant="primary" className="grow" busy={busy} disabled={!repository || unchanged}>
            {!busy && <GitPullRequest />}Open pull request
          </Button>
          {repository && (
            <Button type="submit" name="add-to-change" className="max-sm:grow" disabled={busy || unchanged}>
              Add to a change
            </Button>
          )}
        </div>
      )}
      {!repository && <p className="text-xs text-muted">No repository is connected. Copy or download the YAML, and commit it yourself.</p>}
      {repository && unchanged && (
        <p role="status" className="-mt-1 text-center text-xs text-muted">
          Nothing differs from Git yet.
        </p>
      )}
    </section>
  );
}
