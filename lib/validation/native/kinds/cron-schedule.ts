// The schedules and time zones that a CronJob takes. The messages are those of the API server's cron library.
import { parseGoDuration } from "@/lib/cel/go/time";

const descriptors = ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];

interface Column {
  least: number;
  most: number;
  names?: string[];
}

const columns: Column[] = [
  { least: 0, most: 59 },
  { least: 0, most: 23 },
  { least: 1, most: 31 },
  { least: 1, most: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec".split(" ") },
  { least: 0, most: 6, names: "sun mon tue wed thu fri sat".split(" ") },
];

/** The number, or what is wrong with it. */
function numberOf(text: string, column?: Column): number | string {
  const named = column?.names?.indexOf(text.toLowerCase()) ?? -1;
  if (named >= 0) return named + column!.least;
  if (!/^[-+]?\d+$/.test(text)) return `failed to parse int from ${text}: strconv.Atoi: parsing "${text}": invalid syntax`;
  return Number(text) < 0 ? `negative number (${Number(text)}) not allowed: ${text}` : Number(text);
}

function rangeProblem(text: string, column: Column): string | undefined {
  const [range = "", ...steps] = text.split("/");
  const [low = "", ...highs] = range.split("-");
  const isAll = low === "*" || low === "?";
  const start = isAll ? column.least : numberOf(low, column);
  if (typeof start === "string") return start;
  if (!isAll && highs.length > 1) return `too many hyphens: ${text}`;
  const end = isAll || (highs.length === 0 && steps.length > 0) ? column.most : numberOf(highs[0] ?? low, column);
  if (typeof end === "string") return end;
  if (steps.length > 1) return `too many slashes: ${text}`;
  const step = numberOf(steps[0] ?? "1");
  if (typeof step === "string") return step;
  if (start < column.least) return `beginning of range (${start}) below minimum (${column.least}): ${text}`;
  if (end > column.most) return `end of range (${end}) above maximum (${column.most}): ${text}`;
  if (start > end) return `beginning of range (${start}) beyond end of range (${end}): ${text}`;
  return step === 0 ? `step of range should be a positive number: ${text}` : undefined;
}

export function scheduleProblem(written: string): string | undefined {
  const schedule = written.replace(/^(CRON_)?TZ=\S* +/, "");
  if (schedule.startsWith("@every ")) {
    const duration = schedule.slice("@every ".length);
    return parseGoDuration(duration) === undefined
      ? `failed to parse duration ${schedule}: time: invalid duration "${duration}"`
      : undefined;
  }
  if (schedule.startsWith("@")) return descriptors.includes(schedule) ? undefined : `unrecognized descriptor: ${schedule}`;
  const fields = schedule.split(/\s+/).filter(Boolean);
  if (fields.length !== columns.length) return `expected exactly 5 fields, found ${fields.length}: [${fields.join(" ")}]`;
  return fields
    .flatMap((field, index) =>
      field
        .split(",")
        .filter(Boolean)
        .map((range) => rangeProblem(range, columns[index]!)),
    )
    .find(Boolean);
}

/** JavaScript also knows abbreviations such as PST, which the time zone database does not. */
const shortZones = ["CET", "EET", "EST", "GMT", "HST", "MET", "MST", "PRC", "ROC", "ROK", "UCT", "UTC", "WET"];
const knownZones = new Set(shortZones);

export function isTimeZone(name: string): boolean {
  if (knownZones.has(name)) return true;
  // JavaScript ignores case, and Go does not.
  if (name.length === 3 || name.startsWith("SystemV/") || !name.split("/").every((part) => /^[A-Z]/.test(part))) return false;
  try {
    const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions();
    if (timeZone !== name && timeZone.toLowerCase() === name.toLowerCase()) return false;
    knownZones.add(name);
    return true;
  } catch {
    return false;
  }
}
