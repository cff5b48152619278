import { isJsonObject } from "@/lib/model/resource";

/** How a file lays out its nesting. */
export interface Layout {
  /** Spaces per level. */
  indent: number;
  /** Spaces between a key's column and the dashes of its list. */
  listIndent: number;
}

export const defaultLayout: Layout = { indent: 2, listIndent: 2 };

const keyword = /^(~|null|y|n|yes|no|on|off|true|false|<<|=|[-+]?\.inf|\.nan)$/i;
const date = /^\d{4}-\d\d?-\d\d?([Tt ]+\d\d?:\d\d?:\d\d?(\.\d*)? *(Z|[-+]\d\d?(:\d\d)?)?)?$/;
// The union of YAML 1.1, YAML 1.2 and Go's number syntax, tried with underscores removed as Go does.
const number = /^[-+]?(0x[\da-f]*|0o[-+]?[0-7]+|0b[-+]?[01]*|(\d+\.?\d*|\.\d*)(e[-+]?\d+)?|e[-+]?\d+|\d+(:[0-5]?\d)+(\.\d*)?)$/i;
const syntax = /^$|^[\s,[\]{}#&*!|>'"%@`]|^[-?:](\s|$)|^(---|\.\.\.)|:(\s|$)|\s#|\s$|[\t\n]/;
// Go's parser takes some of these for line breaks and rejects the others.
const unprintable = /[^\t\n -~\u00a0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd\u{10000}-\u{10ffff}]/u;

function readsAsAnotherType(text: string): boolean {
  return keyword.test(text) || date.test(text) || number.test(/^[-+.\d]/.test(text) ? text.replaceAll("_", "") : text);
}

function doubleQuoted(text: string): string {
  return JSON.stringify(text).replace(
    new RegExp(unprintable, "gu"),
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/**
 * Writes a string on one line.
 * It uses the given quotes if they can hold the text. If none are given, it quotes only when that is needed.
 */
export function stringText(text: string, { quote, inFlow = false }: { quote?: string; inFlow?: boolean } = {}): string {
  if (quote === '"' || text.includes("\n") || unprintable.test(text)) return doubleQuoted(text);
  if (quote === "'") return `'${text.replaceAll("'", "''")}'`;
  return syntax.test(text) || readsAsAnotherType(text) || (inFlow && /[,[\]{}?]|^:/.test(text)) ? doubleQuoted(text) : text;
}

function fieldsOf(value: object): [string, unknown][] {
  return Object.entries(value).filter(([, field]) => field !== undefined);
}

/** Writes any value on one line. With double quotes, the result is JSON. */
export function flowText(value: unknown, quote?: string): string {
  if (typeof value === "string") return stringText(value, { quote, inFlow: true });
  if (Array.isArray(value)) return `[${value.map((item) => flowText(item, quote)).join(", ")}]`;
  if (!isJsonObject(value)) return JSON.stringify(value ?? null);
  return `{${fieldsOf(value)
    .map(([key, field]) => `${flowText(key, quote)}: ${flowText(field, quote)}`)
    .join(", ")}}`;
}

/** Whether the value is written as indented entries, rather than after its key. */
export function hasEntries(value: unknown): value is object {
  return Array.isArray(value) ? value.length > 0 : isJsonObject(value) && fieldsOf(value).length > 0;
}

export function indented(lines: string[], spaces: number): string[] {
  return lines.map((line) => line && " ".repeat(spaces) + line);
}

/** The header and lines of a `|` block, or undefined when such a block could not hold the text exactly. */
export function literalLines(text: string, indent: number): string[] | undefined {
  if (/^$|^\s|[ \t]$|[ \t]\n|\n\n$/.test(text) || unprintable.test(text)) return undefined;
  return [text.endsWith("\n") ? "|" : "|-", ...indented(text.replace(/\n$/, "").split("\n"), indent)];
}

/** A value's lines in block style, starting at column 0. */
export function blockLines(value: unknown, layout: Layout): string[] {
  if (typeof value === "string") return (value.includes("\n") && literalLines(value, layout.indent)) || [stringText(value)];
  if (!hasEntries(value)) return [flowText(value)];
  if (Array.isArray(value)) {
    return value.flatMap((item) => {
      const [first, ...rest] = blockLines(item, layout);
      return [`- ${first}`, ...indented(rest, hasEntries(item) ? 2 : 0)];
    });
  }
  return fieldsOf(value).flatMap(([key, field]) => {
    const lines = blockLines(field, layout);
    if (!hasEntries(field)) return [`${stringText(key)}: ${lines[0]}`, ...lines.slice(1)];
    return [`${stringText(key)}:`, ...indented(lines, Array.isArray(field) ? layout.listIndent : layout.indent)];
  });
}

/** YAML that Kubernetes, Kustomize and any YAML 1.1 or 1.2 parser read back as the same value. */
export function toYaml(value: unknown): string {
  return `${blockLines(value, defaultLayout).join("\n")}\n`;
}
