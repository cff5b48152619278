// The x-kubernetes-* keywords that the server checks apart from the OpenAPI ones, and the scale subresource.
import { goTypeOf, isInt64, printJson, printValue } from "@/lib/cel/go/print";
import type { CrdVersion, Schema } from "@/lib/model/crd";
import { isJsonObject, type Json, type JsonObject } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { fieldError, invalid, printBadValue, type Explanation } from "./errors";
import { childPath, toFieldPath, type FieldPath } from "./field-path";
import { checkEmbeddedResource } from "./metadata";
import { joinWords, explainWrongType, preview } from "./plain-messages";
import { oldField } from "./ratchet";
import { mapValueSchema, propertySchema } from "./schema-tree";

type Visit = (value: Json[] | JsonObject, schema: Schema, place: FieldPath) => void;

function walk(value: Json | undefined, schema: Schema | undefined, place: FieldPath, visit: Visit): void {
  if (!schema || typeof value !== "object" || value === null) return;
  visit(value, schema, place);
  if (Array.isArray(value)) return value.forEach((item, index) => walk(item, schema.items, childPath(place, index), visit));
  for (const key of Object.keys(value)) {
    if (typeof value[key] !== "object") continue;
    const property = propertySchema(schema, key);
    walk(value[key], property ?? mapValueSchema(schema), childPath(place, key, !property), visit);
  }
}

export function checkEmbeddedResources(errors: FieldError[], object: JsonObject, root: Schema): void {
  walk(object, root, undefined, (value, schema, place) => {
    if (place && schema["x-kubernetes-embedded-resource"] && !Array.isArray(value)) checkEmbeddedResource(errors, place, value);
  });
}

/** The server reports a repeated value once, at its second appearance. */
function reportRepeats(errors: FieldError[], identities: Json[], place: FieldPath, plain: (identity: Json) => string): void {
  const seen = new Map<string, number>();
  identities.forEach((identity, index) => {
    const key = printJson(identity);
    const earlier = seen.get(key) ?? 0;
    seen.set(key, earlier + 1);
    if (earlier !== 1) return;
    errors.push(fieldError(childPath(place, index), "FieldValueDuplicate", `Duplicate value: ${printBadValue(identity)}`, plain(identity)));
  });
}

function checkMapList(errors: FieldError[], list: Json[], keys: string[], place: FieldPath): void {
  const stray = list.findIndex((item) => item !== null && !isJsonObject(item));
  if (stray >= 0) {
    errors.push(
      invalid(
        childPath(place, stray),
        list[stray],
        "must be an object for an array of list-type map",
        explainWrongType("object", list[stray]),
      ),
    );
    return;
  }
  const identities = list.map((item) =>
    Object.fromEntries(keys.map((key) => [key, oldField(item, key)]).filter(([, value]) => value !== undefined)),
  );
  reportRepeats(errors, identities, place, () => `An earlier item has the same ${joinWords(keys, "and")}.`);
}

export function duplicatesIn(object: JsonObject, root: Schema): FieldError[] {
  const errors: FieldError[] = [];
  walk(object, root, undefined, (value, schema, place) => {
    if (!Array.isArray(value)) return;
    const type = schema["x-kubernetes-list-type"];
    if (type === "set") reportRepeats(errors, value, place, (item) => `${preview(item)} is already in the list.`);
    if (type === "map") checkMapList(errors, value, schema["x-kubernetes-list-map-keys"] ?? [], place);
  });
  return errors;
}

const mostReplicas = 2 ** 31 - 1;

function checkScaleField(object: JsonObject, jsonPath: string, type: "int64" | "string"): FieldError | undefined {
  const path = jsonPath.replace(/^\./, "").split(".");
  const refuse = (value: unknown, detail: string, plain: Explanation): FieldError => ({
    ...invalid(toFieldPath(path), value, detail, plain),
    field: jsonPath,
  });
  const mistyped = (value: Json, steps: string[], expected: string): FieldError => {
    const detail = `.${steps.join(".")} accessor error: ${printValue(value)} is of the type ${goTypeOf(value)}, expected ${expected}`;
    return refuse(type === "string" ? "" : 0, detail, explainWrongType(type === "string" ? "string" : "integer", value));
  };
  let value: Json | undefined = object;
  for (const [index, key] of path.entries()) {
    if (value === null || value === undefined) return undefined;
    if (!isJsonObject(value)) return mistyped(value, path.slice(0, index + 1), "map[string]interface{}");
    value = oldField(value, key);
  }
  if (value === undefined) return undefined;
  if (goTypeOf(value) !== type) return mistyped(value, path, type);
  if (!isInt64(value)) return undefined;
  if ((value as number) < 0) return refuse(value, "should be a non-negative integer", "Must be 0 or more.");
  if ((value as number) > mostReplicas)
    return refuse(value, `should be less than or equal to ${mostReplicas}`, `Must be ${mostReplicas} or less.`);
  return undefined;
}

export function checkScale(errors: FieldError[], object: JsonObject, { subresources }: CrdVersion): void {
  if (!subresources?.scale) return;
  const { specReplicasPath, statusReplicasPath, labelSelectorPath } = subresources.scale;
  const found = [checkScaleField(object, specReplicasPath, "int64"), checkScaleField(object, statusReplicasPath, "int64")];
  if (labelSelectorPath) found.push(checkScaleField(object, labelSelectorPath, "string"));
  errors.push(...found.filter((error) => error !== undefined));
}
