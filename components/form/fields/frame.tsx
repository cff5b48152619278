import type { ReactNode } from "react";
import { Field, FieldMessages, Notes, type ControlProps } from "@/components/ui/field";
import { messagesOf } from "@/lib/fields/findings";
import { Help, LockReason, PatternDetails } from "./help";
import { controlId, useLock, type FieldProps } from "./context";

interface FrameProps extends FieldProps {
  /** Added to the schema's description. */
  hint?: string;
  /** Hides the schema's description, for a control that shows more specific help. */
  withoutHelp?: boolean;
  below?: ReactNode;
  children(control: ControlProps & { "aria-label"?: string; "aria-required"?: boolean }): ReactNode;
}

/** The label, help and messages around one control. */
export function FieldFrame({ field, path, value, findings, ariaLabel, hint, withoutHelp, below, children }: FrameProps): ReactNode {
  const lock = useLock(path);
  const messages = messagesOf(findings);
  const id = controlId(path);
  // Where an error cannot put a pattern into words, the description usually does.
  const pattern = findings.find((finding) => finding.pattern)?.pattern;
  const patternHelp = pattern && (
    <>
      <Help field={field} also={hint} inFull />
      <PatternDetails pattern={pattern} />
    </>
  );
  if (ariaLabel) {
    return (
      <div data-field className="min-w-0">
        {children({ id, "aria-label": ariaLabel, "aria-describedby": `${id}-notes`, "aria-invalid": messages.errors.length > 0 })}
        <Notes>
          <div id={`${id}-notes`}>
            <FieldMessages {...messages} />
            {patternHelp && <div className="mt-1.5">{patternHelp}</div>}
          </div>
          {below}
        </Notes>
      </div>
    );
  }
  const described = !withoutHelp && Boolean(field.schema.description ?? hint);
  const help =
    lock?.reason && lock.path.length === path.length ? (
      <LockReason reason={lock.reason} />
    ) : (
      described && <Help field={field} also={hint} />
    );
  return (
    <Field
      id={id}
      label={field.label}
      aside={field.required && value === undefined && "required"}
      help={patternHelp || help}
      keepsHelp={Boolean(patternHelp || lock)}
      below={below}
      {...messages}
    >
      {(control) => children({ ...control, "aria-required": field.required })}
    </Field>
  );
}
