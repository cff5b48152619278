"use client";
import { useSearchParams } from "next/navigation";
import { withQuery } from "@/components/api";

/** A filter that is kept in the URL. Changing it does not reload the page, because the stream for the new filter sends the rows. */
export function useUrlFilter<Filter>(read: (query: Record<string, string>) => Filter): [Filter, (change: Partial<Filter>) => void] {
  const filter = read(Object.fromEntries(useSearchParams()));
  return [
    filter,
    (change) =>
      history.replaceState(
        null,
        "",
        withQuery(location.pathname, { ...read(Object.fromEntries(new URLSearchParams(location.search))), ...change }),
      ),
  ];
}
