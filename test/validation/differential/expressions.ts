// Random well-typed CEL over the object of cel-input.ts, from the standard functions and the Kubernetes libraries.
import type { Random } from "./random";
import { patterns } from "./texts";

const each = (names: string, form: (name: string) => string) => names.split(" ").map(form);
const compared = (types: string) => types.split(" ").flatMap((type) => each("== != < >=", (operator) => `($${type} ${operator} $${type})`));
const namedFormats =
  "dns1123Label dns1123Subdomain dns1035Label qualifiedName labelValue dns1123LabelPrefix dns1035LabelPrefix uri uuid byte date datetime";

/** For each type: forms without holes, then forms in which `$type` is a hole. */
const grammar: Record<string, [leaves: string[], forms: string[]]> = {
  string: [
    ["self.s", "self.s", "self.t", "''", "'a'", "','", "r'\\d'", "'''é'''"],
    [
      ...each(
        "lowerAscii() upperAscii() trim() charAt($int) substring($int) substring($int,$int) find($pattern)",
        (call) => `$string.${call}`,
      ),
      ...each("$int $uint $double $bool $bytes $duration $timestamp $ip $cidr", (value) => `string(${value})`),
      ...each("getScheme getHost getHostname getPort getEscapedPath", (name) => `url(self.url).${name}()`),
      ...["($string + $string)", "$string.replace($string, $string)", "$string.replace($string, 'xy', $int)", "strings.quote($string)"],
      ...["$words.join()", "$words.join($string)", "$words[$int]", "$words.max()", "($bool ? $string : $string)"],
      ...[
        "'%d|%x|%o|%b'.format([$int, $int, $uint, $int])",
        "'%f|%.1f|%e'.format([$double, $double, $double])",
        "'%s|%X'.format([$double, $string])",
      ],
    ],
  ],
  pattern: [[...patterns, "[a-z]*", ""].map((pattern) => `r'${pattern}'`), []],
  int: [
    ["self.i", "self.j", "self.i", "0", "1", "2", "-1", "self.maybe"],
    [
      ...each("+ - * / %", (operator) => `($int ${operator} $int)`),
      ...each("self.s $double $uint $timestamp self.either", (value) => `int(${value})`),
      ...each("$string $bytes $ints self.counts self.either", (value) => `size(${value})`),
      ...each("indexOf($string) indexOf($string,$int) lastIndexOf($string) lastIndexOf($string,$int)", (call) => `$string.${call}`),
      ...each("sum() min() max() indexOf($int) lastIndexOf($int)", (call) => `$ints.${call}`),
      ...each(
        "getFullYear getMonth getDate getDayOfMonth getDayOfWeek getDayOfYear getHours getMinutes getSeconds getMilliseconds",
        (name) => `$timestamp.${name}($zone)`,
      ),
      ...each("getHours getMinutes getSeconds getMilliseconds", (name) => `$duration.${name}()`),
      ...each("major() minor() patch() compareTo($semver)", (call) => `$semver.${call}`),
      ...[
        "(-($int))",
        "$ints[$int]",
        "self.counts[$string]",
        "$optional.orValue($int)",
        "$optional.value()",
        "$ip.family()",
        "$cidr.prefixLength()",
      ],
      ...[
        "$quantity.asInteger()",
        "sign($quantity)",
        "$quantity.compareTo($quantity)",
        "(self.either + 1)",
        "self.holes.sum()",
        "self.holes.max()",
      ],
    ],
  ],
  zone: [["", "", "'-05:30'", "'+01:00'", "'UTC'"], []],
  uint: [
    ["1u", "3u"],
    ["uint($int)", "uint(self.s)", "uint($double)", "($uint - $uint)", "($uint * $uint)"],
  ],
  double: [
    ["self.d", "self.d", ".5", "0.0", "1e3"],
    [
      ...each("+ - * /", (operator) => `($double ${operator} $double)`),
      "double($int)",
      "double(self.s)",
      "(self.reals.sum() + 1.0)",
      "$quantity.asApproximateFloat()",
    ],
  ],
  bytes: [
    ["self.byte", "b'é\\x41'"],
    ["bytes($string)", "($bytes + $bytes)"],
  ],
  duration: [
    ["self.duration", "duration(self.span)", "duration('36h')"],
    ["($duration + $duration)", "($duration - $duration)", "($timestamp - $timestamp)"],
  ],
  timestamp: [
    ["self.date", "self.datetime", "timestamp(self.moment)"],
    ["($timestamp + $duration)", "($timestamp - $duration)", "timestamp($int)"],
  ],
  ip: [["ip(self.ip)", "ip(self.ip)", "ip('10.1.2.3')"], ["$cidr.ip()"]],
  cidr: [["cidr(self.cidr)", "cidr(self.cidr)", "cidr('10.0.0.0/8')"], ["$cidr.masked()"]],
  quantity: [
    ["quantity(self.q)", "quantity(self.r)"],
    each("add($quantity) sub($quantity) add($int) sub($int)", (call) => `$quantity.${call}`),
  ],
  semver: [["semver(self.v)", "semver(self.v, true)", "semver(self.w, true)"], []],
  optional: [
    ["self.?maybe", "optional.none()", "self.counts.?a", "self.ports[?0].number"],
    [
      ...["optional.of($int)", "optional.ofNonZeroValue($int)", "$ints[?$int]", "self.counts[?$string]", "$ints.first()", "$ints.last()"],
      ...["$optional.or($optional)", "self.?maybe.optMap(n, n + $int)", "self.?i.optFlatMap(n, $ints[?n])"],
    ],
  ],
  ints: [
    ["self.ints", "self.ints", "self.set", "[1, 2]"],
    [
      ...[
        "[$int, $int]",
        "[?$optional, $int]",
        "($ints + $ints)",
        "(self.set + self.otherSet)",
        "$ints.map(n, n * $int)",
        "$ints.filter(n, 6 / n > $int)",
      ],
      ...[
        "$ints.map(n, n > 1, n + 1)",
        "$ints.transformList(at, n, at + n)",
        "$ints.transformList(at, n, at > 0, n)",
        "optional.unwrap([$optional, $optional])",
      ],
      "(self.ports + dyn(self.otherPorts)).map(p, p.number)",
    ],
  ],
  words: [
    ["self.words"],
    [
      ...["$string.split($string)", "$string.split($string, $int)", "$string.findAll($pattern)", "$string.findAll($pattern, $int)"],
      ...each(namedFormats, (name) => `format.${name}().validate(${name === "uri" ? "self.url" : "$string"}).orValue(['fine'])`),
    ],
  ],
  table: [
    ["self.counts", "url(self.url).getQuery()"],
    [
      "{$string: $double}",
      "{?'k': $optional}",
      "self.counts.transformMap(k, n, n + size(k))",
      "$words.transformMapEntry(at, w, {w: at})",
      "$ints.transformMap(at, n, n > 1, n)",
    ],
  ],
  bool: [
    ["self.flag", "has(self.maybe)", "has(self.counts.a)"],
    [
      ...compared("int double string bytes duration timestamp"),
      ...each("$ints $optional $ip $cidr $quantity $semver", (value) => `(${value} == ${value})`),
      ...each("contains($string) startsWith($string) endsWith($string) matches($pattern)", (call) => `$string.${call}`),
      ...each("contains($string) matches($pattern)", (call) => `self.either.${call}`),
      ...each("all exists exists_one", (macro) => `$ints.${macro}(n, 6 / n > $int)`),
      ...each("all exists existsOne", (macro) => `$ints.${macro}(at, n, at < n)`),
      ...each("contains equivalent intersects", (name) => `sets.${name}($ints, $ints)`),
      ...each("isUnspecified isLoopback isLinkLocalMulticast isLinkLocalUnicast isGlobalUnicast", (name) => `$ip.${name}()`),
      ...each(
        "isURL(self.url) isIP(self.ip) isCIDR(self.cidr) isQuantity(self.q) isSemver(self.v) ip.isCanonical(self.ip) isIP(self.either)",
        (call) => `(${call} == $bool)`,
      ),
      ...each("containsIP($ip) containsIP(self.ip) containsCIDR($cidr) containsCIDR(self.cidr)", (call) => `$cidr.${call}`),
      ...[
        "($bool && $bool)",
        "($bool || $bool)",
        "(!$bool)",
        "($int < $double)",
        "($uint >= $int)",
        "(self.either > $int)",
        "(self.either == $string)",
        "bool(self.s)",
      ],
      ...[
        "($int in $ints)",
        "($string in self.counts)",
        "($int in self.holes)",
        "$ints.isSorted()",
        "$words.isSorted()",
        "$optional.hasValue()",
        "(type(self.either) == int)",
      ],
      ...["$quantity.isInteger()", "$quantity.isLessThan($quantity)", "$semver.isGreaterThan($semver)", "self.holes.all(n, n + 1 > $int)"],
      ...[
        "(self.realSet == self.realSet)",
        "(self.dateSet == self.dateSet)",
        "(self.listSet == self.listSet)",
        "(size(self.realSet + self.realSet) > 1)",
        "($int in [])",
      ],
      ...[
        "(self.set == $ints)",
        "(self.ports == self.ports.filter(p, $bool))",
        "(self.ports[0] == self.ports[$int])",
        "(dyn(self.ports) == dyn(self.otherPorts))",
      ],
    ],
  ],
};

function fill(random: Random, form: string, depth: number): string {
  return form.replace(/\$([a-z]+)/g, (_, type: string) => {
    const [leaves, forms] = grammar[type]!;
    return depth > 0 && forms.length > 0 && random.chance(0.4) ? fill(random, random.pick(forms), depth - 1) : random.pick(leaves);
  });
}

/** Every form that has a printable result, with its holes filled. */
export function expressionsFor(random: Random): string[] {
  const printable = ["string", "int", "uint", "double", "duration", "timestamp", "ints", "words", "table", "bool"];
  return printable.flatMap((type) => grammar[type]!.flat().map((form) => fill(random, form, 2)));
}
