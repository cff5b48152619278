// Neither add-on names a field in a denial. Slipway finds one from what the message quotes and what the rule reads.
import { LRUCache } from "lru-cache";
import { startsWith } from "@/lib/model/json-walk";
import { valueAt, type Path } from "@/lib/model/resource";

interface Place {
  path: Path;
  /** For an item of a list, the list's key. */
  key: string;
  value: unknown;
}

/** A rule reads these to decide whether it applies, or to say what it refused. They are seldom what is wrong. */
export function isIdentity(path: Path): boolean {
  return path.at(-1) === "name" || /^(apiVersion|kind|metadata,namespace)$/.test(path.join());
}

const knownWords = new LRUCache<string, Set<string>>({
  max: 500,
  memoMethod: (source) => new Set(source.replace(/^[ \t]*(#|\/\/).*$/gm, "").match(/[A-Za-z]\w*/g)),
});

/** The words of a rule, among which are the keys that it reads. */
export function wordsOf(source: string): Set<string> {
  return knownWords.memo(source);
}

function quotes(message: string, value: unknown): boolean {
  if ((typeof value !== "string" && typeof value !== "number") || value === "") return false;
  const parts = message.split(String(value));
  return parts.slice(1).some((after, index) => !/[\w./:@-]$/.test(parts[index]!) && !/^([\w/@-]|[.:]\w)/.test(after));
}

function placesIn(value: unknown, path: Path, key: string, isRead: (key: string) => boolean): Place[] {
  if (typeof value !== "object" || value === null) return [];
  const entries: [string | number, unknown][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([step, child]) => {
    if (typeof step === "string" && !isRead(step)) return [];
    const place = { path: [...path, step], key: typeof step === "string" ? step : key, value: child };
    return [place, ...placesIn(child, place.path, place.key, isRead)];
  });
}

/** The path that the innermost places share. */
function sharedPath(places: Place[]): Path {
  // A place comes directly before the places inside it.
  const [first = [], ...others] = places
    .map(({ path }) => path)
    .filter((path, index, paths) => index === paths.length - 1 || !startsWith(paths[index + 1]!, path));
  const differs = first.findIndex((step, index) => others.some((path) => path[index] !== step));
  return differs < 0 ? first : first.slice(0, differs);
}

export function deniedField(object: unknown, message: string, source: string): Path {
  const words = wordsOf(source);
  const read = placesIn(object, [], "", (key) => words.has(key) || quotes(message, key)).filter(({ path }) => !isIdentity(path));
  // A message that names one container is about that container.
  const named = read.filter(({ path, value }) => typeof path.at(-1) === "number" && quotes(message, valueAt(value, ["name"])));
  const places = named.length === 1 ? read.filter(({ path }) => startsWith(path, named[0]!.path)) : read;

  const spoken = new Set(message.toLowerCase().match(/[\w./-]*\w/g));
  const isMentioned = (key: string): boolean =>
    !/^(spec|metadata|template|containers)$/.test(key) &&
    [key, `${key}s`, key.replace(/s$/, "")].some((word) => spoken.has(word.toLowerCase()));
  const scores = places.map(({ key, value }) => (quotes(message, value) ? 2 : 0) + (isMentioned(key) ? 1 : 0));
  const best = scores.reduce((most, score) => Math.max(most, score), 0);
  if (best > 0) return sharedPath(places.filter((_place, index) => scores[index] === best));
  if (named.length === 1) return named[0]!.path;
  const beyondMetadata = places.filter(({ path }) => path.join() !== "metadata");
  return sharedPath(beyondMetadata.length > 0 ? beyondMetadata : places);
}
