"use client";
import { useRouter } from "next/navigation";
import type { ChangeOrBatch } from "@/lib/model/change-request";
import { draftChangePath, useDraftChange } from "./draft-change";
import { withRequest } from "./draft-items";

/** Adds a request's items to the draft change, and goes to its page. */
export function useAddToChange(): (request: ChangeOrBatch) => void {
  const router = useRouter();
  const { items = [], setItems } = useDraftChange();
  return (request) => {
    // `requestsOf` would bring the request schemas' library to the browser.
    const added =
      request.action === "batch"
        ? request.items.map((item) => ({ baseCommit: request.baseCommit, ...item, reason: request.reason }))
        : [request];
    setItems(added.reduce(withRequest, items));
    router.push(draftChangePath);
  };
}
