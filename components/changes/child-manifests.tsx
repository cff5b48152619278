import { ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { ChildManifest } from "@/lib/model/microservice";

function Child({ manifest: { environment, name, kind, yaml }, isNamed }: { manifest: ChildManifest; isNamed: boolean }): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <details className="group/child" onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary className="flex w-fit items-center gap-1.5 rounded py-1 font-medium">
        <ChevronRight className="size-3.5 shrink-0 text-muted group-open/child:rotate-90" />
        {kind} {isNamed && <span className="font-normal text-muted">{`${name} in ${environment}`}</span>}
      </summary>
      {isOpen && (
        <pre
          role="region"
          aria-label={`${kind} ${name} in ${environment}`}
          tabIndex={0}
          className="mb-2 max-h-72 overflow-auto rounded-md border bg-sunken p-3 font-mono leading-5"
        >
          {yaml}
        </pre>
      )}
    </details>
  );
}

/** The objects that the operator would make of a change's services, each of them folded. */
export function ChildManifests({ manifests = [] }: { manifests?: ChildManifest[] }): ReactNode {
  if (manifests.length === 0) return null;
  const isOfSeveral = manifests.filter(({ kind }) => kind === "Deployment").length > 1;
  return (
    <div role="group" aria-label="What it becomes" className="text-xs">
      <p className="text-muted">The operator turns this into:</p>
      {manifests.map((each) => (
        <Child key={`${each.environment}/${each.namespace}/${each.name}/${each.kind}`} manifest={each} isNamed={isOfSeveral} />
      ))}
    </div>
  );
}
