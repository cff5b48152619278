import type { Schema } from "@/lib/model/crd";

const acronyms = new Set(
  "acme api aws ca cidr cpu crd csi dns gcp grpc http https id ip jks json jwt nfs oci oidc oid sha sql ssh ssl tcp tls ttl udp uid uri url uuid yaml".split(
    " ",
  ),
);

function spell(word: string): string {
  const lower = word.toLowerCase();
  if (acronyms.has(lower)) return word.toUpperCase();
  if (lower.endsWith("s") && acronyms.has(lower.slice(0, -1))) return `${word.slice(0, -1).toUpperCase()}s`;
  return /^[A-Z]{2}/.test(word) ? word : lower;
}

/** `repoURL` reads "Repo URL", and `dnsNames` "DNS names". A key that is not made of words stays as it is. */
export function labelFor(key: string): string {
  if (!/^[A-Za-z][\w-]*$/.test(key)) return key;
  const label = key
    .match(/[A-Z]{2,}s?(?![a-z])\d*|[A-Z]?[a-z]+\d*|[A-Z]\d*|\d+/g)!
    .map(spell)
    .join(" ");
  return label[0]!.toUpperCase() + label.slice(1);
}

/** A label from `labelFor` as it reads in the middle of a sentence. */
export function inSentence(label: string): string {
  return label.replace(/^[A-Z](?![A-Z])/, (initial) => initial.toLowerCase());
}

/** A kind's title in the middle of a sentence. It may start with a name, so only the last word of the kind's own name is lowered. */
export function nounOf({ title, kind }: { title: string; kind: string }): string {
  return title !== kind && kind.toLowerCase().endsWith(title.toLowerCase()) ? inSentence(title) : title;
}

/** What one item of a list is called. */
export function singular(label: string): string {
  if (/(ss|sh|(?<![cC]a)ch|x|lias|tatus)es$/.test(label)) return label.slice(0, -2);
  if (/(series|kubernetes)$/i.test(label)) return label;
  if (/[^aeiou]ies$/.test(label)) return `${label.slice(0, -3)}y`;
  return /[^sui]s$/.test(label) ? label.slice(0, -1) : label;
}

/** A field or a kind. */
export interface Described {
  key?: string;
  schema: Schema;
}

/** Removes the field's name from the start of a Go comment ("SyncPolicy controls when…"), because the label already shows it. */
function withoutOwnName(text: string, key: string): string {
  const [lead = "", name] = /^(\w+) (?:(?:is|are) (?=(?:an?|the) )|(?!(?:is|has|as|was) )(?=[a-z]+[^su\W]s ))/.exec(text) ?? [];
  if (name?.toLowerCase() !== key.toLowerCase()) return text;
  return text.charAt(lead.length).toUpperCase() + text.slice(lead.length + 1);
}

/** Splits a description into paragraphs. It removes the line wrapping, backticks and generator markers of Go comments. */
export function paragraphsOf({ key = "", schema: { description = "" } }: Described): string[] {
  const paragraphs = description.replace(/^[ \t]*\+\w.*$|`/gm, "").split(/\n\s*\n/);
  const unwrapped = paragraphs.map((paragraph) => paragraph.trim().replace(/\s*\n\s*(?![\s*-]|\d\. )/g, " ")).filter(Boolean);
  return unwrapped.map((paragraph, index) => (index === 0 ? withoutOwnName(paragraph, key) : paragraph));
}

export function summaryOf(described: Described): string {
  const [paragraph = ""] = paragraphsOf(described);
  return paragraph.split(/(?<=\.)(?<!\b(?:e\.g|i\.e|etc|vs)\.)\s+(?=[A-Z])|\n/)[0]!;
}

export function typeInWords(schema: Schema): string {
  if (schema["x-kubernetes-int-or-string"]) return "integer or string";
  if (schema.type === "array") return `list of ${typeInWords(schema.items ?? {})}`;
  if (typeof schema.additionalProperties === "object") return `map of ${typeInWords(schema.additionalProperties)}`;
  return schema.type ?? "any";
}

function range(least: number | undefined, most: number | undefined, unit = ""): string | undefined {
  if (least !== undefined && most !== undefined) return `${least} to ${most}${unit}`;
  if (least !== undefined) return `at least ${least}${least === 1 ? unit.replace(/s$/, "") : unit}`;
  return most === undefined ? undefined : `at most ${most}${unit}`;
}

export function boundsInWords({ minimum, maximum, exclusiveMinimum, exclusiveMaximum }: Schema): string | undefined {
  if (!exclusiveMinimum && !exclusiveMaximum) return range(minimum, maximum);
  const lower = exclusiveMinimum ? `above ${minimum}` : range(minimum, undefined);
  return [lower, exclusiveMaximum ? `below ${maximum}` : range(undefined, maximum)].filter(Boolean).join(", ");
}

/** The schema's limits, for the field reference. */
export function limitsInWords(schema: Schema): string[] {
  return [
    schema.enum && `one of ${schema.enum.map((choice) => JSON.stringify(choice)).join(", ")}`,
    boundsInWords(schema),
    schema.multipleOf && `a multiple of ${schema.multipleOf}`,
    range(schema.minLength || undefined, schema.maxLength, " characters"),
    range(schema.minItems || undefined, schema.maxItems, " items"),
    range(schema.minProperties || undefined, schema.maxProperties, " fields"),
    schema.type === "string" && schema.format && `format ${schema.format}`,
    schema["x-kubernetes-list-map-keys"] && `keyed by ${schema["x-kubernetes-list-map-keys"].join(" and ")}`,
    schema["x-kubernetes-list-type"] === "set" && "no duplicates",
    schema.nullable && "may be null",
    schema.default !== undefined && `default ${JSON.stringify(schema.default)}`,
  ].filter((limit) => typeof limit === "string");
}
