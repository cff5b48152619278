// Checks a value against the OpenAPI keywords of a schema, with ratcheting.
import { formatNamed } from "@/lib/cel/formats";
import { quote } from "@/lib/cel/go/print";
import type { Regexes } from "@/lib/cel/regex";
import type { Schema } from "@/lib/model/crd";
import type { Json, JsonObject } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { counted } from "@/lib/model/words";
import { invalid, required, tooMany } from "./errors";
import { childPath, toPath, type FieldPath } from "./field-path";
import { joinWords } from "./plain-messages";
import { isUnchanged, oldField, oldItems } from "./ratchet";
import { checkEnum, checkFormat, checkNumber, checkText, checkType, invalidInBody, nameOf, typeOf } from "./scalars";
import { fieldSchema } from "./schema-tree";

interface Check {
  regexes: Regexes;
  errors: FieldError[];
  /** The API server counts the checks that it makes. When no alternative passes, it shows the errors of the one with the highest count. */
  matchCount: number;
}

function report(check: Check, error: FieldError | undefined): void {
  if (error) check.errors.push(error);
}

/** An alternative of `anyOf`, `oneOf`, `allOf` or `not` is given no old value, so nothing inside it ratchets. */
function tryAlternative({ regexes }: Check, value: Json, schema: Schema, at: FieldPath): Check {
  const check: Check = { regexes, errors: [], matchCount: 0 };
  checkValue(check, value, undefined, schema, at);
  return check;
}

const passes = ({ errors }: Check): boolean => errors.length === 0;
const closest = (attempts: Check[]): Check => attempts.reduce((best, next) => (next.matchCount > best.matchCount ? next : best));

function mergeInto(check: Check, { errors, matchCount }: Check): void {
  for (const error of errors) check.errors.push(error);
  check.matchCount += matchCount;
}

/** The server gives these errors no field. */
function reportCombination(check: Check, at: FieldPath, requirement: string, plain: string): void {
  check.errors.push({ ...invalid(undefined, "", `${quote(nameOf(at))} ${requirement}`, plain), path: toPath(at) });
}

function plainChoice(alternatives: Schema[], amount: "at least one" | "exactly one"): string {
  const fields = alternatives.map((alternative) => alternative.required?.join(" with "));
  if (fields.every((field) => field !== undefined)) return `Set ${amount} of ${joinWords(fields, "or")}.`;
  if (alternatives.map(({ type }) => type).join() === "integer,string") return "Must be a whole number or text.";
  return `Must fit ${amount} of the allowed forms.`;
}

function checkCombinations(check: Check, value: Json, { anyOf, oneOf, allOf, not }: Schema, at: FieldPath): void {
  if (anyOf?.length) {
    const attempts = anyOf.map((schema) => tryAlternative(check, value, schema, at));
    if (!attempts.some(passes))
      reportCombination(check, at, "must validate at least one schema (anyOf)", plainChoice(anyOf, "at least one"));
    mergeInto(check, attempts.find(passes) ?? closest(attempts));
  }
  if (oneOf?.length) {
    const attempts = oneOf.map((schema) => tryAlternative(check, value, schema, at));
    const passing = attempts.filter(passes);
    if (passing.length !== 1) {
      const found = passing.length === 0 ? "none valid" : `${passing.length} valid alternatives`;
      reportCombination(check, at, `must validate one and only one schema (oneOf). Found ${found}`, plainChoice(oneOf, "exactly one"));
    }
    if (passing.length < 2) mergeInto(check, passing[0] ?? closest(attempts));
  }
  if (allOf?.length) {
    const attempts = allOf.map((schema) => tryAlternative(check, value, schema, at));
    for (const each of attempts) mergeInto(check, each);
    const requirement = `must validate all the schemas (allOf)${attempts.some(passes) ? "" : ". None validated"}`;
    if (!attempts.every(passes)) reportCombination(check, at, requirement, "Must meet all of this field's conditions.");
  }
  if (not && passes(tryAlternative(check, value, not, at))) {
    const fields = not.required && Object.keys(not).length === 1 ? not.required : [];
    const plain = fields.length > 0 ? `Do not set ${fields.join(" together with ")}.` : "This value is not allowed.";
    reportCombination(check, at, "must not validate the schema (not)", plain);
  }
}

