// The API server names no field in a denial, so Slipway shows it at the most specific field that the expression reads.
import type { Compiled } from "@/lib/cel/programs";
import { nodesIn, optionalElement, type Node } from "@/lib/cel/syntax";
import type { Path } from "@/lib/model/resource";
import type { Policy } from "./policy";

function selectorPath(node: Node): Path | undefined {
  if (node.op === "id") return [node.args];
  if (node.op !== "." && node.op !== ".?" && node.op !== "[]") return undefined;
  const key = node.op === "[]" ? (optionalElement(node.args[1]) ?? node.args[1]).args : node.args[1];
  const chain = typeof key === "string" || typeof key === "bigint" ? selectorPath(node.args[0]) : undefined;
  return chain && [...chain, typeof key === "string" ? key : Number(key)];
}

/** A rule usually reads the name or namespace to decide whether it applies, so those rank below other fields of the same depth. */
function specificityOf(path: Path): number {
  return path[0] === "metadata" && (path[1] === "name" || path[1] === "namespace") ? 1.5 : path.length;
}

export function guessDeniedFields({ variables, validations }: Policy, programs: Map<string, Compiled>): Path[] {
  const ofVariables = new Map<unknown, Path>();
  function guess(expression: string): Path {
    const root = programs.get(expression)?.parsed?.root;
    const chains = (root ? nodesIn(root) : []).map((node) => selectorPath(node) ?? []);
    const paths = chains.map(([start, ...path]) => (start === "object" ? path : (start === "variables" && ofVariables.get(path[0])) || []));
    return paths.reduce((best, path) => (specificityOf(path) > specificityOf(best) ? path : best), []);
  }
  for (const { name, expression } of variables ?? []) ofVariables.set(name, guess(expression));
  return (validations ?? []).map(({ expression }) => guess(expression));
}
