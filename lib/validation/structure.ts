// The OpenAPI keywords of a schema, with ratcheting.
import { formatNamed } from "@/lib/cel/formats";
import { quote } from "@/lib/cel/go/print";
import type { Regexes } from "@/lib/cel/regex";
import type { Schema } from "@/lib/model/crd";
import type { Json, JsonObject } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { counted, invalid, required, tooMany } from "./errors";
import { childPath, toPath, type FieldPath } from "./field-path";
import { joinWords } from "./plain-messages";
import { isUnchanged, oldField, oldItems } from "./ratchet";
import { checkEnum, checkFormat, checkNumber, checkText, checkType, invalidInBody, nameOf, typeOf } from "./scalars";
import { fieldSchema } from "./schema-tree";

interface Walk {
  regexes: Regexes;
  errors: FieldError[];
  /** The server's tally of checks made. When no alternative fits, it shows the errors of the one with the highest tally. */
  tally: number;
}

function report(walk: Walk, error: FieldError | undefined): void {
  if (error) walk.errors.push(error);
}

/** Alternatives see no old value, so nothing inside them ratchets by itself. */
function attempt({ regexes }: Walk, value: Json, schema: Schema, place: FieldPath): Walk {
  const walk: Walk = { regexes, errors: [], tally: 0 };
  checkValue(walk, value, undefined, schema, place);
  return walk;
}

const fits = ({ errors }: Walk): boolean => errors.length === 0;
const closest = (attempts: Walk[]): Walk => attempts.reduce((best, next) => (next.tally > best.tally ? next : best));

function adopt(walk: Walk, { errors, tally }: Walk): void {
  for (const error of errors) walk.errors.push(error);
  walk.tally += tally;
}

/** The server gives these errors no field. */
function reportCombination(walk: Walk, place: FieldPath, demand: string, plain: string): void {
  walk.errors.push({ ...invalid(undefined, "", `${quote(nameOf(place))} ${demand}`, plain), path: toPath(place) });
}

function plainChoice(alternatives: Schema[], amount: "at least one" | "exactly one"): string {
  const fields = alternatives.map((alternative) => alternative.required?.join(" with "));
  if (fields.every((field) => field !== undefined)) return `Set ${amount} of ${joinWords(fields, "or")}.`;
  if (alternatives.map(({ type }) => type).join() === "integer,string") return "Must be a whole number or text.";
  return `Must fit ${amount} of the allowed forms.`;
}

function checkCombinations(walk: Walk, value: Json, { anyOf, oneOf, allOf, not }: Schema, place: FieldPath): void {
  if (anyOf?.length) {
    const attempts = anyOf.map((schema) => attempt(walk, value, schema, place));
    if (!attempts.some(fits))
      reportCombination(walk, place, "must validate at least one schema (anyOf)", plainChoice(anyOf, "at least one"));
    adopt(walk, attempts.find(fits) ?? closest(attempts));
  }
  if (oneOf?.length) {
    const attempts = oneOf.map((schema) => attempt(walk, value, schema, place));
    const fitting = attempts.filter(fits);
    if (fitting.length !== 1) {
      const found = fitting.length === 0 ? "none valid" : `${fitting.length} valid alternatives`;
      reportCombination(walk, place, `must validate one and only one schema (oneOf). Found ${found}`, plainChoice(oneOf, "exactly one"));
    }
    if (fitting.length < 2) adopt(walk, fitting[0] ?? closest(attempts));
  }
  if (allOf?.length) {
    const attempts = allOf.map((schema) => attempt(walk, value, schema, place));
    for (const each of attempts) adopt(walk, each);
    const demand = `must validate all the schemas (allOf)${attempts.some(fits) ? "" : ". None validated"}`;
    if (!attempts.every(fits)) reportCombination(walk, place, demand, "Must meet all of this field's conditions.");
  }
  if (not && fits(attempt(walk, value, not, place))) {
    const fields = not.required && Object.keys(not).length === 1 ? not.required : [];
    const plain = fields.length > 0 ? `Do not set ${fields.join(" together with ")}.` : "This value is not allowed.";
    reportCombination(walk, place, "must not validate the schema (not)", plain);
  }
}

