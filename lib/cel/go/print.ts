// Prints and compares values as Go does, because the API server's messages contain values that Go printed.

const shortEscapes: Record<string, string> = {
  "\x07": "\\a",
  "\b": "\\b",
  "\f": "\\f",
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
  "\v": "\\v",
  '"': '\\"',
  "\\": "\\\\",
};

/**
 * A Go string may hold a byte that is not UTF-8.
 * Such a byte is kept as a lone surrogate from this offset, which decoded JSON never has.
 */
const invalidByteOffset = 0xdc00;
const invalidByte = /[\udc80-\udcff]/u;

export function escapeCharacter(character: string): string {
  const code = character.codePointAt(0)!;
  if (invalidByte.test(character)) return `\\x${(code - invalidByteOffset).toString(16)}`;
  const [letter, digits] = code < 0x80 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
  return shortEscapes[character] ?? `\\${letter}${code.toString(16).padStart(digits, "0")}`;
}

/** The verb `%q`. */
export function quote(text: string): string {
  return `"${text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, escapeCharacter)}"`;
}

/** The verbs `%v` and `%g` on a float. Numbers from a million up get an exponent, which has at least two digits. */
export function printFloat(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf";
  if (value === 0) return Object.is(value, -0) ? "-0" : "0";
  const size = Math.abs(value);
  return size >= 1e-4 && size < 1e6 ? String(value) : value.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
}

/** Whether the server decodes this number as an int64. JSON writes 1.0 as 1, so the value alone decides. */
export function isInt64(value: unknown): boolean {
  return Number.isInteger(value) && Math.abs(value as number) < 2 ** 63;
}

/** The verb `%T` on decoded JSON. */
export function goTypeOf(value: unknown): string {
  if (typeof value === "number") return isInt64(value) ? "int64" : "float64";
  if (typeof value !== "object") return typeof value === "boolean" ? "bool" : "string";
  return value === null ? "<nil>" : Array.isArray(value) ? "[]interface {}" : "map[string]interface {}";
}

/** Go orders strings by their UTF-8 bytes, which differs from UTF-16 order beyond the basic plane. */
export function compareText(left: string, right: string): number {
  let index = 0;
  while (index < left.length && left.charCodeAt(index) === right.charCodeAt(index)) index++;
  return Math.sign((left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1));
}

export function escapeHtmlInJson(json: string): string {
  return json.replace(/[<>&\u2028\u2029]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** `json.Marshal`. It sorts keys, so equal values always give the same text. */
export function printJson(value: unknown): string {
  if (typeof value !== "object" || value === null) return escapeHtmlInJson(JSON.stringify(value));
  if (Array.isArray(value)) return `[${value.map(printJson).join(",")}]`;
  const entries = Object.entries(value).sort(([left], [right]) => compareText(left, right));
  return `{${entries.map(([key, member]) => `${printJson(key)}:${printJson(member)}`).join(",")}}`;
}

/** The verb `%v` on decoded JSON. */
export function printValue(value: unknown): string {
  if (typeof value === "number" && !isInt64(value)) return printFloat(value);
  if (typeof value !== "object") return String(value);
  if (value === null) return "<nil>";
  if (Array.isArray(value)) return `[${value.map(printValue).join(" ")}]`;
  const entries = Object.entries(value).sort(([left], [right]) => compareText(left, right));
  return `map[${entries.map(([key, member]) => `${key}:${printValue(member)}`).join(" ")}]`;
}

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** `[]byte(text)`. */
export function utf8(text: string): Uint8Array {
  if (!invalidByte.test(text)) return encoder.encode(text);
  const bytesOf = (sign: string): number[] =>
    invalidByte.test(sign) ? [sign.charCodeAt(0) - invalidByteOffset] : [...encoder.encode(sign)];
  return Uint8Array.from([...text].flatMap(bytesOf));
}

/** `string(bytes)`, which loses nothing. */
export function fromUtf8(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length;) {
    const first = bytes[at]!;
    const sequence = bytes.subarray(at, at + (first < 0xc0 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4));
    const character = decoder.decode(sequence);
    const isValid = !character.includes("\ufffd") || sequence.join() === "239,191,189";
    text += isValid ? character : String.fromCharCode(invalidByteOffset + first);
    at += isValid ? sequence.length : 1;
  }
  return text;
}

/** Go's JSON decoder replaces half of a surrogate pair with U+FFFD, and its encoder does the same to a byte that is not UTF-8. */
export function wellFormed(text: string): string {
  return /[\ud800-\udfff]/.test(text) ? text.replace(/\p{Surrogate}/gu, "\ufffd") : text;
}

/** `strings.ToLower`, which maps each character to exactly one. JavaScript's turns U+0130 into two. */
export function lowerCase(text: string): string {
  return text.replaceAll("\u0130", "i").toLowerCase();
}

/** Whether `len(text)`, which counts bytes, is above the limit. */
export function exceedsBytes(text: string, limit: number): boolean {
  return text.length > limit || (text.length * 3 > limit && utf8(text).length > limit);
}

export function countCodePoints(text: string): number {
  return text.length - (text.match(/[\ud800-\udbff][\udc00-\udfff]/g)?.length ?? 0);
}

const space = /[\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]/;

/** `strings.TrimSpace`: unlike JavaScript's, it trims U+0085 and keeps U+FEFF. */
export function trimSpace(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && space.test(text[start]!)) start++;
  while (end > start && space.test(text[end - 1]!)) end--;
  return text.slice(start, end);
}
