import { ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Button } from "@/components/ui/button";

interface ColumnPickerProps {
  environments: string[];
  shown: string[];
  /** With no list, it goes back to as many as fit. */
  onChoose(names?: string[]): void;
}

export function ColumnPicker({ environments, shown, onChoose }: ColumnPickerProps): ReactNode {
  // The URL follows a click a moment later, and a tick must not wait for it.
  const [{ ticked, since }, setTicks] = useState({ ticked: shown, since: shown.join() });
  if (since !== shown.join()) setTicks({ ticked: shown, since: shown.join() });

  function toggle(name: string): void {
    const names = environments.filter((each) => ticked.includes(each) !== (each === name));
    if (names.length === 0) return;
    setTicks({ ticked: names, since });
    onChoose(names);
  }

  return (
    <details className="group border-b text-xs">
      <summary className="flex items-center gap-1.5 px-3 py-2 text-muted -outline-offset-2 hover:text-ink">
        <ChevronRight className="size-3.5 shrink-0 group-open:rotate-90" />
        Showing {shown.length} of {environments.length} environments
        <span className="font-medium text-accent">Choose</span>
      </summary>
      <div className="space-y-2 px-4 pb-3">
        <div
          role="group"
          aria-label="Environments to show"
          className="grid max-h-56 grid-cols-[repeat(auto-fill,minmax(9rem,1fr))] gap-x-3 overflow-y-auto"
        >
          {environments.map((name) => (
            <label key={name} className="flex cursor-pointer items-center gap-2 p-1 wrap-anywhere">
              <input type="checkbox" checked={ticked.includes(name)} onChange={() => toggle(name)} />
              {name}
            </label>
          ))}
        </div>
        <Button size="small" onClick={() => onChoose()}>
          Show as many as fit
        </Button>
      </div>
    </details>
  );
}
