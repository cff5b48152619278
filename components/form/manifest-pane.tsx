import clsx from "clsx";
import { Download, Pencil } from "lucide-react";
import { lazy, Suspense, useMemo, useState, type ReactNode } from "react";
import type { PreviewState } from "@/components/changes/use-proposal";
import { Button } from "@/components/ui/button";
import { CardNote } from "@/components/ui/card";
import { CopyButton } from "@/components/ui/copy-button";
import { Diff } from "@/components/ui/diff";
import { download } from "@/components/ui/download";
import { FieldMessages } from "@/components/ui/field";
import type { Finding } from "@/lib/fields/findings";
import { namePath } from "@/lib/fields/form";
import type { ParsedResource } from "@/lib/fields/manifest";
import { readManifests } from "@/lib/manifests/read";
import { toYaml } from "@/lib/manifests/write";
import { formatPath, valueAt, type JsonObject } from "@/lib/model/resource";
import { YamlPreview, type Diagnostic } from "./yaml-preview";

const YamlEditor = lazy(() => import("./yaml-editor"));

export type PaneView = "yaml" | "editor" | "diff";

function diagnosticsOf(text: string, parsed: ParsedResource | undefined, findings: Finding[]): Diagnostic[] {
  const located = findings.filter(({ path }) => path.length > 0);
  const manifest = parsed ? parsed.manifest : located.length > 0 ? readManifests(text).documents[0] : undefined;
  // A missing field is shown at its parent's line, so the message has to name it.
  const messageOf = ({ path, text: message }: Finding): string =>
    valueAt(manifest?.value, path) === undefined ? `${formatPath(path)}: ${message}` : message;
  return [
    ...(parsed?.problems ?? []).map((problem): Diagnostic => ({ ...problem, level: "error" })),
    ...(parsed?.warnings ?? []).map((problem): Diagnostic => ({ ...problem, level: "warning" })),
    ...(manifest
      ? located.map((finding) => ({ ...manifest.locate(finding.path), message: messageOf(finding), level: finding.level }))
      : []),
  ].sort((one, other) => one.line - other.line);
}

/** The previous diff stays on screen, dimmed, while the next one loads. */
function DiffView({ previewState: { preview, loading }, idle }: { previewState: PreviewState; idle: string }): ReactNode {
  const [last, setLast] = useState(preview);
  if (preview && preview !== last) setLast(preview);
  const shown = loading ? last : preview;
  return (
    <div
      role="region"
      aria-label="Diff"
      aria-busy={loading}
      tabIndex={0}
      className={clsx("h-full overflow-auto -outline-offset-2", loading && shown && "grayscale")}
    >
      {shown?.patch ? (
        <Diff patch={shown.patch} />
      ) : (
        <CardNote>{loading ? "Working out the change…" : preview ? "Git already has these values." : idle}</CardNote>
      )}
    </div>
  );
}

interface PaneProps {
  view: PaneView;
  /** Without it, the pane shows one view only. */
  onView?(view: PaneView): void;
  resource: JsonObject;
  /** The text that the user typed or pasted, if any. */
  yaml: string | null;
  parsed?: ParsedResource;
  findings: Finding[];
  /** Absent without a repository. */
  diff?: { previewState: PreviewState; idle: string };
  onYaml(text: string): void;
  /** The buttons to offer when the YAML cannot be read. */
  recoveryActions: ReactNode;
}

export function ManifestPane({ view, onView, resource, yaml, parsed, findings, diff, onYaml, recoveryActions }: PaneProps): ReactNode {
  const text = useMemo(() => yaml ?? toYaml(resource), [yaml, resource]);
  const diagnostics = useMemo(() => (view === "diff" ? [] : diagnosticsOf(text, parsed, findings)), [view, text, parsed, findings]);
  const preview = <YamlPreview text={text} diagnostics={diagnostics} />;
  const listed = view === "editor" || parsed ? diagnostics.slice(0, 3) : [];
  const linesOf = (wanted: Diagnostic["level"]): string[] =>
    listed.filter(({ level }) => level === wanted).map(({ line, message }) => `Line ${line}: ${message}`);
  const notes = [
    ...(parsed?.notes ?? []),
    ...(diff && /(^|\s)#/.test(yaml ?? "") ? ["Comments stay in this text. The pull request takes the values."] : []),
  ];
  const tab = (label: string, target: PaneView, current: boolean): ReactNode => (
    <Button
      variant="ghost"
      size="small"
      aria-pressed={current}
      className="aria-pressed:bg-sunken aria-pressed:text-ink"
      onClick={() => current || onView?.(target)}
    >
      {label}
    </Button>
  );

  return (
    <section
      aria-label={onView || view !== "diff" ? "Manifest" : "What changes"}
      className="flex max-h-[36rem] min-h-56 flex-col overflow-clip rounded-lg border bg-surface lg:max-h-none lg:min-h-40 lg:flex-1"
    >
      <div className="flex flex-wrap items-center gap-0.5 border-b p-1.5">
        {!onView && <h2 className="px-2 text-xs/7 font-medium">{view === "diff" ? "Diff" : "YAML"}</h2>}
        {onView && tab("YAML", "yaml", view !== "diff")}
        {onView && diff && tab("Diff", "diff", view === "diff")}
        <span className="flex-1" />
        {onView && view !== "editor" && (
          <Button variant="ghost" size="small" onClick={() => onView("editor")}>
            <Pencil />
            Edit<span className="sr-only"> YAML</span>
          </Button>
        )}
        {(onView || view !== "diff") && (
          <>
            <CopyButton text={text} what="YAML" />
            <Button
              variant="ghost"
              size="small"
              onClick={() => download(text, `${String(valueAt(resource, namePath) ?? "resource")}.yaml`)}
            >
              <Download />
              <span className="max-sm:sr-only">Download</span>
            </Button>
          </>
        )}
      </div>
      <div className="flex min-h-0 flex-1 flex-col *:min-h-0 *:flex-1">
        {view === "diff" && diff ? (
          <DiffView {...diff} />
        ) : view === "editor" ? (
          <Suspense fallback={preview}>
            <YamlEditor text={text} diagnostics={diagnostics} onChange={onYaml} />
          </Suspense>
        ) : (
          preview
        )}
      </div>
      {view !== "diff" && (listed.length + notes.length > 0 || !diff?.previewState.preview) && (
        <div className="space-y-1.5 border-t px-4 pt-0.5 pb-2 text-xs text-muted">
          <FieldMessages errors={linesOf("error")} warnings={linesOf("warning")} />
          {notes.map((note) => (
            <p key={note}>{note}</p>
          ))}
          {parsed && !parsed.resource && (
            <div className="flex flex-wrap items-center gap-2">
              <span className="flex-1">The form waits until this can be read.</span>
              {recoveryActions}
            </div>
          )}
          {listed.length + notes.length === 0 && <p>Have a manifest? Paste it or drop the file anywhere on this page.</p>}
        </div>
      )}
    </section>
  );
}
