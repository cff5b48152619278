// Parses URLs as Go's net/url does, which differs widely from a browser, and throws errors in Go's wording.
import { parseAddress } from "./ip";
import { fromUtf8, quote, utf8 } from "./print";

export interface Url {
  scheme: string;
  /** This includes the port. */
  host: string;
  rawPath: string;
  rawQuery: string;
}

export function cut(text: string, separator: string): [string, string | undefined] {
  const index = text.indexOf(separator);
  return index < 0 ? [text, undefined] : [text.slice(0, index), text.slice(index + separator.length)];
}

/** Go shows three bytes, even if that cuts a character in two. */
function badEscape(text: string): Error {
  return new Error(`invalid URL escape ${quote(fromUtf8(utf8(text).subarray(0, 3)))}`);
}

function checkEscapes(text: string): void {
  const bad = /%(?![\da-f]{2})[^]{0,2}/i.exec(text);
  if (bad) throw badEscape(bad[0]);
}

export function unescape(text: string): string {
  checkEscapes(text);
  return text.replace(/(?:%..)+/g, (run) => fromUtf8(Uint8Array.from(run.slice(1).split("%"), (hex) => parseInt(hex, 16))));
}

const hostCharacter = /[\w!$&'()*+,;=:[\]<>"\-.~%]/;
const mayEscape = {
  host: (byte: string): boolean => byte === "%" || byte >= "\x80",
  zone: (byte: string): boolean => byte === " " || hostCharacter.test(byte),
};

function unescapeHost(text: string, part: keyof typeof mayEscape = "host"): string {
  for (const [found, hex] of text.matchAll(/%(?:([\da-f]{2})|[^]{0,2})|[^\w\x80-\uffff]/gi)) {
    if (found[0] === "%" && !(hex && mayEscape[part](String.fromCharCode(parseInt(hex, 16))))) throw badEscape(found);
    if (!hostCharacter.test(found)) throw new Error(`invalid character ${quote(found)} in host name`);
  }
  return unescape(text);
}

function checkPort(port: string): void {
  if (!/^(:\d*)?$/.test(port)) throw new Error(`invalid port ${quote(port)} after host`);
}

function parseHost(host: string): string {
  const [open, close] = [host.lastIndexOf("["), host.lastIndexOf("]")];
  if (open < 0) {
    if (host.includes(":")) checkPort(host.slice(host.lastIndexOf(":")));
    return unescapeHost(host);
  }
  if (close < 0) throw new Error("missing ']' in host");
  checkPort(host.slice(close + 1));
  const [address, zone] = cut(host.slice(open + 1, close), "%25");
  const literal = unescapeHost(address) + (zone === undefined ? "" : `%${unescapeHost(zone, "zone")}`);
  let size: number;
  try {
    size = parseAddress(literal).bytes.length;
  } catch (error) {
    throw new Error(`invalid host: ${(error as Error).message}`);
  }
  if (size === 4) throw new Error("invalid IP-literal");
  return `[${literal}]${host.slice(close + 1)}`;
}

function parseAuthority(authority: string): string {
  const at = authority.lastIndexOf("@");
  const host = parseHost(authority.slice(at + 1));
  const user = authority.slice(0, Math.max(at, 0));
  if (/[^\w\-.:~!$&'()*+,;=%@]/.test(user)) throw new Error("net/url: invalid userinfo");
  for (const part of cut(user, ":")) checkEscapes(part ?? "");
  return host;
}

function split(text: string, asRequest: boolean): Url {
  if (/[^ -~\x80-\uffff]/.test(text)) throw new Error("net/url: invalid control character in URL");
  if (!text) throw new Error("empty url");
  if (text === "*") return { scheme: "", host: "", rawPath: "*", rawQuery: "" };
  if (text.startsWith(":")) throw new Error("missing protocol scheme");
  const scheme = /^[a-z][a-z\d+.-]*(?=:)/i.exec(text)?.[0].toLowerCase() ?? "";
  const [rest, rawQuery = ""] = cut(text.slice(scheme ? scheme.length + 1 : 0), "?");
  if (!rest.startsWith("/") && scheme) return { scheme, host: "", rawPath: "", rawQuery };
  if (!rest.startsWith("/") && asRequest) throw new Error("invalid URI for request");
  const hasAuthority = rest.startsWith("//") && (scheme || (!asRequest && !rest.startsWith("///")));
  const [authority] = cut(rest.slice(2), "/");
  const host = hasAuthority ? parseAuthority(authority) : "";
  const rawPath = hasAuthority ? rest.slice(2 + authority.length) : rest;
  checkEscapes(rawPath);
  return { scheme, host, rawPath, rawQuery };
}

function parsing<Result>(text: string, parse: () => Result): Result {
  try {
    return parse();
  } catch (error) {
    throw new Error(`parse ${quote(text)}: ${(error as Error).message}`);
  }
}

/** An absolute URL or an absolute path. A `#` is not special here. */
export function parseRequestUri(text: string): Url {
  return parsing(text, () => split(text, true));
}

export function parseUrl(text: string): Url {
  const [main, fragment = ""] = cut(text, "#");
  const url = parsing(main, () => split(main, false));
  parsing(text, () => checkEscapes(fragment));
  return url;
}

export function escapedPath({ rawPath }: Url): string {
  if (!/[^\w\-.~!$&'()*+,;=:@[\]%/]/.test(rawPath)) return rawPath;
  const escape = (byte: number): string => `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  return unescape(rawPath).replace(/[^\w\-.~$&+,/:;=@]+/g, (run) => Array.from(utf8(run), escape).join(""));
}