function checkList(walk: Walk, list: Json[], old: Json | undefined, schema: Schema, place: FieldPath): void {
  const { items, minItems = 0, maxItems = Infinity } = schema;
  const oldItem = oldItems(old, schema);
  if (items) list.forEach((item, index) => checkRatcheted(walk, item, oldItem?.(item), items, childPath(place, index)));
  if (list.length < minItems) {
    report(walk, invalidInBody(place, list.length, `should have at least ${minItems} items`, `Add at least ${counted(minItems, "item")}.`));
  }
  if (list.length > maxItems) {
    report(walk, tooMany(place, list.length, maxItems, `Must have ${counted(maxItems, "item")} or fewer; this has ${list.length}.`));
  }
}

function checkObject(walk: Walk, object: JsonObject, old: Json | undefined, schema: Schema, place: FieldPath): void {
  const { minProperties = 0, maxProperties = Infinity } = schema;
  const keys = Object.keys(object);
  if (keys.length < minProperties) {
    const plain = `Set at least ${counted(minProperties, "entry", "entries")}.`;
    report(walk, invalidInBody(place, keys.length, `should have at least ${minProperties} properties`, plain));
  }
  if (keys.length > maxProperties) {
    const plain = `Must have ${counted(maxProperties, "entry", "entries")} or fewer; this has ${keys.length}.`;
    report(walk, tooMany(place, keys.length, maxProperties, plain));
  }
  for (const key of keys) {
    const field = fieldSchema(schema, key);
    if (!field) {
      if (schema.additionalProperties !== false) continue;
      const error = invalid(place, key, `${nameOf(place)}.${key} in body is a forbidden property`, "No entries are allowed here.");
      report(walk, { ...error, path: toPath(childPath(place, key)) });
      continue;
    }
    // The root's type never ratchets, and its metadata holds fields without a schema, so only the name in it can.
    if (!place && key === "metadata") checkValue(walk, object[key]!, oldField(old, key), field, childPath(place, key));
    else if (!place && (key === "kind" || key === "apiVersion")) checkValue(walk, object[key]!, undefined, field, childPath(place, key));
    else checkRatcheted(walk, object[key]!, oldField(old, key), field, childPath(place, key));
  }
  for (const key of schema.required ?? []) if (!Object.hasOwn(object, key)) report(walk, required(childPath(place, key)));
}

function checkValue(walk: Walk, value: Json, old: Json | undefined, schema: Schema, place: FieldPath): void {
  const typeError = checkType(value, schema, place);
  report(walk, typeError);
  if (value === null) {
    walk.tally += typeError ? 0 : 1;
    return report(walk, checkEnum(value, schema, place));
  }
  const hasFormat = formatNamed(schema.format) !== undefined;
  if (typeOf(schema) || hasFormat) walk.tally += typeError ? 1 : 2;
  checkCombinations(walk, value, schema, place);
  if (typeof value === "string") {
    report(walk, checkText(value, schema, place, walk.regexes));
    if (hasFormat) report(walk, checkFormat(value, schema, place));
    walk.tally += hasFormat ? 2 : 1;
  } else if (typeof value === "number") checkNumber(walk.errors, value, schema, place);
  else if (Array.isArray(value)) checkList(walk, value, old, schema, place);
  else if (typeof value === "object") checkObject(walk, value, old, schema, place);
  report(walk, checkEnum(value, schema, place));
  walk.tally += typeof value === "number" || Array.isArray(value) ? 6 : typeof value === "object" ? 5 : 4;
}

function checkRatcheted(walk: Walk, value: Json, old: Json | undefined, schema: Schema, place: FieldPath): void {
  const before = walk.errors.length;
  checkValue(walk, value, old, schema, place);
  if (walk.errors.length > before && isUnchanged(value, old, schema)) walk.errors.length = before;
}

/** The root itself never ratchets. */
export function checkStructure(
  errors: FieldError[],
  object: JsonObject,
  old: JsonObject | undefined,
  schema: Schema,
  regexes: Regexes,
): void {
  checkValue({ regexes, errors, tally: 0 }, object, old, schema, undefined);
}
