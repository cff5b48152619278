"use client";
import { Check, Copy } from "lucide-react";
import { useState, type ComponentProps, type ReactNode } from "react";
import { Button } from "./button";

interface CopyButtonProps extends Pick<ComponentProps<typeof Button>, "variant" | "size" | "type" | "disabled" | "className"> {
  /** With no text, there is nothing to copy yet. */
  text: string | undefined;
  /** It completes the name, "Copy …", and is shown only on a primary button. */
  what: string;
}

export function CopyButton({ text, what, variant = "ghost", size = "small", ...props }: CopyButtonProps): ReactNode {
  const [last, setLast] = useState<{ text: string; outcome: "Copied" | "Could not copy" }>();
  const label = last && last.text === text ? last.outcome : "Copy";

  async function copy(): Promise<void> {
    if (text === undefined) return;
    // Over plain http there is no clipboard, and elsewhere the browser may refuse.
    try {
      await navigator.clipboard.writeText(text);
      setLast({ text, outcome: "Copied" });
    } catch {
      setLast({ text, outcome: "Could not copy" });
    }
  }

  return (
    <Button {...props} variant={variant} size={size} onClick={() => void copy()} onBlur={() => setLast(undefined)}>
      {label === "Copied" ? <Check /> : <Copy />}
      <span>
        <span aria-live="polite">{label}</span> <span className={variant === "primary" ? undefined : "sr-only"}>{what}</span>
      </span>
    </Button>
  );
}
