// Finds duplicates in lists whose x-kubernetes-list-type is set or map.
import { printJson } from "@/lib/cel/go/print";
import type { Schema } from "@/lib/model/crd";
import { isJsonObject, type Json, type JsonObject } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { fieldError, invalid, printBadValue } from "./errors";
import { childPath, type FieldPath } from "./field-path";
import { explainWrongType, joinWords, preview } from "./plain-messages";
import { oldField } from "./ratchet";
import { walkContainers } from "./schema-tree";

/** The server reports a repeated value once, at its second appearance. */
function reportRepeats(errors: FieldError[], identities: Json[], at: FieldPath, plain: (identity: Json) => string): void {
  const seen = new Map<string, number>();
  identities.forEach((identity, index) => {
    const key = printJson(identity);
    const earlier = seen.get(key) ?? 0;
    seen.set(key, earlier + 1);
    if (earlier !== 1) return;
    errors.push(fieldError(childPath(at, index), "FieldValueDuplicate", `Duplicate value: ${printBadValue(identity)}`, plain(identity)));
  });
}

function checkMapList(errors: FieldError[], list: Json[], keys: string[], at: FieldPath): void {
  const wrongIndex = list.findIndex((item) => item !== null && !isJsonObject(item));
  if (wrongIndex >= 0) {
    errors.push(
      invalid(
        childPath(at, wrongIndex),
        list[wrongIndex],
        "must be an object for an array of list-type map",
        explainWrongType("object", list[wrongIndex]),
      ),
    );
    return;
  }
  const identities = list.map((item) =>
    Object.fromEntries(keys.map((key) => [key, oldField(item, key)]).filter(([, value]) => value !== undefined)),
  );
  reportRepeats(errors, identities, at, () => `An earlier item has the same ${joinWords(keys, "and")}.`);
}

export function duplicatesIn(object: JsonObject, root: Schema): FieldError[] {
  const errors: FieldError[] = [];
  walkContainers(object, root, undefined, (value, schema, at) => {
    if (!Array.isArray(value)) return;
    const type = schema["x-kubernetes-list-type"];
    if (type === "set") reportRepeats(errors, value, at, (item) => `${preview(item)} is already in the list.`);
    if (type === "map") checkMapList(errors, value, schema["x-kubernetes-list-map-keys"] ?? [], at);
  });
  return errors;
}
