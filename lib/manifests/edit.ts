import { deepEqual } from "fast-equals";
import { isMap, isScalar, isSeq, type ParsedNode } from "yaml";
import type { FieldChange } from "@/lib/model/merge-patch";
import { isJsonObject, valueAt, type Json, type Path, type Resource } from "@/lib/model/resource";
import { StepFinder } from "./edit-steps";
import { cannotEdit, isBlockScalar, ParsedText, type Span, type Splice, type Style } from "./edit-syntax";
import { readManifests } from "./read";
import { YamlProblem } from "./read-problems";
import { ValueReader } from "./read-values";

/** Every step reads the document again, so this bounds the time that one edit can take. */
const maxCharactersRead = 4_000_000;
const minSteps = 12;

/** A copy with the value at that path, whose missing parents become objects. Undefined removes the key or the list item. */
export function withValue(root: Json | undefined, [step, ...rest]: Path, value: Json | undefined): Json | undefined {
  if (step === undefined) return value;
  const old = valueAt(root, [step]);
  if (value === undefined && old === undefined) return root;
  const child = withValue(old, rest, value);
  if (Array.isArray(root)) return root.toSpliced(Number(step), 1, ...(child === undefined ? [] : [child]));
  const fields = new Map(Object.entries(isJsonObject(root) ? root : {}));
  if (child === undefined) fields.delete(String(step));
  else fields.set(String(step), child);
  return Object.fromEntries(fields);
}

export function withChanges(resource: Resource, changes: FieldChange[]): Resource {
  return changes.reduce((edited, { path, after }) => withValue(edited, path, after)!, resource as Json) as Resource;
}

interface Located extends Span {
  syntax: ParsedText;
  /** The path from the YAML document to the manifest. It is empty unless the manifest is an item of a List. */
  path: Path;
  lineBreak: string;
}

function pathTo(node: ParsedNode | null, offset: number): Path | undefined {
  if (!node) return undefined;
  if (((isMap(node) && node.items[0]?.key) || node).range[0] === offset) return [];
  const items = isMap(node) ? node.get("items", true) : undefined;
  for (const [index, item] of (isSeq(items) ? items.items : []).entries()) {
    const rest = pathTo(item as ParsedNode, offset);
    if (rest) return ["items", index, ...rest];
  }
  return undefined;
}

/** The YAML document that holds a manifest, from its `---` up to the next. */
function locate(text: string, index: number): Located {
  if (/\r(?!\n)/.test(text)) throw cannotEdit("its lines end in CR alone, rather than LF or CRLF");
  const offset = readManifests(text).documents[index]?.locate([], "key").start;
  if (offset === undefined) throw cannotEdit("it does not parse");
  const markers = Array.from(text.matchAll(/(?<=\n)---(?=\s|$)/g), (marker) => marker.index);
  const start = markers.findLast((marker) => marker <= offset) ?? (text.startsWith("\uFEFF") ? 1 : 0);
  const end = markers.find((marker) => marker > offset) ?? text.length;
  const own = text.slice(start, end);
  const lineBreak = /\r?\n/.exec(own)?.[0] ?? /\r?\n/.exec(text)?.[0] ?? "\n";
  const syntax = new ParsedText(own.endsWith("\n") ? own : own + lineBreak);
  const path = isSeq(syntax.document.contents) ? [] : pathTo(syntax.document.contents, offset - start);
  if (!path) throw cannotEdit("the resource is written through an alias");
  return { start, end, syntax, path, lineBreak };
}

function valueOf({ text, document }: ParsedText): Json {
  try {
    return new ValueReader(text.length).read(document).value;
  } catch (error) {
    throw error instanceof YamlProblem ? cannotEdit(error.message) : error;
  }
}

function jsonIndentOf(text: string): string | undefined {
  try {
    JSON.parse(text);
    return /\n([ \t]+)\S/.exec(text)?.[1] ?? "";
  } catch {
    return undefined;
  }
}

/** If an edit puts a `|` block before an indented comment, the comment would become part of the block. It is moved to column 0. */
function applied(syntax: ParsedText, splices: Splice[]): ParsedText {
  const edited = new ParsedText(syntax.spliced(splices));
  const last = Math.max(...splices.map(({ end }) => end));
  const [blanks, margin] = /^(?:[ \t]*\r?\n)*( +)(?=#)/.exec(syntax.text.slice(last)) ?? [];
  if (!blanks || !margin) return edited;
  const at = last + blanks.length;
  const moved = at + edited.text.length - syntax.text.length;
  if (edited.tokens("comment", { start: moved, end: moved + 1 }).length > 0) return edited;
  return new ParsedText(syntax.spliced([...splices, { start: at - margin.length, end: at, text: "" }]));
}

function rewrite(
  text: string,
  { start, end, syntax: original, path, lineBreak }: Located,
  value: Json | undefined,
  dropsComments: boolean,
): string {
  const style: Style = { ...original.layout(), lineBreak, jsonIndent: jsonIndentOf(original.text), dropsComments };
  let [syntax, current] = [original, valueOf(original)];
  const wanted = JSON.parse(JSON.stringify(withValue(current, path, value))) as Json;
  for (let step = 0; !deepEqual(current, wanted); step++) {
    if (step > minSteps && step * syntax.text.length > maxCharactersRead) throw cannotEdit("too much of it would change");
    const edited = applied(syntax, new StepFinder(syntax, style).next({ node: syntax.document.contents }, current, wanted));
    if (edited.text === syntax.text) throw cannotEdit("it is written in a way that Slipway does not follow");
    syntax = edited;
    current = valueOf(syntax);
  }
  const last = syntax.lastLeaf(syntax.document.contents!);
  const needsEnding =
    text[end - 1] === "\n" || (syntax !== original && isBlockScalar(last) && isScalar(last) && last.source.endsWith("\n"));
  return text.slice(0, start) + (needsEnding ? syntax.text : syntax.text.replace(/\r?\n$/, "")) + text.slice(end);
}

/**
 * Makes one manifest of a file read as `value`, and leaves every other character as it is: comments, order, quotes, indentation and
 * line endings. `index` counts manifests as `readManifests` does. The comments of removed entries stay, unless `dropsComments`.
 */
export function editManifest(text: string, index: number, value: Json, { dropsComments = false } = {}): string {
  return rewrite(text, locate(text, index), value, dropsComments);
}

/** Takes a manifest out of a file, with its own comments. */
export function removeManifest(text: string, index: number): string {
  const located = locate(text, index);
  if (located.path.length > 0) return rewrite(text, located, undefined, true);
  const { syntax, start, end } = located;
  const contents = syntax.document.contents!;
  // Comments above a blank line at the top belong to the file, and comments after the manifest may belong to the next. Both are kept.
  const header = syntax.text.startsWith("---") ? "" : (/^[^]*\n[ \t]*\r?\n/.exec(syntax.text.slice(0, contents.range[0]))?.[0] ?? "");
  const footer = /^#[^]*/m.exec(syntax.text.slice(syntax.nextLine(syntax.endOf(contents))))?.[0] ?? "";
  const isFirst = !syntax.text.startsWith("---");
  return text.slice(0, start) + header + footer + (isFirst && !footer ? text.slice(end).replace(/^---[ \t]*\r?\n/, "") : text.slice(end));
}
