import type { Scalar } from "yaml";

export type ScalarValue = null | boolean | number | string;
export type WrittenScalar = Pick<Scalar, "source" | "type" | "tag">;

function spellings(words: string, value: ScalarValue): [string, ScalarValue][] {
  return words.split(" ").map((word) => [word, value]);
}

const keywords = new Map([
  ...spellings("y Y yes Yes YES true True TRUE on On ON", true),
  ...spellings("n N no No NO false False FALSE off Off OFF", false),
  ...spellings(" ~ null Null NULL", null),
  ...spellings(".inf .Inf .INF +.inf +.Inf +.INF", Infinity),
  ...spellings("-.inf -.Inf -.INF", -Infinity),
  ...spellings(".nan .NaN .NAN", NaN),
]);

const prefixedInteger = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+)$/i;
const decimal = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

/** Types unquoted text as Kubernetes' parser, sigs.k8s.io/yaml, does: with YAML 1.1's keywords and Go's numbers. Dates stay text. */
export function resolvePlain(text: string): ScalarValue {
  const keyword = keywords.get(text);
  if (keyword !== undefined) return keyword;
  if (!/^[-+.\d]/.test(text) || (text.startsWith(".") && /(?<!\d)_|_(?!\d)/.test(text))) return text;
  const digits = text.replaceAll("_", "");
  const [, sign, integer] = prefixedInteger.exec(digits) ?? [];
  const size = Number(integer?.replace(/^0(?=\d)/, "0o"));
  if (size <= 2 ** 64) return sign === "-" ? 0 - size : size;
  return decimal.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) + 0 : text;
}

export function scalarValue({ source = "", type, tag }: WrittenScalar): ScalarValue {
  const typed = tag ? /^tag:yaml\.org,2002:(int|float|bool|null)$/.test(tag) : type === "PLAIN";
  return typed ? resolvePlain(source) : source;
}

/** File modes, such as `defaultMode: 0644`, are octal on purpose. */
function isFileMode(source: string, key: string): boolean {
  return /^[-+]?0\d+$/.test(source) && /mode$/i.test(key);
}

/** Warns of a number whose leading zero makes Kubernetes read it as octal. */
export function numberWarning(source: string, value: number, key: string): string | undefined {
  if (!/^[-+]?0\d+$/.test(source) || value === Number(source) || isFileMode(source, key)) return undefined;
  return `Kubernetes reads ${source} as ${value}, since a leading zero means octal. Write ${Number(source)}, or "${source}" if it is text.`;
}

/** Warns of a value that is written back differently, as `1.10` is. Where no schema gives a type, it may have been meant as text. */
export function spellingWarning(scalar: WrittenScalar, key: string): string | undefined {
  const [source, value] = [scalar.source ?? "", scalarValue(scalar)];
  const isRespelled = (typeof value === "number" || typeof value === "boolean") && String(value) !== source.toLowerCase();
  return isRespelled && !isFileMode(source, key) ? typingHintFor(scalar) : undefined;
}

export function typingHintFor(scalar: WrittenScalar): string | undefined {
  const { source = "", type } = scalar;
  const [value, unquoted] = [scalarValue(scalar), resolvePlain(source)];
  if (unquoted === null || typeof unquoted === "string") return undefined;
  if (typeof value !== "string")
    return `Kubernetes reads an unquoted ${source} as the ${typeof value} ${value}. For text, write "${source}".`;
  return type?.startsWith("QUOTE")
    ? `The quotes make "${source}" text. For a ${typeof unquoted}, write ${source} without them.`
    : undefined;
}
