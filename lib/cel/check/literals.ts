// What the API server checks in an expression's literals once its types are known.
import { metered } from "../cost";
import { findFunction } from "../library";
import type { Regexes } from "../regex";
import type { Value } from "../values";
import type { Checked } from "./checker";
import { childrenOf, type Call, type Element, type Expr } from "./expand";
import { CheckError } from "./problems";
import { isDyn, isSameType, printType, type Type } from "./types";

const conversion = /^(bool|bytes|double|duration|int|string|timestamp|uint)$/;
const printable = /^(list|map|int|uint|double|bool|string|timestamp|bytes|duration|type|null)$/;
const clauseTypes = new Map([
  ["s", printable],
  ...[..."do"].map((letter) => [letter, /^u?int$/] as const),
  ...[..."fe"].map((letter) => [letter, /^(double|string)$/] as const),
  ...[..."xX"].map((letter) => [letter, /^(u?int|string|bytes)$/] as const),
  ["b", /^(u?int|bool)$/],
]);

function refuse(message: string, detail: string): never {
  throw new CheckError(message, { code: "literal", detail });
}

/** The server converts a constant when it compiles the expression, so `int('x')` fails then. */
function constantOf(expr: Expr, regexes: Regexes): Value | undefined {
  if (expr.kind === "literal") return expr.value;
  if (expr.kind !== "call" || expr.target || !conversion.test(expr.name)) return undefined;
  const argument = constantOf(expr.args[0]!, regexes);
  if (argument === undefined) return undefined;
  try {
    return metered({ remaining: Infinity }, () => findFunction(expr.name, false, 1, regexes)!([argument]));
  } catch {
    const example = { duration: ", such as '1h30m'", timestamp: ", such as '2024-01-31T12:00:00Z'" }[expr.name] ?? "";
    return refuse(`invalid ${expr.name} argument`, `The argument of ${expr.name}() must be a valid ${expr.name}${example}`);
  }
}

function checkPatterns(call: Call, regexes: Regexes): void {
  // Where `matches` is not a method, the server takes both of its arguments for patterns.
  const patterns = call.name === "matches" ? call.args : /^find(All)?$/.test(call.name) ? call.args.slice(0, 1) : [];
  for (const pattern of patterns.map((argument) => constantOf(argument, regexes))) {
    try {
      if (typeof pattern === "string") regexes.compile(pattern);
    } catch (error) {
      const reason = (error as Error).message.replace("error parsing regexp: ", "");
      refuse(`invalid ${call.name} argument`, `Write the pattern in RE2 syntax, which has no lookaround or backreferences (${reason})`);
    }
  }
}

function checkClause(checked: Checked, letter: string, argument: Expr): void {
  const type = checked.typeOf(argument);
  if (!isDyn(type) && !clauseTypes.get(letter)!.test(type.name)) {
    refuse("error during formatting", `In format(), %${letter} cannot print a value of type ${printType(type)}`);
  }
  if (argument.kind === "list" || argument.kind === "map") for (const part of childrenOf(argument)) checkClause(checked, letter, part);
}

function checkFormat(checked: Checked, { name, target, args: [list] }: Call): void {
  if (name !== "format" || target?.kind !== "literal" || list?.kind !== "list") return;
  const clauses = [...String(target.value).matchAll(/%(?:%|(?:\.\d+)?(.?))/gs)].filter(([text]) => text !== "%%");
  if (clauses.length !== list.elements.length) {
    const counts = `clauses (${clauses.length}) as values (${list.elements.length})`;
    refuse("wrong number of arguments supplied to string.format", `format() needs as many ${counts}`);
  }
  clauses.forEach(([text, letter], index) => {
    if (!clauseTypes.has(letter!)) refuse("could not parse formatting clause", `format() has no clause ${text}. Use %s, %d or %f`);
    checkClause(checked, letter!, list.elements[index]!.value);
  });
}

function checkAlike([expected, ...others]: Type[]): void {
  const found = others.find((type) => !isSameType(type, expected!));
  if (!found) return;
  const message = `expected type '${printType(expected!)}' but found '${printType(found)}'`;
  throw new CheckError(message, { code: "mixed-literal", expected: expected!, found });
}

export function checkLiterals(checked: Checked, regexes: Regexes, expr = checked.root, mayMix = false): void {
  const typeOfElement = ({ value, isOptional }: Element): Type => (isOptional && checked.typeOf(value).params[0]) || checked.typeOf(value);
  if (expr.kind === "call") {
    constantOf(expr, regexes);
    checkPatterns(expr, regexes);
    checkFormat(checked, expr);
  } else if (expr.kind === "list" && !mayMix) checkAlike(expr.elements.map(typeOfElement));
  else if (expr.kind === "map" && !mayMix) {
    checkAlike(expr.entries.map(({ key }) => checked.typeOf(key)));
    checkAlike(expr.entries.map(typeOfElement));
  }
  const isFormat = expr.kind === "call" && expr.name === "format";
  for (const child of childrenOf(expr)) checkLiterals(checked, regexes, child, mayMix || isFormat);
}
