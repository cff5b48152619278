export interface TextLocation {
  /** Both count from 1. */
  line: number;
  column: number;
  /** Offsets into the text as it was given. */
  start: number;
  end: number;
}

export interface TextProblem extends TextLocation {
  /** Says what is wrong and how to fix it. */
  message: string;
  /** Set for the problems that callers treat differently from the rest. */
  code?: "template" | "duplicate-key" | "spelling";
}

/** A part of the normalised text that can be parsed on its own, which is usually one document. */
export interface Chunk {
  start: number;
  text: string;
}

// A byte order mark can start any line, since files get concatenated.
const lineBreakAndMark = /(?:\r\n?|\n|^)\uFEFF?/g;
const documentMarker = /(?<=\n)---(?=[ \t\n])/g;
/** JSON objects may simply follow one another, as `jq` prints them. */
const markerOrNextObject = /(?<=\n)---(?=[ \t\n])|(?<=\}\n)\{/g;
const onlyDirectives = /^(?:(?:%.*|[ \t]*(?:#.*)?)\n){1,100}$/;

function* lineStarts(text: string): Generator<number, undefined> {
  if (/^[\r\n]/.test(text)) yield 0;
  for (const match of text.matchAll(lineBreakAndMark)) yield match.index + match[0].length;
}

/** Finds the starts of lines only as far as they are asked for, so that refusing a huge text stays quick. */
class Lines {
  private readonly starts: number[] = [];
  private readonly rest: Generator<number, undefined>;

  constructor(text: string) {
    this.rest = lineStarts(text);
  }

  startOf(line: number): number {
    while (this.starts.length <= line) this.starts.push(this.rest.next().value ?? Infinity);
    return this.starts[line]!;
  }

  lineAt(offset: number): number {
    let [low, high] = [0, 1];
    while (this.startOf(high) <= offset) [low, high] = [high, high * 2];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.startOf(middle) <= offset) low = middle;
      else high = middle;
    }
    return low;
  }
}

/** Normalises line endings and byte order marks, and maps offsets in the result back to the original text. */
export class SourceText {
  private readonly clean: string;
  private lines?: { clean: Lines; original: Lines };

  constructor(private readonly original: string) {
    const even = /[\r\uFEFF]/.test(original) ? original.replace(/^\uFEFF/, "").replace(/(?:\r\n?|\n)\uFEFF?/g, "\n") : original;
    this.clean = even.endsWith("\n") ? even : `${even}\n`;
  }

  /** Splits the text before each document, so that an error in one does not hide the others. Undefined when there are too many. */
  chunks(maxCount: number): Chunk[] | undefined {
    const chunks: Chunk[] = [];
    let [start, count] = [0, 0];
    for (const { index } of this.clean.matchAll(/^\s*\{/.test(this.clean) ? markerOrNextObject : documentMarker)) {
      if (++count > maxCount) return undefined;
      const text = this.clean.slice(start, index);
      if (text.includes("%") && onlyDirectives.test(text)) continue;
      if (text !== "---\n") chunks.push({ start, text });
      start = index;
    }
    return [...chunks, { start, text: this.clean.slice(start) }];
  }

  /** Takes offsets within the chunk. An offset at the very end of the chunk counts as being on its last line. */
  locate(chunk: Chunk, start: number, end: number): TextLocation {
    const inside = (offset: number): number => chunk.start + Math.min(offset, chunk.text.length - 1);
    const [from, to] = [this.positionOf(inside(start)), this.positionOf(inside(Math.max(start, end)))];
    return { line: from.line, column: from.column, start: from.offset, end: to.offset };
  }

  private positionOf(offset: number): { line: number; column: number; offset: number } {
    const { clean, original } = (this.lines ??= { clean: new Lines(this.clean), original: new Lines(this.original) });
    const line = clean.lineAt(offset);
    const intoLine = offset - clean.startOf(line);
    return { line: line + 1, column: intoLine + 1, offset: original.startOf(line) + intoLine };
  }
}
