import { Lock } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import type { Field } from "@/lib/fields/field";
import { paragraphsOf, summaryOf } from "@/lib/fields/wording";

/** A description's first sentence, with the rest on request. */
export function Help({ field, also }: { field: Field; also?: string }): ReactNode {
  const [whole, setWhole] = useState(false);
  const [summary, paragraphs] = useMemo(() => [summaryOf(field), paragraphsOf(field)] as const, [field]);
  const text = paragraphs.join(" ");
  // A short description is not worth a button.
  const more = text.length > 140 && text !== summary;
  if (!text && !also) return null;
  return (
    <p className="text-xs whitespace-pre-line text-muted wrap-anywhere">
      {more ? (whole ? paragraphs.join("\n\n") : summary) : text} {also}{" "}
      {more && (
        <button
          type="button"
          aria-expanded={whole}
          title={`About ${field.label}`}
          className="font-medium underline underline-offset-2 hover:text-ink"
          onClick={() => setWhole(!whole)}
        >
          {whole ? "Less" : "More"}
        </button>
      )}
    </p>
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
