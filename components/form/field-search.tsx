import { Search } from "lucide-react";
import { useMemo, useState, type ComponentType, type KeyboardEvent, type ReactNode } from "react";
import { Input } from "@/components/ui/input";
import { allFields, searchFields, type FieldMatch } from "@/lib/fields/search";
import type { ComboboxProps } from "./field-combobox";
import { useFieldsContext } from "./fields/context";

const inputProps = { "aria-label": "Find a field", placeholder: "Find a field", className: "h-8! pl-8" };

/**
 * Finds a field however deeply it is folded, and moves the focus to it. The combobox is large and few visits need it,
 * so a plain input takes its place until someone points at it or focuses it.
 */
export function FieldSearch(): ReactNode {
  const { form, actions } = useFieldsContext();
  const [query, setQuery] = useState("");
  const [focused, setFocused] = useState(false);
  const [Combobox, setCombobox] = useState<ComponentType<ComboboxProps>>();
  const searching = query.trim() !== "";
  const fields = useMemo(() => (searching ? allFields(form) : []), [form, searching]);
  const matches = useMemo(() => searchFields(fields, query), [fields, query]);

  function loadCombobox(): void {
    // If the download fails, Enter still goes to the best match.
    import("./field-combobox").then(({ FieldCombobox }) => setCombobox(() => FieldCombobox), console.error);
  }
  function choose({ path }: FieldMatch): void {
    setQuery("");
    actions.reveal(path);
  }
  function chooseFirstOnEnter(event: KeyboardEvent): void {
    if (event.key !== "Enter") return;
    event.preventDefault();
    if (matches[0]) choose(matches[0]);
  }

  return (
    <div className="relative w-56 max-w-full">
      <Search className="pointer-events-none absolute inset-y-0 left-2.5 my-auto size-4 text-muted" />
      {Combobox ? (
        <Combobox
          input={<Input {...inputProps} autoFocus={focused} />}
          query={query}
          matches={matches}
          onQuery={setQuery}
          onChoose={choose}
        />
      ) : (
        <Input
          {...inputProps}
          value={query}
          onChange={({ target }) => setQuery(target.value)}
          onKeyDown={chooseFirstOnEnter}
          onPointerEnter={loadCombobox}
          onFocus={() => (setFocused(true), loadCombobox())}
          onBlur={() => (setFocused(false), setQuery(""))}
        />
      )}
    </div>
  );
}
