import clsx from "clsx";
import { ChevronDown } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

const control = clsx(
  "w-full min-w-0 rounded-md border border-line-strong bg-surface px-2.5 placeholder:text-muted/80 focus-visible:-outline-offset-1",
  "disabled:bg-sunken disabled:text-muted aria-invalid:border-bad aria-invalid:outline-bad [&[readonly]]:bg-sunken",
);

export function Input({ className, ...props }: ComponentProps<"input">): ReactNode {
  return <input autoComplete="off" autoCapitalize="off" spellCheck={false} className={clsx(control, "h-9", className)} {...props} />;
}

export function Textarea({ className, ...props }: ComponentProps<"textarea">): ReactNode {
  return <textarea rows={2} className={clsx(control, "block py-2", className)} {...props} />;
}

export function Select({ className, ...props }: ComponentProps<"select">): ReactNode {
  return (
    <span className={clsx("relative block", className)}>
      <select className={clsx(control, "h-9 appearance-none truncate pr-8")} {...props} />
      <ChevronDown className="pointer-events-none absolute inset-y-0 right-2.5 my-auto size-4 text-muted" />
    </span>
  );
}
