// This stays because RE2 is 46 kB gzipped. Loading it for the Microservice form would take that page from 268 to 314 kB of JavaScript,
// which is 2.3 times a bare page's 137 kB. The target in test/bench/form.bench.ts is 2.2.
// Most patterns in CRDs are simple enough to run as a JavaScript RegExp, and this file decides which.

/** A pattern may give a backtracking engine at most this many ways to match at each position in the text. */
const maxWays = 256;

const punctuation = String.raw`\\[!-/:-@[-\x60{-~]`;
const member = String.raw`(?:${punctuation}|[ -,.-Z^-~])`;
const characterClass = String.raw`\[\^?-?(?:\\[dw]|${member}(?:-${member})?)+-?\]`;
const atom = String.raw`${characterClass}|\\[dw]|${punctuation}|[ -#%-',-/0->@-Z_-z~]`;
const repeat = String.raw`[*+?]|\{(?:0|[1-9]\d{0,2})(?:,(?:0|[1-9]\d{0,2})?)?\}`;
const token = new RegExp(String.raw`(${atom})(${repeat})?|\((?:\?:)?|\)\??|[|^$]`, "gy");

function waysOf(repetition: string): number {
  if (repetition === "?") return 2;
  const [least, most = least] = repetition.slice(1, -1).split(",");
  return most ? Number(most) - Number(least) + 1 : Infinity;
}

function translate(source: string): string {
  // Without flags, RE2's dot stops only at a line feed.
  if (source === ".") return "[^\\n]";
  return source.replace(/\\([^dw])/g, (_, character: string) => `\\x${character.charCodeAt(0).toString(16)}`);
}

/**
 * The pattern as a RegExp source for the `u` flag, if it means the same there and matches in linear time.
 * Only single characters may repeat, and only one thing may scan the text: one unbounded repeat, or the search for a start.
 */
export function nativeSourceOf(pattern: string): string | undefined {
  let [source, read, depth, ways, scans] = ["", 0, 0, 1, 0];
  let anchored = pattern.startsWith("^");
  for (const [text, character, repetition] of pattern.length > 500 ? [] : pattern.matchAll(token)) {
    read += text.length;
    source += character ? translate(character) + (repetition ?? "") : text;
    const choices = repetition ? waysOf(repetition) : text === "|" || text === ")?" ? 2 : 1;
    if (choices === Infinity) scans++;
    else ways *= choices;
    if (text[0] === "(") depth++;
    if (text[0] === ")") depth--;
    if (text === "|" && depth === 0) anchored = false;
  }
  if (read < pattern.length || ways > maxWays || scans + Number(!anchored) > 1) return undefined;
  try {
    new RegExp(source, "u");
    return source;
  } catch {
    return undefined;
  }
}
