// Checks the fields that a CRD's scale subresource points to.
import { goTypeOf, isInt64, printValue } from "@/lib/cel/go/print";
import type { CrdVersion } from "@/lib/model/crd";
import { isJsonObject, type Json, type JsonObject } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { invalid, type Explanation } from "./errors";
import { toFieldPath } from "./field-path";
import { explainWrongType } from "./plain-messages";
import { oldField } from "./ratchet";

const maxReplicas = 2 ** 31 - 1;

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
  if ((value as number) > maxReplicas)
    return refuse(value, `should be less than or equal to ${maxReplicas}`, `Must be ${maxReplicas} or less.`);
  return undefined;
}

export function checkScale(errors: FieldError[], object: JsonObject, { subresources }: CrdVersion): void {
  if (!subresources?.scale) return;
  const { specReplicasPath, statusReplicasPath, labelSelectorPath } = subresources.scale;
  const found = [checkScaleField(object, specReplicasPath, "int64"), checkScaleField(object, statusReplicasPath, "int64")];
  if (labelSelectorPath) found.push(checkScaleField(object, labelSelectorPath, "string"));
  errors.push(...found.filter((error) => error !== undefined));
}
