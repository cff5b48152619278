// x-kubernetes-list-type, its keys and x-kubernetes-map-type, which say how server-side apply merges a value.
import type { Schema } from "@/lib/model/crd";
import type { FieldError } from "@/lib/model/verdict";
import { forbidden, invalid, required, unsupported } from "../errors";
import { childPath, type FieldPath } from "../field-path";
import { closestMatch, plainEnum } from "../plain-messages";
import { propertySchema } from "../schema-tree";
import type { CrdError } from "./contract";
import { propertyPath, type SchemaNode } from "./schema-nodes";

const [listType, mapType, mapKeys] = ["x-kubernetes-list-type", "x-kubernetes-map-type", "x-kubernetes-list-map-keys"] as const;

function missingOrInvalid(at: FieldPath, value: string | undefined, detail: string, plain: string): FieldError {
  return value ? invalid(at, value, detail, plain) : required(at, detail, plain);
}

function choiceErrors(
  { schema, at }: SchemaNode,
  keyword: typeof listType | typeof mapType,
  type: string,
  choices: string[],
): FieldError[] {
  const choice = schema[keyword];
  if (choice === undefined) return [];
  const errors = choices.includes(choice) ? [] : [unsupported(childPath(at, keyword), choice, choices, plainEnum(choice, choices))];
  if (schema.type === type) return errors;
  const plain = `Only a field of type ${type} can have ${keyword}. Move it, or remove it.`;
  return [...errors, missingOrInvalid(childPath(at, "type"), schema.type, `must be ${type} if ${keyword} is specified`, plain)];
}

function setItemErrors(item: Schema, at: FieldPath): CrdError[] {
  const keyword = item.type === "array" ? listType : mapType;
  const isAtomic = item.type === "array" ? (item[listType] ?? "atomic") === "atomic" : item.type !== "object" || item[mapType] === "atomic";
  if (isAtomic) return [];
  const plain = `The items of a set are compared whole. Give them ${keyword}: atomic, or make the list a map with keys.`;
  const detail = `must be atomic as item of a list with ${listType}=set`;
  return [{ ...invalid(childPath(at, keyword), item[listType] ?? null, detail, plain), waiver: "atomic set" }];
}

function keyErrors(item: Schema, listAt: FieldPath, keys: string[], index: number): CrdError[] {
  const key = keys[index]!;
  const refuse = (detail: string, plain: string): FieldError[] => {
    const error = invalid(childPath(listAt, mapKeys), keys, detail, plain);
    return [{ ...error, path: [...error.path, index] }];
  };
  if (keys.indexOf(key) < index) return refuse("must not contain duplicate entries", "Is listed twice.");
  const field = propertySchema(item, key);
  if (!field) {
    const similar = closestMatch(key, Object.keys(item.properties ?? {}));
    const plain = `The items have no field "${key}". ${similar ? `Did you mean "${similar}"?` : "Name one of their properties."}`;
    return refuse("entries must all be names of item properties", plain);
  }
  const at = (keyword: string): FieldPath => childPath(propertyPath(childPath(listAt, "items"), key), keyword);
  const [errors, isKey, waiver] = [[] as CrdError[], `this property is in ${mapKeys}, so it`, "list keys"];
  if (field.type === "array" || field.type === "object") {
    const detail = `must be a scalar type if parent array's ${listType} is map`;
    errors.push(invalid(at("type"), "object", detail, "This is a key of its list, so it must be text, a number or a boolean."));
  }
  if (!item.required?.includes(key) && field.default === undefined) {
    const plain = `This is a key of its list. Add "${key}" to the items' required, or give it a default.`;
    errors.push({ ...required(at("default"), `${isKey} must have a default or be a required property`, plain), waiver });
  }
  if (field.nullable) {
    errors.push({ ...forbidden(at("nullable"), `${isKey} cannot be nullable`, "This is a key of its list. Remove nullable."), waiver });
  }
  return errors;
}

function mapListErrors({ schema: { items, [mapKeys]: keys }, at }: SchemaNode): CrdError[] {
  if (!keys) {
    const plain = `Add ${mapKeys}, with the fields that tell one item from another.`;
    return [required(childPath(at, mapKeys), `must not be empty if ${listType} is map`, plain)];
  }
  if (!items || Array.isArray(items)) return [];
  if (items.type === "object") return keys.flatMap((_, index) => keyErrors(items, at, keys, index));
  const plain = `Only objects have keys. For a list of unique values, use ${listType}: set.`;
  return [
    invalid(childPath(childPath(at, "items"), "type"), items.type ?? "", `must be object if parent array's ${listType} is map`, plain),
  ];
}

export function listTypeErrors(node: SchemaNode): CrdError[] {
  const { schema, at } = node;
  const { items, [listType]: kind } = schema;
  const errors: CrdError[] = [
    ...choiceErrors(node, mapType, "object", ["atomic", "granular"]),
    ...choiceErrors(node, listType, "array", ["atomic", "set", "map"]),
  ];
  if (schema[mapKeys] && kind !== "map") {
    const plain = `A list with keys needs ${listType}: map.`;
    errors.push(missingOrInvalid(childPath(at, listType), kind, `must be map if ${mapKeys} is non-empty`, plain));
  }
  if (kind === "map") errors.push(...mapListErrors(node));
  if (kind === "set" && items && schema.type === "array") errors.push(...setItemErrors(items, childPath(at, "items")));
  if (items?.nullable && (kind === "set" || kind === "map")) {
    const [itemAt, detail] = [childPath(childPath(at, "items"), "nullable"), `cannot be nullable when ${listType} is ${kind}`];
    errors.push({ ...forbidden(itemAt, detail, `Remove nullable. The items of a ${kind} cannot be null.`), waiver: "list keys" });
  }
  return errors;
}
