"use client";
import { useRouter } from "next/navigation";
import { useEffect, type ReactNode } from "react";
import { useLive } from "@/components/live/use-live";

/** Renders the page again when a schema, a hint, a policy or an environment changes. What was typed stays. */
export function FollowCatalog({ revision }: { revision: string }): ReactNode {
  const router = useRouter();
  const latest = useLive("/catalog/revision", revision).value;
  useEffect(() => {
    if (latest !== revision) router.refresh();
  }, [latest, revision, router]);
  return null;
}
