import { Autocomplete } from "@base-ui/react/autocomplete";
import type { ReactElement, ReactNode } from "react";
import type { FieldMatch } from "@/lib/fields/search";
import { summaryOf } from "@/lib/fields/wording";

const maxResults = 8;

export interface ComboboxProps {
  input: ReactElement;
  query: string;
  matches: FieldMatch[];
  onQuery(query: string): void;
  onChoose(match: FieldMatch): void;
}

function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

/** The list is inline because Base UI's popup hides the rest of the form from screen readers while it is open. */
export function FieldCombobox({ input, query, matches, onQuery, onChoose }: ComboboxProps): ReactNode {
  const more = matches.length - maxResults;
  return (
    <Autocomplete.Root
      inline
      open={matches.length > 0}
      items={matches.slice(0, maxResults)}
      filter={null}
      autoHighlight="always"
      keepHighlight
      value={query}
      itemToStringValue={() => ""}
      onValueChange={onQuery}
    >
      <Autocomplete.Input
        render={input}
        // Base UI reports an inline list as always expanded.
        aria-expanded={matches.length > 0}
        onBlur={() => onQuery("")}
        onKeyDown={(event) => {
          if (event.key === "Escape") onQuery("");
          // With no match to choose, Enter would submit the form.
          if (event.key === "Enter") event.preventDefault();
        }}
      />
      {query.trim() !== "" && (
        <div
          ref={bringIntoView}
          className="absolute top-full right-0 mt-1 z-20 w-md max-w-[calc(100vw-4rem)] rounded-lg border bg-surface p-1 shadow-xl"
          // The list closes when the input loses the focus, so a press on it must not take the focus.
          onMouseDown={(event) => event.preventDefault()}
        >
          <Autocomplete.List aria-label="Fields" hidden={matches.length === 0}>
            {(match: FieldMatch) => (
              <Autocomplete.Item
                key={match.field.id}
                value={match}
                className="cursor-pointer rounded-md px-2.5 py-1.5 data-highlighted:bg-accent-soft"
                onClick={() => onChoose(match)}
              >
                <p>
                  <span className="text-muted">{match.trail.map((label) => `${label} › `)}</span>
                  <span className="font-medium">{match.field.label}</span>
                </p>
                <p className="truncate text-xs text-muted">{summaryOf(match.field)}</p>
              </Autocomplete.Item>
            )}
          </Autocomplete.List>
          <p role="status" className="px-2.5 py-1.5 text-xs text-muted empty:p-0">
            {matches.length === 0 ? "No field matches. Try fewer words." : more > 0 && `${more} more. Add a word to narrow them down.`}
          </p>
        </div>
      )}
    </Autocomplete.Root>
  );
}
