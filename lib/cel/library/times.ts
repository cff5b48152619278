import { spend } from "../cost";
import { quote } from "../go/print";
import { second, wholeSeconds } from "../go/time";
import { fail, orFail, type Duration, type Timestamp } from "../values";
import type { Library } from "./overloads";

const dayInMilliseconds = 86_400_000;

/** The zone's offset from UTC in milliseconds. A zone is an IANA name, or hours and minutes such as `-05:30`. */
function offsetOf(zone: string, at: Date): number {
  // "Local" is the server's own zone, which in its container is UTC.
  if (zone === "" || zone === "UTC" || zone === "Local") return 0;
  if (!zone.includes(":")) {
    spend(200);
    if (/^[/\\]|\.\./.test(zone)) fail("time: invalid location name");
    const format = orFail(
      () => new Intl.DateTimeFormat("en-US", { timeZone: zone, timeZoneName: "longOffset" }),
      () => `unknown time zone ${zone}`,
    );
    // Go opens a file of this name, so the name is case-sensitive.
    const known = format.resolvedOptions().timeZone;
    if (known !== zone && known.toLowerCase() === zone.toLowerCase()) fail(`unknown time zone ${zone}`);
    const [, sign = "+", hours = 0, minutes = 0, seconds = 0] = /GMT(?:(.)(\d+):(\d+)(?::(\d+))?)?/.exec(format.format(at)) ?? [];
    return (sign === "+" ? 1000 : -1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
  }
  const parts = [zone.slice(0, zone.indexOf(":")), zone.slice(zone.indexOf(":") + 1)];
  const [hours, minutes] = parts.map((part) =>
    /^[+-]?\d{1,9}$/.test(part) ? Number(part) : fail(`strconv.Atoi: parsing ${quote(part)}: invalid syntax`),
  );
  return (hours! * 60 + (zone.startsWith("-") ? -minutes! : minutes!)) * 60_000;
}

function dayOfYear(date: Date): number {
  const start = new Date(date);
  start.setUTCMonth(0, 1);
  return (date.getTime() - start.getTime()) / dayInMilliseconds;
}

const calendar: Record<string, (local: Date) => number> = {
  getFullYear: (date) => date.getUTCFullYear(),
  getMonth: (date) => date.getUTCMonth(),
  getDayOfYear: dayOfYear,
  getDate: (date) => date.getUTCDate(),
  getDayOfMonth: (date) => date.getUTCDate() - 1,
  getDayOfWeek: (date) => date.getUTCDay(),
  getHours: (date) => date.getUTCHours(),
  getMinutes: (date) => date.getUTCMinutes(),
  getSeconds: (date) => date.getUTCSeconds(),
  getMilliseconds: (date) => date.getUTCMilliseconds(),
};

/** A duration's accessors give the whole length in that unit, milliseconds included. */
const lengths = { getHours: 3600n * second, getMinutes: 60n * second, getSeconds: second, getMilliseconds: second / 1000n };

export const times: Library = Object.fromEntries([
  ...Object.entries(calendar).flatMap(([name, part]) => {
    const accessor = ({ value }: Timestamp, zone = "UTC"): bigint => {
      const milliseconds = Number(wholeSeconds(value * 1000n));
      const found = part(new Date(milliseconds + offsetOf(zone, new Date(milliseconds))));
      return Number.isNaN(found) ? fail("timestamp overflow") : BigInt(found);
    };
    return [`timestamp ${name}()`, `timestamp ${name}(string)`].map((signature) => [signature, accessor]);
  }),
  ...Object.entries(lengths).map(([name, unit]) => [`duration ${name}()`, ({ value }: Duration) => value / unit]),
]);
