import { CircleCheck, CircleHelp, LoaderCircle, Pin, TriangleAlert } from "lucide-react";
import { useContext, useEffect, useRef, useState, type ReactNode } from "react";
import { callApi, withQuery } from "@/components/api";
import { Button } from "@/components/ui/button";
import { Input } from "@/components/ui/input";
import { fieldAt } from "@/lib/fields/field";
import type { Finding } from "@/lib/fields/findings";
import type { ImageReport } from "@/lib/model/image";
import { parseImageReference, pinDigest, withTag, type ImageReference } from "@/lib/model/image-reference";
import { valueAt, type Path } from "@/lib/model/resource";
import { Frame } from "./frame";
import { useTextControl } from "./scalar-fields";
import { controlId, ResourceContext, useLock, useScope, type FieldProps } from "./scope";

const idleMs = 350;
const maxTagsShown = 8;

/** The last answer, which is about an earlier reference until the next one arrives. */
function useImageReport(reference: string | undefined): { asked: string; report: ImageReport } | undefined {
  const [last, setLast] = useState<{ asked: string; report: ImageReport }>();
  useEffect(() => {
    if (!reference) return;
    const cancel = new AbortController();
    const timer = setTimeout(async () => {
      const { value, problem } = await callApi<ImageReport>(withQuery("/api/images", { reference }), { signal: cancel.signal });
      const report = value ?? {
        reference,
        state: "unchecked",
        why: `Not checked. ${problem.detail}`,
        tags: [],
        moreTags: false,
        ports: [],
      };
      if (!cancel.signal.aborted) setLast({ asked: reference, report });
    }, idleMs);
    return () => {
      clearTimeout(timer);
      cancel.abort();
    };
  }, [reference]);
  return last;
}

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
  const { form, actions } = useScope();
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
    // Text that arrives under the cursor would be typed into.
    if (!path || exposed.length !== 1 || document.activeElement?.id === controlId(path)) return;
    if (port === undefined || port === filled.current) actions.type(path, (filled.current = exposed[0]));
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
        <Button key={each} size="small" onClick={() => actions.type(path, each)}>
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

export function ImageField(props: FieldProps): ReactNode {
  const { path, value } = props;
  const { actions, registries } = useScope();
  const locked = Boolean(useLock(path));
  const text = useTextControl(props);
  const [focused, setFocused] = useState(false);
  const filledPort = useRef<number>(undefined);

  const image = typeof value === "string" ? value : "";
  // "name:" is on its way to a tag, which is when tags help most.
  const { reference } = parseImageReference(image.replace(/:$/, ""));
  const asked = reference && registries.includes(reference.host) && !locked ? image.replace(/:$/, "") : undefined;
  const last = useImageReport(asked);
  const report = last && last.asked === asked ? last.report : undefined;
  const sameRepository = last && parseImageReference(last.asked).reference?.name === reference?.name;
  const problem = image && !focused ? parseImageReference(image).problem : undefined;
  const findings: Finding[] = problem ? [...props.findings, { path, level: "warning", text: problem }] : props.findings;

  function pick(picked: string): void {
    actions.type(path, picked);
    actions.reveal(path);
  }

  return (
    <Frame {...props} findings={findings} withoutHelp={Boolean(asked)}>
      {(control) => (
        <>
          <Input
            {...control}
            {...text}
            className="font-mono text-[0.8125rem]"
            onFocus={() => setFocused(true)}
            onBlur={() => (text.onBlur(), setFocused(false))}
          />
          {asked && reference && (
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
              {sameRepository && <Tags reference={reference} report={last.report} onPick={pick} />}
            </div>
          )}
        </>
      )}
    </Frame>
  );
}
