// Writes YAML exactly as sigs.k8s.io/yaml does. Flux substitutes in that text, so its quotes and line breaks decide the result.
import { compareText, escapeCharacter, printValue, utf8 } from "@/lib/cel/go/print";
import { resolvePlain } from "@/lib/manifests/read-scalars";
import { hasEntries } from "@/lib/manifests/write";
import type { Json } from "@/lib/model/resource";

export interface Position {
  /** The column of the key or dash that holds the value. */
  indent: number;
  /** The column at which the value starts. */
  column: number;
}

const lineWidth = 80;
const maxSimpleKeyBytes = 128;

const unprintable = /[^\n -~\u00a0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const needsEscape = new RegExp(String.raw`["\\\n\u2028\u2029]|${unprintable.source}`, "gu");
const escapes: Record<string, string> = { "\0": "\\0", "\x1b": "\\e", "\x85": "\\N", "\u2028": "\\L", "\u2029": "\\P" };
const syntax = /^[ #,[\]{}&*!|>'"%@`]|^[-?]( |$)|^(---|\.\.\.)|:( |$)| #| $/;
const timestamp = /^\d{4}-\d\d?-\d\d?([Tt]\d\d?:\d\d?:\d\d?(\.\d+)?(Z|[-+]\d\d:\d\d)| \d\d?:\d\d?:\d\d?(\.\d+)?)?$/;
const base60 = /^[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?$/;

function escape(character: string): string {
  return escapes[character] ?? escapeCharacter(character).replace(/^(\\.)(.+)/, (_, start, digits) => start + digits.toUpperCase());
}

function onOneLine(text: string): string {
  if (unprintable.test(text) || text.includes("\n") || resolvePlain(text) !== text || timestamp.test(text) || base60.test(text))
    return `"${text.replace(needsEscape, escape)}"`;
  return syntax.test(text) ? `'${text.replaceAll("'", "''")}'` : text;
}

/** A line breaks at its first space past the width. Only double quotes can break at a run of spaces. */
function folded(line: string, { indent, column }: Position): string {
  if (column + line.length <= lineWidth) return line;
  const quote = /^["']/.exec(line)?.[0] ?? "";
  const margin = " ".repeat(indent + 2);
  let lineStart = -column;
  return line.replace(/ +/g, (spaces, at: number) => {
    const isAtEdge = quote !== "" && (at === 1 || at === line.length - 2);
    if (at - lineStart <= lineWidth || isAtEdge || (spaces.length > 1 && quote !== '"')) return spaces;
    const rest = spaces.length > 1 ? `\\${spaces.slice(1)}` : "";
    lineStart = at + spaces.length - margin.length - rest.length;
    return `\n${margin}${rest}`;
  });
}

export function goYamlString(text: string, position: Position): string {
  if (!text.includes("\n") || unprintable.test(text) || / (\n|$)/.test(text)) return folded(onOneLine(text), position);
  const header = `|${/^[ \n]/.test(text) ? "2" : ""}${/(^|\n)\n$/.test(text) ? "+" : text.endsWith("\n") ? "" : "-"}`;
  const lines = text.replace(/\n$/, "").split("\n");
  return [header, ...lines.map((line) => line && " ".repeat(position.indent + 2) + line)].join("\n");
}

export const goYamlKey = onOneLine;

export function positionOfField(key: string, indent: number): Position {
  // A long key gets a line of its own, and its value follows a colon on the next.
  const isSimple = !key.includes("\n") && utf8(key).length <= maxSimpleKeyBytes;
  return { indent, column: indent + 2 + (isSimple ? goYamlKey(key).length : 0) };
}

/** Letters come after everything else, and runs of digits are compared as numbers. */
export function compareKeys(left: string, right: string): number {
  let at = 0;
  while (at < left.length && left[at] === right[at]) at++;
  if (at === left.length || at === right.length) return left.length - right.length;
  const [leftIsLetter, rightIsLetter] = [left, right].map((key) => /\p{L}/u.test(key[at]!));
  if (leftIsLetter || rightIsLetter) return Number(leftIsLetter) - Number(rightIsLetter) || compareText(left, right);
  const lead = /[1-9]0*$/.test(left.slice(0, at)) ? "1" : "0";
  const [one, other] = [left, right].map((key) => lead + /^\d*/.exec(key.slice(at))![0]) as [string, string];
  return Number(one) - Number(other) || one.length - other.length || compareText(left, right);
}

/** A list under a key has its dashes in the key's column. */
export function indentOfEntries(value: Json, holder: "field" | "item", indent: number): number {
  return holder === "field" && Array.isArray(value) ? indent : indent + 2;
}

function scalarText(value: Json, position: Position): string {
  if (typeof value === "string") return goYamlString(value, position);
  return typeof value === "object" ? JSON.stringify(value) : printValue(value);
}

/** The first line comes without its indent, since a dash may stand there. */
function entriesText(value: object, indent: number): string {
  const newLine = (spaces: number): string => `\n${" ".repeat(spaces)}`;
  const itemText = (item: Json): string =>
    `- ${hasEntries(item) ? entriesText(item, indent + 2) : scalarText(item, { indent, column: indent + 2 })}`;
  const fieldText = ([key, field]: [string, Json]): string => {
    if (!hasEntries(field)) return `${goYamlKey(key)}: ${scalarText(field, positionOfField(key, indent))}`;
    const inner = indentOfEntries(field, "field", indent);
    return `${goYamlKey(key)}:${newLine(inner)}${entriesText(field, inner)}`;
  };
  if (Array.isArray(value)) return value.map(itemText).join(newLine(indent));
  const fields = Object.entries(value).sort(([left], [right]) => compareKeys(left, right));
  return fields.map(fieldText).join(newLine(indent));
}

/** The document, without its last line break. */
export function goYaml(value: Json): string {
  return hasEntries(value) ? entriesText(value, 0) : scalarText(value, { indent: 0, column: 0 });
}
