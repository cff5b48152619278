import type { OfferedKind } from "@/lib/catalog/contract";
import type { Field } from "@/lib/fields/field";
import { formOf } from "@/lib/fields/form";
import { allFields, searchFields } from "@/lib/fields/search";
import type { CrdVersion } from "@/lib/model/crd";

interface ReferenceFields {
  /** The search's matches, or else the chosen field, or else the kind's top-level fields. */
  fields: Field[];
  chosen?: Field;
  /** The groups that contain the chosen field, outermost first. */
  ancestors: Field[];
}

/** What one page of a kind's field reference lists. It is undefined when the kind has no field with that id. */
export function referenceFields(kind: OfferedKind, version: CrdVersion, fieldId?: string, query?: string): ReferenceFields | undefined {
  const form = formOf(kind, version.name, kind.hints);
  const searchable = allFields(form).filter(({ field }) => !field.id.startsWith("metadata."));
  const known = searchable.map(({ field }) => field);
  const chosen = known.find(({ id }) => id === fieldId);
  if (fieldId && !chosen) return undefined;
  const top = form.root.fields.filter(({ key }) => !["apiVersion", "kind", "metadata"].includes(key));
  const fields = query ? searchFields(searchable, query).map(({ field }) => field) : chosen ? [chosen] : top;
  return { fields, chosen, ancestors: known.filter(({ id }) => fieldId?.startsWith(`${id}.`)) };
}
