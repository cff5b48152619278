// The string formats that the API server checks, with the same leniency. It ignores all other formats, including `int32` and `float`.
import { parseAddress } from "./go/ip";
import { exceedsBytes } from "./go/print";
import { parseDate, parseDurationField } from "./go/time";
import { cut, parseRequestUri } from "./go/url";

export interface Format {
  accepts(text: string): boolean;
  /** Completes "Must be …". */
  description: string;
}

export function succeeds(parse: (text: string) => unknown): (text: string) => boolean {
  return (text) => {
    try {
      parse(text);
      return true;
    } catch {
      return false;
    }
  };
}

const matches = (pattern: RegExp) => (text: string) => pattern.test(text);
const isDate = succeeds(parseDate);
const isAddress = (text: string): boolean => !text.includes("%") && succeeds(parseAddress)(text);

/** `ipv4` and `cidr` still use Go's old parser, which allows leading zeros. */
export const withoutLeadingZeros = (text: string): string => text.replace(/(^|[.:])0+(?=[\da-f])/gi, "$1");

function isCidr(text: string): boolean {
  const [address, bits = ""] = cut(text, "/");
  return isAddress(withoutLeadingZeros(address)) && /^\d+$/.test(bits) && Number(bits) <= (address.includes(":") ? 128 : 32);
}

/**
 * As in the API server, any character may start the fraction, any two digits are a valid offset, and text after a second "t" is
 * ignored.
 */
function isDateTime(text: string): boolean {
  const [date = "", time = ""] = text.toLowerCase().split("t");
  return isDate(date) && /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d([^\n]\d+)?(z|[+-]\d\d:\d\d)$/u.test(time);
}

/** A name without dots may have one hyphen, and only as its second character. */
function isHostname(text: string): boolean {
  const labels = text.split(".");
  if (exceedsBytes(text, 255) || labels.some((label) => exceedsBytes(label, 63))) return false;
  if (labels.length === 1) return /^[\d\p{S}\p{L}]-?[\d\p{S}\p{L}]*$/u.test(text);
  return /^\p{L}{2,}$/u.test(labels.pop()!) && labels.every((label) => /^(?!-)[-\d\p{S}\p{L}]+(?<!-)$/u.test(label));
}

const atomCharacter = String.raw`[\w!#$%&'*+/=?^\x60{|}~\x80-\uffff-]`;
const dotAtom = String.raw`${atomCharacter}+(?:\.${atomCharacter}+)*`;
const quotedCharacter = String.raw`(?:[\t !#-[\]-~\x80-\uffff]|\\[\t -~\x80-\uffff])`;
const addressSpec = String.raw`[ \t]*(?:${dotAtom}|"${quotedCharacter}+")@[ \t]*(?:${dotAtom}|\[(?<literal>[^[\]\\]*)\])`;
const phrase = String.raw`(?:${atomCharacter}|[. \t]|"${quotedCharacter}*")`;
const comments = String.raw`[ \t]*(?:\((?:[^()\\]|\\.|\([^()]*\))*\)[ \t]*)*`;
const mailboxes = [new RegExp(`^${addressSpec}${comments}$`), new RegExp(`^${phrase}*<${addressSpec}>${comments}$`)];
const mailGroup = new RegExp(`^${phrase}+:([^;]*);${comments}$`);

/** The API server parses RFC 5322, which also allows a display name, or a group with one member. */
function isEmail(text: string): boolean {
  const mailbox = mailGroup.exec(text)?.[1] ?? text;
  const found = mailboxes.map((pattern) => pattern.exec(mailbox)).find(Boolean);
  const literal = found?.groups?.literal;
  return Boolean(found) && (literal === undefined || isAddress(literal));
}

function weightedSum(digits: string, weigh: (digit: number, index: number) => number): number {
  return [...digits].reduce((sum, digit, index) => sum + weigh(digit === "X" ? 10 : Number(digit), index), 0);
}

function isIsbn10(text: string): boolean {
  const digits = text.replace(/[\t\n\f\r -]/g, "");
  return /^\d{9}[\dX]$/.test(digits) && weightedSum(digits, (digit, index) => digit * (index + 1)) % 11 === 0;
}

