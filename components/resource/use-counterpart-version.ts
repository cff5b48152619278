"use client";
import { useState } from "react";
import { withQuery } from "@/components/api";
import { useLive } from "@/components/live/use-live";
import type { Overview, ResourceItem } from "@/lib/model/status";

/** Changes when the dashboard's rows of that name in `environment` do. It never changes for someone who may not list them. */
export function useCounterpartVersion({ kind, name }: ResourceItem, environment: string): string {
  const { value } = useLive<Overview | undefined>(withQuery("/api/overview/stream", { environment, kind, q: name }), undefined);
  const rows = value ? JSON.stringify(value.rows) : "";
  // The first snapshot is no news, and would cost a second dry run.
  const [first, setFirst] = useState("");
  if (rows && !first) setFirst(rows);
  return rows === first ? "" : rows;
}
