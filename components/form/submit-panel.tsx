import { Check, CircleHelp, Ellipsis, GitPullRequest } from "lucide-react";
import type { ReactNode } from "react";
import type { UseFormRegisterReturn } from "react-hook-form";
import { PreviewNotes } from "@/components/changes/preview-notes";
import { Alert } from "@/components/ui/alert";
import { Button } from "@/components/ui/button";
import { Field } from "@/components/ui/field";
import { FilePath } from "@/components/ui/file-path";
import { Input } from "@/components/ui/input";
import { ExternalLink } from "@/components/ui/link";
import { namePath } from "@/lib/fields/form";
import { valueAt } from "@/lib/model/resource";
import type { FormSetup } from "@/lib/fields/form-setup";
import type { Proposing } from "./use-proposing";
import type { ResourceForm } from "./use-resource-form";

function Line({ icon, children }: { icon: ReactNode; children: ReactNode }): ReactNode {
  return (
    <p className="flex gap-1.5 text-xs text-muted wrap-anywhere [&>svg]:mt-px [&>svg]:size-3.5 [&>svg]:shrink-0">
      {icon}
      <span>{children}</span>
    </p>
  );
}

/** What is known of a form that has no errors: first the browser's verdict, then the server's proof. */
function Checks({ model: { judgement, validator }, proposing: { previewed } }: Pick<PanelProps, "model" | "proposing">): ReactNode {
  if (previewed.preview) return <PreviewNotes preview={previewed.preview} />;
  const unchecked = new Set(judgement.unchecked.map(({ why }) => why));
  return (
    <div className="space-y-1">
      {validator.validate && <Line icon={<Check className="text-good" />}>Valid against the schema</Line>}
      {validator.failure && <Line icon={<CircleHelp />}>Not checked in the browser: {validator.failure}</Line>}
      {[...unchecked].map((why) => (
        <Line key={why} icon={<CircleHelp />}>
          Unchecked: {why}
        </Line>
      ))}
      {previewed.loading && <Line icon={<Ellipsis />}>Checking against the repository…</Line>}
    </div>
  );
}

interface PanelProps {
  setup: FormSetup;
  model: ResourceForm;
  proposing: Proposing;
  reason: UseFormRegisterReturn;
  /** Errors, and whatever the server refused. */
  children: ReactNode;
}

export function SubmitPanel({ setup: { repository }, model, proposing, reason, children }: PanelProps): ReactNode {
  const { previewed, unchanged, busy, problem, findings } = proposing;
  // Only the dry run knows the files: an edit often goes to an overlay, not to the manifest.
  const expected = model.environment.path.split("*").join(String(valueAt(model.judgement.resource, namePath) ?? "*"));
  const paths = previewed.preview?.files.length ? previewed.preview.files : [expected];
  return (
    <section aria-label="Pull request" className="flex min-h-0 shrink-0 flex-col gap-3 rounded-lg border bg-surface p-4 lg:max-h-[68%]">
      {repository && (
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
        {model.withdrawn && (
          <Alert tone="warn">
            You cannot propose in {model.withdrawn} just now, so this goes to {model.environment.name}.
          </Alert>
        )}
        {model.judgement.valid && !problem && findings.length === 0 && !unchanged && <Checks model={model} proposing={proposing} />}
      </div>
      <Button type="submit" variant="primary" busy={busy} disabled={!repository || unchanged}>
        {!busy && <GitPullRequest />}Open pull request
      </Button>
      {!repository && <p className="text-xs text-muted">No repository is connected. Copy or download the YAML, and commit it yourself.</p>}
      {repository && unchanged && (
        <p role="status" className="-mt-1 text-center text-xs text-muted">
          Nothing differs from Git yet.
        </p>
      )}
    </section>
  );
}
