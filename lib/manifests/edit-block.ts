// Edits to the entries of a collection that is written with indentation.
import { isCollection, isScalar, type Scalar } from "yaml";
import type { Json } from "@/lib/model/resource";
import { isBlockScalar, quoteOf, type CollectionItem, type Span, type Splice, type Style, type ParsedText } from "./edit-syntax";
import { blockLines, flowText, hasEntries, indented, literalLines, stringText } from "./write";

function joined([first, ...rest]: string[], column: number, { lineBreak }: Style): string {
  return [first, ...indented(rest, column)].join(lineBreak);
}

/** `key` is the source text of the key, with any quotes. Without a key, the entry is a list item. */
function entryLines(key: string | undefined, value: Json, style: Style): string[] {
  if (key === undefined) return blockLines([value], style);
  const [first, ...rest] = blockLines({ key: value }, style);
  return [key + first!.slice("key".length), ...rest];
}

function wholeLines(syntax: ParsedText, { start, end }: Span): Span {
  return { start, end: syntax.lineEnd(end) };
}

/** Changes only the lines that differ, which is how a patch inside a kustomization is edited. */
function editLiteral(syntax: ParsedText, node: Scalar.Parsed, wanted: string, style: Style): Splice | undefined {
  const [old, now] = [node.source, wanted].map((text) => text.replace(/\n+$/, "").split("\n")) as [string[], string[]];
  const keepsEnding = /\n*$/.exec(node.source)![0] === /\n*$/.exec(wanted)![0];
  if (node.type !== "BLOCK_LITERAL" || !keepsEnding || !/^\S/.test(node.source) || !/^\S/.test(wanted)) return undefined;
  if (!now.every((line) => line.trim() === "" || literalLines(line.trim(), 0))) return undefined;
  const start = syntax.nextLine(node.range[0]);
  const written = syntax.text.slice(start).split(/(?<=\n)/, old.length);
  const margin = /^ */.exec(written[0]!)![0];
  const spelled = new Map(old.map((line, index) => [line, written[index]!]));
  const text = now
    .map((line, index) => (line === old[index] ? written[index] : (spelled.get(line) ?? (line && margin + line) + style.lineBreak)))
    .join("");
  return { start, end: start + written.join("").length, text };
}

/** Folding changes only white space. If the new value has the same spacing as the old, each word can be replaced where it is written. */
function editFolded(syntax: ParsedText, node: Scalar.Parsed, wanted: string): Splice | undefined {
  const word = /[^ \t\r\n]+/g;
  const keepsSpacing = node.source.replace(word, "x") === wanted.replace(word, "x");
  if (node.type !== "BLOCK_FOLDED" || !keepsSpacing || !literalLines(wanted, 0)) return undefined;
  const [start, end] = [syntax.nextLine(node.range[0]), syntax.endOf(node)];
  const words = wanted.match(word)!;
  return { start, end, text: syntax.text.slice(start, end).replace(word, () => words.shift()!) };
}

export function replaceInBlock(syntax: ParsedText, entry: CollectionItem, value: Json, style: Style): Splice[] {
  const node = entry.value;
  const within =
    isScalar(node) && typeof value === "string" && (editLiteral(syntax, node, value, style) ?? editFolded(syntax, node, value));
  if (within) return [within];

  const quote = quoteOf(node);
  const isInline = !hasEntries(value) && (quote !== undefined || blockLines(value, style).length === 1);
  if (node && isInline && !isCollection(node) && !isBlockScalar(node) && !node.tag && node.range[0] < node.range[1]) {
    return [{ start: node.range[0], end: node.range[1], text: typeof value === "string" ? stringText(value, { quote }) : flowText(value) }];
  }

  const span = wholeLines(syntax, entry);
  const [first, ...rest] = entryLines(entry.key && syntax.text.slice(entry.start, entry.key.range[1]), value, style);
  const comments = syntax.tokens("comment", span).filter(({ start }) => !style.dropsComments || start < syntax.lineEnd(entry.start));
  const beside = comments[0] && comments[0].start < syntax.lineEnd(entry.start) ? comments.shift() : undefined;
  const trailingComment = beside ? /[ \t]*$/.exec(syntax.textBefore(beside.start))![0] + beside.text : "";
  return [
    {
      ...span,
      text: joined([first + trailingComment, ...rest, ...comments.map(({ text }) => text)], syntax.textBefore(entry.start).length, style),
    },
  ];
}

export function insertInBlock(
  syntax: ParsedText,
  entries: CollectionItem[],
  index: number,
  key: string | undefined,
  value: Json,
  style: Style,
): Splice[] {
  const { start } = entries[0]!;
  const column = syntax.textBefore(start).length;
  const margin = " ".repeat(column);
  const text = joined(entryLines(key === undefined ? undefined : stringText(key), value, style), column, style);
  if (index === 0) return [{ start, end: start, text: text + style.lineBreak + margin }];
  const at = syntax.nextLine(entries[index - 1]!.end);
  return [{ start: at, end: at, text: margin + text + style.lineBreak }];
}

/** The collection must have another entry. */
export function removeFromBlock(syntax: ParsedText, entries: CollectionItem[], index: number, style: Style): Splice[] {
  const entry = entries[index]!;
  const start = syntax.lineStart(entry.start);
  const lead = syntax.textBefore(entry.start);
  const margin = /^ */.exec(lead)![0];
  // The first entry of a map in a list shares its line with the list's dash, which then moves to the next entry.
  const end = lead === margin ? syntax.nextLine(entry.end) : entries[index + 1]!.start;
  const comments = style.dropsComments ? [] : syntax.tokens("comment", { start, end });
  return [{ start, end, text: comments.map(({ text }) => margin + text + style.lineBreak).join("") + (lead === margin ? "" : lead) }];
}
