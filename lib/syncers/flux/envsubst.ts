// Flux's envsubst. It looks like the shell's, but needs braces, and reads `:+` and `:?` as it reads `:=`.
import { fromUtf8, lowerCase, utf8 } from "@/lib/cel/go/print";
import { PortalError } from "@/lib/model/errors";
import { compileGlob } from "../go-glob";

export interface Expansion {
  name: string;
  /** As written, or else "length", "default" or empty. */
  operator: string;
  operands: Part[];
  source: string;
}

export type Part = string | Expansion;

const maxNesting = 20;
/** Kubernetes takes 3 MiB for a whole object. */
const maxLength = 4 * 1024 * 1024;

const tokens = {
  name: /[\p{L}\p{Nd}_]+/uy,
  operator: /=|:[-=?+]?|[,^]{1,2}|\/[/#%]?|##?|%%?/y,
  text: /(?:\$\$|[^$]+|\$(?!\{))+/y,
  word: /(?:[^$}]+|\$(?!\{))+/y,
  offset: /(?:[^$}:]+|\$(?!\{))+/y,
  pattern: /(?:\$\$|\\[\\/]|[^$/]|\$(?!\{))+/y,
  replacement: /(?:\$\$|[^$}]+|\$(?!\{))+/y,
};

function refuse(message: string): never {
  throw new PortalError("refused", { message });
}

export function parseEnvsubst(source: string): Part[] {
  let at = 0;
  let outermost = 0;
  const malformed = (): never => refuse(`${/^[^}\n]{0,60}\}?/.exec(source.slice(outermost))![0]} is not a variable that Flux can read.`);

  function take(token: RegExp): string | undefined {
    token.lastIndex = at;
    const text = token.exec(source)?.[0];
    at += text?.length ?? 0;
    return text;
  }

  function operand(token: RegExp, depth: number): Part {
    if (source.startsWith("${", at)) return expansion(depth + 1);
    const text = take(token) ?? malformed();
    return token === tokens.pattern || token === tokens.replacement ? text.replace(/\$(\$)|\\([\\/])/g, "$1$2") : text;
  }

  function operandsOf(operator: string, depth: number): Part[] {
    const operands: Part[] = [];
    if (operator === "default") {
      while (source[at] !== "}") operands.push(operand(tokens.word, depth));
    } else if (operator === ":") {
      operands.push(operand(tokens.offset, depth));
      if (take(/:+/y)) operands.push(operand(tokens.word, depth));
    } else if (operator.startsWith("/")) {
      operands.push(operand(tokens.pattern, depth));
      if (!take(/\/+/y)) malformed();
      if (source[at] !== "}") operands.push(operand(tokens.replacement, depth));
    } else if (/^[#%]/.test(operator)) {
      operands.push(operand(tokens.word, depth));
    }
    return operands;
  }

  function expansion(depth: number): Expansion {
    if (depth > maxNesting) refuse(`Variables are nested more than ${maxNesting} deep, which is the most that Slipway reads.`);
    const start = at;
    if (depth === 0) outermost = start;
    const isLength = take(/\$\{#?/y) === "${#";
    const name = take(tokens.name) ?? malformed();
    const operator = isLength ? "length" : (take(tokens.operator) ?? "").replace(/^(=|:.)$/, "default");
    const operands = operandsOf(operator, depth);
    if (!take(/\}/y)) malformed();
    return { name, operator, operands, source: source.slice(start, at) };
  }

  const parts: Part[] = [];
  while (at < source.length) parts.push(take(tokens.text)?.replace(/\$\$/g, "$") ?? expansion(0));
  return parts;
}

const reversed = (text: string): string => [...text].reverse().join("");
const upperCase = (text: string): string =>
  text.replace(/./gsu, (each) => ([...each.toUpperCase()].length > 1 ? each : each.toUpperCase()));

function withoutPrefix(value: string, pattern: string, which: "shortest" | "longest"): string {
  const lengths = compileGlob(pattern)?.matchingLengths(value) ?? [];
  return value.slice(which === "longest" ? lengths.at(-1) : lengths.find((length) => length > 0));
}

function substring(value: string, operands: string[]): string {
  if (!operands.every((each) => /^[-+]?\d{1,18}$/.test(each))) return value;
  const [offset, length = Infinity] = operands.map(Number) as [number, number?];
  const bytes = utf8(value);
  const start = offset < 0 ? Math.max(bytes.length + offset, 0) : offset;
  if (length < 0 && start + length < bytes.length) refuse("Flux cannot take a part of a variable with a negative length.");
  return fromUtf8(bytes.subarray(start, start + length));
}

function checkLength(length: number): void {
  if (length > maxLength) refuse("The result is larger than 4 MiB, and Kubernetes takes 3 MiB at most.");
}

function apply(operator: string, value: string, operands: string[]): string {
  const [pattern = "", replacement] = operands;
  switch (operator) {
    case "length":
      return String(utf8(value).length);
    case ",":
      return value.replace(/^./su, lowerCase);
    case ",,":
      return lowerCase(value);
    case "^":
      return value.replace(/^./su, upperCase);
    case "^^":
      return upperCase(value);
    case "#":
    case "##":
      return withoutPrefix(value, pattern, operator === "#" ? "shortest" : "longest");
    case "%":
    case "%%":
      // Flux reverses the pattern too, so a class such as [0-9] never works here.
      return reversed(withoutPrefix(reversed(value), reversed(pattern), operator === "%" ? "shortest" : "longest"));
    case ":":
      return substring(value, operands);
    case "/":
      return value.replace(pattern, () => replacement ?? "");
    case "//":
      checkLength((value.split(pattern).length - 1) * (replacement?.length ?? 0));
      return value.replaceAll(pattern, () => replacement ?? "");
    case "/#":
      return replacement !== undefined && value.startsWith(pattern) ? replacement + value.slice(pattern.length) : value;
    case "/%":
      return replacement !== undefined && value.endsWith(pattern) ? value.slice(0, value.length - pattern.length) + replacement : value;
    default:
      return value || operands.join("");
  }
}

/** Gives a variable's value, or undefined when that cannot be known. */
export type LookUp = (expansion: Expansion) => string | undefined;

/** Undefined when it depends on a value that is not known. */
export function evaluatePart(part: Part, lookUp: LookUp): string | undefined {
  if (typeof part === "string") return part;
  const value = lookUp(part);
  if (value === undefined || (value && part.operator === "default")) return value;
  const operands = part.operands.map((operand) => evaluatePart(operand, lookUp));
  if (!operands.every((operand) => operand !== undefined)) return undefined;
  checkLength(operands.reduce((sum, operand) => sum + operand.length, 0));
  return apply(part.operator, value, operands);
}

/** What is not known stays as written. */
export function evaluateParts(parts: Part[], lookUp: LookUp): { text: string; isComplete: boolean } {
  const result = { text: "", isComplete: true };
  for (const part of parts) {
    const text = evaluatePart(part, lookUp);
    result.text += text ?? (part as Expansion).source;
    result.isComplete &&= text !== undefined;
    checkLength(result.text.length);
  }
  return result;
}
