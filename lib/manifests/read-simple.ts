// This second parser stays because `slipway validate` on a checkout of 10,000 manifests takes 1.4 times as long as parsing them with
// `yaml`, and 2.9 times without it. The target in test/bench/validate.bench.ts is 1.6.
// It reads only block YAML whose values are scalars, literal text, or one line of scalars in brackets, as most manifests are written.
// Anything else, and anything that deserves an error or a warning, is left to the full parser.
import type { Range } from "yaml";
import type { Json, JsonObject, Path } from "@/lib/model/resource";
import type { FoundNode } from "./read-nodes";
import { flowOf, isPlainKey, literalOf, scalarOf, valuePattern } from "./read-simple-values";

interface Line {
  /** For a list item, the indent of its dash. */
  indent: number;
  /** The width of a leading dash and its spaces. */
  dash: number;
  key?: string;
  value?: Json;
  /** The offset of the key, or else of the value. */
  start: number;
  /** What follows the key, and the offset at which it ends. */
  rest: string;
  end: number;
}

type OnLine = (holder: Json, step: Path[number], line: Line) => void;

const maxDepth = 50;
const linePattern = /^( *)(- +)?(?:([A-Za-z_][\w./-]{0,300}):(?: +|$))?([ -~]*)$/;
const emptyLine = /^ *(#.*)?$/;

function linesOf(text: string): Line[] | undefined {
  const [lines, raws] = [[] as Line[], text.split("\n")];
  let end = -1;
  for (let index = 0; index < raws.length; index++) {
    const [raw, start] = [raws[index]!, end + 1];
    end = start + raw.length;
    if (emptyLine.test(raw) || (start === 0 && raw === "---")) continue;
    const [, indent, dash = "", key, rest = ""] = (raw.length < 2000 && linePattern.exec(raw)) || [];
    if (indent === undefined || (key === undefined ? !dash : !isPlainKey(key))) return undefined;
    const opensBlock = key !== undefined && emptyLine.test(rest);
    let value = opensBlock ? undefined : scalarOf(rest);
    if (value === undefined && !opensBlock) {
      const literal = key && (rest === "|" || rest === "|-") ? literalOf(raws, index + 1, indent.length + dash.length, rest) : undefined;
      value = literal?.text ?? flowOf(rest);
      if (value === undefined) return undefined;
      index += literal?.count ?? 0;
    }
    lines.push({ indent: indent.length, dash: dash.length, key, value, start: start + indent.length + dash.length, rest, end });
  }
  return lines;
}

/** The chunk's one document, or undefined when it is not that simple. */
export function readSimple(text: string, onLine?: OnLine): Json | undefined {
  const lines = linesOf(text);
  if (!lines?.length) return undefined;
  let next = 0;

  // Each of these functions stops at a line that it cannot read. If lines are left over at the end, the chunk goes to the full parser.
  function block(depth: number): Json {
    const { indent, dash } = lines![next]!;
    return dash ? list(indent, depth) : map(indent, depth);
  }

  function list(indent: number, depth: number): Json[] {
    const items: Json[] = [];
    for (let line = lines![next]; line?.indent === indent && line.dash; line = lines![next]) {
      onLine?.(items, items.length, line);
      if (line.key === undefined) items.push(lines![next++]!.value!);
      else items.push(map(Object.assign(line, { indent: indent + line.dash, dash: 0 }).indent, depth + 1));
    }
    return items;
  }

  function map(indent: number, depth: number): JsonObject {
    const object: JsonObject = {};
    for (let line = lines![next]; line?.indent === indent && !line.dash; line = lines![next]) {
      if (depth > maxDepth || Object.hasOwn(object, line.key!)) break;
      onLine?.(object, line.key!, line);
      const below = lines![++next];
      const holdsBlock = line.value === undefined && below && (below.indent > indent || (below.indent === indent && below.dash > 0));
      object[line.key!] = holdsBlock ? block(depth + 1) : (line.value ?? null);
    }
    return object;
  }

  const value = block(0);
  return next === lines.length ? value : undefined;
}

function foundOn({ key, start, rest, end }: Line): FoundNode {
  const range = (from: number, length: number): Range => [from, from + length, from + length];
  const [, double, single, , plain] = valuePattern.exec(rest) ?? [];
  const source = plain ?? double ?? single;
  const valueRange = range(end - rest.length, plain?.length ?? (source?.length ?? 0) + 2);
  const type = plain ? "PLAIN" : double === undefined ? "QUOTE_SINGLE" : "QUOTE_DOUBLE";
  return {
    keyRange: key === undefined ? valueRange : range(start, key.length),
    scalar: source === undefined ? undefined : { source, type, range: valueRange },
  };
}

/** Does what `findNode` does, for a text that `readSimple` accepts. Undefined if it may have brackets or literal text to look into. */
export function simpleFinder(text: string): ((path: Path) => FoundNode) | undefined {
  if (/[:-] +(?:\||[[{](?![\]}]))/.test(text)) return undefined;
  const lines = new Map<Json | undefined, Map<Path[number], Line>>();
  const root = readSimple(text, (holder, step, line) => lines.set(holder, (lines.get(holder) ?? new Map()).set(step, line)));
  return (path) => {
    let [value, line] = [root, lines.get(root)!.values().next().value!];
    for (const step of path) {
      const next = lines.get(value)?.get(Array.isArray(value) ? step : String(step));
      if (!next) return { keyRange: foundOn(line).keyRange };
      [value, line] = [(value as JsonObject)[step], next];
    }
    // A map in a list shares its line with its first field.
    return lines.has(value) ? { keyRange: foundOn(line).keyRange } : foundOn(line);
  };
}
