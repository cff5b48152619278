// A CRD's list of versions, and what each version has beside its schema.
import { exceedsBytes, utf8 } from "@/lib/cel/go/print";
import type { Schema } from "@/lib/model/crd";
import type { FieldError } from "@/lib/model/verdict";
import { fieldError, invalid, printBadValue, required, tooMany } from "../errors";
import { childPath, toFieldPath, type FieldPath } from "../field-path";
import { plainEnum } from "../plain-messages";
import type { DecodedVersion } from "./contract";
import { followJsonPath } from "./json-path";
import { labelErrors } from "./names";

export const versionsPath = toFieldPath(["spec", "versions"]);

const columnTypes = ["boolean", "date", "integer", "number", "string"];
const columnFormats = ["byte", "date", "date-time", "double", "float", "int32", "int64", "password"];
const maxSelectableFields = 8;

function deprecationErrors({ deprecated, deprecationWarning: warning }: DecodedVersion, parent: FieldPath): FieldError[] {
  if (warning === undefined) return [];
  const refuse = (detail: string, plain: string): FieldError[] => [
    invalid(childPath(parent, "deprecationWarning"), warning, detail, plain),
  ];
  if (!deprecated) return refuse("can only be set for deprecated versions", "Add deprecated: true, or remove the warning.");
  if (exceedsBytes(warning, 256)) return refuse("must be <= 256 characters long", "Must be 256 bytes or fewer.");
  if (!warning) return refuse("must not be an empty string", "Write a warning, or remove deprecationWarning.");
  const unprintable = /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/u.exec(warning);
  if (!unprintable) return [];
  const detail = `must only contain printable UTF-8 characters; non-printable character found at index ${utf8(warning.slice(0, unprintable.index)).length}`;
  return refuse(detail, "Must be one line of printable text. After | or >, add a dash to drop the last line break.");
}

export function versionListErrors(versions: DecodedVersion[]): FieldError[] {
  const names = versions.map(({ name = "" }) => name);
  const errors = versions.flatMap((version, index) => {
    const at = childPath(versionsPath, index);
    const errors = [...labelErrors(childPath(at, "name"), names[index]!), ...deprecationErrors(version, at)];
    const plain = "Give this version a schema. To allow any fields, use type: object with x-kubernetes-preserve-unknown-fields: true.";
    if (!version.schema?.openAPIV3Schema) errors.push(required(childPath(childPath(at, "schema"), "openAPIV3Schema"), undefined, plain));
    return errors;
  });
  const refuse = (detail: string, plain: string, ...steps: [number, string] | []): void => {
    errors.push({ ...invalid(versionsPath, names, detail, plain), path: ["spec", "versions", ...steps] });
  };
  const repeated = names.findIndex((name, index) => names.indexOf(name) < index);
  if (repeated >= 0) refuse("must contain unique version names", `There is already a version "${names[repeated]}".`, repeated, "name");
  const [first, second] = versions.flatMap(({ storage }, index) => (storage ? index : []));
  const detail = "must have exactly one version marked as storage version";
  if (first === undefined) refuse(detail, "One version must have storage: true.");
  else if (second) refuse(detail, `Only one version can have storage: true, and "${names[first]}" has it.`, second, "storage");
  return errors;
}

function pathErrors(at: FieldPath, path: string | undefined, example: string): FieldError[] {
  if (!path) return [required(at)];
  return path.startsWith(".")
    ? []
    : [invalid(at, path, "must be a simple json path starting with .", `Must start with a dot, as in ${example}.`)];
}

export function subresourceErrors({ subresources }: DecodedVersion, parent: FieldPath): FieldError[] {
  const scale = subresources?.scale;
  if (!scale) return [];
  const roots = { specReplicasPath: [".spec"], statusReplicasPath: [".status"], labelSelectorPath: [".spec", ".status"] };
  return Object.entries(roots).flatMap(([key, allowed]) => {
    const [at, path] = [childPath(childPath(parent, "scale"), key), scale[key as keyof typeof roots]];
    const isSelector = allowed.length > 1;
    if (isSelector && !path) return [];
    const example = `${allowed.at(-1)}.${isSelector ? "selector" : "replicas"}`;
    const errors = pathErrors(at, path, example);
    if (errors.length > 0 || allowed.some((root) => path!.startsWith(`${root}.`))) return errors;
    const under = `${isSelector ? "either " : ""}${allowed.join(" or ")}`;
    return invalid(at, path, `should be a json path under ${under}`, `Must be a field under ${under}, such as ${example}.`);
  });
}

export function columnErrors({ additionalPrinterColumns = [] }: DecodedVersion, parent: FieldPath): FieldError[] {
  return additionalPrinterColumns.flatMap(({ name, type, format, jsonPath }, index) => {
    const at = (key: string): FieldPath => childPath(childPath(parent, index), key);
    const errors = pathErrors(at("jsonPath"), jsonPath, ".spec.size").map((error) => ({
      ...error,
      field: error.field.replace(/jsonPath$/, "JSONPath"),
    }));
    const oneOf = (choices: string[]): string => `must be one of ${choices.join()}`;
    if (!name) errors.push(required(at("name")));
    if (!type) errors.push(required(at("type"), oneOf(columnTypes), `Give the column a type. ${plainEnum(null, columnTypes)}`));
    else if (!columnTypes.includes(type)) errors.push(invalid(at("type"), type, oneOf(columnTypes), plainEnum(type, columnTypes)));
    if (format && !columnFormats.includes(format)) {
      errors.push(invalid(at("format"), format, oneOf(columnFormats), plainEnum(format, columnFormats)));
    }
    return errors;
  });
}

export function selectableFieldErrors({ selectableFields = [], schema }: DecodedVersion, parent: FieldPath): FieldError[] {
  const root: Schema | undefined = schema?.openAPIV3Schema;
  if (!root) return [];
  const seen = new Set<string>();
  const errors = selectableFields.flatMap(({ jsonPath }, index) => {
    const at = childPath(childPath(parent, index), "jsonPath");
    if (!jsonPath) return required(at);
    const found = jsonPath.includes("[") ? { problem: "array notation is not allowed" } : followJsonPath(jsonPath, root);
    if ("problem" in found) {
      const plain = "Must be the path of a field in the schema and outside any list, such as .spec.color.";
      return invalid(at, jsonPath, `is an invalid path: ${found.problem}`, plain);
    }
    if (seen.has(jsonPath)) return fieldError(at, "FieldValueDuplicate", `Duplicate value: ${printBadValue(jsonPath)}`, "Is listed twice.");
    seen.add(jsonPath);
    if (found.keys[0] === "metadata") {
      return invalid(at, jsonPath, "must not point to fields in metadata", "Remove this. A name and a namespace can always be selected.");
    }
    if (/^(string|boolean|integer)$/.test(found.schema.type ?? "")) return [];
    const detail = "must point to a field of type string, boolean or integer. Enum string fields and strings with formats are allowed.";
    return invalid(at, jsonPath, detail, "Must be a field of type string, boolean or integer.");
  });
  if (seen.size <= maxSelectableFields) return errors;
  return [...errors, tooMany(parent, seen.size, maxSelectableFields, `List ${maxSelectableFields} fields or fewer.`)];
}
