// The functions of Go, Sprig and Argo CD that work on text.
import { createHash } from "node:crypto";
import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";
import { fromUtf8, lowerCase, printJson, quote, trimSpace, utf8 } from "@/lib/cel/go/print";
import { readManifests } from "@/lib/manifests/read";
import type { Json } from "@/lib/model/resource";
import { goYaml } from "../../go-yaml";
import { checkLength, fail } from "../limits";
import type { TemplateFunction } from "./functions";
import { asBoolean, asInt, asList, asMap, asText, holdsOnlyText, jsonOf, printed, type Value } from "./values";

function trimmed(text: string, characters: string): string {
  let [start, end] = [0, text.length];
  while (start < end && characters.includes(text[start]!)) start++;
  while (end > start && characters.includes(text[end - 1]!)) end--;
  return text.slice(start, end);
}

/** Argo CD's `normalize`, which also gives the parameters that end in Normalized. */
export function normalizeName(name: string): string {
  return trimmed(
    lowerCase(name)
      .replace(/[^-a-z0-9.]/gu, "-")
      .slice(0, 253),
    "-.",
  );
}

function slugify(name: string, maxLength: number, cutsAtWord: boolean): string {
  const slug = trimmed(
    normalizeName(name)
      .slice(0, cutsAtWord ? undefined : maxLength)
      .replace(/[-.]+/g, "-"),
    "-",
  );
  if (!cutsAtWord || maxLength <= 0 || slug.length <= maxLength) return slug;
  const dash = slug.lastIndexOf("-", maxLength);
  return slug.slice(0, dash < 0 ? maxLength : dash);
}

export function parseYaml(text: string, subject: string): Json {
  const { documents, errors } = readManifests(text);
  return errors[0] ? fail(`${subject} is not valid YAML at line ${errors[0].line}`) : (documents[0]?.value ?? null);
}

function parseJson(text: string): Value {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return null;
  }
}

function formatted(flags: string, width: number, verb: string, value: Value): string {
  const isNumber = typeof value === "bigint" || typeof value === "number";
  const fits = {
    v: !flags.includes("0") || !isNumber,
    s: typeof value === "string",
    q: typeof value === "string",
    d: typeof value === "bigint",
  };
  if (!fits[verb as "v"]) fail(`a template gives printf a value that Slipway cannot write with %${flags}${verb}`);
  checkLength(width);
  const text = verb === "q" ? quote(asText(value)) : printed(value);
  if (flags.includes("-")) return text.padEnd(width);
  const sign = isNumber && flags && text.startsWith("-") ? "-" : "";
  return sign + text.slice(sign.length).padStart(width - sign.length, flags ? "0" : " ");
}

function printf(format: string, values: Value[]): string {
  let [used, length] = [0, 0];
  const text = format.replace(/%([-0]*)(\d*)(.?)/gs, (_, flags: string, width: string, verb: string) => {
    if (verb === "%") return "%";
    const piece = formatted(flags, Number(width), verb, values[used++]);
    checkLength((length += piece.length));
    return piece;
  });
  return used === values.length ? text : fail("a template gives printf the wrong number of values");
}

const regexes = new LRUCache<string, RE2JS>({ max: 100 });

function regexOf(pattern: Value): RE2JS {
  const source = asText(pattern);
  try {
    if (!regexes.has(source)) regexes.set(source, RE2JS.compile(source));
    return regexes.get(source)!;
  } catch {
    return fail(`${source} is not a regular expression that Go can read`);
  }
}

function replaceMatches(pattern: Value, text: string, replacement: string, isLiteral: boolean): string {
  const regex = regexOf(pattern);
  const matcher = regex.matcher(text);
  const group = (name: string): string => {
    const index = /^\d+$/.test(name) ? Number(name) : regex.namedGroups()[name];
    return (typeof index === "number" && index <= regex.groupCount() && matcher.group(index)) || "";
  };
  let [result, end] = ["", -1];
  while (matcher.find()) {
    // Go skips an empty match that touches the previous match.
    if (matcher.end() === end) continue;
    result += text.slice(Math.max(end, 0), matcher.start());
    result += isLiteral
      ? replacement
      : replacement.replace(/\$\$|\$\{(\w+)\}|\$(\w+)/g, (all, braced, bare) => (all === "$$" ? "$" : group(braced ?? bare)));
    checkLength(result.length);
    end = matcher.end();
  }
  return result + text.slice(Math.max(end, 0));
}

function joined(pieces: string[], separator: string): string {
  checkLength((pieces.length - 1) * separator.length);
  return pieces.join(separator);
}

function repeated(text: string, count: Value): string {
  checkLength(text.length * asInt(count));
  return asInt(count) < 0 ? fail("a template repeats text a negative number of times") : text.repeat(asInt(count));
}

function indent(count: Value, text: Value): string {
  const margin = repeated(" ", count);
  return margin + joined(asText(text).split("\n"), `\n${margin}`);
}

