// Parses dates, times and durations as Go does, and throws errors in Go's wording. All amounts are in nanoseconds.
import { quote } from "./print";

export const second = 1_000_000_000n;

export interface Instant {
  sinceEpoch: bigint;
  /** Seconds east of UTC, as it was written. */
  offset: number;
}

type LayoutPart = [layout: string, pattern: RegExp, name?: string, least?: number, most?: number];

const dateLayout: LayoutPart[] = [
  ["2006", /^\d{4}/],
  ["-", /^-/],
  ["01", /^\d\d/, "month", 1, 12],
  ["-", /^-/],
  ["02", /^\d\d/],
];
const localLayout: LayoutPart[] = [
  ...dateLayout,
  ["T", /^T/],
  ["15", /^\d\d?/, "hour", 0, 23],
  [":", /^:/],
  ["04", /^\d\d/, "minute", 0, 59],
  [":", /^:/],
  ["05", /^\d\d(?:[.,]\d+)?/, "second", 0, 59],
];

function parseLayout(text: string, layout: LayoutPart[]): bigint {
  const failure = (detail: string): Error => new Error(`parsing time ${quote(text)}${detail}`);
  let rest = text;
  const [year, , month, , day, , hour = "0", , minute = "0", , seconds = "0"] = layout.map(
    ([part, pattern, name, least = 0, most = 9999]) => {
      const found = pattern.exec(rest)?.[0];
      if (!found) throw failure(` as "${layout.map(([each]) => each).join("")}": cannot parse ${quote(rest)} as "${part}"`);
      if (name && (parseInt(found) < least || parseInt(found) > most)) throw failure(`: ${name} out of range`);
      rest = rest.slice(found.length);
      return found;
    },
  );
  if (rest) throw failure(`: extra text: ${quote(rest)}`);
  const date = new Date(0);
  date.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  if (date.getUTCDate() !== Number(day)) throw failure(": day out of range");
  date.setUTCHours(Number(hour), Number(minute), parseInt(seconds));
  return BigInt(date.getTime()) * 1_000_000n + BigInt(seconds.slice(3, 12).padEnd(9, "0"));
}

export function parseDate(text: string): Instant {
  return { sinceEpoch: parseLayout(text, dateLayout), offset: 0 };
}

export function parseRfc3339(text: string): Instant {
  const zone = /(?:Z|([+-])([01]\d|2[0-4]):([0-5]\d|60))$/.exec(text);
  if (!zone) throw new Error(`parsing time ${quote(text)}: no time zone`);
  const offset = zone[1] ? Number(`${zone[1]}60`) * (Number(zone[2]) * 60 + Number(zone[3])) : 0;
  return { sinceEpoch: parseLayout(text.slice(0, zone.index), localLayout) - BigInt(offset) * second, offset };
}

/** Parses a `date-time` field for a rule. The API server tries a layout without a zone last, so that layout's error is the one shown. */
export function parseDateTimeField(text: string): Instant {
  try {
    return text ? parseRfc3339(text) : { sinceEpoch: 0n, offset: 0 };
  } catch {
    return { sinceEpoch: parseLayout(text, localLayout), offset: 0 };
  }
}

export function wholeSeconds(nanoseconds: bigint): bigint {
  return nanoseconds / second - (nanoseconds % second < 0n ? 1n : 0n);
}

export function printRfc3339({ sinceEpoch, offset }: Instant): string {
  const seconds = wholeSeconds(sinceEpoch);
  const local = new Date((Number(seconds) + offset) * 1000).toISOString().slice(0, -5);
  const fraction = `.${String(sinceEpoch - seconds * second).padStart(9, "0")}`.replace(/\.?0*$/, "");
  const zone = [Math.abs(offset) / 3600, (Math.abs(offset) / 60) % 60].map((part) => String(Math.floor(part)).padStart(2, "0")).join(":");
  return local + fraction + (offset === 0 ? "Z" : (offset < 0 ? "-" : "+") + zone);
}

const hour = 3600n * second;
const units: [size: bigint, inGo: RegExp | undefined, inWords: RegExp][] = [
  [1n, /^ns$/, /^(ns$|nano)/],
  [1000n, /^[uµμ]s$/, /^([uµ]s$|micro)/],
  [1_000_000n, /^ms$/, /^(ms$|milli)/],
  [second, /^s$/, /^(s$|sec)/],
  [60n * second, /^m$/, /^(m$|min)/],
  [hour, /^h$/, /^(hr?$|hour)/],
  [24n * hour, undefined, /^(d$|day)/],
  [168n * hour, undefined, /^(wk?$|week)/],
];

/** `time.ParseDuration`, or undefined. */
export function parseGoDuration(text: string): bigint | undefined {
  const body = text.replace(/^[+-]/, "");
  if (body === "0") return 0n;
  let [total, read] = [0n, 0];
  for (const [part, whole, fraction = "", unit] of body.matchAll(/(\d*)(?:\.(\d*))?([^\d.]+)/gy)) {
    const size = units.find(([, inGo]) => inGo?.test(unit!))?.[0];
    if (!size || !(whole || fraction) || Number(whole) > 1e19) return undefined;
    const digits = fraction.slice(0, 18);
    total += BigInt(whole!) * size + BigInt(Math.trunc(Number(digits) * (Number(size) / 10 ** digits.length)));
    read += part.length;
  }
  const signed = text.startsWith("-") ? -total : total;
  return body && read === body.length && BigInt.asIntN(64, signed) === signed ? signed : undefined;
}

/** A `duration` field: Go's syntax, or any text that has a number and a unit somewhere, such as "about 3 weeks". */
export function parseDurationField(text: string): bigint {
  let total = parseGoDuration(text);
  if (total !== undefined) return total;
  for (const [, digits, unit] of text.matchAll(/(\d+)[\t\n\f\r ]*([A-Za-zµ]*)/g)) {
    if (unit && Number(digits) > 2 ** 63) throw new Error(`strconv.Atoi: parsing "${digits}": value out of range`);
    const size = units.find(([, , inWords]) => inWords.test(unit!.toLowerCase()))?.[0];
    if (size) total = BigInt.asIntN(64, (total ?? 0n) + BigInt(digits!) * size);
  }
  if (total === undefined) throw new Error(`unable to parse ${text} as duration`);
  return total;
}
