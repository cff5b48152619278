import { diffArrays } from "diff";
import { deepEqual } from "fast-equals";
import { isCollection, isMap, isScalar, isSeq, visit, type ParsedNode, type YAMLMap, type YAMLSeq } from "yaml";
import { isJsonObject, valueAt, type Json, type JsonObject } from "@/lib/model/resource";
import { insertInBlock, removeFromBlock, replaceInBlock } from "./edit-block";
import { insertInFlow, removeFromFlow, replaceInFlow } from "./edit-flow";
import type { Collection, CollectionItem, Span, Splice, Style, ParsedText } from "./edit-syntax";
import { isMergeKey } from "./read-nodes";
import { scalarValue } from "./read-scalars";
import { blockLines, flowText } from "./write";

/** A node, and the collection that holds it. The document's root node has no parent. */
interface NodeInParent {
  node: ParsedNode | null;
  parent?: { collection: Collection; entry: CollectionItem };
}

function similarity(one: Json | undefined, other: Json | undefined): number {
  return isJsonObject(one) ? Object.keys(one).filter((key) => deepEqual(one[key], valueAt(other, [key]))).length : 0;
}

/** Counts the items that are removed and added at the start of two lists whose first items differ. */
function firstHunk(current: Json[], wanted: Json[]): { removed: number; added: number } {
  const parts = diffArrays(current, wanted, { comparator: deepEqual });
  const count = (some: typeof parts, how: "removed" | "added"): number => some.reduce((sum, part) => sum + (part[how] ? part.count : 0), 0);
  // When a list has equal items, a diff may report a move where changing the items in place takes no more edits.
  const changedInPlace =
    current.length === wanted.length ? current.filter((item, index) => !deepEqual(item, wanted[index])).length : Infinity;
  if (changedInPlace <= count(parts, "removed")) return { removed: 1, added: 1 };
  const firstKept = parts.findIndex((part) => !part.added && !part.removed);
  const hunk = firstKept < 0 ? parts : parts.slice(0, firstKept);
  return { removed: count(hunk, "removed"), added: count(hunk, "added") };
}

/**
 * Finds the next small edit that brings a document closer to a value. Steps go in the order of the text, and the document is read
 * again after each. So when a step changes an anchored value, later steps correct the aliases that should not have changed with it.
 */
export class StepFinder {
  constructor(
    private readonly syntax: ParsedText,
    private readonly style: Style,
  ) {}

  next(target: NodeInParent, current: Json | undefined, wanted: Json): Splice[] {
    const { node } = target;
    if (isMap(node) && node.items.length > 0 && isJsonObject(wanted)) return this.nextInMap(target, node, current as JsonObject, wanted);
    if (isSeq(node) && node.items.length > 0 && Array.isArray(wanted)) return this.nextInList(target, node, current as Json[], wanted);
    return this.replace(target, wanted);
  }

  private nextInMap(target: NodeInParent, map: YAMLMap.Parsed, current: JsonObject, wanted: JsonObject): Splice[] {
    const entries = this.syntax.entriesOf(map);
    const names = entries.map(({ key }) => (isScalar(key) && !isMergeKey(key) ? String(scalarValue(key)) : undefined));
    const differs = (name: string): boolean => !deepEqual(valueAt(current, [name]), valueAt(wanted, [name]));
    for (const [index, name] of names.entries()) {
      if (name === undefined || !differs(name) || !Object.hasOwn(wanted, name)) continue;
      return this.next({ node: entries[index]!.value, parent: { collection: map, entry: entries[index]! } }, current[name], wanted[name]!);
    }
    // Adding comes before removing, because a map that became empty would be rewritten and lose its style.
    const added = Object.keys(wanted).filter(differs);
    if (added.length > 0)
      return this.insert(
        map,
        entries.length,
        added.map((key) => ({ key, value: wanted[key]! })),
      );
    const own = names.findIndex((name) => name !== undefined && !Object.hasOwn(wanted, name));
    // Otherwise the unwanted key comes from `<<`. Once that is gone, later steps write out the keys that stay.
    return this.remove(target, map, own >= 0 ? own : names.indexOf(undefined));
  }

  private nextInList(target: NodeInParent, list: YAMLSeq.Parsed, current: Json[], wanted: Json[]): Splice[] {
    let index = 0;
    while (deepEqual(current[index], wanted[index])) index++;
    const { removed, added } = firstHunk(current.slice(index), wanted.slice(index));
    const fit = similarity(current[index], wanted[index]);
    if (added === 0 || (removed > added && similarity(current[index + 1], wanted[index]) > fit)) return this.remove(target, list, index);
    if (removed === 0)
      return this.insert(
        list,
        index,
        wanted.slice(index, index + added).map((value) => ({ value })),
      );
    if (added > removed && similarity(current[index], wanted[index + 1]) > fit)
      return this.insert(list, index, [{ value: wanted[index]! }]);
    const entry = this.syntax.entriesOf(list)[index]!;
    return this.next({ node: entry.value, parent: { collection: list, entry } }, current[index], wanted[index]!);
  }

  private insert(collection: Collection, index: number, added: { key?: string; value: Json }[]): Splice[] {
    const { syntax, style } = this;
    // In flow style, each new entry changes where the next comma goes, so one entry is added in each step.
    if (collection.flow) return insertInFlow(syntax, collection, index, added[0]!.key, added[0]!.value, style);
    const entries = syntax.entriesOf(collection);
    return added.flatMap(({ key, value }) => insertInBlock(syntax, entries, index, key, value, style));
  }

  private remove(target: NodeInParent, collection: Collection, index: number): Splice[] {
    const { syntax, style } = this;
    if (collection.items.length === 1) return this.replace(target, isMap(collection) ? {} : []);
    return this.keepingAliases(
      collection.flow
        ? removeFromFlow(syntax, collection, index, style)
        : removeFromBlock(syntax, syntax.entriesOf(collection), index, style),
    );
  }

  private replace({ node, parent }: NodeInParent, value: Json): Splice[] {
    const { syntax, style } = this;
    if (parent)
      return this.keepingAliases(
        (parent.collection.flow ? replaceInFlow : replaceInBlock)(syntax, parent.entry, value, style),
        isCollection(node) ? node : undefined,
      );
    const text = style.jsonIndent === undefined ? blockLines(value, style).join(style.lineBreak) : flowText(value, '"');
    const span = { start: node!.range[0], end: syntax.endOf(node!) };
    const comments = syntax.tokens("comment", span).map((comment) => comment.text + style.lineBreak);
    return [{ ...span, text: comments.join("") + text }];
  }

  /**
   * Returns the splices, unless they remove an anchor that aliases still use.
   * Then it blanks those aliases first, and later steps fill them in.
   */
  private keepingAliases(splices: Splice[], replaced?: ParsedNode): Splice[] {
    if (!this.syntax.text.includes("*")) return splices;
    const isCut = (offset: number): boolean => splices.some(({ start, end }: Span) => start <= offset && offset < end);
    const blanks: Splice[] = [];
    visit(this.syntax.document, {
      Alias: (_key, alias, ancestors) => {
        const target = alias.resolve(this.syntax.document) as ParsedNode;
        const [start, end] = alias.range!;
        if (isCut(start) || (target !== replaced && !isCut(this.syntax.text.lastIndexOf(`&${alias.source}`, target.range[0])))) return;
        const isMerged = ancestors.slice(-2).some((above) => "key" in above && isMergeKey(above.key as ParsedNode));
        blanks.push({ start, end, text: isMerged ? "{}" : "null" });
      },
    });
    return blanks.length > 0 ? blanks : splices;
  }
}
