"use client";
import { LoaderCircle, Search, X } from "lucide-react";
import { useEffect, useRef, type ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Input, Select } from "@/components/ui/input";
import type { DashboardFilter } from "./filter";

const typingPauseMs = 150;

interface FilterBarProps {
  filter: DashboardFilter;
  environments: string[];
  kinds: { kind: string; title: string }[];
  owners: string[];
  /** The rows are not yet those of the filter. */
  loading: boolean;
  onChange(change: DashboardFilter): void;
}

export function FilterBar({ filter, environments, kinds, owners, loading, onChange }: FilterBarProps): ReactNode {
  const search = useRef<HTMLInputElement>(null);
  const pause = useRef<ReturnType<typeof setTimeout>>(undefined);

  useEffect(() => {
    if (search.current && search.current !== document.activeElement) search.current.value = filter.q ?? "";
  }, [filter.q]);
  useEffect(() => () => clearTimeout(pause.current), []);

  // A link may name an owner who has nothing that the viewer can see.
  const ownerChoices = filter.owner && !owners.includes(filter.owner) ? [filter.owner, ...owners] : owners;

  function onType(q: string): void {
    clearTimeout(pause.current);
    pause.current = setTimeout(() => onChange({ q: q.trim() }), typingPauseMs);
  }

  return (
    <div role="search" className="flex flex-wrap items-center gap-2 border-b p-3">
      <div className="relative min-w-0 grow-[99] basis-64">
        <span role="status" className="pointer-events-none absolute inset-y-0 left-2.5 flex items-center text-muted *:size-4">
          {loading ? <LoaderCircle role="img" aria-label="Loading" className="motion-safe:animate-spin" /> : <Search />}
        </span>
        <Input
          ref={search}
          type="search"
          aria-label="Search"
          placeholder="Search by name, namespace or owner"
          defaultValue={filter.q}
          onChange={(event) => onType(event.target.value)}
          className="pl-8"
        />
      </div>
      {environments.length > 1 && (
        <Select
          aria-label="Environment"
          className="grow"
          value={filter.environment ?? ""}
          onChange={(event) => onChange({ environment: event.target.value })}
        >
          <option value="">All environments</option>
          {environments.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
      )}
      {kinds.length > 1 && (
        <Select aria-label="Kind" className="grow" value={filter.kind ?? ""} onChange={(event) => onChange({ kind: event.target.value })}>
          <option value="">All kinds</option>
          {kinds.map(({ kind, title }) => (
            <option key={kind} value={kind}>
              {title}
            </option>
          ))}
        </Select>
      )}
      {ownerChoices.length > 0 && (
        <Select
          aria-label="Owner"
          className="max-w-56 grow"
          value={filter.owner ?? ""}
          onChange={(event) => onChange({ owner: event.target.value })}
        >
          <option value="">All owners</option>
          {ownerChoices.map((owner) => (
            <option key={owner}>{owner}</option>
          ))}
        </Select>
      )}
      {filter.namespace && (
        <Button onClick={() => onChange({ namespace: undefined })}>
          <span className="font-normal text-muted">namespace</span> {filter.namespace}
          <X aria-label="Remove this filter" />
        </Button>
      )}
    </div>
  );
}
