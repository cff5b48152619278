import { Environment, type ASTNode } from "@marcbachmann/cel-js";
import { utf8 } from "./go/print";

export type Node = ASTNode;

export interface Parsed {
  root: Node;
  identifiers: Set<string>;
  /** The regular expressions that the expression uses, as `loadRegexes` takes them. */
  patterns: (string | undefined)[];
}

const parser = new Environment({ enableOptionalTypes: true, limits: { maxAstNodes: 5000, maxListElements: 5000, maxMapEntries: 5000 } });

const optionalMark = "__optional__";
const quoted = String.raw`"""(?:\\[^]|[^\\])*?"""|'''(?:\\[^]|[^\\])*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`;
const rawQuoted = String.raw`"""[^]*?"""|'''[^]*?'''|"[^"\n]*"|'[^'\n]*'`;
const tokens = new RegExp(String.raw`//.*|([bB]?)(?:[rR](${rawQuoted})|(${quoted}))|\w+(?:\.\d+)?|[[{,]\s*\?|\.\d`, "g");

/** Rewrites syntax that Kubernetes accepts and the parser does not: `[?a]`, `{?k: v}`, `.5`, raw bytes, and bytes outside ASCII. */
function respell(source: string): string {
  return source.replace(tokens, (token, bytes?: string, raw?: string, plain?: string) => {
    const text = raw?.replaceAll("\\", "\\\\") ?? plain;
    if (text && !bytes) return text;
    if (text) return `b${text.replace(/[\x80-\uffff]+/g, (run) => Array.from(utf8(run), (byte) => `\\x${byte.toString(16)}`).join(""))}`;
    if (token[0] === ".") return `0${token}`;
    // A conditional has the lowest precedence, so its last branch covers the whole element.
    return /^[[{,]/.test(token) ? `${token[0]}${optionalMark} ? 0 : ` : token;
  });
}

/** The element behind a leading `?`, if it had one. */
export function optionalElement(node: Node): Node | undefined {
  return node.op === "?:" && node.args[0].op === "id" && node.args[0].args === optionalMark ? node.args[2] : undefined;
}

export function nodesIn(root: Node): Node[] {
  const nodes = [root];
  for (const node of nodes) {
    if (node.op !== "value") nodes.push(...([node.args].flat(3).filter((part) => typeof part === "object") as Node[]));
  }
  return nodes;
}

function patternsOf(node: Node): (string | undefined)[] {
  if (node.op !== "call" && node.op !== "rcall") return [];
  if (node.args[0] === "find" || node.args[0] === "findAll") return [undefined];
  if (node.args[0] !== "matches") return [];
  const pattern = (node.op === "call" ? node.args[1] : node.args[2]).at(-1);
  return [pattern?.op === "value" && typeof pattern.args === "string" ? pattern.args : undefined];
}

/** Throws an Error with a one-line message when the source is not CEL. */
export function parse(source: string): Parsed {
  let root: Node;
  try {
    root = parser.parse(respell(source)).ast;
  } catch (cause) {
    throw new Error(cause instanceof RangeError ? "It is nested too deeply" : (cause as Error).message.split("\n")[0], { cause });
  }
  const nodes = nodesIn(root);
  return { root, identifiers: new Set(nodes.flatMap((node) => (node.op === "id" ? node.args : []))), patterns: nodes.flatMap(patternsOf) };
}
