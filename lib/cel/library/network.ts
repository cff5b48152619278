// URLs, IP addresses and CIDR ranges.
import { spendOnText } from "../cost";
import { succeeds } from "../formats";
import { parseAddress } from "../go/ip";
import { quote } from "../go/print";
import { cut, escapedPath, parseRequestUri, parseUrl, unescape, type Url } from "../go/url";
import { BuiltMap, CelList, Scalar, fail, orFail, attempt, noSuchOverload } from "../values";
import type { Library } from "./overloads";

class CelUrl extends Scalar<string> {
  readonly type = "kubernetes.URL";

  constructor(
    text: string,
    readonly parts: Url,
  ) {
    // Two URLs are equal when Go prints them alike.
    const escaped = text.replace(parts.rawPath, () => escapedPath(parts));
    super(escaped.replace(/^[^:/]+:/, (scheme) => scheme.toLowerCase()).replace(/#$/, ""));
  }
}

function toUrl(text: string): CelUrl {
  spendOnText(text.length);
  const parts = orFail(
    () => (parseRequestUri(text), parseUrl(text)),
    (problem) => `URL parse error during conversion from string: ${problem}`,
  );
  return new CelUrl(text, parts);
}

/** Pairs that cannot be decoded are dropped. */
function queryOf({ parts }: CelUrl): BuiltMap {
  spendOnText(parts.rawQuery.length);
  const query = new BuiltMap();
  for (const pair of parts.rawQuery.replaceAll("+", " ").split("&")) {
    if (!pair || pair.includes(";") || !succeeds(unescape)(pair)) continue;
    const [key, value] = cut(pair, "=").map((part) => unescape(part ?? "")) as [string, string];
    if (!query.find(key)) query.set(key, new CelList([]));
    (query.find(key) as CelList).slots.push(value);
  }
  return query;
}

/** An address is kept as a string of 32 or 128 binary digits, so a CIDR range contains it when the range's digits start that string. */
class Ip extends Scalar<string> {
  readonly type = "net.IP";
}

class Cidr extends Scalar<string> {
  readonly type = "net.CIDR";

  constructor(
    readonly bits: string,
    readonly length: number,
  ) {
    super(`${bits}/${length}`);
  }
}

const bitsOf = (bytes: number[]): string => bytes.map((byte) => byte.toString(2).padStart(8, "0")).join("");
const isMapped = (bits: string): boolean => /^0{80}1{16}/.test(bits);

function printIp(bits: string): string {
  if (bits.length === 32)
    return bits
      .match(/.{8}/g)!
      .map((byte) => parseInt(byte, 2))
      .join(".");
  const text = bits
    .match(/.{16}/g)!
    .map((group) => parseInt(group, 2).toString(16))
    .join(":");
  const [longest] = [...text.matchAll(/\b0(:0)+\b/g)].sort((left, right) => right[0].length - left[0].length);
  if (!longest) return text;
  return `${text.slice(0, Math.max(longest.index - 1, 0))}::${text.slice(longest.index + longest[0].length + 1)}`;
}

function toIp(text: string): Ip {
  const { bytes, zone } = orFail(
    () => parseAddress(text),
    (problem) => `IP Address ${quote(text)} parse error during conversion from string: ${problem}`,
  );
  if (zone) fail(`IP address ${quote(text)} with zone value is not allowed`);
  return isMapped(bitsOf(bytes)) ? fail(`IPv4-mapped IPv6 address ${quote(text)} is not allowed`) : new Ip(bitsOf(bytes));
}

function parsePrefix(text: string): Cidr {
  const slash = text.lastIndexOf("/");
  if (slash < 0) throw new Error("no '/'");
  const [{ bytes, zone }, length] = [parseAddress(text.slice(0, slash)), text.slice(slash + 1)];
  if (zone) throw new Error("IPv6 zones cannot be present in a prefix");
  if (!/^(0|[1-9]\d{0,17})$/.test(length)) throw new Error(`bad bits after slash: ${quote(length)}`);
  if (Number(length) > bytes.length * 8) throw new Error("prefix length out of range");
  return new Cidr(bitsOf(bytes), Number(length));
}

const cidrProblem = "network address parse error during conversion from string: ";

/** The server wraps the error twice, in the same words. */
function toCidr(text: string): Cidr {
  const cidr = orFail(
    () => parsePrefix(text),
    (problem) => `${cidrProblem}${cidrProblem}netip.ParsePrefix(${quote(text)}): ${problem}`,
  );
  return isMapped(cidr.bits) ? fail(`${cidrProblem}IPv4-mapped IPv6 address ${quote(text)} is not allowed`) : cidr;
}

const covers = ({ bits, length }: Cidr, other: string): boolean => other.length === bits.length && other.startsWith(bits.slice(0, length));
const containsCidr = (outer: Cidr, inner: Cidr): boolean => outer.length <= inner.length && covers(outer, inner.bits);

function kind(v4: RegExp, v6: RegExp): (ip: Ip) => boolean {
  return ({ value }) => (value.length === 32 ? v4 : v6).test(value);
}

const isUnspecified = kind(/^0+$/, /^0+$/);
const isLoopback = kind(/^01111111/, /^0+1$/);
const isLinkLocalUnicast = kind(/^1010100111111110/, /^1111111010/);
const isMulticastOrBroadcast = kind(/^1110|^1+$/, /^1{8}/);

export const network: Library = {
  "url(string)": toUrl,
  "isURL(string)": (text: string) => (spendOnText(text.length), succeeds(parseRequestUri)(text)),
  "kubernetes.URL getScheme()": ({ parts }: CelUrl) => parts.scheme,
  "kubernetes.URL getHost()": ({ parts }: CelUrl) => parts.host,
  "kubernetes.URL getHostname()": ({ parts }: CelUrl) => parts.host.replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1"),
  "kubernetes.URL getPort()": ({ parts }: CelUrl) => /:(\d*)$/.exec(parts.host)?.[1] ?? "",
  "kubernetes.URL getEscapedPath()": ({ parts }: CelUrl) => (spendOnText(parts.rawPath.length), escapedPath(parts)),
  "kubernetes.URL getQuery()": queryOf,

  "ip(string)": toIp,
  "isIP(string)": succeeds(toIp),
  "ip.isCanonical(string)": (text: string) => printIp(toIp(text).value) === text,
  "string(net.IP)": ({ value }: Ip) => printIp(value),
  "net.IP family()": ({ value }: Ip) => (value.length === 32 ? 4n : 6n),
  "net.IP isUnspecified()": isUnspecified,
  "net.IP isLoopback()": isLoopback,
  "net.IP isLinkLocalMulticast()": kind(/^1110{21}/, /^1{8}.{4}0010/),
  "net.IP isLinkLocalUnicast()": isLinkLocalUnicast,
  "net.IP isGlobalUnicast()": (ip: Ip) => ![isUnspecified, isLoopback, isLinkLocalUnicast, isMulticastOrBroadcast].some((is) => is(ip)),

  "cidr(string)": toCidr,
  "isCIDR(string)": succeeds(toCidr),
  "string(net.CIDR)": ({ bits, length }: Cidr) => `${printIp(bits)}/${length}`,
  "net.CIDR ip()": ({ bits }: Cidr) => new Ip(bits),
  "net.CIDR prefixLength()": ({ length }: Cidr) => BigInt(length),
  "net.CIDR masked()": ({ bits, length }: Cidr) => new Cidr(bits.slice(0, length).padEnd(bits.length, "0"), length),
  "net.CIDR containsIP(net.IP)": (cidr: Cidr, { value }: Ip) => covers(cidr, value),
  "net.CIDR containsIP(string)": (cidr: Cidr, text: string) => {
    const ip = attempt(toIp, text);
    return ip instanceof Ip ? covers(cidr, ip.value) : noSuchOverload();
  },
  "net.CIDR containsCIDR(net.CIDR)": containsCidr,
  "net.CIDR containsCIDR(string)": (cidr: Cidr, text: string) => containsCidr(cidr, toCidr(text)),
};
