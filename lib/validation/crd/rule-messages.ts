// Says in plain words why a rule does not compile, and how to mend it.
import { functions, laterFunctions } from "@/lib/cel/check/declarations";
import { macroNames } from "@/lib/cel/check/expand";
import type { Problem } from "@/lib/cel/check/problems";
import type { SchemaType } from "@/lib/cel/check/schema-types";
import { printType, type Type } from "@/lib/cel/check/types";
import { closestMatch, joinWords } from "../plain-messages";

/** What people who know another language write. */
const otherNames = new Map(
  Object.entries({
    size: "length len count isEmpty",
    lowerAscii: "toLowerCase toLower lower",
    upperAscii: "toUpperCase toUpper upper",
    exists: "any some",
    all: "every",
    matches: "match test regex",
    string: "toString str",
  }).flatMap(([name, others]) => others.split(" ").map((other) => [other, name] as const)),
);

function unknownFunction(name: string): string {
  if (laterFunctions.has(name)) return `Kubernetes 1.34 does not take ${name}() in a new rule. Write the rule without it.`;
  if (macroNames.includes(name)) return `${name}() takes a variable and an expression, as in self.items.${name}(item, item > 0).`;
  const similar =
    otherNames.get(name) ??
    closestMatch(
      name,
      [...functions.keys(), ...macroNames].filter((known) => /^[a-z]/.test(known)),
    );
  return `There is no function ${name}().${similar ? ` Did you mean ${similar}()?` : ""}`;
}

function unknownField(name: string, on: Type): string {
  if (!on.fields) return `A value of type ${printType(on)} has no field "${name}".${name === "length" ? " Use size()." : ""}`;
  const { location } = on as SchemaType;
  const names = [...on.fields.keys()];
  const start = `There is no field "${name}" in ${location || "the resource"}.`;
  if (/(^|\.)metadata$/.test(location) && names.includes("generateName")) return `${start} A rule sees only name and generateName there.`;
  const escaped = names.find((field) => field.startsWith(`${name}__`));
  if (escaped) return `${start} In a rule, a name with a hyphen, dot or slash is written as ${escaped}.`;
  const similar = closestMatch(name, names) ?? names.find((field) => field.length > 2 && name.startsWith(field));
  if (similar) return `${start} Did you mean "${similar}"?`;
  if (location.split(".").at(-1) === name) return `${start} Here, self is already ${location}.`;
  return `${start} ${names.length > 0 && names.length <= 8 ? `Rules can see ${joinWords(names, "and")}.` : "Declare it, with a type."}`;
}

function operatorMend(operator: string, types: Type[]): string {
  const has = (name: string): boolean => types.some((type) => type.name === name);
  if (has("optional")) return "Unwrap the optional value with orValue() or value().";
  if (has("null")) return "Test whether a field is set with has().";
  if (types.every(({ fields }) => fields)) return "Objects at different places in a schema differ in type, so compare their fields.";
  if (/^(&&|\|\||!)$/.test(operator)) return "It takes only true or false.";
  if (operator === "+" && has("string")) return "Build text with format(), as in 'at most %d'.format([self.max]).";
  return "Nothing is converted by itself: use int(), double() or string().";
}

function noOverload({ name, isMethod, types }: Extract<Problem, { code: "no-overload" }>): string {
  const given = joinWords(types.map(printType), "and");
  if (/^[a-z]/.test(name)) {
    const forms = functions.get(name)!.map(({ isMethod: takesReceiver, params }) => {
      const names = params.map(printType);
      return `${takesReceiver ? `${names.shift()}.` : ""}${name}(${names.join(", ")})`;
    });
    const start = `${name}() cannot be called ${isMethod ? "as a method " : ""}with ${given || "no arguments"}.`;
    return forms.length <= 4 ? `${start} Use it as ${joinWords(forms, "or")}.` : start;
  }
  const operator = name.replace(/^@|_/g, "");
  return `The operator ${operator} cannot be applied to ${given}. ${operatorMend(operator, types)}`;
}

function syntaxMend(source: string): string {
  const code = source.replace(/"(\\.|[^"\\])*"|'(\\.|[^'\\])*'/g, "''");
  if (/[^=!<>]=(?!=)|===/.test(code)) return " Compare with ==.";
  if (/\s(and|or)\s|(^|[\s(])not\s/i.test(code)) return " Write &&, || and ! for and, or and not.";
  return /(?<![rR\\])\\[dswDSW.]/.test(source) ? " In a string, write each backslash twice." : "";
}

export function explainProblem(problem: Problem, source: string): string {
  switch (problem.code) {
    case "syntax":
    case "unsupported":
      return `This is not valid CEL. ${problem.detail}.${syntaxMend(source)}`;
    case "literal":
      return `${problem.detail}.`;
    case "unknown-variable": {
      const similar = closestMatch(problem.name, ["self", "oldSelf"]);
      const mend = similar ? `Did you mean ${similar}?` : `Write self.${problem.name} for a field, or put text in quotes.`;
      return `There is no variable "${problem.name}". ${mend}`;
    }
    case "unknown-function":
      return unknownFunction(problem.name);
    case "unknown-field":
      return unknownField(problem.name, problem.on);
    case "no-overload":
      return noOverload(problem);
    case "not-iterable":
      return `Only a list or a map can be looped over, not a value of type ${printType(problem.found)}.`;
    case "mixed-literal":
      return `A list or map cannot mix ${printType(problem.expected)} and ${printType(problem.found)}. Convert its items to one type.`;
    case "not-optional":
      return `Only an optional value can follow "?", not ${printType(problem.found)}.`;
  }
}
