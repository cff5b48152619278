"use client";
import { usePathname } from "next/navigation";
import { useEffect, useState, type ReactNode } from "react";
import { callApi } from "@/components/api";
import { Alert } from "@/components/ui/alert";
import type { Notice } from "@/lib/catalog/contract";

const refreshMs = 10_000;

/**
 * The layout is not rendered again on navigation, so the banners refresh themselves: on each new page, and at intervals while any is
 * shown.
 */
export function Notices({ initial }: { initial: Notice[] }): ReactNode {
  const [notices, setNotices] = useState(initial);
  const path = usePathname();
  const [checkedPath, setCheckedPath] = useState(path);
  const showing = notices.length > 0;

  useEffect(() => {
    async function refresh(): Promise<void> {
      const { value } = await callApi<{ items: Notice[] }>("/api/notices");
      if (value) setNotices(value.items);
      setCheckedPath(path);
    }
    if (path !== checkedPath) void refresh();
    if (!showing) return;
    const timer = setInterval(refresh, refreshMs);
    return () => clearInterval(timer);
  }, [path, checkedPath, showing]);

  if (!showing) return null;
  return (
    <div className="mb-5 space-y-2">
      {notices.map(({ message, remedy }) => (
        <Alert key={message} tone="warn">
          <span className="font-medium">{message}</span> {remedy}
        </Alert>
      ))}
    </div>
  );
}
