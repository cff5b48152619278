import { fits, isScalar, unknownEntries, type Field } from "@/lib/fields/field";
import type { Form } from "@/lib/fields/form";
import { readFreeForm } from "@/lib/fields/manifest";
import { choicesOf, textOf, valueOf } from "@/lib/fields/text";
import { withValue } from "@/lib/fields/values";
import { toYaml } from "@/lib/manifests/write";
import { valueAt, type Json, type JsonObject, type Path } from "@/lib/model/resource";

/**
 * Takes the text that each control shows for a resource, and enters it into an empty form.
 * `carried` are the values that have no control, and that the form keeps as they are.
 */
export function retype({ root }: Form, original: JsonObject) {
  let resource: JsonObject = {};
  const carried: { path: Path; value: Json }[] = [];
  const enter = (path: Path, value: Json | undefined) => void (resource = withValue(root, resource, path, value));
  const throughYaml = (path: Path, value: Json) => enter(path, readFreeForm(toYaml(value)).value);
  const carry = (path: Path, value: Json) => (carried.push({ path, value }), enter(path, value));

  function visit(field: Field, path: Path, value: Json | undefined) {
    if (value === undefined) return;
    if (!fits(field, value)) return carry(path, value);
    if (field.shape === "free-form") return throughYaml(path, value);
    if (isScalar(field)) {
      if (value === null && !field.schema.nullable) return carry(path, value);
      const text = textOf(field, value);
      const offered = field.shape !== "choice" || text === "" || choicesOf(field, undefined).includes(text);
      return offered ? enter(path, valueOf(field, text)) : carry(path, value);
    }
    // The two checkboxes of a fold: "Set it to null" and "Include it even if empty".
    if (value === null || Object.keys(value).length === 0) return enter(path, value);
    if (field.shape === "list") (value as Json[]).forEach((item, index) => visit(field.item, [...path, index], item));
    if (field.shape === "map") for (const [key, entry] of Object.entries(value)) visit(field.item, [...path, key], entry);
    if (field.shape !== "group") return;
    for (const child of field.fields) visit(child, [...path, child.key], valueAt(value, [child.key]));
    for (const [key, entry] of unknownEntries(field, value)) (field.open ? throughYaml : carry)([...path, key], entry);
  }

  visit(root, [], original);
  return { resource, carried };
}
