// Compiles an expression as the API server does before it stores a CRD. Nothing that only runs rules imports this folder.
import type { ParseError } from "@marcbachmann/cel-js";
import { createRegexes } from "../regex";
import { compileRe2 } from "../regex-re2";
import { parse, type Node } from "../syntax";
import { checkTypes, type Checked } from "./checker";
import { expand } from "./expand";
import { checkLiterals } from "./literals";
import { CheckError } from "./problems";
import type { Type } from "./types";

export const regexes = createRegexes(compileRe2);

/** Matches what is CEL to Kubernetes but not to the parser here: a protobuf message, a name with a leading dot, or a lone comma. */
const beyondParser = /google\.protobuf\.\w+\s*\{|(^|[-+*/%<>=!&|?:,([])\s*\.(self|oldSelf)\b|[[{]\s*,\s*[\]}]/;

function parseOrExplain(source: string): Node {
  try {
    return parse(source).root;
  } catch (error) {
    const { message, cause } = error as Error;
    const isUnsupported = beyondParser.test(source) || /^Exceeded max(Ast|List|Map|Call)|: (prototype|__proto__|\f)$/.test(message);
    // The parser names its own tokens, so the text at which it stopped says more.
    const start = /^(Une|E)xpected/.test(message) ? (cause as Partial<ParseError>).range?.start : undefined;
    const rest = source.slice(start).split("\n")[0]!.slice(0, 30);
    const detail = start === undefined ? message : rest ? `It goes wrong at "${rest}"` : "It ends too early";
    throw new CheckError(`Syntax error: ${message}`, { code: isUnsupported ? "unsupported" : "syntax", detail });
  }
}

/** The expression with its types, or why the API server would refuse it. */
export function checkExpression(source: string, variables: Record<string, Type>): Checked | CheckError {
  try {
    const checked = checkTypes(expand(parseOrExplain(source)), variables);
    checkLiterals(checked, regexes);
    return checked;
  } catch (error) {
    if (error instanceof RangeError) return new CheckError(error.message, { code: "unsupported", detail: "It is nested too deeply" });
    if (error instanceof CheckError) return error;
    throw error;
  }
}
