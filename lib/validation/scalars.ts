import { deepEqual } from "fast-equals";
import { formatNamed } from "@/lib/cel/formats";
import { countCodePoints, goTypeOf, isInt64, printFloat, quote } from "@/lib/cel/go/print";
import type { Regexes } from "@/lib/cel/regex";
import type { Schema } from "@/lib/model/crd";
import type { Json } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { counted } from "@/lib/model/words";
import { fieldError, invalid, tooLong, unsupported, type Explanation } from "./errors";
import { formatField, type FieldPath } from "./field-path";
import { plainEnum, explainPattern, explainWrongType } from "./plain-messages";

/** The field as the schema's messages write it. The root has no name in them. */
export function nameOf(at: FieldPath): string {
  return at ? formatField(at) : "";
}

export function invalidInBody(at: FieldPath, value: unknown, requirement: string, plain: Explanation): FieldError {
  return invalid(at, value, `${nameOf(at)} in body ${requirement}`, plain);
}

function wrongType(at: FieldPath, wanted: string, found: string, plain: Explanation): FieldError {
  const message = `Invalid value: ${quote(found)}: ${nameOf(at)} in body must be of type ${wanted}: ${quote(found)}`;
  return fieldError(at, "FieldValueTypeInvalid", message, plain);
}

/** The API server treats a positive float as whole when it exceeds a whole number by about a billionth of it or less. */
function isNearlyWhole(value: number): boolean {
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) return false;
  const whole = Math.trunc(value);
  return value === whole || (whole > 0 && (value - whole) / (value + whole) < 1e-9);
}

function jsonTypeOf(value: Json): string {
  if (typeof value === "number") return isInt64(value) ? "integer" : "number";
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

export function typeOf(schema: Schema): string | undefined {
  return schema["x-kubernetes-int-or-string"] ? "integer,string" : schema.type;
}

export function checkType(value: Json, schema: Schema, at: FieldPath): FieldError | undefined {
  const [wanted = "", found] = [typeOf(schema), jsonTypeOf(value)];
  if (wanted === found) return undefined;
  if (value === null) return wanted && !schema.nullable ? wrongType(at, wanted, found, explainWrongType(wanted, value)) : undefined;
  const fits =
    wanted.includes(found) ||
    (found === "integer" && wanted === "number") ||
    (found === "number" && wanted.includes("integer") && isNearlyWhole(value as number));
  if (fits) return undefined;
  if (formatNamed(schema.format)) {
    // When the schema has a format, the API server names the format instead of the type, and accepts a list for a string.
    if (found !== "string" && found !== "array") {
      return wrongType(at, schema.format!, typeof value === "number" ? goTypeOf(value) : "", explainWrongType(wanted || "string", value));
    }
    if (!/integer|number/.test(wanted)) return undefined;
  }
  return wanted ? wrongType(at, wanted, found, explainWrongType(wanted, value)) : undefined;
}

/** Only the first failure among length and pattern is reported. Lengths count code points, though the message says bytes. */
export function checkText(
  value: string,
  { maxLength, minLength, pattern, example }: Schema,
  at: FieldPath,
  regexes: Regexes,
): FieldError | undefined {
  if (maxLength !== undefined && value.length > maxLength && countCodePoints(value) > maxLength) {
    return tooLong(at, maxLength, `Must be ${counted(maxLength, "character")} or fewer; this has ${countCodePoints(value)}.`);
  }
  if (minLength !== undefined && value.length < minLength * 2 && countCodePoints(value) < minLength) {
    const plain = minLength === 1 ? "Must not be empty." : `Must be at least ${minLength} characters.`;
    return invalidInBody(at, value, `should be at least ${minLength} chars long`, plain);
  }
  if (pattern && !regexes.tester(pattern)(value))
    return invalidInBody(at, value, `should match '${pattern}'`, explainPattern(pattern, example));
  return undefined;
}

export function checkFormat(value: string, schema: Schema, at: FieldPath): FieldError | undefined {
  const format = formatNamed(schema.format);
  return !format || format.accepts(value) ? undefined : wrongType(at, schema.format!, value, `Must be ${format.description}.`);
}

/** Go's `int64(bound)` on x86-64: a value that does not fit becomes the least int64. The greatest int64, as a float, does not fit. */
function toInt64(bound: number): number {
  return Math.abs(bound) < 2 ** 63 ? Math.trunc(bound) : -(2 ** 63);
}

const printInt64 = (whole: number): string => String(BigInt(whole));

function checkMultiple(value: number, declared: number, at: FieldPath): FieldError | undefined {
  const whole = isInt64(value);
  const factor = whole ? toInt64(declared) : declared;
  const printed = whole ? printInt64(factor) : printFloat(factor);
  if (factor <= 0) {
    const plain = `The schema asks for a multiple of ${declared}, and Kubernetes then refuses every whole number.`;
    const message = `Invalid value: ${printed}: factor MultipleOf declared for ${nameOf(at)} must be positive: ${printed}`;
    return fieldError(at, "FieldValueInvalid", message, plain);
  }
  if (whole ? value % factor === 0 : isNearlyWhole(factor < 1 ? (1 / factor) * value : value / factor)) return undefined;
  return invalidInBody(at, value, `should be a multiple of ${printed}`, `Must be a multiple of ${factor}.`);
}

const plainOverflow = "The schema's maximum is too large for Kubernetes, which then refuses every whole number. Tell the platform team.";

/** Against a whole number the server truncates each bound, so 0 passes a minimum of 0.5. */
export function checkNumber(errors: FieldError[], value: number, schema: Schema, at: FieldPath): void {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
  const [round, print] = isInt64(value) ? [toInt64, printInt64] : [Number, printFloat];
  const notMultiple = multipleOf === undefined ? undefined : checkMultiple(value, multipleOf, at);
  if (notMultiple) errors.push(notMultiple);
  if (minimum !== undefined && (exclusiveMinimum ? value <= round(minimum) : value < round(minimum))) {
    const requirement = `should be greater than ${exclusiveMinimum ? "" : "or equal to "}${print(round(minimum))}`;
    errors.push(
      invalidInBody(at, value, requirement, exclusiveMinimum ? `Must be more than ${round(minimum)}.` : `Must be ${minimum} or more.`),
    );
  }
  if (maximum !== undefined && (exclusiveMaximum ? value >= round(maximum) : value > round(maximum))) {
    const requirement = `should be less than ${exclusiveMaximum ? "" : "or equal to "}${print(round(maximum))}`;
    const overflows = maximum > 0 && round(maximum) < 0;
    const plain = exclusiveMaximum ? `Must be less than ${round(maximum)}.` : `Must be ${maximum} or less.`;
    errors.push(invalidInBody(at, value, requirement, overflows ? plainOverflow : plain));
  }
}

/** The server first converts the value to the choice's Go type: 1.5 becomes 1, and 97 becomes "a". Null matches nothing. */
function isChoice(value: Json, choice: Json): boolean {
  if (typeof value === "number" && isInt64(choice)) return Math.trunc(value) === choice;
  if (isInt64(value) && typeof choice === "string") return countCodePoints(choice) === 1 && choice.codePointAt(0) === value;
  return typeof value === "object" ? value !== null && deepEqual(value, choice) : value === choice;
}

export function checkEnum(value: Json, { enum: choices }: Schema, at: FieldPath): FieldError | undefined {
  if (!choices?.length || choices.some((choice) => isChoice(value, choice))) return undefined;
  return unsupported(at, value, choices, plainEnum(value, choices));
}