const bytesBetween = (text: Value, start: number, end?: number): string => fromUtf8(utf8(asText(text)).subarray(start, end));
const split = (text: Value, separator: Value): string[] => (asText(separator) ? asText(text).split(asText(separator)) : [...asText(text)]);
const textsOf = (values: Value[]): string[] => values.filter((value) => value !== undefined && value !== null).map(printed);
const digest = (algorithm: string, text: Value): string => createHash(algorithm).update(asText(text)).digest("hex");
const cleanPath = (path: string): string => posix.normalize(path).replace(/(?<=.)\/$/, "");

export const textFunctions: Record<string, TemplateFunction> = {
  print: (...values) =>
    values
      .map((value, at) => (at > 0 && typeof value !== "string" && typeof values[at - 1] !== "string" ? " " : "") + printed(value))
      .join(""),
  println: (...values) => `${values.map(printed).join(" ")}\n`,
  printf: (format, ...values) => printf(asText(format), values),
  toString: (value: Value) => printed(value),
  cat: (...values) => textsOf(values).join(" "),
  quote: (...values) => textsOf(values).map(quote).join(" "),
  squote: (...values) =>
    textsOf(values)
      .map((text) => `'${text}'`)
      .join(" "),

  lower: (text) => lowerCase(asText(text)),
  upper: (text) => asText(text).toUpperCase(),
  title: (text) => asText(text).replace(/(?<![\p{L}\p{N}_])\p{L}/gu, (letter) => letter.toUpperCase()),
  trim: (text) => trimSpace(asText(text)),
  trimAll: (characters, text) => trimmed(asText(text), asText(characters)),
  trimPrefix: (prefix, text) => asText(text).slice(asText(text).startsWith(asText(prefix)) ? asText(prefix).length : 0),
  trimSuffix: (suffix, text) => (asText(text).endsWith(asText(suffix)) && suffix ? asText(text).slice(0, -asText(suffix).length) : text),
  nospace: (text) => asText(text).replace(/\s/g, ""),
  contains: (part, text) => asText(text).includes(asText(part)),
  hasPrefix: (prefix, text) => asText(text).startsWith(asText(prefix)),
  hasSuffix: (suffix, text) => asText(text).endsWith(asText(suffix)),
  replace: (old, fresh, text) => joined(asText(old) ? split(text, old) : ["", ...split(text, old), ""], asText(fresh)),
  repeat: (count, text) => repeated(asText(text), count),
  trunc: (count, text) => (asInt(count) < 0 ? bytesBetween(text, asInt(count)) : bytesBetween(text, 0, asInt(count))),
  substr(from, to, text) {
    const [start, end, length] = [asInt(from), asInt(to), utf8(asText(text)).length];
    const stop = start >= 0 && (end < 0 || end > length) ? length : end;
    return stop < Math.max(start, 0) || stop > length
      ? fail("a template cuts past the end of a text")
      : bytesBetween(text, Math.max(start, 0), stop);
  },
  indent,
  nindent: (count, text) => `\n${indent(count, text)}`,
  splitList: (separator, text) => split(text, separator),
  split: (separator, text) => ({
    ...Object.fromEntries(split(text, separator).map((piece, at) => [`_${at}`, piece])),
    [holdsOnlyText]: true,
  }),
  join: (separator, list) => joined(textsOf(Array.isArray(list) ? list : [list]), asText(separator)),

  base: (path) => posix.basename(asText(path)) || (path ? "/" : "."),
  dir: (path) => cleanPath(asText(path).slice(0, asText(path).lastIndexOf("/") + 1)),
  ext: (path) => /\.[^./]*$/.exec(asText(path))?.[0] ?? "",
  clean: (path) => cleanPath(asText(path)),

  regexMatch: (pattern, text) => regexOf(pattern).test(asText(text)),
  regexFind(pattern, text) {
    const matcher = regexOf(pattern).matcher(asText(text));
    return matcher.find() ? matcher.group() : "";
  },
  regexReplaceAll: (pattern, text, replacement) => replaceMatches(pattern, asText(text), asText(replacement), false),
  regexReplaceAllLiteral: (pattern, text, replacement) => replaceMatches(pattern, asText(text), asText(replacement), true),

  b64enc: (text) => Buffer.from(asText(text)).toString("base64"),
  b64dec(text) {
    const bytes = Buffer.from(asText(text), "base64");
    return bytes.toString("base64") === text ? fromUtf8(bytes) : fail("a template decodes text that is not base64");
  },
  sha1sum: (text) => digest("sha1", text),
  sha256sum: (text) => digest("sha256", text),
  toJson: (value) => printJson(jsonOf(value)),
  mustToJson: (value) => printJson(jsonOf(value)),
  fromJson: (text) => parseJson(asText(text)),

  normalize: (name) => normalizeName(asText(name)),
  slugify(first, ...more) {
    const [maxLength = 50n, cutsAtWord = true] = [first, ...more].slice(0, -1);
    return slugify(asText([first, ...more].at(-1)), asInt(maxLength), asBoolean(cutsAtWord));
  },
  toYaml: (value) => goYaml(jsonOf(value)),
  fromYaml: (text) => asMap(parseYaml(asText(text), "the text given to fromYaml") ?? {}),
  fromYamlArray: (text) => asList(parseYaml(asText(text), "the text given to fromYamlArray") ?? []),
};
