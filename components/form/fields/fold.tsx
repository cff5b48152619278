import clsx from "clsx";
import { deepEqual } from "fast-equals";
import { ChevronRight, CircleAlert } from "lucide-react";
import { memo, type ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { FieldMessages } from "@/components/ui/field";
import { noContents } from "@/lib/fields/contents";
import { fieldsIn } from "@/lib/fields/field";
import { messagesOf, type Finding } from "@/lib/fields/findings";
import { blankOf, summariseValue, isBlank, isWithin, pathKey } from "@/lib/fields/values";
import { summaryOf } from "@/lib/fields/wording";
import { flowText } from "@/lib/manifests/write";
import type { Path } from "@/lib/model/resource";
import { Help, LockReason } from "./help";
import { controlId, useLock, useFieldsContext, type FieldProps } from "./context";

interface ToggleProps {
  path: Path;
  label: string;
  open: boolean;
  /** Shown beside the label. */
  summary?: ReactNode;
  /** Aligns the summary with those of the neighbouring folds. */
  aligned?: boolean;
  findings: Finding[];
}

export function FoldToggle({ findings, ...props }: ToggleProps): ReactNode {
  return <MemoToggle {...props} errors={props.open ? 0 : messagesOf(findings).errors.length} />;
}

function Toggle({ path, label, open, summary, aligned, errors }: Omit<ToggleProps, "findings"> & { errors: number }): ReactNode {
  const { actions } = useFieldsContext();
  return (
    <div className="relative flex min-h-8 min-w-0 flex-1 items-center gap-2">
      <button
        type="button"
        id={controlId(path)}
        aria-expanded={open}
        className={clsx(
          "group flex max-w-full shrink-0 items-center gap-1.5 rounded font-medium after:absolute after:inset-0",
          aligned && "sm:min-w-48",
        )}
        onClick={() => actions.setOpen(path, !open)}
      >
        <ChevronRight
          className={clsx("size-4 shrink-0 text-muted group-hover:text-ink motion-safe:transition-transform", open && "rotate-90")}
        />
        <span className="truncate">{label}</span>
      </button>
      {errors > 0 && (
        <span className="flex shrink-0 items-center gap-1 text-xs text-bad">
          <CircleAlert className="size-3.5" />
          {errors} to fix
        </span>
      )}
      <span className="min-w-0 truncate text-xs text-muted">{summary}</span>
    </div>
  );
}

/** Every fold around a field renders at each keystroke, and its toggle seldom changes. */
const MemoToggle = memo(Toggle, ({ summary: one, ...before }, { summary: other, ...after }) => one === other && deepEqual(before, after));

/** Lets the user choose between an absent, an empty and a null object or list, where the difference can matter. */
function EmptyValueOptions({ field, path, value }: FieldProps): ReactNode {
  const { actions } = useFieldsContext();
  const blank = blankOf(field);
  const present = value !== undefined && value !== null;
  const mayBeEmpty =
    field.shape === "group" ? !field.required && !fieldsIn(field).some(({ required }) => required) : field.schema.default !== undefined;
  const options = [
    {
      offered: mayBeEmpty || (field.shape === "group" ? present && !field.required : present || (field.required && !field.schema.minItems)),
      words: "Include it even if empty",
      checked: present,
      set: blank,
    },
    { offered: field.schema.nullable || value === null, words: "Set it to null", checked: value === null, set: null },
  ];
  return options
    .filter(({ offered }) => offered)
    .map(({ words, checked, set }) => (
      <label key={words} className="flex w-fit items-center gap-2 py-0.5 text-xs text-muted">
        <input type="checkbox" className="size-3.5" checked={checked} onChange={() => actions.setValue(path, checked ? undefined : set)} />
        {words}
      </label>
    ));
}

/** A group, a list, a map or free-form YAML. Its contents are rendered only while it is open. */
export function Fold({ children, ...props }: FieldProps & { children: ReactNode }): ReactNode {
  const { field, path, value, findings } = props;
  const { form, opened, actions } = useFieldsContext();
  const lock = useLock(path);
  const blank = value === null || isBlank(field, value);
  // Some of its fields are at the top of the form, so this fold must not clear or summarise the whole group.
  const partlyLifted = form.lifted.some((lifted) => lifted.path.length > path.length && isWithin(lifted.path, path));
  const open =
    opened.get(pathKey(path)) ?? (findings.length > 0 || (blank ? !partlyLifted && (field.required || field.first) : !field.folded));
  const own = field.shape === "free-form" ? [] : findings.filter((finding) => finding.path.length === path.length);
  const set = value === undefined || (blank && (field.required || partlyLifted)) ? "" : blank ? flowText(value) : summariseValue(value);
  const summary = open ? (
    field.required && !partlyLifted && value === undefined && "required"
  ) : set ? (
    <span className="font-mono text-ink">{set}</span>
  ) : (
    summaryOf(field)
  );
  const fallback = field.schema.default !== undefined && value === undefined && summariseValue(field.schema.default);

  function clear(): void {
    actions.updateContents(path, () => noContents, `Cleared ${field.label}.`);
    actions.reveal(path);
  }

  return (
    <div data-layer role="group" aria-label={field.label} className="col-span-full min-w-0">
      <div className="flex items-center gap-2">
        <FoldToggle path={path} label={field.label} open={open} summary={summary} aligned={!open} findings={findings} />
        {open && !blank && !partlyLifted && !lock && !field.required && field.id !== "metadata.labels" && (
          <Button variant="ghost" size="small" aria-label={`Clear ${field.label}`} onClick={clear}>
            Clear
          </Button>
        )}
      </div>
      {open && (
        <div className="mb-3 ml-[7px] space-y-3 border-l pl-3 sm:pl-3.5">
          <div className="empty:hidden">
            {lock?.path.length === path.length && <LockReason reason={lock.reason} />}
            <Help field={field} also={fallback ? `Default: ${flowText(field.schema.default)}` : undefined} />
            {own.length > 0 && <FieldMessages {...messagesOf(own)} />}
          </div>
          {children}
          {blank && !partlyLifted && !lock && field.shape !== "free-form" && <EmptyValueOptions {...props} />}
        </div>
      )}
    </div>
  );
}
