"use client";
import { useRouter } from "next/navigation";
import { useEffect, type ReactNode } from "react";
import { callApi } from "@/components/api";
import { leaveSignedOut } from "@/components/shell/session";
import { mostRights, type CheckedRight } from "@/lib/model/right";

const intervalMs = 15_000;

/**
 * Renders the page again when the user loses a right that it was rendered with, or when one that was not known then turns out to be held.
 * It polls, because a stream would take one of the browser's six connections, and stop in a hidden tab.
 */
export function FollowRights({ rights }: { rights: CheckedRight[] }): ReactNode {
  const router = useRouter();
  const rendered = JSON.stringify(rights.filter(({ allowed }) => allowed !== false).slice(0, mostRights));

  useEffect(() => {
    let followed = JSON.parse(rendered) as CheckedRight[];
    let timer: ReturnType<typeof setTimeout> | undefined;
    const cancel = new AbortController();

    async function poll(): Promise<void> {
      if (followed.length === 0) return;
      const { value, problem } = await callApi<CheckedRight[]>("/rights", {
        body: followed.map(({ right }) => right),
        signal: cancel.signal,
      });
      if (cancel.signal.aborted) return;
      if (problem?.code === "unauthenticated") return leaveSignedOut();
      const answerAt = (index: number): boolean | undefined => value?.[index]?.allowed;
      if (followed.some(({ allowed = false }, index) => answerAt(index) === !allowed)) router.refresh();
      // Asking again after a denial would cost a review for each namespace.
      followed = followed.filter(({ allowed }, index) => allowed || answerAt(index) !== false);
      timer = setTimeout(poll, intervalMs);
    }

    void poll();
    return () => {
      cancel.abort();
      clearTimeout(timer);
    };
  }, [rendered, router]);

  return null;
}