function checkList(check: Check, list: Json[], old: Json | undefined, schema: Schema, at: FieldPath): void {
  const { items, minItems = 0, maxItems = Infinity } = schema;
  const oldItem = oldItems(old, schema);
  if (items) list.forEach((item, index) => checkRatcheted(check, item, oldItem?.(item), items, childPath(at, index)));
  if (list.length < minItems) {
    report(check, invalidInBody(at, list.length, `should have at least ${minItems} items`, `Add at least ${counted(minItems, "item")}.`));
  }
  if (list.length > maxItems) {
    report(check, tooMany(at, list.length, maxItems, `Must have ${counted(maxItems, "item")} or fewer; this has ${list.length}.`));
  }
}

function checkObject(check: Check, object: JsonObject, old: Json | undefined, schema: Schema, at: FieldPath): void {
  const { minProperties = 0, maxProperties = Infinity } = schema;
  const keys = Object.keys(object);
  if (keys.length < minProperties) {
    const plain = `Set at least ${counted(minProperties, "entry", "entries")}.`;
    report(check, invalidInBody(at, keys.length, `should have at least ${minProperties} properties`, plain));
  }
  if (keys.length > maxProperties) {
    const plain = `Must have ${counted(maxProperties, "entry", "entries")} or fewer; this has ${keys.length}.`;
    report(check, tooMany(at, keys.length, maxProperties, plain));
  }
  for (const key of keys) {
    const field = fieldSchema(schema, key);
    if (!field) {
      if (schema.additionalProperties !== false) continue;
      const error = invalid(at, key, `${nameOf(at)}.${key} in body is a forbidden property`, "No entries are allowed here.");
      report(check, { ...error, path: toPath(childPath(at, key)) });
      continue;
    }
    // `kind` and `apiVersion` never ratchet. Nor does `metadata` as a whole, since it holds fields without a schema, but its name can.
    if (!at && key === "metadata") checkValue(check, object[key]!, oldField(old, key), field, childPath(at, key));
    else if (!at && (key === "kind" || key === "apiVersion")) checkValue(check, object[key]!, undefined, field, childPath(at, key));
    else checkRatcheted(check, object[key]!, oldField(old, key), field, childPath(at, key));
  }
  for (const key of schema.required ?? []) if (!Object.hasOwn(object, key)) report(check, required(childPath(at, key)));
}

function checkValue(check: Check, value: Json, old: Json | undefined, schema: Schema, at: FieldPath): void {
  const typeError = checkType(value, schema, at);
  report(check, typeError);
  if (value === null) {
    check.matchCount += typeError ? 0 : 1;
    return report(check, checkEnum(value, schema, at));
  }
  const hasFormat = formatNamed(schema.format) !== undefined;
  if (typeOf(schema) || hasFormat) check.matchCount += typeError ? 1 : 2;
  checkCombinations(check, value, schema, at);
  if (typeof value === "string") {
    report(check, checkText(value, schema, at, check.regexes));
    if (hasFormat) report(check, checkFormat(value, schema, at));
    check.matchCount += hasFormat ? 2 : 1;
  } else if (typeof value === "number") checkNumber(check.errors, value, schema, at);
  else if (Array.isArray(value)) checkList(check, value, old, schema, at);
  else if (typeof value === "object") checkObject(check, value, old, schema, at);
  report(check, checkEnum(value, schema, at));
  check.matchCount += typeof value === "number" || Array.isArray(value) ? 6 : typeof value === "object" ? 5 : 4;
}

function checkRatcheted(check: Check, value: Json, old: Json | undefined, schema: Schema, at: FieldPath): void {
  const before = check.errors.length;
  checkValue(check, value, old, schema, at);
  if (check.errors.length > before && isUnchanged(value, old, schema)) check.errors.length = before;
}

/** Errors at the root of the resource are never ratcheted. */
export function checkStructure(
  errors: FieldError[],
  object: JsonObject,
  old: JsonObject | undefined,
  schema: Schema,
  regexes: Regexes,
): void {
  checkValue({ regexes, errors, matchCount: 0 }, object, old, schema, undefined);
}
