import clsx from "clsx";
import { Search } from "lucide-react";
import { useId, useMemo, useState, type KeyboardEvent, type ReactNode } from "react";
import { Input } from "@/components/ui/input";
import { allFields, searchFields, type Found } from "@/lib/fields/search";
import { summaryOf } from "@/lib/fields/words";
import { useScope } from "./fields/scope";

const maxResults = 8;

function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

/** Finds a field however deeply it is folded, and takes the cursor there. */
export function FieldSearch(): ReactNode {
  const { form, actions } = useScope();
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const listId = useId();
  const searching = query.trim() !== "";
  const fields = useMemo(() => (searching ? allFields(form) : []), [form, searching]);
  const found = useMemo(() => searchFields(fields, query), [fields, query]);
  const results = found.slice(0, maxResults);

  function choose({ path }: Found): void {
    setQuery("");
    actions.reveal(path);
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (!["ArrowDown", "ArrowUp", "Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape") setQuery("");
    else if (event.key !== "Enter") setActive((active + (event.key === "ArrowDown" ? 1 : results.length - 1)) % (results.length || 1));
    else if (results[active]) choose(results[active]);
  }

  return (
    <div className="relative w-56 max-w-full">
      <Search className="pointer-events-none absolute top-2 left-2.5 size-4 text-muted" />
      <Input
        role="combobox"
        aria-label="Find a field"
        aria-autocomplete="list"
        aria-expanded={results.length > 0}
        aria-controls={results.length > 0 ? listId : undefined}
        aria-activedescendant={results[active] && `${listId}-${active}`}
        placeholder="Find a field"
        className="h-8! pl-8"
        value={query}
        onChange={({ target }) => (setQuery(target.value), setActive(0))}
        onKeyDown={onKeyDown}
        onBlur={() => setQuery("")}
      />
      {searching && (
        // Pressing here must not take the focus, whose loss closes the list before the click lands.
        <div
          ref={bringIntoView}
          className="absolute top-9 right-0 z-20 w-md max-w-[calc(100vw-4rem)] rounded-lg border bg-surface p-1 shadow-xl"
          onMouseDown={(event) => event.preventDefault()}
        >
          {results.length > 0 && (
            <ul id={listId} role="listbox" aria-label="Fields">
              {results.map((result, index) => (
                <li
                  key={result.field.id}
                  id={`${listId}-${index}`}
                  role="option"
                  aria-selected={index === active}
                  className={clsx("cursor-pointer rounded-md px-2.5 py-1.5", index === active && "bg-accent-soft")}
                  onMouseMove={() => setActive(index)}
                  onClick={() => choose(result)}
                >
                  <p>
                    <span className="text-muted">{result.trail.map((label) => `${label} › `)}</span>
                    <span className="font-medium">{result.field.label}</span>
                  </p>
                  <p className="truncate text-xs text-muted">{summaryOf(result.field)}</p>
                </li>
              ))}
            </ul>
          )}
          <p role="status" className="px-2.5 py-1.5 text-xs text-muted empty:p-0">
            {found.length === 0
              ? "No field matches. Try fewer words."
              : found.length > maxResults && `${found.length - maxResults} more. Add a word to narrow them down.`}
          </p>
        </div>
      )}
    </div>
  );
}
