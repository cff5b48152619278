import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { CopyButton } from "@/components/ui/copy-button";
import { download } from "@/components/ui/download";
import type { Preview } from "@/lib/model/change";

/** Takes the place of the submit button in a local checkout. It still submits, so that an incomplete form shows what it lacks. */
export function CopyPatch({ preview, disabled }: { preview?: Preview; disabled?: boolean }): ReactNode {
  const patch = preview?.patch || undefined;
  const file = `${preview?.target.name}.patch`;
  return (
    <div className="min-w-0 space-y-2">
      <div className="flex gap-2">
        <CopyButton text={patch} what="the patch" type="submit" variant="primary" size="normal" className="flex-1" disabled={disabled} />
        <Button disabled={!patch} aria-label="Download the patch" onClick={() => download(patch!, file)}>
          <Download />
          <span className="max-sm:hidden">Download</span>
        </Button>
      </div>
      <p className="text-xs text-muted">
        To apply it, run <code className="text-ink">git apply</code> at the top of the checkout, paste, and press Ctrl+D. Or give that
        command the downloaded file. This page follows once you commit.
      </p>
    </div>
  );
}
