import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { Alert } from "@/components/ui/alert";
import type { Preview } from "@/lib/model/change";
import { ChildManifests } from "./child-manifests";

export function PreviewWarnings({ preview }: { preview: Preview }): ReactNode {
  return preview.warnings.map((warning) => (
    <Alert key={warning} tone="warn">
      {warning}
    </Alert>
  ));
}

export function PreviewChecks({ preview }: { preview: Preview }): ReactNode {
  return (
    <ul aria-label="Checks passed" className="space-y-1 text-xs text-muted">
      {preview.checks.map((check) => (
        <li key={check} className="flex gap-1.5 wrap-anywhere">
          <Check className="mt-px size-3.5 shrink-0 text-good" />
          {check}
        </li>
      ))}
    </ul>
  );
}

/** What a dry run warned of, and what it proved. */
export function PreviewNotes({ preview }: { preview: Preview }): ReactNode {
  return (
    <div className="space-y-2">
      <PreviewWarnings preview={preview} />
      <PreviewChecks preview={preview} />
      <ChildManifests manifests={preview.children} />
    </div>
  );
}
