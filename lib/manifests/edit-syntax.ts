import { CST, isCollection, isMap, isScalar, isSeq, visit, type Document, type ParsedNode, type YAMLMap, type YAMLSeq } from "yaml";
import { PortalError } from "@/lib/model/errors";
import { LenientLexer } from "./read-lenient";
import { YamlProblem } from "./read-problems";
import { parseChunk } from "./read-syntax";
import { defaultLayout, type Layout } from "./write";

export type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;

export interface Span {
  start: number;
  end: number;
}

/** A key with its value, or a list item with its dash. */
export interface CollectionItem extends Span {
  key?: ParsedNode;
  value: ParsedNode | null;
}

export interface Splice extends Span {
  text: string;
}

/** What new text copies from the file around it. */
export interface Style extends Layout {
  lineBreak: string;
  /** For a JSON document, one level of its indentation. */
  jsonIndent?: string;
  /** Whether the comments of a removed entry are removed with it. */
  dropsComments: boolean;
}

export function cannotEdit(why: string): PortalError {
  return new PortalError("refused", { message: `it cannot be edited in place (${why}).`, remedy: "Make this change by hand." });
}

/** One document's text, which ends in a line break, with its syntax tree. */
export class ParsedText {
  readonly document: Document.Parsed;

  constructor(readonly text: string) {
    try {
      const [document, another] = parseChunk(text, { keepSourceTokens: true });
      if (another) throw cannotEdit("a document in it does not start with ---");
      this.document = document!;
    } catch (error) {
      throw error instanceof YamlProblem ? cannotEdit(error.message) : error;
    }
  }

  lineStart(offset: number): number {
    return offset === 0 ? 0 : this.text.lastIndexOf("\n", offset - 1) + 1;
  }

  /** The offset just before the line break. */
  lineEnd(offset: number): number {
    const end = this.text.indexOf("\n", offset);
    return this.text[end - 1] === "\r" ? end - 1 : end;
  }

  nextLine(offset: number): number {
    return this.text.indexOf("\n", offset) + 1;
  }

  /** What precedes the offset on its line. */
  textBefore(offset: number): string {
    return this.text.slice(this.lineStart(offset), offset);
  }

  startsLine(offset: number): boolean {
    return this.textBefore(offset).trim() === "";
  }

  /** The node whose text ends last. */
  lastLeaf(node: ParsedNode): ParsedNode {
    if (!isCollection(node) || node.flow) return node;
    const last = isMap(node) ? (node.items.at(-1)!.value ?? node.items.at(-1)!.key) : node.items.at(-1)!;
    return this.lastLeaf(last);
  }

  /** Where the node's text ends. The parser's own range also includes the blank lines and comments that follow. */
  endOf(node: ParsedNode): number {
    let [, end] = this.lastLeaf(node).range;
    while (/[ \t\r\n]/.test(this.text[end - 1] ?? "")) end--;
    return end;
  }

  /** Where the node starts, including any anchor or tag before it on the same line. */
  startOf(node: ParsedNode): number {
    const [start] = node.range;
    return node.anchor || node.tag ? start - (/([&!][^\s,[\]{}]*[ \t]+){1,2}$/.exec(this.textBefore(start))?.[0].length ?? 0) : start;
  }

  entriesOf(collection: Collection): CollectionItem[] {
    if (isMap(collection))
      return collection.items.map(({ key, value }) => ({ key, value, start: this.startOf(key), end: this.endOf(value ?? key) }));
    const token = collection.srcToken;
    const dashes =
      token?.type === "block-seq" ? token.items.flatMap(({ start }) => start.filter(({ type }) => type === "seq-item-ind")) : [];
    return collection.items.map((value, index) => ({ value, start: dashes[index]?.offset ?? this.startOf(value), end: this.endOf(value) }));
  }

  /** Only the lexer can tell a comment or a comma from the same character in a string. */
  tokens(type: "comment" | "comma", { start, end }: Span): Splice[] {
    const found: Splice[] = [];
    let [offset, isContent] = [0, false];
    for (const text of new LenientLexer().lex(this.text)) {
      if (offset >= end) break;
      if (!isContent && offset >= start && CST.tokenType(text) === type)
        found.push({ start: offset, end: offset + text.length, text: text.replace(/\r$/, "") });
      const isMarker: boolean = !isContent && [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR].includes(text);
      if (!isMarker) offset += text.length;
      isContent = isMarker && text === CST.SCALAR;
    }
    return found;
  }

  layout(): Layout {
    const found: Partial<Layout> = {};
    visit(this.document, {
      Map: (_key, map) => {
        for (const { start, value } of map.flow ? [] : this.entriesOf(map as YAMLMap.Parsed)) {
          if (!isCollection(value) || value.flow) continue;
          found[isSeq(value) ? "listIndent" : "indent"] ??=
            this.textBefore(this.entriesOf(value)[0]!.start).length - this.textBefore(start).length;
        }
        return found.indent !== undefined && found.listIndent !== undefined ? visit.BREAK : undefined;
      },
    });
    const indent = found.indent ?? Math.max(found.listIndent ?? 0, defaultLayout.indent);
    return { indent, listIndent: found.listIndent ?? indent };
  }

  /** The splices must not overlap. */
  spliced(splices: Splice[]): string {
    const lastFirst = splices.toReversed().sort((one, other) => other.start - one.start);
    return lastFirst.reduce((text, { start, end, text: inserted }) => text.slice(0, start) + inserted + text.slice(end), this.text);
  }
}

export function isBlockScalar(node: ParsedNode | null): boolean {
  return isScalar(node) && Boolean(node.type?.startsWith("BLOCK"));
}

export function quoteOf(node: ParsedNode | null | undefined): string | undefined {
  if (!isScalar(node)) return undefined;
  return node.type === "QUOTE_SINGLE" ? "'" : node.type === "QUOTE_DOUBLE" ? '"' : undefined;
}
