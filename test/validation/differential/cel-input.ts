// The object that random expressions read.
import type { Schema } from "@/lib/model/crd";
import type { JsonObject } from "@/lib/model/resource";
import type { Random } from "./random";
import { texts } from "./texts";

const text = { type: "string", maxLength: 60 };
const listOf = (items: Schema, more?: Schema): Schema => ({ type: "array", maxItems: 4, items, ...more });
const port: Schema = {
  type: "object",
  required: ["name", "namespace"],
  properties: { name: text, namespace: text, number: { type: "integer" }, "x-y": { ...text, nullable: true } },
};
const ports = listOf(port, { "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name", "namespace"] });
const set = listOf({ type: "integer" }, { "x-kubernetes-list-type": "set" });

export const celInputSchema: Schema = {
  type: "object",
  properties: {
    ...Object.fromEntries(["s", "t", "url", "ip", "cidr", "q", "r", "v", "w", "span", "moment"].map((name) => [name, text])),
    ...Object.fromEntries(["duration", "date", "date-time", "byte"].map((format) => [format.replace("-", ""), { ...text, format }])),
    i: { type: "integer" },
    j: { type: "integer" },
    d: { type: "number" },
    flag: { type: "boolean" },
    maybe: { type: "integer", nullable: true },
    either: { "x-kubernetes-int-or-string": true, maxLength: 60 },
    words: listOf(text),
    ints: listOf({ type: "integer" }),
    reals: listOf({ type: "number" }),
    holes: listOf({ type: "integer", nullable: true }),
    counts: { type: "object", maxProperties: 3, additionalProperties: { type: "integer" } },
    set,
    otherSet: set,
    realSet: { ...set, items: { type: "number" } },
    listSet: { ...set, items: listOf({ type: "integer" }) },
    dateSet: { ...set, items: { ...text, format: "date" } },
    ports,
    otherPorts: ports,
  },
};

export function celInputFor(random: Random): JsonObject {
  const { pick, times, chance } = random;
  const misspelt = (examples: string[]) => (chance(0.4) ? random.typo(pick(examples)) : pick(examples));
  const int = () => pick([0, 1, 1, 2, 2, 3, -1, 7, 255, -1234567, 2 ** 53 - 1]);
  const real = () => pick([0, 1, 2.5, -0.125, 0.1, 1234567.891, 1e-7, 1e19]);
  const somePorts = () =>
    random
      .some(
        pick([
          ["a", "b"],
          ["b", "a"],
        ]),
        0.8,
      )
      .map((name) => ({
        name,
        namespace: pick(["a", "a", "b"]),
        ...random.maybe(0.8, { number: 1 }),
        ...random.maybe(0.3, { "x-y": pick(["a", "b", null]) }),
      }));
  const someSet = () =>
    random.some(
      pick([
        [1, 2, 3],
        [3, 2, 1],
      ]),
      0.8,
    );
  return {
    s: misspelt(texts.word),
    t: pick(texts.word),
    url: misspelt(texts.uri),
    ip: misspelt([...texts.ipv4, ...texts.ipv6]),
    cidr: misspelt(texts.cidr),
    q: misspelt(texts.quantity),
    r: pick(texts.quantity),
    v: misspelt(texts.semver),
    w: pick(texts.semver),
    span: misspelt(texts.duration),
    moment: misspelt(texts["date-time"]),
    duration: pick(texts.duration),
    date: pick(texts.date),
    datetime: pick([...texts["date-time"], "2025-01-01T10:00:00z", "2025-01-01T10:00:00+25:00"]),
    byte: pick([...texts.byte, "a+/a"]),
    i: int(),
    j: int(),
    d: real(),
    flag: chance(0.5),
    ...random.maybe(0.7, { maybe: pick([1, null]) }),
    either: pick([1, 2, "a", "1"]),
    words: times(0, 3, () => pick(texts.word)),
    ints: times(0, 4, int),
    reals: times(0, 3, real),
    holes: times(0, 3, () => pick([1, 2, null])),
    counts: Object.fromEntries(random.some(["a", "ab", "b"], 0.6).map((key) => [key, int()])),
    set: someSet(),
    otherSet: someSet(),
    realSet: random.some([1, 2.5], 0.5),
    listSet: random.some([[1], [2]], 0.5),
    dateSet: random.some(texts.date, 0.3),
    ports: somePorts(),
    otherPorts: somePorts(),
  };
}