function isIsbn13(text: string): boolean {
  const digits = text.replace(/[\t\n\f\r -]/g, "");
  return /^\d{13}$/.test(digits) && weightedSum(digits, (digit, index) => digit * (index % 2 ? 3 : 1)) % 10 === 0;
}

function isCardNumber(text: string): boolean {
  const digits = text.replace(/\D/g, "");
  const issuers = /^(4\d{12}(\d{3})?|5[1-5]\d{14}|6(011|5\d\d)\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}|(2131|1800|35\d{3})\d{11})$/;
  const luhn = (digit: number, index: number): number => ((digits.length - index) % 2 ? digit : digit * 2 - (digit > 4 ? 9 : 0));
  return issuers.test(digits) && weightedSum(digits, luhn) % 10 === 0;
}

function isMac(text: string): boolean {
  const grouped = /^[\da-f]{2}([:-])[\da-f]{2}(\1[\da-f]{2})+$|^[\da-f]{4}(\.[\da-f]{4})+$/i.test(text);
  return grouped && [12, 16, 40].includes(text.replace(/[:.-]/g, "").length);
}

function uuid(version = "[\\da-f]", variant = "[\\da-f]"): (text: string) => boolean {
  return matches(new RegExp(`^[\\da-f]{8}-?[\\da-f]{4}-?${version}[\\da-f]{3}-?${variant}[\\da-f]{3}-?[\\da-f]{12}$`, "i"));
}

const channel = String.raw`[\t\n\f\r ]*(0|[1-9]\d?|1\d\d|2[0-4]\d|25[0-5])[\t\n\f\r ]*`;

const table: Record<string, [accepts: Format["accepts"], description: string]> = {
  bsonobjectid: [matches(/^[\da-f]{24}$/i), "24 hexadecimal digits"],
  byte: [(text) => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text), "base64 text on one line"],
  cidr: [isCidr, "an address range, such as 10.0.0.0/8"],
  creditcard: [isCardNumber, "a valid card number"],
  date: [isDate, "a date, such as 2025-01-31"],
  datetime: [isDateTime, "a date and time with a zone, such as 2025-01-31T09:30:00Z"],
  duration: [succeeds(parseDurationField), "a duration with a unit, such as 30s, 5m or 1h30m"],
  email: [isEmail, "an email address, such as team@example.com"],
  hexcolor: [matches(/^#?([\da-f]{3}){1,2}$/i), "a colour, such as #1a2b3c"],
  hostname: [isHostname, "a host name, such as api.example.com"],
  ipv4: [(text) => text.includes(".") && isAddress(withoutLeadingZeros(text)), "an IPv4 address, such as 10.0.0.1"],
  ipv6: [(text) => text.includes(":") && isAddress(text), "an IPv6 address, such as fd00::1"],
  isbn: [(text) => isIsbn10(text) || isIsbn13(text), "a valid ISBN"],
  isbn10: [isIsbn10, "a valid ISBN of 10 digits"],
  isbn13: [isIsbn13, "a valid ISBN of 13 digits"],
  mac: [isMac, "a MAC address, such as 02:00:00:aa:bb:cc"],
  password: [() => true, "text"],
  rgbcolor: [matches(new RegExp(`^rgb\\(${channel},${channel},${channel}\\)$`)), "a colour, such as rgb(0, 128, 255)"],
  ssn: [matches(/^\d{3}[- ]\d\d[- ]\d{4}$/), "a number in the form 000-00-0000"],
  uri: [succeeds(parseRequestUri), "a URL with its scheme, such as https://example.com/path"],
  uuid: [uuid(), "a UUID, such as 3f2b8c1e-5d4a-4b6c-8e7f-0a1b2c3d4e5f"],
  uuid3: [uuid("3"), "a version 3 UUID"],
  uuid4: [uuid("4", "[89ab]"), "a version 4 UUID"],
  uuid5: [uuid("5", "[89ab]"), "a version 5 UUID"],
};

const formats = new Map(Object.entries(table).map(([name, [accepts, description]]) => [name, { accepts, description }]));

/** The server ignores dashes in a format's name. */
export function formatNamed(name: string | undefined): Format | undefined {
  return name === undefined ? undefined : formats.get(name.replaceAll("-", ""));
}
