import { Composer, Lexer, Parser, visit, type CST, type Document, type YAMLError } from "yaml";
import { LenientLexer, tolerate } from "./read-lenient";
import { explainSyntax, YamlProblem } from "./read-problems";

export const maxDepth = 200;
export const tooDeepMessage = `This is nested more than ${maxDepth} levels deep, which is the most that Slipway reads. Flatten it.`;

// Every scalar stays text here: read-scalars.ts types them as Kubernetes does, and read-values.ts finds duplicate keys in linear time.
const composerOptions = { schema: "failsafe", resolveKnownTags: false, uniqueKeys: false, merge: false } as const;

/** kubectl gives such text to a JSON parser, which allows more characters and escapes. */
function isJson(text: string): boolean {
  return /^\s*[[{]/.test(text);
}

export function checkCharacters(text: string): void {
  // eslint-disable-next-line no-control-regex -- finding them is the point
  const at = text.search(isJson(text) ? /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]/ : /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]/);
  if (at < 0) return;
  const code = text.charCodeAt(at).toString(16).toUpperCase().padStart(4, "0");
  const message =
    text[at] === "\0"
      ? "This holds NUL bytes, so it is binary or saved as UTF-16. Save it as UTF-8."
      : `YAML does not allow the control character U+${code}. Remove it, or write "\\u${code}" in double quotes.`;
  throw new YamlProblem(message, at, at + 1);
}

/** Counts line breaks, commas and other separators, even inside strings. It is a rough bound that costs far less than lexing. */
export function hasMoreSeparators(text: string, limit: number): boolean {
  const separator = /[\n,[{]|[-:?] /g;
  for (let count = 0; count <= limit; count++) if (!separator.test(text)) return false;
  return true;
}

/** Counts tokens without parsing them, which would cost far more. */
export function hasMoreTokens(text: string, limit: number): boolean {
  const lexemes = new LenientLexer().lex(text);
  for (let count = 0; count <= limit; count++) if (lexemes.next().done) return false;
  return true;
}

function tokensOf(text: string, lexer: Pick<Lexer, "lex">): CST.Token[] {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  for (const lexeme of lexer.lex(text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (parser.stack.length > maxDepth + 2) throw new YamlProblem(tooDeepMessage, parser.offset - 1, parser.offset);
    // Only the first error is shown, and every token after it would become another error.
    if (tokens.at(-1)?.type === "error") break;
  }
  return [...tokens, ...parser.end()];
}

/** Go's parser takes no surrogates, not even the pairs with which JSON writes an emoji. */
function checkEscapes(text: string, documents: Document.Parsed[]): void {
  const surrogate = /(?<!\\)(?:\\\\)*\\u(d[89a-f][\da-f]{2})/i;
  if (isJson(text) || !/\\ud[89a-f]/i.test(text)) return;
  for (const document of documents) {
    visit(document, {
      Scalar(_key, { type, range }) {
        const [start, end] = range!;
        const [, code] = (type === "QUOTE_DOUBLE" && surrogate.exec(text.slice(start, end))) || [];
        if (code)
          throw new YamlProblem(
            `Kubernetes cannot read \\u${code}, which is half of a Unicode character. Type the character itself.`,
            start,
            end,
          );
      },
    });
  }
}

function compose(text: string, lexer: Pick<Lexer, "lex">, keepSourceTokens = false): { documents: Document.Parsed[]; errors: YAMLError[] } {
  const documents = [...new Composer({ ...composerOptions, keepSourceTokens }).compose(tokensOf(text, lexer), true, text.length)];
  for (const document of documents) tolerate(document, text);
  return { documents, errors: documents.flatMap(({ errors }) => errors).sort((one, other) => one.pos[0] - other.pos[0]) };
}

/** A quote or bracket that is not closed swallows the lines after it. The strict lexer ends it where the indent ends, which is nearer. */
function likeliestError(text: string, errors: YAMLError[]): YAMLError {
  const [first] = errors as [YAMLError];
  const followsQuote = /["']/.test(text.slice(text.lastIndexOf("\n", first.pos[0]) + 1, first.pos[0] + 1));
  const isUnclosed = followsQuote || errors.some(({ message }) => /^(Missing closing|Flow (map|sequence))/.test(message));
  return (isUnclosed && compose(text, new Lexer()).errors[0]) || first;
}

/** Throws the first `YamlProblem`. */
export function parseChunk(text: string, { keepSourceTokens = false } = {}): Document.Parsed[] {
  const { documents, errors } = compose(text, new LenientLexer(), keepSourceTokens);
  if (errors.length > 0) throw explainSyntax(likeliestError(text, errors), text);
  checkEscapes(text, documents);
  return documents;
}
