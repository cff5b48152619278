"use client";
import clsx from "clsx";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { Link } from "@/components/ui/link";
import { useCheckout } from "./checkout";

const sections = [
  { label: "Services", href: "/", covers: /^\/(resources\/|$)/ },
  { label: "Changes", href: "/changes", covers: /^\/changes/ },
  { label: "Catalog", href: "/catalog", covers: /^\/(catalog|new)/ },
];

export function Navigation(): ReactNode {
  const path = usePathname();
  const checkout = useCheckout();
  return (
    <nav aria-label="Main" className="flex gap-0.5">
      {sections
        .filter(({ href }) => !checkout || href !== "/changes")
        .map(({ label, href, covers }) => (
          <Link
            key={href}
            href={href}
            aria-current={covers.test(path) ? "page" : undefined}
            className={clsx("rounded-md px-2 py-1.5 font-medium sm:px-3", covers.test(path) ? "bg-line/60" : "text-muted hover:text-ink")}
          >
            {label}
          </Link>
        ))}
    </nav>
  );
}
