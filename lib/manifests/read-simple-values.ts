// The values that the quick reader takes. Each function gives undefined for anything else, which is then left to the full parser.
import type { Json, JsonObject } from "@/lib/model/resource";
import { resolvePlain } from "./read-scalars";

export const valuePattern =
  /^(?:"([^"\\]*)"|'([^']*)'|(\{\}|\[\])|((?:[\w./$+(^]|-[\w-])(?:[^ :]|:(?=[^ ])| +(?=[^ #]))*))(?: +(?:#.*)?)?$/;
const flowPattern = /^(?:\[([^[\]{}#]+)\]|\{([^[\]{}#]+)\})(?: +(?:#.*)?)?$/;
const flowItem = /^ *(?:([A-Za-z_][\w./-]{0,300}): +)?("[^"]*"|'[^']*'|[^:?'"]+?) *$/;

export function isPlainKey(key: string): boolean {
  return key !== "__proto__" && resolvePlain(key) === key;
}

export function scalarOf(text: string): Json | undefined {
  const [, double, single, empty, plain] = valuePattern.exec(text) ?? [];
  if (plain === undefined) return empty ? (JSON.parse(empty) as Json) : (double ?? single);
  const value = resolvePlain(plain);
  return typeof value === "number" && String(value) !== plain ? undefined : value;
}

/** A list or a map of scalars on one line. Splitting at a comma inside quotes leaves a part that is no scalar. */
export function flowOf(text: string): Json | undefined {
  const [, ofList, ofMap] = flowPattern.exec(text) ?? [];
  const [list, map]: [Json[], JsonObject] = [[], {}];
  for (const part of (ofList ?? ofMap ?? "").split(",")) {
    const [, key, written] = flowItem.exec(part) ?? [];
    const value = written === undefined ? undefined : scalarOf(written);
    if (value === undefined || (key === undefined) === (ofList === undefined)) return undefined;
    if (key === undefined) list.push(value);
    else if (isPlainKey(key) && !Object.hasOwn(map, key)) map[key] = value;
    else return undefined;
  }
  return ofList === undefined ? map : list;
}

/** The text under a key that ends in `|` or `|-`, and how many lines it has. `from` is its first line, and `indent` the key's. */
export function literalOf(lines: string[], from: number, indent: number, header: string): { text: string; count: number } | undefined {
  const width = lines[from]?.search(/\S/) ?? -1;
  if (width <= indent) return undefined;
  const [margin, body] = [" ".repeat(width), [] as string[]];
  for (let line = lines[from]; line === "" || line?.startsWith(margin); line = lines[from + body.length]) {
    if (line !== "" && (line.trim() === "" || /[^\t -~]/.test(line))) return undefined;
    body.push(line.slice(width));
  }
  const next = lines[from + body.length]?.search(/[^ ]/);
  if (next !== undefined && (next < 0 || next > indent)) return undefined;
  const text = body.slice(0, body.findLastIndex(Boolean) + 1).join("\n");
  return { text: header === "|" ? `${text}\n` : text, count: body.length };
}
