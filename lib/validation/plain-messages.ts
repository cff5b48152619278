// Writes the plain sentences that people read beside a field.
import { distance } from "fastest-levenshtein";
import type { Schema } from "@/lib/model/crd";

/** The candidate of which this word is most likely a typo, if there is one. */
export function closestMatch(word: string, candidates: string[]): string | undefined {
  if (word.length > 100) return undefined;
  const fold = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, "");
  const sorted = (text: string): string => [...text].sort().join("");
  const typed = fold(word);
  let [best, bestDistance] = [undefined as string | undefined, Math.max(1, Math.floor(typed.length / 3)) + 1];
  for (const candidate of candidates) {
    const wanted = fold(candidate);
    const edits = distance(typed, wanted);
    // Two swapped letters count as one typo, although their edit distance is two.
    const typos = edits === 2 && sorted(typed) === sorted(wanted) ? 1 : edits;
    if (typos < bestDistance && typos < wanted.length) [best, bestDistance] = [candidate, typos];
  }
  return best;
}

export function preview(value: unknown): string {
  const text = JSON.stringify(value);
  return text.length > 60 ? `${text.slice(0, 58)}…` : text;
}

export function joinWords(words: string[], conjunction: "and" | "or"): string {
  return words.length < 2 ? words.join("") : `${words.slice(0, -1).join(", ")} ${conjunction} ${words.at(-1)}`;
}

/** Makes a sentence of a rule's own message. Only common first words are capitalised, because any other may be a field's name. */
export function asSentence(text: string): string {
  const capitalised = text.replace(/^(?:must|may|cannot|should|only|at|an?|the|either|exactly|each|all|one|no|is)(?= )/, (word) => {
    return word[0]!.toUpperCase() + word.slice(1);
  });
  return /[.!?/]$/.test(capitalised) ? capitalised : `${capitalised}.`;
}

export function plainUnknownField(key: string, schema: Schema | undefined, parent: Schema | undefined): string {
  const fields = Object.entries(schema?.properties ?? {});
  const start = `There is no field ${preview(key)} here.`;
  const holder = fields.find(([name, field]) => name !== "status" && Object.hasOwn(field.properties ?? {}, key));
  if (holder) return `${start} It belongs under "${holder[0]}": check its indentation.`;
  const suggestion = closestMatch(key, Object.keys(schema?.properties ?? {}));
  if (suggestion) return `${start} Did you mean "${suggestion}"?`;
  if (Object.hasOwn(parent?.properties ?? {}, key)) return `${start} It belongs one level up: check its indentation.`;
  return fields.length > 0 && fields.length <= 8
    ? `${start} The fields are ${joinWords(
        fields.map(([name]) => name),
        "and",
      )}.`
    : start;
}

const typeWords: Record<string, string> = {
  string: "text",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
  array: "a list",
  object: "a group of fields",
  "integer,string": "a whole number or text",
};

export function mustBeType(type: string): string {
  return `Must be ${typeWords[type] ?? type}`;
}

/** Whether adding or removing quotes in YAML would give the value this type. */
export function isQuotingMistake(type: string, value: unknown): boolean {
  if (typeof value === "number" || typeof value === "boolean") return type.includes("string");
  const literal = { integer: /^-?\d+$/, number: /^-?\d+(\.\d+)?$/, boolean: /^(true|false)$/ }[type];
  return typeof value === "string" && Boolean(literal?.test(value));
}

function describeWrongValue(type: string, value: unknown): string {
  if (value === null) return "but it is empty";
  if (typeof value === "object") return `not ${Array.isArray(value) ? typeWords.array : typeWords.object}`;
  if (type === "array") return "even for one item: start each item with a dash";
  if (!isQuotingMistake(type, value)) return typeof value === "string" ? `not the text ${preview(value)}` : `not ${value}`;
  if (typeof value === "string") return `but quotes make ${preview(value)} text: remove them`;
  if (typeof value === "number") return `but ${value} is read as a number: put it in quotes`;
  return `but without quotes ${value ? "yes, on and true are" : "no, off and false are"} read as ${value}: put it in quotes`;
}

