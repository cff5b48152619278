// Go's path.Match. Unlike picomatch, it has no braces, no `**` and no rule for dots, and it never backtracks.

export interface Glob {
  /** What every match starts with. */
  prefix: string;
  matches(text: string): boolean;
  /** The lengths of the text's prefixes that match, shortest first. */
  matchingLengths(text: string): number[];
}

type Step = "*" | ((character: string) => boolean);

const member = String.raw`(\\.|[^\\\]-])`;
const range = new RegExp(`${member}(?:-${member})?`, "gs");
const token = new RegExp(String.raw`\*+|\[(\^?)((?:${range.source})+)\]|\\.|[^\\[]`, "gsy");

function classStep(members: string, isNegated: boolean): Step {
  const ranges = [...members.matchAll(range)].map(([, low, high = low]) => [low!.at(-1)!, high!.at(-1)!] as const);
  return (character) => ranges.some(([low, high]) => low <= character && character <= high) !== isNegated;
}

/** Undefined for a malformed pattern. `*` and `?` do not match the separator, if one is given. */
export function compileGlob(pattern: string, separator?: string): Glob | undefined {
  const tokens = [...pattern.matchAll(token)];
  if (tokens.map(([text]) => text).join("") !== pattern) return undefined;
  const steps = tokens.map(([text, negation, members]): Step => {
    if (text.startsWith("*")) return "*";
    if (members) return classStep(members, negation === "^");
    const literal = text.at(-1);
    return text === "?" ? (character) => character !== separator : (character) => character === literal;
  });
  const matchingLengths = (text: string): number[] => {
    let reached = [0];
    for (const step of steps) {
      const next: number[] = [];
      for (let at of reached) {
        if (step !== "*") {
          if (at < text.length && step(text[at]!)) next.push(at + 1);
        } else if (at > (next.at(-1) ?? -1)) {
          next.push(at);
          while (at < text.length && text[at] !== separator) next.push(++at);
        }
      }
      if (next.length === 0) return next;
      reached = next;
    }
    return reached;
  };
  return { prefix: /^[^*?[\\]*/.exec(pattern)![0], matches: (text) => matchingLengths(text).at(-1) === text.length, matchingLengths };
}
