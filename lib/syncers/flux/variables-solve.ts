import { deepEqual } from "fast-equals";
import { flowText } from "@/lib/manifests/write";
import { isPortalError } from "@/lib/model/errors";
import type { Json } from "@/lib/model/resource";
import { marker, textAtMarker } from "../marker";
import { evaluatePart, evaluateParts, parseEnvsubst, type Part } from "./envsubst";
import { hasUnresolvedVariable, lookUpIn, runsSubstitution, substituteText, type Variables } from "./variables-substitute";

function unlessRefusing<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch (error) {
    if (isPortalError(error, "refused")) return undefined;
    throw error;
  }
}

function gives(template: string, variables: Variables, wanted: Json): boolean {
  if (!runsSubstitution(variables)) return template === wanted;
  const result = unlessRefusing(() => substituteText(template, lookUpIn(variables), { indent: 0, column: 0 }, "field"));
  return deepEqual(result, wanted);
}

/** What may stand in the YAML for the value. Text such as 1.10 needs quotes of its own, because Flux adds none. */
function spellingsOf(wanted: Json): string[] {
  return typeof wanted === "string" ? [wanted, flowText(wanted, '"')] : [flowText(wanted)];
}

function namesIn(parts: Part[]): string[] {
  return parts.flatMap((part) => (typeof part === "string" ? [] : [part.name, ...namesIn(part.operands)]));
}

function solveVariable(template: string, parts: Part[], variables: Variables, wanted: Json): { name: string; value: string } | undefined {
  const withValue = (name: string, value: string): Variables => ({ ...variables, values: { ...variables.values, [name]: value } });
  const isDefined = (name: string): boolean => Object.hasOwn(variables.values, name);
  // A variable that exists is better than a new one, and the most particular part of a value, such as a tag, tends to come last.
  const names = [...new Set(namesIn(parts))].reverse().sort((left, right) => Number(isDefined(right)) - Number(isDefined(left)));
  for (const name of names) {
    const output = unlessRefusing(() => evaluateParts(parts, lookUpIn(withValue(name, marker))).text) ?? "";
    for (const spelling of spellingsOf(wanted)) {
      const value = textAtMarker(output, spelling);
      // Flux does not substitute inside a value, so one that took in an unresolved variable would only look right.
      if (value === undefined || value === variables.values[name] || hasUnresolvedVariable(value)) continue;
      if (gives(template, withValue(name, value), wanted)) return { name, value };
    }
  }
  return undefined;
}

/** Ways to cut the text into the literals around those values: first those that change one literal, then one that changes any. */
function* literalsAround(values: string[], literals: string[], text: string): Generator<string[]> {
  for (const index of literals.keys()) {
    const marked = literals.with(index, marker).map((literal, at) => literal + (values[at] ?? ""));
    const literal = textAtMarker(marked.join(""), text);
    if (literal !== undefined) yield literals.with(index, literal);
  }
  const found: string[] = [];
  let from = 0;
  for (const value of values) {
    const at = text.indexOf(value, from);
    if (at < 0) return;
    found.push(text.slice(from, at));
    from = at + value.length;
  }
  yield [...found, text.slice(from)];
}

/** With TAG=1.5, `${TAG}.1` does give 1.5.1, but it would corrupt the next value of TAG. */
function extendsAValue(before: string[], after: string[]): boolean {
  const startsTouching = (pattern: RegExp, index: number): boolean => pattern.test(after[index]!) && !pattern.test(before[index]!);
  return after.some(
    (_, index) => (index > 0 && startsTouching(/^(\w|\.\d)/, index)) || (index < after.length - 1 && startsTouching(/\w$/, index)),
  );
}

function solveTemplate(parts: Part[], variables: Variables, wanted: Json): string | undefined {
  const expansions = parts.filter((part) => typeof part !== "string");
  const literals = [""];
  for (const part of parts) literals.push(typeof part === "string" ? literals.pop() + part : "");
  const lookUp = runsSubstitution(variables) ? lookUpIn(variables) : (): undefined => undefined;
  const values = expansions.map((expansion) => unlessRefusing(() => evaluatePart(expansion, lookUp)) ?? expansion.source);
  for (const edited of literalsAround(values, literals, spellingsOf(wanted)[0]!)) {
    if (extendsAValue(literals, edited)) continue;
    const template = edited
      .map((literal, index) => {
        const source = expansions[index]?.source ?? "";
        return (runsSubstitution(variables) ? literal.replace(source ? /\$(?=[${]|$)/g : /\$(?=[${])/g, "$$$$") : literal) + source;
      })
      .join("");
    if (gives(template, variables, wanted)) return template;
  }
  return undefined;
}

/**
 * How a field whose text before substitution is `template` can come out as `wanted`: by giving one variable another value,
 * or by editing only the text around the variables. Each answer has been checked by substituting again.
 */
export function solveSubstitution(
  template: string,
  variables: Variables,
  wanted: Json,
): { variable?: { name: string; value: string }; template?: string } {
  const parts = unlessRefusing(() => parseEnvsubst(template)) ?? [template];
  const variable = solveVariable(template, parts, variables, wanted);
  const edited = solveTemplate(parts, variables, wanted);
  return { ...(variable && { variable }), ...(edited !== undefined && { template: edited }) };
}
