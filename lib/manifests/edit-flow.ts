// Edits to the entries of a collection that is written in brackets, as all of a JSON document is.
import type { Json } from "@/lib/model/resource";
import { quoteOf, type Collection, type CollectionItem, type Span, type Splice, type Style, type ParsedText } from "./edit-syntax";
import { flowText, hasEntries } from "./write";

function marginAt(syntax: ParsedText, offset: number): string {
  return /^[ \t]*/.exec(syntax.textBefore(offset))![0];
}

function entryText(key: string | undefined, value: Json, margin: string, style: Style, quote?: string): string {
  const isSpread = style.jsonIndent && hasEntries(value);
  const text = isSpread
    ? JSON.stringify(value, null, style.jsonIndent).replaceAll("\n", style.lineBreak + margin)
    : flowText(value, style.jsonIndent === undefined ? quote : '"');
  return key === undefined ? text : `${key}: ${text}`;
}

/** The comments within the span, each followed by a line break. */
function keptComments(syntax: ParsedText, span: Span, style: Style): string {
  const comments = style.dropsComments ? [] : syntax.tokens("comment", span);
  return comments.map(({ start, text }) => ` ${text}${style.lineBreak}${marginAt(syntax, start)}  `).join("");
}

export function replaceInFlow(syntax: ParsedText, entry: CollectionItem, value: Json, style: Style): Splice[] {
  const node = entry.value;
  const isWritten = node && node.range[0] < node.range[1];
  const span = isWritten ? { start: node.tag ? syntax.startOf(node) : node.range[0], end: node.range[1] } : entry;
  const key = isWritten ? undefined : entry.key && syntax.text.slice(entry.start, entry.key.range[1]);
  const text = entryText(key, value, marginAt(syntax, entry.start), style, hasEntries(value) ? undefined : quoteOf(node));
  return [{ start: span.start, end: span.end, text: text + keptComments(syntax, span, style) }];
}

export function insertInFlow(
  syntax: ParsedText,
  collection: Collection,
  index: number,
  key: string | undefined,
  value: Json,
  style: Style,
): Splice[] {
  const entries = syntax.entriesOf(collection);
  const neighbour = entries[index] ?? entries.at(-1)!;
  const margin = marginAt(syntax, neighbour.start);
  const hasOwnLine = syntax.startsLine(neighbour.start);
  const keyText = key === undefined ? undefined : flowText(key, quoteOf(neighbour.key));
  const text = entryText(keyText, value, margin, hasOwnLine || !style.jsonIndent ? style : { ...style, jsonIndent: "" });
  const gap = hasOwnLine ? style.lineBreak + margin : " ";
  const insert = (at: number, inserted: string): Splice => ({ start: at, end: at, text: inserted });
  if (index < entries.length) return [insert(neighbour.start, `${text},${gap}`)];

  const lineEnd = syntax.lineEnd(neighbour.end);
  if (!hasOwnLine || collection.range[1] <= lineEnd) return [insert(neighbour.end, `,${gap}${text}`)];
  // The last entry keeps its line, and so any comment on it.
  const [comma] = syntax.tokens("comma", { start: neighbour.end, end: lineEnd });
  return comma ? [insert(lineEnd, `${gap}${text},`)] : [insert(neighbour.end, ","), insert(lineEnd, gap + text)];
}

/** The collection must have another entry. */
export function removeFromFlow(syntax: ParsedText, collection: Collection, index: number, style: Style): Splice[] {
  const entries = syntax.entriesOf(collection);
  const entry = entries[index]!;
  const [after] = syntax.tokens("comma", { start: entry.end, end: entries[index + 1]?.start ?? collection.range[1] });
  const [before] = after ? [] : syntax.tokens("comma", { start: entries[index - 1]!.end, end: entry.start });
  const span = { start: entry.start, end: after?.end ?? entry.end };
  const comments = keptComments(syntax, span, style);
  const rest = syntax.text.slice(span.end, syntax.lineEnd(span.end));
  const isAlone =
    syntax.startsLine(span.start) && !comments && (rest.trim() === "" || (style.dropsComments && rest.trim().startsWith("#")));
  if (isAlone) [span.start, span.end] = [syntax.lineStart(span.start), syntax.nextLine(span.end)];
  else if (before && /^[ \t]*$/.test(syntax.text.slice(before.end, span.start))) span.start = before.end;
  else if (!rest.trim().startsWith("#")) span.end += rest.length - rest.trimStart().length;
  return [...(before ? [{ ...before, text: "" }] : []), { ...span, text: comments }];
}
