// The functions and type names that Kubernetes 1.34 lets a new rule use, with their static types.
import { formatNames } from "../library/named-formats";
import { dyn, typeNamed, type Type } from "./types";

export interface Overload {
  isMethod: boolean;
  /** A method's receiver comes first. `A` and `B` stand for any type. */
  params: Type[];
  result: Type;
}

const each = (words: string, signature: (word: string) => string | string[]): string[] => words.split(" ").flatMap(signature);

const ordered = "bool int uint double string bytes timestamp duration";
const conversions = {
  bool: "bool string",
  bytes: "bytes string",
  double: "double int string uint",
  duration: "duration int string",
  int: "int double duration string timestamp uint",
  string: "string bool bytes double duration int timestamp uint IP CIDR",
  timestamp: "timestamp int string",
  uint: "uint double int string",
};

const operators = [
  "_?_:_(bool, A, A): A",
  ...each("_&&_ _||_", (name) => `${name}(bool, bool): bool`),
  ...each("!_ @not_strictly_false", (name) => `${name}(bool): bool`),
  ...each("_==_ _!=_", (name) => `${name}(A, A): bool`),
  ...each("_<_ _<=_ _>_ _>=_", (name) => [
    ...each(ordered, (type) => `${name}(${type}, ${type}): bool`),
    ...each("int,uint int,double uint,int uint,double double,int double,uint", (pair) => `${name}(${pair}): bool`),
  ]),
  ...each("bytes double duration int list<A> string uint", (type) => `_+_(${type}, ${type}): ${type}`),
  "_+_(duration, timestamp): timestamp",
  "_+_(timestamp, duration): timestamp",
  ...each("double duration int uint", (type) => `_-_(${type}, ${type}): ${type}`),
  "_-_(timestamp, duration): timestamp",
  "_-_(timestamp, timestamp): duration",
  ...each("_*_ _/_", (name) => each("double int uint", (type) => `${name}(${type}, ${type}): ${type}`)),
  ...each("int uint", (type) => `_%_(${type}, ${type}): ${type}`),
  ...each("double int", (type) => `-_(${type}): ${type}`),
  "_[_](list<A>, int): A",
  "_[_](map<A, B>, A): B",
  ...each("_[?_]", (name) => [`${name}(list<A>, int): optional<A>`, `${name}(map<A, B>, A): optional<B>`]),
  ...each("_[_] _[?_]", (name) => [`${name}(optional<list<A>>, int): optional<A>`, `${name}(optional<map<A, B>>, A): optional<B>`]),
  "@in(A, list<A>): bool",
  "@in(A, map<A, B>): bool",
  "@mapInsert(map<A, B>, A, B): map<A, B>",
  "@mapInsert(map<A, B>, map<A, B>): map<A, B>",
];

const standard = [
  ...each("bytes list<A> map<A,B> string", (type) => [`size(${type}): int`, `${type} size(): int`]),
  ...Object.entries(conversions).flatMap(([to, from]) => each(from, (type) => `${to}(${type}): ${to}`)),
  "type(A): type<A>",
  "dyn(A): dyn",
  "matches(string, string): bool",
  ...each("contains startsWith endsWith matches", (name) => `string ${name}(string): bool`),
  ...each("FullYear Month DayOfYear DayOfMonth Date DayOfWeek Hours Minutes Seconds Milliseconds", (part) => [
    `timestamp get${part}(): int`,
    `timestamp get${part}(string): int`,
  ]),
  ...each("Hours Minutes Seconds Milliseconds", (part) => `duration get${part}(): int`),
  ...each("of ofNonZeroValue", (name) => `optional.${name}(A): optional<A>`),
  "optional.none(): optional<A>",
  "optional.unwrap(list<optional<A>>): list<A>",
  "list<optional<A>> unwrapOpt(): list<A>",
  "optional<A> value(): A",
  "optional<A> hasValue(): bool",
  "optional<A> or(optional<A>): optional<A>",
  "optional<A> orValue(A): A",
  ...each("first last", (name) => `list<A> ${name}(): optional<A>`),
];

