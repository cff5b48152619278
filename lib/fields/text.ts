// Converts between a scalar and the text in its control. A string is put in double quotes only if it would otherwise be read as something
// else: no value, a number, null, or the same string without its outer spaces.
import { tidyImageReference } from "@/lib/model/image-reference";
import type { Json } from "@/lib/model/resource";
import type { Field } from "./field";

function numberIn({ schema }: Field, text: string): number | undefined {
  const numeral = schema["x-kubernetes-int-or-string"] ? /^(0|-?[1-9]\d*)$/ : /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
  if (schema.type === "string" || schema.type === "boolean" || !numeral.test(text)) return undefined;
  const number = Number(text);
  // An integer too large for a double stays text, so that it is refused rather than silently rounded.
  const rounded = /^[-+]?\d+$/.test(text) && !Number.isSafeInteger(number) && String(number) !== text;
  return Number.isFinite(number) && !rounded ? number : undefined;
}

function unquoted(text: string): string | undefined {
  try {
    return text.startsWith('"') && text.endsWith('"') ? (JSON.parse(text) as string) : undefined;
  } catch {
    return undefined;
  }
}

function needsQuotes(field: Field, value: string): boolean {
  // Browsers turn a carriage return in a text box into a line feed.
  return value.includes("\r") || valueOf(field, value) !== value;
}

/** Text of the wrong type stays a string, so that the validator can say what is wrong with it. */
export function valueOf(field: Field, typed: string): Json | undefined {
  const text = typed.trim().includes("\n") ? typed : typed.trim();
  const quoted = unquoted(text);
  if (quoted !== undefined && needsQuotes(field, quoted)) return quoted;
  if (text === "") return field.isItem ? "" : undefined;
  if (text === "null" && field.schema.nullable) return null;
  if (field.schema.type === "boolean" && (text === "true" || text === "false")) return text === "true";
  if (field.shape === "image") return tidyImageReference(text);
  return numberIn(field, text) ?? text;
}

export function textOf(field: Field, value: Json | undefined): string {
  if (value === undefined || (value === null && !field.schema.nullable)) return "";
  return typeof value === "string" && !needsQuotes(field, value) ? value : JSON.stringify(value);
}

/** The options of a select. They include a current value that the schema no longer lists, so that opening the form does not change it. */
export function choicesOf(field: Field, value: Json | undefined): string[] {
  const { enum: listed = field.schema.nullable ? [true, false, null] : [true, false] } = field.schema;
  return [...new Set([...listed, value].map((choice) => textOf(field, choice)))].filter(Boolean);
}
