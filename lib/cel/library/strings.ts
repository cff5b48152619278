// Positions in a string count code points.
import { spend, spendOnText } from "../cost";
import { escapeCharacter, trimSpace } from "../go/print";
import type { Regexes } from "../regex";
import { CelList, fail, orFail, typeOf, noSuchOverload } from "../values";
import type { Library } from "./overloads";

function charactersOf(text: string): string[] {
  spendOnText(text.length);
  return [...text];
}

function position(index: bigint, length: number): number {
  return index < 0n || index > length ? fail(`index out of range: ${index}`) : Number(index);
}

function substring(text: string, from: bigint, to?: bigint): string {
  const characters = charactersOf(text);
  if (to !== undefined && from > to) fail(`invalid substring range. start: ${from}, end: ${to}`);
  return characters.slice(position(from, characters.length), to === undefined ? undefined : position(to, characters.length)).join("");
}

function search(method: "indexOf" | "lastIndexOf"): (text: string, wanted: string, from?: bigint) => bigint {
  return (text, wanted, from) => {
    const characters = charactersOf(text);
    if (!wanted) return from ?? BigInt(method === "indexOf" ? 0 : characters.length);
    if (from !== undefined && from < 0n) fail(`index out of range: ${from}`);
    if (from !== undefined && from >= characters.length) return -1n;
    const found = text[method](wanted, from === undefined ? undefined : characters.slice(0, Number(from)).join("").length);
    return BigInt(found < 0 ? -1 : [...text.slice(0, found)].length);
  };
}

/** Keeps at most `limit` pieces, of which the last holds the rest of the text. A negative limit means no limit. */
function limited(pieces: string[], separator: string, limit: bigint): string[] {
  if (limit < 0n || limit >= pieces.length) return pieces;
  return limit === 0n ? [] : [...pieces.slice(0, Number(limit) - 1), pieces.slice(Number(limit) - 1).join(separator)];
}

function split(text: string, separator: string, limit = -1n): CelList {
  spendOnText(text.length * 2);
  return new CelList(limited(separator ? text.split(separator) : [...text], separator, limit));
}

/** The cost is charged before the string is built, so that no rule can fill the memory. */
function joined(pieces: string[], separator: string): string {
  spendOnText(pieces.reduce((length, piece) => length + piece.length + separator.length + 1, 0));
  return pieces.join(separator);
}

function replace(text: string, old: string, replacement: string, limit = -1n): string {
  spendOnText(text.length);
  const pieces = old ? text.split(old) : ["", ...text, ""];
  return joined(limited(pieces, old, limit < 0n ? limit : limit + 1n), replacement);
}

function join(list: CelList, separator = ""): string {
  const pieces = list.items.map((item, index) => {
    if (typeof item === "string") return item;
    return index === 0 ? noSuchOverload(`join(list${separator ? ", string" : ""})`) : fail(`join: invalid input: ${typeOf(item)}`);
  });
  return joined(pieces, separator);
}

function reading<Result>(transform: (text: string, other: string) => Result): (text: string, other: string) => Result {
  return (text, other) => (spendOnText(text.length), transform(text, other));
}

export const strings: Library = {
  "string contains(string)": reading((text, part) => text.includes(part)),
  "string startsWith(string)": (text: string, part: string) => (spendOnText(part.length), text.startsWith(part)),
  "string endsWith(string)": (text: string, part: string) => (spendOnText(part.length), text.endsWith(part)),
  "string charAt(int)": (text: string, index: bigint) => {
    const characters = charactersOf(text);
    return characters[position(index, characters.length)] ?? "";
  },
  "string indexOf(string)": search("indexOf"),
  "string indexOf(string, int)": search("indexOf"),
  "string lastIndexOf(string)": search("lastIndexOf"),
  "string lastIndexOf(string, int)": search("lastIndexOf"),
  "string lowerAscii()": reading((text) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase())),
  "string upperAscii()": reading((text) => text.replace(/[a-z]+/g, (run) => run.toUpperCase())),
  "string replace(string, string)": replace,
  "string replace(string, string, int)": replace,
  "string split(string)": split,
  "string split(string, int)": split,
  "string substring(int)": substring,
  "string substring(int, int)": substring,
  "string trim()": reading(trimSpace),
  "list join()": join,
  "list join(string)": join,
  "strings.quote(string)": reading(
    (text) => `"${[...text].map((sign) => ('\x07\b\f\n\r\t\v"\\'.includes(sign) ? escapeCharacter(sign) : sign)).join("")}"`,
  ),
};

export function regexFunctions({ tester, compile }: Regexes): Library {
  const pay = (text: string, pattern: string): void => spend(Math.ceil((text.length + 1) / 10) * Math.ceil(pattern.length / 4));
  const matches = (text: string, pattern: string): boolean => (pay(text, pattern), orFail(() => tester(pattern))(text));
  const findAll = (text: string, pattern: string, limit = -1n): string[] => {
    pay(text, pattern);
    return orFail(
      () => compile(pattern),
      (problem) => `Illegal regex: ${problem}`,
    ).findAll(text, Number(limit));
  };
  return {
    "matches(string, string)": matches,
    "string matches(string)": matches,
    "string find(string)": (text: string, pattern: string) => findAll(text, pattern, 1n)[0] ?? "",
    "string findAll(string)": (text: string, pattern: string) => new CelList(findAll(text, pattern)),
    "string findAll(string, int)": (text: string, pattern: string, limit: bigint) => new CelList(findAll(text, pattern, limit)),
  };
}