const libraries = [
  "string charAt(int): string",
  ...each("indexOf lastIndexOf", (name) => [`string ${name}(string): int`, `string ${name}(string, int): int`, `list<A> ${name}(A): int`]),
  ...each("lowerAscii() upperAscii() trim() substring(int) substring(int,int) find(string)", (call) => `string ${call}: string`),
  ...each("replace(string,string) replace(string,string,int) format(list<dyn>)", (call) => `string ${call}: string`),
  ...each("split findAll", (name) => [`string ${name}(string): list<string>`, `string ${name}(string, int): list<string>`]),
  ...each("join() join(string)", (call) => `list<string> ${call}: string`),
  "strings.quote(string): string",
  ...each(ordered, (type) => [`list<${type}> isSorted(): bool`, `list<${type}> min(): ${type}`, `list<${type}> max(): ${type}`]),
  ...each("int uint double duration", (type) => `list<${type}> sum(): ${type}`),
  ...each("contains equivalent intersects", (name) => `sets.${name}(list<A>, list<A>): bool`),
  ...each("isURL isQuantity isIP isCIDR isSemver ip.isCanonical", (name) => `${name}(string): bool`),
  "url(string): URL",
  ...each("Scheme Host Hostname Port EscapedPath", (part) => `URL get${part}(): string`),
  "URL getQuery(): map<string, list<string>>",
  "quantity(string): Quantity",
  "sign(Quantity): int",
  "Quantity asApproximateFloat(): double",
  "Quantity asInteger(): int",
  "Quantity isInteger(): bool",
  ...each("add(Quantity) add(int) sub(Quantity) sub(int)", (call) => `Quantity ${call}: Quantity`),
  ...each("Quantity Semver", (type) => [
    `${type} isGreaterThan(${type}): bool`,
    `${type} isLessThan(${type}): bool`,
    `${type} compareTo(${type}): int`,
  ]),
  ...each("semver(string) semver(string,bool)", (call) => `${call}: Semver`),
  "isSemver(string, bool): bool",
  ...each("major minor patch", (name) => `Semver ${name}(): int`),
  "ip(string): IP",
  "IP family(): int",
  ...each("Unspecified Loopback LinkLocalMulticast LinkLocalUnicast GlobalUnicast", (trait) => `IP is${trait}(): bool`),
  "cidr(string): CIDR",
  ...each("containsIP(string) containsIP(IP) containsCIDR(string) containsCIDR(CIDR)", (call) => `CIDR ${call}: bool`),
  "CIDR ip(): IP",
  "CIDR prefixLength(): int",
  "CIDR masked(): CIDR",
  ...formatNames.map((name) => `format.${name}(): Format`),
  "format.named(string): optional<Format>",
  "Format validate(string): optional<list<string>>",
];

function parseTypes(text: string): Type[] {
  const open = [typeNamed("")];
  for (const [token] of text.matchAll(/\w+|[<>]/g)) {
    const { params } = open.at(-1)!;
    if (token === "<") open.push(params.at(-1)!);
    else if (token === ">") open.pop();
    else params.push(typeNamed(token));
  }
  return open[0]!.params;
}

export const functions = new Map<string, Overload[]>();
for (const signature of [...operators, ...standard, ...libraries]) {
  const [, receiver = "", name, params, result] = /^(?:([^ (]+) )?([^ (]+)\((.*)\): (.+)$/.exec(signature)!;
  const overload = { isMethod: receiver !== "", params: parseTypes(`${receiver} ${params}`), result: parseTypes(result!)[0]! };
  functions.set(name!, [...(functions.get(name!) ?? []), overload]);
}

/** Kubernetes 1.34 runs these in a rule that is already stored, but only later releases take them in a new one. */
export const laterFunctions = new Set(["sort", "sortBy", "reverse", "distinct", "flatten", "slice", "lists.range"]);

const namedTypes = new Map([
  ...each(ordered, (name) => name).map((name) => [name, typeNamed(name)] as const),
  ["list", typeNamed("list", dyn)],
  ["map", typeNamed("map", dyn, dyn)],
  ["null_type", typeNamed("null")],
  ["type", typeNamed("type", dyn)],
  ["optional_type", typeNamed("optional", dyn)],
  ["google.protobuf.Duration", typeNamed("duration")],
  ["google.protobuf.Timestamp", typeNamed("timestamp")],
  ["net.IP", typeNamed("IP")],
  ["net.CIDR", typeNamed("CIDR")],
]);

/** The type of a name that stands for a type, as in `type(self) == string`. */
export function typeOfTypeName(name: string): Type | undefined {
  const type = namedTypes.get(name) ?? (/^google\.protobuf\.[A-Z]\w+$/.test(name) ? dyn : undefined);
  return type && typeNamed("type", type);
}
