import clsx from "clsx";
import { CircleAlert, TriangleAlert } from "lucide-react";
import { useId, type ReactNode } from "react";

export interface ControlProps {
  id: string;
  "aria-describedby": string;
  "aria-invalid": boolean;
}

interface FieldProps {
  label: string;
  id?: string;
  /** Beside the label, outside its accessible name: "optional", a lock, a small button. */
  aside?: ReactNode;
  help?: ReactNode;
  /** The help explains the messages, and so stays beside them. Otherwise they take its place. */
  keepsHelp?: boolean;
  /** Under the messages, and not part of the control's description. */
  below?: ReactNode;
  errors?: string[];
  warnings?: string[];
  children(control: ControlProps): ReactNode;
}

/** Ties a label, help and messages to a control. */
export function Field({ label, id, aside, help, keepsHelp, below, errors = [], warnings = [], children }: FieldProps): ReactNode {
  const generated = useId();
  const controlId = id ?? generated;
  const isCovered = !keepsHelp && errors.length + warnings.length > 0;
  return (
    <div data-field className="min-w-0">
      <div className="mb-1.5 flex items-baseline gap-2">
        <label htmlFor={controlId} className="font-medium">
          {label}
        </label>
        {aside && <span className="flex items-center gap-1 text-xs text-muted">{aside}</span>}
      </div>
      {children({ id: controlId, "aria-describedby": `${generated}-notes`, "aria-invalid": errors.length > 0 })}
      <Notes>
        <div id={`${generated}-notes`} className={clsx("grid grid-cols-1 text-xs", !keepsHelp && "*:col-start-1 *:row-start-1")}>
          <FieldMessages errors={errors} warnings={warnings} />
          {help && <div className={clsx("mt-1.5 text-muted", isCovered && "invisible")}>{help}</div>}
        </div>
        {below}
      </Notes>
    </div>
  );
}

/** All that appears under a control. As a child of a `data-field` element, a form can hold its height while the user types. */
export function Notes({ id, children }: { id?: string; children: ReactNode }): ReactNode {
  return (
    <div id={id} data-notes="">
      <div className="flow-root">{children}</div>
    </div>
  );
}

export function FieldMessages({ errors = [], warnings = [] }: Pick<FieldProps, "errors" | "warnings">): ReactNode {
  return (
    <div aria-live="polite" className="text-xs wrap-anywhere *:mt-1.5 *:flex *:gap-1.5 [&_svg]:mt-px [&_svg]:size-3.5 [&_svg]:shrink-0">
      {[...new Set(errors)].map((text) => (
        <p key={text} className="text-bad">
          <CircleAlert />
          {text}
        </p>
      ))}
      {[...new Set(warnings)].map((text) => (
        <p key={text} className="text-warn">
          <TriangleAlert />
          {text}
        </p>
      ))}
    </div>
  );
}
