// Fixed cases that the generators do not reach. They hold no expected answers: the server gives those.
import type { CrdVersion, Schema } from "@/lib/model/crd";
import type { Json, JsonObject } from "@/lib/model/resource";

interface EdgeCase {
  name: string;
  spec: Schema;
  /** With `old`, an update of that. */
  cases: { spec?: Json; metadata?: JsonObject; old?: JsonObject }[];
}

const text: Schema = { type: "string", maxLength: 60 };
const integer: Schema = { type: "integer" };
const keeps: Schema = { "x-kubernetes-preserve-unknown-fields": true };
const group = (properties: Record<string, Schema>): Schema => ({ type: "object", properties });
const listOf = (items: Schema): Schema => ({ type: "array", maxItems: 3, items });
const mapOf = (values: Schema): Schema => ({ type: "object", maxProperties: 3, additionalProperties: values });
const ruled = (schema: Schema, rule: string): Schema => ({ ...schema, "x-kubernetes-validations": [{ rule }] });
const embedded = (properties: Record<string, Schema>): Schema => ({ ...group(properties), "x-kubernetes-embedded-resource": true });
const created = (...specs: Json[]) => specs.map((spec) => ({ spec }));
const updated = (old: Json, spec: Json) => ({ spec, old: { spec: old } });
const withMetadata = (...all: JsonObject[]) => created(...all.map((metadata) => ({ apiVersion: "v1", kind: "Pod", metadata })));

/** Each rule fails, so that its message shows the expression's value. */
function showing(schema: Schema, ...expressions: string[]): Schema {
  const rules = expressions.map((expression, number) => {
    return { rule: `size([${expression}]) == 0`, messageExpression: `'${number} %s'.format([[${expression}]])` };
  });
  return { ...schema, "x-kubernetes-validations": rules };
}

const positive = ruled(integer, "self > 0");
const untyped: Schema = { ...keeps, properties: { count: positive } };
const labels = ruled(mapOf({ ...text, minLength: 1 }), "'team' in self");

export const edgeCases: EdgeCase[] = [
  {
    name: "bytes in a URL that are not UTF-8",
    spec: showing(text, "url(self).getHost()", "url(self).getEscapedPath()", "url(self).getQuery()", "url(self) == url('http://a/b%20c')"),
    cases: created(
      ...["http://[%fd00::1]/", "http://%ff%e2%82/%ff%41 ?a=%ff%c3%a9%ef%bf%bd", "http://a/%1é", "http://a%😀/", "http://a/b c"],
      ...["http://[fe80::1%25e%20n]/", "http://[fe80::1%25e%41%ff]/", "http://[fe80::1%25e%2f]/"],
    ),
  },
  {
    name: "variables named like a library",
    spec: showing(
      listOf(text),
      "self.map(ip, ip.isCanonical(ip))",
      "self.map(format, format.dns1123Label().validate(format).hasValue())",
      "self.map(authorizer, authorizer.size())",
    ),
    cases: created(["fd00::1", "FD00::1"]),
  },
  {
    name: "time zones and format strings that come from a value",
    spec: showing(text, "timestamp(0).getHours(self)", "self.format([1])"),
    cases: created("Local", "Europe/Paris", "europe/paris", "../a", "%", "%.", "%.2", "%.f"),
  },
  {
    name: "the types and names inside an object that a rule passes on",
    spec: showing(
      group({ all: listOf(group({ namespace: text, "x-y": text })), one: group({ wait: { ...text, format: "duration" } }) }),
      "self.all",
      "(has(self.all) ? self.?one : self.?one).wait.orValue(duration('0s'))",
    ),
    cases: created({ all: [{ namespace: "a", "x-y": "b" }], one: { wait: "1m" } }),
  },
  {
    name: "comparing a list or an object with an old value that is neither",
    spec: ruled(group({ items: listOf({ ...group({}), nullable: true }), counts: listOf(integer) }), "self == oldSelf"),
    cases: [
      updated({ items: [null] }, { items: [{}] }),
      updated({ items: [{}] }, { items: [null] }),
      updated({ counts: 1 }, { counts: [] }),
    ],
  },
  {
    name: "rules below a node without a type",
    spec: group({ one: untyped, many: listOf(untyped), count: positive }),
    cases: created({ one: { count: 0 }, many: [{ count: 0 }] }, { one: { count: 0 }, count: 0 }),
  },
  { name: "a schema none of whose rules can run", spec: untyped, cases: created({ count: 0 }, { count: "none" }) },
  {
    name: "embedded metadata that is declared in full",
    spec: ruled(
      embedded({ apiVersion: text, kind: text, metadata: group({ name: text, generateName: text, labels }) }),
      "has(self.metadata.labels)",
    ),
    cases: withMetadata({}, { labels: { team: "a" } }, { labels: { app: "a" } }),
  },
  {
    name: "embedded metadata that is declared in part, with defaults",
    spec: embedded({ metadata: { ...group({ namespace: { ...text, default: "dev" }, labels }), default: { annotations: { a: "b" } } } }),
    cases: [...withMetadata({}, { labels: { app: "a" } }, { labels: { app: null } }), ...created({ apiVersion: "v1", kind: "Pod" })],
  },
  {
    name: "odd characters in keys and values",
    spec: group({ host: { ...text, format: "hostname" }, any: keeps }),
    cases: [
      ...created({ host: "a\ud800" }, { any: { "\udc80": "\udc80" } }, { 'say "a\\b"': 1 }),
      { metadata: { annotations: { İ: "a" } } },
      { metadata: { labels: { a: "\ud800" } } },
    ],
  },
  {
    name: "a message that costs too much",
    spec: {
      ...group({ words: { type: "array", maxItems: 80, items: { type: "string", maxLength: 2000 } }, count: positive }),
      "x-kubernetes-validations": [
        {
          rule: "false",
          reason: "FieldValueForbidden",
          fieldPath: ".words",
          messageExpression: "self.words.all(a, self.words.all(b, a == b)) ? 'same' : 'mixed'",
        },
      ],
    },
    cases: created({ words: Array<string>(80).fill("a".repeat(2000)), count: 0 }),
  },
  {
    name: "an update that sets the marks of a deletion",
    spec: integer,
    cases: [
      { old: {}, metadata: { deletionTimestamp: "2020-01-01T01:00:00+01:00" } },
      { old: {}, metadata: { deletionGracePeriodSeconds: 3 } },
    ],
  },
];

function version(name: string, properties: Record<string, Schema>, more?: Partial<CrdVersion>): CrdVersion {
  const openAPIV3Schema = group({ spec: ruled(group(properties), "self == oldSelf") });
  return { name, served: true, storage: false, schema: { openAPIV3Schema }, ...more };
}

const defaultsTo = (value: number): Schema => ({ ...integer, default: value });

export const versionsThatDiffer = [
  version("v1alpha1", { size: defaultsTo(1), limit: integer, legacy: defaultsTo(9) }, { deprecated: true }),
  version("v1", { size: defaultsTo(2), limit: defaultsTo(3), internal: defaultsTo(4) }, { storage: true }),
  version("v2", { size: defaultsTo(5), limit: defaultsTo(6) }),
  version("v10beta1", {}),
  version("v3", {}, { deprecated: true }),
];

export const versionedUpdates: [from: string, to: string, spec: JsonObject][] = [
  ["v1alpha1", "v1alpha1", {}],
  ["v1", "v2", {}],
  ["v1", "v2", { size: 2, limit: 3 }],
  ["v2", "v1", { size: 5, limit: 6 }],
  ["v2", "v3", {}],
];
