import type { Path } from "@/lib/model/resource";
import { fieldsIn, type Field } from "./field";
import type { Form } from "./form";

export interface FieldMatch {
  field: Field;
  /** The labels of the groups around it. */
  trail: string[];
  /** The field's path in the form, through the first item of each list. It ends at a map, whose keys are not known yet. */
  path: Path;
}

function pathInside(field: Field, path: Path): Path | undefined {
  if (field.shape === "list") return pathInside(field.item, [...path, 0]);
  return field.shape === "group" ? path : undefined;
}

function listFields(parent: Field, trail: string[], path: Path, reachable: boolean): FieldMatch[] {
  const inside = reachable ? pathInside(parent, path) : undefined;
  return fieldsIn(parent).flatMap((field) => {
    const found = { field, trail, path: inside ? [...inside, field.key] : path };
    const flattened = field.shape === "group" && (field.id === "spec" || field.id === "metadata");
    const nested = listFields(field, flattened ? trail : [...trail, field.label], found.path, Boolean(inside));
    return flattened || field.id === "apiVersion" || field.id === "kind" ? nested : [found, ...nested];
  });
}

/** Every field that a person can fill in, each group before its contents. */
export function allFields({ root }: Form): FieldMatch[] {
  return listFields(root, [], [], true);
}

/** The fields that have every word in their name, path or description. The best matches come first, and then the least nested. */
export function searchFields(fields: FieldMatch[], query: string): FieldMatch[] {
  const words = query
    .toLowerCase()
    .split(/[\s.]+/)
    .filter(Boolean);
  const scored = fields.map((found) => {
    const { key, label, id, schema } = found.field;
    const names = [key.toLowerCase(), label.toLowerCase()];
    const texts = [names.join(" "), `${id} ${found.trail.join(" ")}`.toLowerCase(), schema.description?.toLowerCase() ?? ""];
    const distances = words.map((word) => texts.findIndex((text) => text.includes(word)));
    const exact = names.includes(words.join(" "));
    return { found, matches: !distances.includes(-1), score: distances.reduce((sum, distance) => sum + distance, exact ? -1 : 0) };
  });
  return scored
    .filter(({ matches }) => matches)
    .sort((one, other) => one.score - other.score || one.found.trail.length - other.found.trail.length)
    .map(({ found }) => found);
}
