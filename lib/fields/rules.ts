// Reads the text of CEL rules to decide where errors appear and which fields are locked. This never affects validation.
import type { Schema } from "@/lib/model/crd";

const escapes: Record<string, string> = { underscores: "__", dot: ".", dash: "-", slash: "/" };

/** `.?a.__namespace__` names `a.namespace`. */
function stepsOf(selectors: string): string[] {
  const unescape = (name: string): string => name.replace(/__([a-z]+)__/g, (_match, word: string) => escapes[word] ?? word);
  return selectors.split(/\.\??/).slice(1).map(unescape);
}

/** The fields that a rule reads, in the order that it names them. */
export function pathsNamedBy(rule: string): string[][] {
  return [...rule.matchAll(/\bself((?:\.\??[A-Za-z_]\w*)+)/g)].map((match) => stepsOf(match[1]!));
}

const sameAsBefore = /^self([.?\w]*)==oldSelf\1$|^oldSelf([.?\w]*)==self\2$/;
const wasUnset = /^!has\((?:self|oldSelf)[.\w]*\)$|^!oldSelf\.hasValue\(\)$|^oldSelf[.\w]*==(''|"")$/;
const isSet = /^has\((self|oldSelf)[.\w]*\)(==has\((self|oldSelf)[.\w]*\))?$/;

function unwrapped(clause: string): string {
  const opened = clause.replace(/^\(+/, "");
  const surplus = opened.split(")").length - opened.split("(").length;
  return surplus > 0 ? opened.slice(0, -surplus) : opened;
}

/** The fields for which a rule says only that they cannot change once set. If the rule allows any other change, none is locked. */
function immutableUnder(rule: string): string[][] {
  const clauses = rule
    .replace(/\s+|\.value\(\)/g, "")
    .split(/\|\||&&/)
    .map(unwrapped);
  const fixed = clauses.map((clause) => sameAsBefore.exec(clause)).flatMap((match) => (match ? [match[1] ?? match[2]!] : []));
  if (!rule.includes("||")) return rule.replaceAll(".?", ".").includes("?") ? [] : fixed.map(stepsOf);
  const guardsIt = (clause: string): boolean => (wasUnset.test(clause) || isSet.test(clause)) && clause.includes(fixed[0]!);
  return fixed.length === 1 && clauses.every((clause) => sameAsBefore.test(clause) || guardsIt(clause)) ? fixed.map(stepsOf) : [];
}

/** The fields that this node's rules make immutable. The empty path is the node itself. */
export function immutablePaths(schema: Schema): { path: string[]; reason: string }[] {
  return (schema["x-kubernetes-validations"] ?? [])
    .filter(({ rule }) => rule.includes("oldSelf"))
    .flatMap(({ rule, message }) => immutableUnder(rule).map((path) => ({ path, reason: message ?? "It cannot change once it is set." })));
}
