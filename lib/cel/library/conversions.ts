import { spend, spendOnText } from "../cost";
import { countCodePoints, printFloat, utf8 } from "../go/print";
import { parseGoDuration, parseRfc3339, printRfc3339, second, wholeSeconds } from "../go/time";
import { int, timestamp, timestampOfSeconds, uint } from "../operators";
import {
  CelList,
  CelType,
  Duration,
  Optional,
  Timestamp,
  Uint,
  fail,
  orFail,
  typeOf,
  noSuchOverload,
  type CelMap,
  type Value,
} from "../values";
import type { Library } from "./overloads";

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const cannotConvert = (type: string): string => `type conversion error from 'string' to '${type}'`;

function parseWhole(text: string, pattern: RegExp, least: bigint, limit: bigint, type: string): bigint {
  const value = pattern.test(text) && Math.abs(Number(text)) < 1e20 ? BigInt(text) : undefined;
  return value !== undefined && value >= least && value < limit ? value : fail(cannotConvert(type));
}

function parseDouble(text: string): number {
  if (/^nan$/i.test(text)) return NaN;
  if (/^[+-]?inf(inity)?$/i.test(text)) return text[0] === "-" ? -Infinity : Infinity;
  const hex = /^([+-]?)0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)$/i.exec(text);
  const [, sign, whole, fraction = "", exponent] = hex ?? [];
  const decimal = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : NaN;
  const value = hex ? parseInt(`${sign}${whole}${fraction}`, 16) * 2 ** (Number(exponent) - 4 * fraction.length) : decimal;
  return Number.isFinite(value) ? value : fail(cannotConvert("double"));
}

function parseBool(text: string): boolean {
  return /^(1|t|T|true|TRUE|True)$/.test(text) || (!/^(0|f|F|false|FALSE|False)$/.test(text) && fail(cannotConvert("bool")));
}

function printSeconds({ value }: Duration): string {
  const seconds = Number(value / second) + Number(value % second) / 1e9;
  return `${Math.abs(seconds) < 1e-6 ? seconds.toFixed(9).replace(/\.?0+$/, "") : seconds}s`;
}

/** `string(value)`, for the types that have it. */
export function textOf(value: Value): string | undefined {
  if (typeof value === "number") return printFloat(value);
  if (typeof value !== "object") return String(value);
  if (value instanceof Uint) return String(value.value);
  if (value instanceof Duration) return printSeconds(value);
  if (value instanceof Timestamp) return printRfc3339({ sinceEpoch: value.value, offset: value.offset });
  if (!(value instanceof Uint8Array)) return undefined;
  spendOnText(value.length);
  return orFail(
    () => decoder.decode(value),
    () => "invalid UTF-8 in bytes, cannot convert to string",
  );
}

function sizeOf(value: string | Uint8Array | CelList | CelMap): bigint {
  if (value instanceof Uint8Array) return BigInt(value.length);
  if (value instanceof CelList) return BigInt(value.slots.length);
  const size = typeof value === "string" ? countCodePoints(value) : value.keys().length;
  // The API server charges one unit, but here counting takes time that grows with the size, so it costs more.
  spend(size / 100);
  return BigInt(size);
}

function isZero(value: Value): boolean {
  if (value instanceof Timestamp) return value.value === -62_135_596_800n * second;
  if (value instanceof Uint || value instanceof Duration) return value.value === 0n;
  return /^(bytes|list|map)$/.test(typeOf(value)) ? sizeOf(value as CelList) === 0n : !value && !Number.isNaN(value);
}

function unwrap(list: CelList): CelList {
  spend(list.slots.length);
  return new CelList(
    list.items.map((item) => (item instanceof Optional ? item.value : noSuchOverload())).filter((item) => item !== undefined),
  );
}

const same = (value: Value): Value => value;
const printable = ["string", "bool", "int", "uint", "double", "bytes", "duration", "timestamp"];

export const conversions: Library = {
  ...Object.fromEntries(printable.map((type) => [`${type}(${type})`, same])),
  ...Object.fromEntries(printable.map((type) => [`string(${type})`, (value: Value) => textOf(value)!])),
  ...Object.fromEntries(
    ["string", "bytes", "list", "map"].flatMap((type) => [
      [`size(${type})`, sizeOf],
      [`${type} size()`, sizeOf],
    ]),
  ),
  "dyn(dyn)": same,
  "type(dyn)": (value: Value) => new CelType(typeOf(value)),
  "bool(string)": parseBool,
  "bytes(string)": (text: string) => (spendOnText(text.length), utf8(text)),
  "double(int)": Number,
  "double(uint)": ({ value }: Uint) => Number(value),
  "double(string)": parseDouble,
  "int(uint)": ({ value }: Uint) => int(value),
  "int(double)": (value: number) => (Math.abs(value) < 2 ** 63 ? BigInt(Math.trunc(value)) : fail("integer overflow")),
  "int(string)": (text: string) => parseWhole(text, /^[+-]?\d+$/, -(2n ** 63n), 2n ** 63n, "int"),
  "int(duration)": ({ value }: Duration) => value,
  "int(timestamp)": ({ value }: Timestamp) => wholeSeconds(value),
  "uint(int)": uint,
  "uint(double)": (value: number) => uint(value >= 0 && value < 2 ** 64 ? BigInt(Math.trunc(value)) : -1n),
  "uint(string)": (text: string) => new Uint(parseWhole(text, /^\d+$/, 0n, 2n ** 64n, "uint")),
  "duration(string)": (text: string) => new Duration(parseGoDuration(text) ?? fail(cannotConvert("google.protobuf.Duration"))),
  "duration(int)": () => fail("type conversion error from 'int' to 'google.protobuf.Duration'"),
  "timestamp(int)": timestampOfSeconds,
  "timestamp(string)": (text: string) => {
    const { sinceEpoch, offset } = orFail(
      () => parseRfc3339(text),
      () => cannotConvert("google.protobuf.Timestamp"),
    );
    return timestamp(sinceEpoch, offset);
  },

  "optional.none()": () => Optional.none,
  "optional.of(dyn)": (value: Value) => new Optional(value),
  "optional.ofNonZeroValue(dyn)": (value: Value) => (isZero(value) ? Optional.none : new Optional(value)),
  "optional.unwrap(list)": unwrap,
  "list unwrapOpt()": unwrap,
  "optional hasValue()": ({ value }: Optional) => value !== undefined,
  "optional value()": ({ value }: Optional) => (value === undefined ? fail("optional.none() dereference") : value),
};
