import type { ReactNode } from "react";
import { Tag } from "@/components/ui/card";
import { TextLink } from "@/components/ui/link";
import { fieldsIn, type Field } from "@/lib/fields/field";
import { limitsInWords, paragraphsOf, typeInWords } from "@/lib/fields/wording";

/** Some schemas have thousands of fields. A page goes as deep as this many allow, and links to the rest. */
const maxRows = 80;

export function depthThatFits(fields: Field[], room = maxRows): number {
  const next = fields.flatMap(fieldsIn);
  return next.length > 0 && fields.length + next.length <= room ? 1 + depthThatFits(next, room - fields.length) : 1;
}

/** A list or map with its items at every depth, which the reference shows as one row. */
function layersOf(field: Field): Field[] {
  return "item" in field ? [field, ...layersOf(field.item)] : [field];
}

function Facts({ field }: { field: Field }): ReactNode {
  const schemas = layersOf(field).map(({ schema }) => schema);
  const limits = schemas.flatMap((schema, depth) => limitsInWords(schema).map((limit) => (depth > 0 ? `each ${limit}` : limit)));
  const patterns = schemas.flatMap(({ pattern }) => pattern ?? []);
  const rules = schemas.flatMap((schema) => schema["x-kubernetes-validations"] ?? []);
  const [first, ...rest] = paragraphsOf(field);
  return (
    <div className="min-w-0 space-y-1.5 wrap-anywhere">
      {first && <p className="whitespace-pre-line">{first}</p>}
      {limits.length > 0 && <p className="text-xs text-muted first-letter:uppercase">{limits.join(" · ")}</p>}
      {patterns.map((pattern) => (
        <p key={pattern} className="text-xs text-muted">
          Matches <code>{pattern}</code>
        </p>
      ))}
      {rules.map(({ rule, message }, index) => (
        <p key={index} className="text-xs text-muted">
          Rule: {message ?? <code>{rule}</code>}
        </p>
      ))}
      {rest.length > 0 && (
        <details className="text-xs text-muted">
          <summary className="w-fit py-1 font-medium">More</summary>
          <p className="whitespace-pre-line">{rest.join("\n\n")}</p>
        </details>
      )}
    </div>
  );
}

interface ReferenceProps {
  fields: Field[];
  /** How many levels to show. */
  depth: number;
  /** The page of a field's own contents. */
  hrefOf(field: Field): string;
  level?: number;
}

// Indents are classes because the content security policy forbids style attributes.
const indents = ["", "pl-4.5", "pl-9", "pl-13.5", "pl-18", "pl-22.5", "pl-27"];

export function FieldReference({ fields, depth, hrefOf, level = 0 }: ReferenceProps): ReactNode {
  return fields.map((field) => {
    const inside = fieldsIn(field);
    const nested = level + 1 < depth && inside.length > 0;
    return (
      <li key={field.id} className="border-t">
        <div className="grid gap-x-6 gap-y-1.5 px-4 py-3 md:grid-cols-[22rem_1fr]">
          <div className={`min-w-0 ${indents[level] ?? indents.at(-1)}`}>
            <p className="flex flex-wrap items-baseline gap-x-2 gap-y-1">
              <code className="text-[0.8125rem] font-medium wrap-anywhere">
                {level > 0 && (
                  <span aria-hidden className="text-muted">
                    .
                  </span>
                )}
                {level > 0 ? field.key : field.id}
              </code>
              {field.required && <Tag>required</Tag>}
              {field.immutable && <Tag>immutable</Tag>}
            </p>
            <p className="mt-0.5 text-xs text-muted">
              {typeInWords(field.schema)}
              {!nested && inside.length > 0 && (
                <>
                  {" "}
                  ·{" "}
                  <TextLink href={hrefOf(field)}>
                    {inside.length} {inside.length === 1 ? "field" : "fields"}
                    <span className="sr-only"> of {field.key}</span>
                  </TextLink>
                </>
              )}
            </p>
          </div>
          <Facts field={field} />
        </div>
        {nested && (
          <ul>
            <FieldReference fields={inside} depth={depth} hrefOf={hrefOf} level={level + 1} />
          </ul>
        )}
      </li>
    );
  });
}
