import { isAlias, isMap, isScalar, isSeq, type Document, type ParsedNode, type Range, type YAMLMap } from "yaml";
import type { Path } from "@/lib/model/resource";
import { scalarValue, type WrittenScalar } from "./read-scalars";

export interface FoundNode {
  /** The range of the last key that was found on the path. For a list item or a whole document, the range of its first key or scalar. */
  keyRange: Range;
  /** Present when the whole path leads to a scalar. */
  scalar?: WrittenScalar & { range: Range };
}

interface Child {
  key?: ParsedNode;
  value: ParsedNode | null;
}

export function isMergeKey(key: ParsedNode): boolean {
  return isScalar(key) && key.type === "PLAIN" && key.source === "<<";
}

function resolved(node: ParsedNode | null, document: Document.Parsed): ParsedNode | null {
  return isAlias(node) ? (node.resolve(document) as ParsedNode) : node;
}

function childOf(holder: ParsedNode | null, step: Path[number], document: Document.Parsed): Child | undefined {
  const node = resolved(holder, document);
  if (isSeq(node)) return typeof step === "number" && node.items[step] ? { value: node.items[step] } : undefined;
  if (!isMap(node)) return undefined;
  return entriesOf(node, document).get(String(step));
}

const indexed = new WeakMap<YAMLMap.Parsed, Map<string, Child>>();

/** A later key overrides an earlier one, and of several merged maps the first wins. */
function entriesOf(map: YAMLMap.Parsed, document: Document.Parsed): Map<string, Child> {
  if (indexed.has(map)) return indexed.get(map)!;
  const entries = map.items.flatMap((pair): [string, Child][] => {
    if (!isMergeKey(pair.key)) return isScalar(pair.key) ? [[String(scalarValue(pair.key)), pair]] : [];
    const sources = (isSeq(pair.value) ? pair.value.items : [pair.value]).map((source) => resolved(source, document));
    return sources.toReversed().flatMap((source) => (isMap(source) ? [...entriesOf(source, document)] : []));
  });
  return indexed.set(map, new Map(entries)).get(map)!;
}

function headOf(node: ParsedNode): ParsedNode {
  return (isMap(node) && node.items[0]?.key) || node;
}

/** Follows a path through aliases and merge keys, as far as it goes. */
export function findNode(document: Document.Parsed, path: Path): FoundNode {
  let node = document.contents;
  let keyRange = node ? headOf(node).range : document.range;
  for (const step of path) {
    const entry = childOf(node, step, document);
    if (!entry) return { keyRange };
    keyRange = (entry.key ?? headOf(entry.value!)).range;
    node = entry.value;
  }
  node = resolved(node, document);
  return { keyRange, scalar: isScalar(node) ? node : undefined };
}
