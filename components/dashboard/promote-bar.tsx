"use client";
import { ArrowRight } from "lucide-react";
import { lazy, Suspense, useState, type ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { useApi } from "@/components/use-api";
import type { ChangeRequest } from "@/lib/model/change-request";
import type { ResourceAddress } from "@/lib/model/links";
import type { CheckedRight } from "@/lib/model/right";
import { sourceFor } from "./promotion";
import type { Selection } from "./use-selection";

const ProposalDialog = lazy(async () => ({ default: (await import("@/components/changes/proposal-dialog")).ProposalDialog }));

interface Candidate {
  to: string;
  source: ResourceAddress;
  version?: string;
}

function candidatesOf({ rows }: Selection, environments: string[]): Candidate[] {
  return environments.flatMap((to) =>
    rows.flatMap((row) => {
      const cell = sourceFor(row, to, environments);
      if (!cell) return [];
      const { environment, group, kind, namespace, name, version } = cell;
      return [{ to, version, source: { environment, group, kind, namespace, name } }];
    }),
  );
}

function requestOf({ to, source: { environment, namespace, ...target } }: Candidate): ChangeRequest {
  return { action: "promote", from: environment, environment: to, target: { ...target, namespace: namespace || undefined } };
}

/** Offers each environment that some of the selected rows may be promoted to. */
export function PromoteBar({ selection, environments }: { selection: Selection; environments: string[] }): ReactNode {
  const [to, setTo] = useState<string>();
  const candidates = candidatesOf(selection, environments);
  const rights = candidates.map(({ source }) => ({ to: "promote", ...source }));
  const { result } = useApi<CheckedRight[]>(rights.length > 0 ? "/rights" : undefined, { body: rights, debounceMs: 150 });
  const { rows } = selection;
  if (rows.length === 0) return null;

  // A right that is not known yet is left to the preview, which checks it again.
  const allowed = candidates.filter((_, index) => result?.value?.[index]?.allowed !== false);
  const destinations = [...new Set(allowed.map((each) => each.to))];
  const chosen = allowed.filter((each) => each.to === to);
  const leftOut = rows.length - chosen.length;

  function clear({ currentTarget }: { currentTarget: HTMLElement }): void {
    // The bar goes away with the selection, and would take the focus along.
    currentTarget.closest("section")?.querySelector<HTMLElement>("tbody input:checked, tbody a")?.focus();
    selection.set(rows, false);
  }

  return (
    <div role="group" aria-label="Selection" className="sticky bottom-0 flex flex-wrap items-center gap-2 border-t bg-surface px-4 py-2.5">
      <span role="status" className="mr-auto font-medium tabular-nums">
        {rows.length} selected
        {destinations.length === 0 && <span className="font-normal text-muted">, none of which you may promote</span>}
      </span>
      <Button variant="ghost" onClick={clear}>
        Clear
      </Button>
      {destinations.map((name) => (
        <Button key={name} variant={destinations.length > 1 ? "secondary" : "primary"} onClick={() => setTo(name)}>
          <ArrowRight />
          Promote to {name}
        </Button>
      ))}
      {to && (
        <Suspense>
          <ProposalDialog
            title={`Promote ${chosen.length === 1 ? chosen[0]!.source.name : `${chosen.length} services`} to ${to}`}
            request={chosen.length > 0 ? { action: "batch", items: chosen.map(requestOf) } : undefined}
            version={chosen.map(({ version }) => version).join()}
            onClose={() => setTo(undefined)}
          >
            {leftOut > 0 && (
              <p className="text-muted">
                Left out: {leftOut} that you may not promote, or that {leftOut === 1 ? "is" : "are"} not in both {to} and the environment
                before.
              </p>
            )}
          </ProposalDialog>
        </Suspense>
      )}
    </div>
  );
}
