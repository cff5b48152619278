import { Lock } from "lucide-react";
import { memo, useMemo, useState, type ReactNode } from "react";
import type { Field } from "@/lib/fields/field";
import { paragraphsOf, summaryOf } from "@/lib/fields/wording";

/** A description's first sentence, with the rest on request. `inFull` shows all of it from the start. */
export const Help = memo(function Help({ field, also, inFull }: { field: Field; also?: string; inFull?: boolean }): ReactNode {
  const [whole, setWhole] = useState(false);
  const [summary, paragraphs] = useMemo(() => [summaryOf(field), paragraphsOf(field)] as const, [field]);
  const text = paragraphs.join(" ");
  // A short description is not worth a button.
  const more = !inFull && text.length > 140 && text !== summary;
  if (!text && !also) return null;
  return (
    <p className="text-xs whitespace-pre-line text-muted wrap-anywhere">
      {more ? (whole ? paragraphs.join("\n\n") : summary) : text} {also}{" "}
      {more && (
        <button
          type="button"
          aria-expanded={whole}
          title={`About ${field.label}`}
          className="font-medium underline underline-offset-2 hover:text-ink touch:-my-3.5"
          onClick={() => setWhole(!whole)}
        >
          {whole ? "Less" : "More"}
        </button>
      )}
    </p>
  );
});

export function PatternDetails({ pattern }: { pattern: string }): ReactNode {
  return (
    <details className="mt-1 text-xs text-muted">
      <summary className="w-fit hover:text-ink">The exact pattern</summary>
      <code className="wrap-anywhere">{pattern}</code>
    </details>
  );
}

export function LockReason({ reason }: { reason: string }): ReactNode {
  return (
    <p className="flex gap-1.5 text-xs text-muted">
      <Lock className="mt-px size-3.5 shrink-0" />
      <span>Locked: {reason}</span>
    </p>
  );
}
