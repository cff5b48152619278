// Parses IP addresses as Go's netip package does, and throws errors in Go's wording.
import { quote } from "./print";

export interface Address {
  /** There are 4 for IPv4 and 16 for IPv6. */
  bytes: number[];
  zone?: string;
}

function refusal(input: string, problem: string, at?: string): Error {
  return new Error(`ParseAddr(${quote(input)}): ${problem}${at ? ` (at ${quote(at)})` : ""}`);
}

function parseV4(input: string, text: string): number[] {
  const bytes = [0];
  let digits = 0;
  for (let index = 0; index < text.length; index++) {
    const character = text[index]!;
    if (character === ".") {
      if (digits === 0 || index === text.length - 1) throw refusal(input, "IPv4 field must have at least one digit", text.slice(index));
      if (bytes.push(0) > 4) throw refusal(input, "IPv4 address too long");
      digits = 0;
    } else if (character >= "0" && character <= "9") {
      if (digits++ === 1 && bytes.at(-1) === 0) throw refusal(input, "IPv4 field has octet with leading zero");
      bytes.push(bytes.pop()! * 10 + Number(character));
      if (bytes.at(-1)! > 255) throw refusal(input, "IPv4 field has value >255");
    } else throw refusal(input, "unexpected character", text.slice(index));
  }
  if (bytes.length < 4) throw refusal(input, "IPv4 address too short");
  return bytes;
}

function parseV6(input: string): Address {
  const percent = input.indexOf("%");
  const zone = percent < 0 ? undefined : input.slice(percent + 1);
  if (zone === "") throw refusal(input, "zone must be a non-empty string");
  let rest = percent < 0 ? input : input.slice(0, percent);
  let gap = rest.startsWith("::") ? 0 : -1;
  if (gap === 0) rest = rest.slice(2);
  const bytes: number[] = [];
  while (bytes.length < 16 && (rest || gap < 0)) {
    const group = /^[\da-f]*/i.exec(rest)![0];
    if (group.length > 4) throw refusal(input, "each group must have 4 or less digits", rest);
    if (!group) throw refusal(input, "each colon-separated field must have at least one digit", rest);
    if (rest[group.length] === ".") {
      if (gap < 0 && bytes.length !== 12)
        throw refusal(input, "embedded IPv4 address must replace the final 2 fields of the address", rest);
      if (bytes.length > 12) throw refusal(input, "too many hex fields to fit an embedded IPv4 at the end of the address", rest);
      bytes.push(...parseV4(input, rest));
      rest = "";
      break;
    }
    bytes.push(parseInt(group, 16) >> 8, parseInt(group, 16) & 255);
    rest = rest.slice(group.length);
    if (!rest) break;
    if (rest[0] !== ":") throw refusal(input, "unexpected character, want colon", rest);
    if (rest.length === 1) throw refusal(input, "colon must be followed by more characters", rest);
    rest = rest.slice(1);
    if (rest[0] !== ":") continue;
    if (gap >= 0) throw refusal(input, "multiple :: in address", rest);
    [gap, rest] = [bytes.length, rest.slice(1)];
  }
  if (rest) throw refusal(input, "trailing garbage after address", rest);
  if (bytes.length < 16 && gap < 0) throw refusal(input, "address string too short");
  if (bytes.length === 16 && gap >= 0) throw refusal(input, "the :: must expand to at least one field of zeros");
  return { bytes: bytes.toSpliced(gap, 0, ...Array<number>(16 - bytes.length).fill(0)), zone };
}

export function parseAddress(text: string): Address {
  const sign = /[.:%]/.exec(text)?.[0];
  if (sign === ".") return { bytes: parseV4(text, text) };
  if (sign === ":") return parseV6(text);
  throw refusal(text, sign ? "missing IPv6 address" : "unable to parse IP");
}
