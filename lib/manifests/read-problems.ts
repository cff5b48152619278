// Explains YAML syntax errors by their usual causes, since the parser's own messages rarely say what to fix.
import type { YAMLError } from "yaml";
import type { TextProblem } from "./read-source";

/** A problem between two offsets of a chunk. It is thrown, but is not an `Error`, because a stack trace is costly and of no use here. */
export class YamlProblem {
  constructor(
    readonly message: string,
    readonly start: number,
    readonly end: number,
    readonly code?: TextProblem["code"],
  ) {}
}

export const templateMessage =
  "This looks like a template ({{ … }}), which is not YAML. Render it first, or quote the value if it is meant as text.";

interface Line {
  start: number;
  text: string;
}

function lineAt(text: string, offset: number): Line {
  const start = offset === 0 ? 0 : text.lastIndexOf("\n", Math.min(offset, text.length - 1) - 1) + 1;
  return { start, text: text.slice(start, text.indexOf("\n", start)) };
}

function onLine(line: Line, message: string, code?: TextProblem["code"]): YamlProblem {
  return new YamlProblem(message, line.start + Math.max(line.text.search(/[^ ]/), 0), line.start + line.text.length, code);
}

/** Causes that are plain from the text of a line, whatever error the parser gave for it. */
const knownCauses: [pattern: RegExp, message: string, code?: TextProblem["code"]][] = [
  [/^ *\t/, "This line is indented with a tab, which YAML does not allow. Indent with spaces."],
  [/^ *\u00a0/, "This line is indented with no-break spaces, as text copied from a web page can be. Indent with plain spaces."],
  [/^[ \w./-]*(:\u00a0|\uff1a)/, "This key is followed by a no-break space or a full-width colon. Type a plain colon and space."],
  [/^(<{7}|={7}|>{7})( |$)/, "This is a marker left by a Git merge conflict. Resolve the conflict."],
  [/^```/, "This is a Markdown code fence, not YAML. Remove the line."],
  [/^[^"'#]*\{\{/, templateMessage, "template"],
];

export function knownCauseOf(line: string): Pick<TextProblem, "message" | "code"> | undefined {
  const [, message, code] = knownCauses.find(([pattern]) => pattern.test(line)) ?? [];
  return message === undefined ? undefined : { message, code };
}

export function explainSyntax({ code, message, pos: [start, end] }: YAMLError, text: string): YamlProblem {
  // The parser often points at the white space before the faulty line.
  const blank = /^(\s*\n)?/.exec(text.slice(start, start + 1000))![0].length;
  const first = lineAt(text, start + (start + blank < text.length ? blank : 0));
  const last = code === "BLOCK_AS_IMPLICIT_KEY" || code === "MULTILINE_IMPLICIT_KEY" ? lineAt(text, colonAfter(text, start)) : first;
  for (const line of [first, last]) {
    const cause = knownCauseOf(line.text);
    if (cause) return onLine(line, cause.message, cause.code);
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
    return new YamlProblem(
      'This value holds ": ", which YAML takes for the start of another key. Put the value in quotes.',
      start,
      first.start + first.text.length,
    );
  }
  if (/^Flow (map|sequence)/.test(message))
    return new YamlProblem("A [ or { before this point is not closed. Close it, or quote the value if it is meant as text.", start, end);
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
  const remedy =
    code === "BAD_DQ_ESCAPE"
      ? "Use single quotes, or double the backslash."
      : "Correct the syntax, or put the value in quotes if it is meant as text.";
  return new YamlProblem(`${message.slice(0, 200)}. ${remedy}`, start, end);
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
