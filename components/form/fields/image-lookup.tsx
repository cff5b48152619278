import { CircleCheck, CircleHelp, LoaderCircle, Pin, TriangleAlert } from "lucide-react";
import { useContext, useEffect, useMemo, useRef, type ReactNode } from "react";
import { withQuery } from "@/components/api";
import { Button } from "@/components/ui/button";
import { useApi } from "@/components/use-api";
import { fieldAt } from "@/lib/fields/field";
import type { ImageReport } from "@/lib/model/image";
import { parseImageReference, pinDigest, withTag, type ImageReference } from "@/lib/model/image-reference";
import { valueAt, type Path } from "@/lib/model/resource";
import { controlId, ResourceContext, useFieldsContext } from "./context";

const debounceMs = 350;
const maxTagsShown = 8;

function Note({ icon, tone = "text-muted", children }: { icon: ReactNode; tone?: string; children: ReactNode }): ReactNode {
  return (
    <p className={`flex min-w-0 items-start gap-1.5 py-1.5 wrap-anywhere [&>svg]:mt-px [&>svg]:size-3.5 [&>svg]:shrink-0 ${tone}`}>
      {icon}
      <span>{children}</span>
    </p>
  );
}

/** Fills the port beside an image from what the image exposes, or says that they differ. A port that someone typed is never changed. */
function PortAdvice({ imagePath, report, filled }: { imagePath: Path; report: ImageReport; filled: { current?: number } }): ReactNode {
  const { form, actions } = useFieldsContext();
  const path = ["port", "containerPort"]
    .map((key) => [...imagePath.slice(0, -1), key])
    .find((each) => fieldAt(form.root, each)?.schema.type === "integer");
  const resource = useContext(ResourceContext);
  const port = path && valueAt(resource, path);
  const exposed = report.ports.filter(({ protocol }) => protocol === "TCP").map((each) => each.port);
  const seen = useRef<ImageReport>(undefined);

  useEffect(() => {
    if (seen.current === report) return;
    seen.current = report;
    if (!path || exposed.length !== 1 || (port !== undefined && port !== filled.current)) return;
    // Someone who has tabbed to the port may be about to type one, which must replace this value rather than be added to it.
    const input = document.activeElement;
    if (input instanceof HTMLInputElement && input.id === controlId(path))
      input.setRangeText(String(exposed[0]), 0, input.value.length, "select");
    actions.setValue(path, (filled.current = exposed[0]));
  });

  if (!path || exposed.length === 0 || exposed.includes(port as number)) return null;
  const differs = typeof port === "number";
  return (
    <div className="flex flex-wrap items-center gap-x-2">
      <Note icon={differs ? <TriangleAlert /> : <CircleHelp />} tone={differs ? "text-warn" : undefined}>
        The image exposes {exposed.join(", ")}
        {differs && `, not ${port}`}.
      </Note>
      {exposed.slice(0, 4).map((each) => (
        <Button key={each} size="small" onClick={() => (actions.setValue(path, each), actions.reveal(path))}>
          Use {each}
        </Button>
      ))}
    </div>
  );
}

function Tags({ reference, report, onPick }: { reference: ImageReference; report: ImageReport; onPick(image: string): void }): ReactNode {
  const { tag = "" } = reference;
  const matching = report.tags.includes(tag) ? [] : report.tags.filter((each) => each.includes(tag));
  const tags = (matching.length > 0 ? matching : report.tags).filter((each) => each !== tag);
  if (tags.length === 0) return null;
  return (
    <div role="group" aria-label="Tags" className="flex flex-wrap items-center gap-1.5 text-muted">
      Tags
      {tags.slice(0, maxTagsShown).map((each) => (
        <button
          key={each}
          type="button"
          className="h-6 max-w-48 truncate rounded border px-1.5 font-mono text-ink hover:bg-sunken"
          onClick={() => onPick(withTag(reference, each))}
        >
          {each}
        </button>
      ))}
      {(tags.length > maxTagsShown || report.moreTags) && "Type part of one to find more."}
    </div>
  );
}

interface LookupProps {
  path: Path;
  image: string;
  reference: ImageReference;
  /** The port that was last filled in from an image, and that the next image may therefore replace. */
  filledPort: { current?: number };
}

/** Shows what the registry says about an image. It is loaded on demand, when a field first holds an image of a known registry. */
export default function ImageLookup({ path, image, reference, filledPort }: LookupProps): ReactNode {
  const { actions } = useFieldsContext();
  const { result, latest } = useApi<ImageReport>(withQuery("/api/images", { reference: image }), { debounceMs });
  const report = useMemo((): ImageReport | undefined => {
    if (!result?.problem) return result?.value;
    return { reference: image, state: "unchecked", why: `Not checked. ${result.problem.detail}`, tags: [], moreTags: false, ports: [] };
  }, [result, image]);
  // The tags of the previous report stay on screen while a new tag is typed.
  const withTags = latest?.value && parseImageReference(latest.value.reference).reference?.name === reference.name && latest.value;

  function pick(picked: string): void {
    actions.setValue(path, picked);
    actions.reveal(path);
  }

  return (
    <div className="mt-1.5 space-y-1 text-xs">
      <div role="status" className="flex flex-wrap items-center gap-x-2">
        {!report && <Note icon={<LoaderCircle className="motion-safe:animate-spin" />}>Asking {reference.host}…</Note>}
        {report?.state === "found" && (
          <Note icon={<CircleCheck />} tone="text-good">
            Found in the registry{reference.digest && ", and pinned"}.
          </Note>
        )}
        {report?.state === "missing" && (
          <Note icon={<TriangleAlert />} tone="text-warn">
            {report.why}
          </Note>
        )}
        {(report?.state === "unchecked" || report?.state === "unlisted") && <Note icon={<CircleHelp />}>{report.why}</Note>}
        {report?.digest && !reference.digest && (
          <Button size="small" onClick={() => pick(pinDigest(reference, report.digest!))}>
            <Pin />
            Pin digest
          </Button>
        )}
      </div>
      {report && <PortAdvice imagePath={path} report={report} filled={filledPort} />}
      {withTags && <Tags reference={reference} report={withTags} onPick={pick} />}
    </div>
  );
}
