import clsx from "clsx";
import { useState, type ChangeEvent, type ReactNode } from "react";
import { Input, Select, Textarea } from "@/components/ui/input";
import type { Field } from "@/lib/fields/field";
import { choicesOf, textOf, valueOf } from "@/lib/fields/text";
import { boundsInWords } from "@/lib/fields/wording";
import { useServiceOptions } from "../service/use-service-options";
import { FieldFrame } from "./frame";
import { useLock, useFieldsContext, type FieldProps } from "./context";

interface TextControl {
  value: string;
  readOnly: boolean;
  placeholder?: string;
  onChange(event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>): void;
  onBlur(): void;
}

function placeholderOf(field: Field): string | undefined {
  const { default: fallback, example, format } = field.schema;
  if (fallback !== undefined) return `Default: ${textOf(field, fallback)}`;
  if (example !== undefined) return `e.g. ${textOf(field, example)}`;
  return { "date-time": "YYYY-MM-DDThh:mm:ssZ", date: "YYYY-MM-DD", byte: "Base64" }[format ?? ""] ?? boundsInWords(field.schema);
}

/**
 * Keeps the typed text on screen for as long as it parses to the field's value, so that "1." can become "1.5" and a trailing space is
 * kept.
 */
export function useTextControl({ field, path, value }: FieldProps): TextControl {
  const { actions } = useFieldsContext();
  const [typed, setTyped] = useState<string>();
  return {
    value: typed !== undefined && valueOf(field, typed) === value ? typed : textOf(field, value),
    readOnly: Boolean(useLock(path)),
    placeholder: placeholderOf(field),
    onChange({ target }) {
      setTyped(target.value);
      actions.setValue(path, valueOf(field, target.value));
    },
    // Dropping a stray line break here would shrink the box, and move whatever is being clicked from under the pointer.
    onBlur: () => typed?.includes("\n") || setTyped(undefined),
  };
}

function spellingHint({ schema, isItem }: Field): string | undefined {
  const emptyDiffers =
    schema.type === "string" && Boolean(schema.default) && !schema.minLength && !isItem && schema.pattern?.includes("^$");
  return [emptyDiffers && 'Type "" for empty text.', schema.nullable && "Type null for null."].filter(Boolean).join(" ") || undefined;
}

export function TextField(props: FieldProps): ReactNode {
  const { schema } = props.field;
  const text = useTextControl(props);
  const domains = useServiceOptions(props.field).options?.domains?.map((domain) => `.${domain}`);
  const domainHint =
    domains && (domains.length > 0 ? `Here it has to end in ${domains.join(" or ")}.` : "None is allowed in this namespace.");
  if (domains?.[0]) text.placeholder = `e.g. todo${domains[0]}`;
  const long = schema.type === "string" && !schema.format && (schema.maxLength ?? (schema.pattern ? 0 : Infinity)) > 256;
  return (
    <FieldFrame {...props} hint={domainHint ?? spellingHint(props.field)}>
      {(control) =>
        long || text.value.includes("\n") ? (
          <Textarea
            {...control}
            {...text}
            rows={text.value.split("\n").length}
            spellCheck={false}
            autoCapitalize="off"
            className="field-sizing-content max-h-80 min-h-9 resize-none py-[0.4375rem]! leading-5 touch:min-h-11 touch:py-[0.6875rem]!"
          />
        ) : (
          <Input {...control} {...text} inputMode={schema.type === "integer" && (schema.minimum ?? -1) >= 0 ? "numeric" : undefined} />
        )
      }
    </FieldFrame>
  );
}

export function ChoiceField(props: FieldProps): ReactNode {
  const { field, path, value } = props;
  const { actions } = useFieldsContext();
  const locked = Boolean(useLock(path));
  const unset = placeholderOf(field) ?? (field.required || field.isItem ? "Choose…" : "Not set");
  const sizes = useServiceOptions(field).options?.sizes;
  const meanings = sizes && (
    <dl aria-label="Sizes" className="mt-2 grid grid-cols-[auto_1fr] gap-x-3 gap-y-1 text-xs text-muted">
      {Object.entries(sizes).map(([size, meaning]) => (
        <div key={size} className={clsx("contents", size === textOf(field, value) && "text-ink")}>
          <dt className="font-medium">{size || unset}</dt>
          <dd>{meaning}</dd>
        </div>
      ))}
    </dl>
  );
  return (
    <FieldFrame {...props} below={meanings}>
      {(control) => (
        <div className={textOf(field, value) ? undefined : "text-muted"}>
          <Select
            {...control}
            disabled={locked}
            value={textOf(field, value)}
            onChange={({ target }) => actions.setValue(path, valueOf(field, target.value))}
          >
            <option value="">{unset}</option>
            {choicesOf(field, value).map((choice) => (
              <option key={choice} className="text-ink">
                {choice}
              </option>
            ))}
          </Select>
        </div>
      )}
    </FieldFrame>
  );
}
