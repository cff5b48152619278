import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface CardProps {
  title?: ReactNode;
  actions?: ReactNode;
  className?: string;
  children: ReactNode;
}

/** The body has no padding, so that lists and code can run to its edges. */
export function Card({ title, actions, className, children }: CardProps): ReactNode {
  return (
    <section className={clsx("min-w-0 overflow-clip rounded-lg border bg-surface", className)}>
      {title && (
        <div className="flex min-h-11 items-center justify-between gap-3 border-b px-4 py-1.5">
          <h2 className="min-w-0 font-semibold">{title}</h2>
          {actions && <div className="flex shrink-0 items-center gap-1">{actions}</div>}
        </div>
      )}
      {children}
    </section>
  );
}

export function Empty({
  icon: Icon,
  title,
  action,
  children,
}: {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="flex flex-col items-center px-6 py-12 text-center">
      <Icon className="mb-3 size-10 rounded-lg bg-sunken p-2.5 text-muted" />
      <p className="font-medium">{title}</p>
      {children && <p className="mt-1 max-w-md text-muted">{children}</p>}
      {action && <div className="mt-4">{action}</div>}
    </div>
  );
}

/** A line of muted text in place of an empty list. */
export function CardNote({ children }: { children: ReactNode }): ReactNode {
  return <p className="px-4 py-3.5 text-muted">{children}</p>;
}

export function Tag({ className, children }: { className?: string; children: ReactNode }): ReactNode {
  return (
    <span className={clsx("rounded border bg-sunken px-1.5 py-px text-xs font-medium whitespace-nowrap text-muted", className)}>
      {children}
    </span>
  );
}
