import { isAlias, isMap, isPair, isScalar, type Alias, type Document, type ParsedNode, type YAMLMap } from "yaml";
import { deepEqual } from "fast-equals";
import { isJsonObject, setField, type Json, type JsonObject } from "@/lib/model/resource";
import { isMergeKey } from "./read-nodes";
import { knownCauseOf, templateMessage, YamlProblem } from "./read-problems";
import { numberWarning, scalarValue, spellingWarning } from "./read-scalars";
import { maxDepth, tooDeepMessage } from "./read-syntax";

/** Copying a node for an alias costs this much of the budget, plus the length of its text. */
const nodeCost = 16;
const maxWarnings = 100;

function problemAt(node: ParsedNode, message: string, code?: YamlProblem["code"]): YamlProblem {
  return new YamlProblem(message, node.range[0], node.range[1], code);
}

/** Turns the documents of one text into JSON. Each alias becomes a copy, and a budget that the documents share stops alias bombs. */
export class ValueReader {
  private aliasBudget: number;
  private readonly anchors = new Map<string, ParsedNode>();
  private readonly targets = new Map<Alias, ParsedNode>();
  /** The outermost alias that is being copied. */
  private expanding?: ParsedNode;
  private warnings: YamlProblem[] = [];

  constructor(
    textLength: number,
    private readonly warnsOfSpelling = false,
  ) {
    this.aliasBudget = 4 * 1024 * 1024 + 4 * textLength;
  }

  get exhausted(): boolean {
    return this.aliasBudget < 0;
  }

  /** Throws the first `YamlProblem`. */
  read(document: Document.Parsed): { value: Json; warnings: YamlProblem[] } {
    if (this.anchors.size > 0) [this.anchors, this.targets].forEach((known) => known.clear());
    this.expanding = undefined;
    this.warnings = [];
    return { value: this.valueOf(document.contents, 0, ""), warnings: this.warnings };
  }

  private warn(node: ParsedNode, message: string | undefined, code?: YamlProblem["code"]): void {
    if (message && !this.expanding && this.warnings.length < maxWarnings) this.warnings.push(problemAt(node, message, code));
  }

  private valueOf(node: ParsedNode | null, depth: number, key: string): Json {
    if (!node) return null;
    if (depth > maxDepth) throw problemAt(this.expanding ?? node, tooDeepMessage);
    if (this.expanding) this.pay(node, this.expanding);
    else if (node.anchor) this.anchors.set(node.anchor, node);
    if (isScalar(node)) {
      const value = scalarValue(node);
      if (typeof value === "number" && !Number.isFinite(value))
        throw problemAt(node, `Kubernetes cannot store ${node.source} as a number. Write "${node.source}" if it is text.`);
      const octal = typeof value === "number" && numberWarning(node.source, value, key);
      if (octal) this.warn(node, octal);
      else if (this.warnsOfSpelling) this.warn(node, spellingWarning(node, key), "spelling");
      return value;
    }
    if (isAlias(node)) return this.copyOf(node, depth, key);
    if (node.flow) this.warnOfQuestionMarks(node.items);
    if (isMap(node)) return this.objectOf(node, depth);
    return node.items.map((item) => this.valueOf(item, depth + 1, key));
  }

  /** YAML allows a question mark there, as in `[https://a/b?c]`, but the parser of kubectl and Kustomize ends the value at it. */
  private warnOfQuestionMarks(items: unknown[]): void {
    for (const part of items.flatMap((item) => (isPair(item) ? [item.key, item.value] : item))) {
      if (!isScalar(part) || part.type !== "PLAIN" || !part.source!.includes("?")) continue;
      this.warn(part as ParsedNode, "Inside [ ] or { }, kubectl and Kustomize cannot read a value that has a ? in it. Put it in quotes.");
    }
  }

  private pay(node: ParsedNode, alias: ParsedNode): void {
    this.aliasBudget -= nodeCost + (isScalar(node) ? node.source.length : 0);
    if (this.exhausted)
      throw problemAt(
        alias,
        "The aliases here expand to far more than Kubernetes takes (an alias bomb). Write the values out, or use fewer aliases.",
      );
  }

  private copyOf(alias: Alias.Parsed, depth: number, key: string): Json {
    // An anchor's name can be used again later, so an alias keeps the meaning that it had when first met.
    const target = this.targets.get(alias) ?? this.anchors.get(alias.source);
    if (!target)
      throw problemAt(
        alias,
        `*${alias.source} is an alias, but no &${alias.source} comes before it in this document. Put the value in quotes if it is meant as text.`,
      );
    if (target.range[1] > alias.range[0])
      throw problemAt(alias, `*${alias.source} refers to the value that holds it, which would never end. Remove the alias.`);
    this.targets.set(alias, target);
    const outer = this.expanding;
    this.expanding ??= alias;
    const value = this.valueOf(target, depth, key);
    this.expanding = outer;
    return value;
  }

  private objectOf(map: YAMLMap.Parsed, depth: number): JsonObject {
    const object: JsonObject = {};
    let merged: Set<string> | undefined;
    for (const { key, value } of map.items) {
      if (isMergeKey(key)) {
        this.merge(object, key, this.valueOf(value, depth + 1, ""), (merged ??= new Set()));
        continue;
      }
      const name = this.nameOf(key, map, depth);
      if (Object.hasOwn(object, name) && !merged?.delete(name)) {
        throw problemAt(
          key,
          `Duplicate key "${name}": it is already set above, and only one of the two would count. Remove one, or add --- if a new resource starts here.`,
          "duplicate-key",
        );
      }
      setField(object, name, this.valueOf(value, depth + 1, name));
    }
    return object;
  }

  private nameOf(key: ParsedNode, map: YAMLMap.Parsed, depth: number): string {
    const name = this.valueOf(key, depth + 1, "");
    if (typeof name === "string") {
      if (name.startsWith("\u00a0") && isScalar(key) && key.type === "PLAIN") throw problemAt(key, knownCauseOf(name)!.message);
      return name;
    }
    if (map.flow && isMap(key)) throw problemAt(map, templateMessage, "template");
    if (typeof name === "object")
      throw problemAt(map, "A key here is empty, null, a list or a map, and Kubernetes takes only text. Put it in quotes.");
    if (isScalar(key) && key.source !== String(name))
      this.warn(key, `Kubernetes reads the key ${key.source} as "${name}". Write "${key.source}" in quotes.`);
    return String(name);
  }

  private merge(object: JsonObject, key: ParsedNode, value: Json, merged: Set<string>): void {
    // Of several maps, the first wins.
    for (const source of Array.isArray(value) ? value.toReversed() : [value]) {
      if (!isJsonObject(source))
        throw problemAt(key, "<< merges maps, but this is not one. Give it an alias of a map, or a list of such aliases.");
      for (const [name, field] of Object.entries(source)) {
        if (!Object.hasOwn(object, name)) merged.add(name);
        else if (!merged.has(name) && !deepEqual(object[name], field)) {
          this.warn(key, `Kubernetes lets this << override "${name}" above it, while Kustomize does not. Move << to the top of the map.`);
        }
        setField(object, name, field);
      }
    }
  }
}
