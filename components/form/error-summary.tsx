import { CircleAlert, CircleDashed } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Alert } from "@/components/ui/alert";
import { textLinkClasses } from "@/components/ui/link";
import type { Finding } from "@/lib/fields/findings";
import { titleOf } from "@/lib/fields/form";
import { pathKey } from "@/lib/fields/values";
import type { Path } from "@/lib/model/resource";
import { controlId, useFieldsContext } from "./fields/context";

function FieldLink({ path }: { path: Path }): ReactNode {
  const { form, actions } = useFieldsContext();
  return (
    <a href={`#${controlId(path)}`} className={textLinkClasses} onClick={(event) => (event.preventDefault(), actions.reveal(path))}>
      {titleOf(form, path)}
    </a>
  );
}

/** The form has no field for the whole resource, `spec` or `metadata`, so their messages appear in the summary. */
function hasNoField({ path }: Finding): boolean {
  return path.length === 0 || (path.length === 1 && ["spec", "metadata", "apiVersion", "kind"].includes(String(path[0])));
}

interface SummaryProps {
  /** The findings that the fields show. */
  shown: Finding[];
  /** The findings about required fields that the user has not reached yet. */
  waiting: Finding[];
  /** After a failed attempt to submit, every error is listed in full. */
  submitFailed: boolean;
}

/** Links to every error. Until the user tries to submit, it is a single line. */
export function ErrorSummary({ shown, waiting, submitFailed }: SummaryProps): ReactNode {
  const errors = shown.filter(({ level }) => level === "error");
  const warnings = shown.filter((finding) => finding.level === "warning" && hasNoField(finding));
  const fields = [...new Map((errors.length > 0 ? errors : waiting).map(({ path }) => [pathKey(path), path])).values()];
  const expanded = errors.length > 0 && (submitFailed || errors.some(hasNoField));
  return (
    <>
      {warnings.map(({ text }) => (
        <Alert key={text} tone="warn">
          {text}
        </Alert>
      ))}
      {expanded && (
        <Alert tone="bad" title={errors.length === 1 ? "One thing to fix" : `${errors.length} things to fix`}>
          <ul className="space-y-1 text-xs">
            {errors.map((finding, index) => (
              <li key={index}>
                {!hasNoField(finding) && (
                  <>
                    <FieldLink path={finding.path} />:{" "}
                  </>
                )}
                {finding.text}
              </li>
            ))}
          </ul>
        </Alert>
      )}
      {!expanded && fields.length > 0 && (
        <p className="flex gap-1.5 text-xs text-muted [&>svg]:mt-px [&>svg]:size-3.5 [&>svg]:shrink-0">
          {errors.length > 0 ? <CircleAlert className="text-bad" /> : <CircleDashed />}
          <span>
            {errors.length > 0 ? "To fix: " : "To fill in: "}
            {fields.map((path, index) => (
              <Fragment key={pathKey(path)}>
                {index > 0 && ", "}
                <FieldLink path={path} />
              </Fragment>
            ))}
          </span>
        </p>
      )}
    </>
  );
}
