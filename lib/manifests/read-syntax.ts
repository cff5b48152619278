import { Composer, Lexer, Parser, type CST, type Document, type YAMLError } from "yaml";
import type { TextProblem } from "./read-source";

/** Something wrong in a piece of text, between two of its offsets. Not an `Error`, whose stack trace is costly and of no use here. */
export class Mistake {
  constructor(
    readonly message: string,
    readonly start: number,
    readonly end: number,
    readonly code?: TextProblem["code"],
  ) {}
}

export const mostDepth = 200;
export const tooDeepMessage = `This is nested more than ${mostDepth} levels deep, which is the most that Slipway reads. Flatten it.`;
export const templateMessage =
  "This looks like a template ({{ … }}), which is not YAML. Render it first, or quote the value if it is meant as text.";

// Every scalar stays text here: read-scalars.ts types them as Kubernetes does, and read-values.ts finds duplicate keys in linear time.
const composerOptions = { schema: "failsafe", resolveKnownTags: false, uniqueKeys: false, merge: false } as const;

export function checkCharacters(text: string): void {
  // eslint-disable-next-line no-control-regex -- finding them is the point
  const at = text.search(/[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]/);
  if (at < 0) return;
  const code = text.charCodeAt(at).toString(16).toUpperCase().padStart(4, "0");
  const message =
    text[at] === "\0"
      ? "This holds NUL bytes, so it is binary or saved as UTF-16. Save it as UTF-8."
      : `YAML does not allow the control character U+${code}. Remove it, or write "\\u${code}" in double quotes.`;
  throw new Mistake(message, at, at + 1);
}

/** Counting what parts values, even inside text, costs a small part of lexing. */
export function hasMoreSeparators(text: string, most: number): boolean {
  const separator = /[\n,[{]|[-:?] /g;
  for (let count = 0; count <= most; count++) if (!separator.test(text)) return false;
  return true;
}

/** Lexing alone costs a small part of parsing. */
export function hasMoreTokens(text: string, most: number): boolean {
  const lexemes = new Lexer().lex(text);
  for (let count = 0; count <= most; count++) if (lexemes.next().done) return false;
  return true;
}

function tokensOf(text: string): CST.Token[] {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (parser.stack.length > mostDepth + 2) throw new Mistake(tooDeepMessage, parser.offset - 1, parser.offset);
    // Only the first mistake is shown, and whatever follows this one would each become another.
    if (tokens.at(-1)?.type === "error") break;
  }
  return [...tokens, ...parser.end()];
}

/** Throws the first `Mistake`. */
export function parsePiece(text: string): Document.Parsed[] {
  const documents = [...new Composer(composerOptions).compose(tokensOf(text), true, text.length)];
  const errors = documents.flatMap((document) => document.errors);
  if (errors.length === 0) return documents;
  throw explainSyntax(
    errors.reduce((first, error) => (error.pos[0] < first.pos[0] ? error : first)),
    text,
  );
}

interface Line {
  start: number;
  text: string;
}

function lineAt(text: string, offset: number): Line {
  const start = offset === 0 ? 0 : text.lastIndexOf("\n", Math.min(offset, text.length - 1) - 1) + 1;
  return { start, text: text.slice(start, text.indexOf("\n", start)) };
}

function onLine(line: Line, message: string, code?: TextProblem["code"]): Mistake {
  return new Mistake(message, line.start + Math.max(line.text.search(/[^ ]/), 0), line.start + line.text.length, code);
}

/** Causes that can be told from the look of a line, whatever the parser made of it. */
const telltales: [pattern: RegExp, message: string, code?: TextProblem["code"]][] = [
  [/^ *\t/, "This line is indented with a tab, which YAML does not allow. Indent with spaces."],
  [/^ *\u00a0/, "This line is indented with no-break spaces, as text copied from a web page can be. Indent with plain spaces."],
  [/^[ \w./-]*(:\u00a0|\uff1a)/, "This key is followed by a no-break space or a full-width colon. Type a plain colon and space."],
  [/^(<{7}|={7}|>{7})( |$)/, "This is a marker left by a Git merge conflict. Resolve the conflict."],
  [/^```/, "This is a Markdown code fence, not YAML. Remove the line."],
  [/^[^"'#]*\{\{/, templateMessage, "template"],
];

export function telltaleOf(line: string): Pick<TextProblem, "message" | "code"> | undefined {
  const [, message, code] = telltales.find(([pattern]) => pattern.test(line)) ?? [];
  return message === undefined ? undefined : { message, code };
}

function explainSyntax({ code, message, pos: [start, end] }: YAMLError, text: string): Mistake {
  // The parser often blames the white space before the culprit.
  const blank = /^(\s*\n)?/.exec(text.slice(start, start + 1000))![0].length;
  const first = lineAt(text, start + (start + blank < text.length ? blank : 0));
  const last = code === "BLOCK_AS_IMPLICIT_KEY" || code === "MULTILINE_IMPLICIT_KEY" ? lineAt(text, colonAfter(text, start)) : first;
  for (const line of [first, last]) {
    const telltale = telltaleOf(line.text);
    if (telltale) return onLine(line, telltale.message, telltale.code);
  }
  if (/^Missing closing .quote/.test(message))
    return onLine(unclosedQuoteLine(text, start), "A quote opens on this line and never closes. Add the closing quote.");
  if (code === "BLOCK_AS_IMPLICIT_KEY" && last.start > first.start) {
    return onLine(
      last,
      "Wrong indentation: this line is deeper than the one above, which already has a value. Line it up with the keys beside it.",
    );
  }
  if (code === "BLOCK_AS_IMPLICIT_KEY" && message.startsWith("Nested")) {
    return new Mistake(
      'This value holds ": ", which YAML takes for the start of another key. Put the value in quotes.',
      start,
      first.start + first.text.length,
    );
  }
  if (/^Flow (map|sequence)/.test(message))
    return new Mistake("A [ or { before this point is not closed. Close it, or quote the value if it is meant as text.", start, end);
  if (/^(Implicit map keys need|Implicit keys need)/.test(message) && !/^\s*- /.test(first.text)) {
    return onLine(first, 'This line is not a key with a value. Write it as "key: value", with a space after the colon.');
  }
  const startsLine = text.slice(first.start, Math.max(start, first.start)).trim() === "";
  if (
    code === "BAD_INDENT" ||
    (startsLine &&
      /^(BLOCK_AS_IMPLICIT_KEY|MULTILINE_IMPLICIT_KEY|UNEXPECTED_TOKEN|MISSING_CHAR)$/.test(code) &&
      !/^\s*[[\]{},"]/.test(first.text))
  ) {
    return onLine(
      first,
      "Wrong indentation: this line does not line up with the keys or list items around it. Give it the same indent as its siblings.",
    );
  }
  const mend =
    code === "BAD_DQ_ESCAPE"
      ? "Use single quotes, or double the backslash."
      : "Correct the syntax, or put the value in quotes if it is meant as text.";
  return new Mistake(`${message.slice(0, 200)}. ${mend}`, start, end);
}

function colonAfter(text: string, offset: number): number {
  return offset + Math.max(text.slice(offset).search(/:\s/), 0);
}

/** The parser notices an open quote only where the value has to end, which may be lines later. */
function unclosedQuoteLine(text: string, offset: number): Line {
  for (let line = lineAt(text, offset); line.start > 0; line = lineAt(text, line.start - 1)) {
    if (/(^|[:,[{-])\s*("[^"]*|'[^']*)$/.test(line.text.slice(0, 1000))) return line;
  }
  return lineAt(text, 0);
}
