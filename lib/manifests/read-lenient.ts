// Kubernetes' parser follows YAML 1.1 loosely, and takes some text that the `yaml` package, which follows YAML 1.2, refuses.
import { CST, Lexer, visit, type Document, type YAMLError } from "yaml";

type Lexemes = Generator<string, unknown>;

/** The private parts of the package's lexer that are used here. The tests of the reader fail if they change. */
interface LexerInternals extends Pick<Lexer, "lex"> {
  /** The indent that the next line needs if it is to continue the current value. */
  indentNext: number;
  parseQuotedScalar(): Lexemes;
  parseFlowCollection(): Lexemes;
}

/** Between quotes and between brackets, Kubernetes takes a line with any indent. */
export class LenientLexer extends (Lexer as unknown as new () => LexerInternals) {
  override parseQuotedScalar(): Lexemes {
    return this.atAnyIndent(super.parseQuotedScalar());
  }

  override parseFlowCollection(): Lexemes {
    return this.atAnyIndent(super.parseFlowCollection());
  }

  private *atAnyIndent(lexemes: Lexemes): Lexemes {
    const { indentNext } = this;
    this.indentNext = 0;
    const next = yield* lexemes;
    this.indentNext = indentNext;
    return next;
  }
}

function isTolerated({ code, message, pos: [start] }: YAMLError, text: string): boolean {
  if (code === "BAD_DQ_ESCAPE") return text.startsWith("\\'", start);
  return message.startsWith("Comments must be separated");
}

/** Clears the errors for a comment with no space before it, and for `\'` in double quotes, which it reads as an apostrophe. */
export function tolerate(document: Document.Parsed, text: string): void {
  if (document.errors.some(({ code }) => code === "BAD_DQ_ESCAPE")) {
    visit(document, {
      Scalar(_key, scalar) {
        if (scalar.type !== "QUOTE_DOUBLE") return;
        const [offset, end] = scalar.range!;
        const source = text.slice(offset, end).replace(/\\./g, (escape) => (escape === "\\'" ? "'" : escape));
        scalar.value = scalar.source = CST.resolveAsScalar(
          { type: "double-quoted-scalar", offset, indent: 0, source },
          false,
          () => {},
        ).value;
      },
    });
  }
  document.errors = document.errors.filter((error) => !isTolerated(error, text));
}