export function explainWrongType(expectedType: string, value: unknown): { plain: string; expectedType: string } {
  return { plain: `${mustBeType(expectedType)}, ${describeWrongValue(expectedType, value)}.`, expectedType };
}

export function plainEnum(value: unknown, choices: unknown[]): string {
  const names = choices.length > 12 ? [...choices.slice(0, 10).map(preview), `one of ${choices.length - 10} more`] : choices.map(preview);
  const words = choices.filter((choice) => typeof choice === "string");
  const suggestion = typeof value === "string" && choices.length > 1 ? closestMatch(value, words) : undefined;
  return `Must be ${joinWords(names, "or")}.${suggestion ? ` Did you mean ${preview(suggestion)}?` : ""}`;
}

export const plainNames = {
  label: "Use only lowercase letters, digits and hyphens, and start and end with a letter or digit.",
  letterFirstLabel: "Use only lowercase letters, digits and hyphens, start with a letter, and end with a letter or digit.",
  subdomain: "Use only lowercase letters, digits, hyphens and dots, and start and end each part with a letter or digit.",
  labelValue: "Use only letters, digits, hyphens, underscores and dots, and start and end with a letter or digit.",
};

const classWords: Record<string, string> = {
  "a-z": "lowercase letters",
  "A-Z": "capital letters",
  "0-9": "digits",
  "-": "hyphens",
  _: "underscores",
  ".": "dots",
  "/": "slashes",
  ":": "colons",
  " ": "spaces",
};

const characterClass = /\[((?:a-z|A-Z|0-9|\\?[_./: ]|\\-|(?<=\[)-|-(?=\]))+)\]/.source;

function classInWords(members: string, conjunction: "and" | "or"): string {
  return joinWords(
    members.match(/a-z|A-Z|0-9|[^\\]/g)!.map((member) => classWords[member]!),
    conjunction,
  );
}

/** Describes the common patterns in words. Equivalent spellings of a pattern are normalised first. */
function patternInWords(pattern: string): string | undefined {
  const shape = pattern
    .replaceAll("(?:", "(")
    .replaceAll("[a-z0-9-]", "[-a-z0-9]")
    .replace(/\{0,\d+\}/g, "*")
    .replaceAll("[a-z0-9]([-a-z0-9]*[a-z0-9])?", "LABEL");
  const most = /\{0,(\d+)\}/.exec(pattern)?.[1];
  const length = most ? ` At most ${Number(most) + 2} characters.` : "";
  if (shape === "^LABEL$") return plainNames.label + length;
  if (shape === "^[a-z]([-a-z0-9]*[a-z0-9])?$") return plainNames.letterFirstLabel + length;
  if (shape === "^LABEL(\\.LABEL)*$" && !most) return plainNames.subdomain;
  if (/^\^(\\S|\[\^\\s\])[+*]\$$/.test(pattern)) return "Must not contain spaces.";
  if (/^\^\(\[0-9\]\+\(\\\.\[0-9\]\+\)\?\([\wµ|]*\bs\|m\b[|h]*\)\)\+\$$/.test(pattern))
    return "Must be a duration with a unit, such as 30s or 5m.";
  const [, first, rest] = new RegExp(`^\\^(?:${characterClass})?${characterClass}[+*]\\$$`).exec(pattern) ?? [];
  return rest && `Use only ${classInWords(rest, "and")}${first ? `, and start with one of the ${classInWords(first, "or")}` : ""}.`;
}

/** A regular expression explains nothing to most people, so one that cannot be put into words is left out of the sentence. */
export function explainPattern(pattern: string, example: unknown): { plain: string; code: "pattern"; pattern?: string } {
  const plain = patternInWords(pattern);
  if (plain) return { plain, code: "pattern" };
  return {
    plain: `This is not in the expected form${typeof example === "string" ? `, such as ${preview(example)}` : ""}.`,
    code: "pattern",
    pattern,
  };
}
