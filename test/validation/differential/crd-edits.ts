// What the generator of CRDs writes into a valid one. Each edit is right in some places and wrong in others.
import type { Json } from "@/lib/model/resource";

const each = (keyword: string, values: Json[]) => values.map((value) => ({ [keyword]: value }));
const rules = (...list: object[]) => list.map((rule) => ({ "x-kubernetes-validations": [{ rule: "true", ...rule }] }));
const text = { type: "string" };
const intOrString = [{ type: "integer" }, { type: "string" }];
const embedded = { type: "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true };
const metadata = (properties: object, more = {}) => ({ metadata: { type: "object", properties, ...more } });
const keyed = (keys: string[], items: object) => ({
  type: "array",
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": keys,
  items,
});

export const keywordEdits: object[] = [
  ...each("type", ["object", "array", "string", "integer", "null", "int", "", null, ["string", "null"]]),
  ...each("default", [null, "", "a", 0, 1.5, 2 ** 40, true, [], [null], {}, { extra: 1 }, { a: null }]),
  ...each("format", ["int32", "date", "byte", "duration", "made-up"]),
  ...each("pattern", ["^a", "(?=a)", "[", "\\1", "a{1001}", "\\p{Greek}"]),
  ...each("items", [text, {}, [text], [], true, { ...text, made: "up" }, { type: "object", nullable: true }]),
  ...each("additionalProperties", [true, false, text, {}, 1, { type: "integer", default: "a" }]),
  ...each("properties", [
    {},
    { a: null },
    { a: text },
    { a: "string" },
    { kind: { type: "integer" } },
    { kind: { ...text, default: "A" } },
  ]),
  ...[{ name: { ...text, maxLength: 5 } }, { name: { ...text, default: "a" } }, { labels: { type: "object" } }].map((part) => ({
    properties: metadata(part),
  })),
  { properties: metadata({}, { description: "Standard." }) },
  ...["anyOf", "oneOf", "allOf"].flatMap((keyword) =>
    each(keyword, [
      [],
      intOrString,
      [{ anyOf: intOrString }],
      [{ required: ["z"] }],
      [{ properties: { z: { minLength: 1 } } }],
      [{ items: {} }],
    ]),
  ),
  ...each("not", [
    {},
    { nullable: true },
    { description: "a" },
    { additionalProperties: false },
    { properties: { metadata: {} } },
    ...rules({}),
  ]),
  ...each("x-kubernetes-list-type", ["atomic", "set", "map", "", "list"]),
  ...each("x-kubernetes-list-map-keys", [[], ["name"], ["name", "name"], ["a"], ["z"]]),
  ...each("x-kubernetes-map-type", ["atomic", "granular", "deep"]),
  ...["preserve-unknown-fields", "int-or-string", "embedded-resource"].flatMap((name) => each(`x-kubernetes-${name}`, [true, false])),
  ...[
    { nullable: true },
    { uniqueItems: true },
    { uniqueItems: false },
    { required: true },
    { required: ["z"] },
    { enum: [] },
    { enum: [null, 1] },
  ],
  ...[
    { maxItems: -1 },
    { maxLength: 1.5 },
    { minimum: "1" },
    { exclusiveMinimum: 1 },
    { multipleOf: 0 },
    { minProperties: 1 },
    { title: "A" },
  ],
  ...[
    { $ref: "#/a" },
    { $ref: "" },
    { $schema: "a" },
    { id: "a" },
    { definitions: { a: text } },
    { definitions: {} },
    { dependencies: { a: ["b"] } },
  ],
  ...[
    { patternProperties: { a: text } },
    { additionalItems: false },
    { const: 1 },
    { readOnly: true },
    { example: 1 },
    { externalDocs: { url: "a" } },
  ],
  ...["a", "a.b", "A"].flatMap((value) => ["k8s-short-name", "k8s-long-name"].map((format) => ({ ...text, format, default: value }))),
  ...[{ additionalProperties: false }, { required: [] }, { properties: {} }, { enum: [] }, { example: 1 }].map((more) => {
    return { anyOf: [{ type: "integer", ...more }, text] };
  }),
  keyed(["a"], { type: "object", properties: { a: { ...text, default: "" } } }),
  keyed(["a"], { type: "object", required: ["a"], properties: { a: { ...text, nullable: true } } }),
  keyed(["a"], { type: "object", required: ["a"], properties: { a: { "x-kubernetes-int-or-string": true } } }),
  ...[{}, { apiVersion: "v1", kind: "A" }, { apiVersion: "v1", kind: "A", metadata: { name: "a/b" } }].map((value) => ({
    ...embedded,
    default: value,
  })),
  { ...embedded, default: { apiVersion: "v1", kind: "A", metadata: { made: "up" } } },
  ...["a", "a/b", 1].map((value) => ({ ...embedded, properties: metadata({ name: { ...text, default: value } }) })),
  { ...embedded, properties: metadata({ labels: { type: "object", additionalProperties: { ...text, default: "a" } } }) },
  { ...embedded, properties: metadata({ a: embedded }) },
  ...rules({ rule: "" }, { rule: " " }, { rule: "true\n&& true" }, { rule: "true\n" }, { rule: "true\n&& true", messageExpression: "'a'" }),
  ...rules({ message: " " }, { message: "a\n" }, { message: "a\nb" }, { messageExpression: " " }, { messageExpression: "self" }),
  ...rules({ reason: "" }, { reason: "FieldValueRequired" }, { reason: "Invalid" }, { optionalOldSelf: false }, { made: "up" }),
  ...rules(...[".a", "a", ".z", "['a.b']", ".a.b", "['x-y']", ".x-y", "[0]", ".", " "].map((fieldPath) => ({ fieldPath }))),
  ...rules({ rule: "self == oldSelf" }, { rule: "oldSelf.hasValue()", optionalOldSelf: true }, { rule: "oldSelf.hasValue()" }),
  ...rules({ messageExpression: "'%s'.format([dyn(oldSelf)])" }, { rule: "[1].all(oldSelf, oldSelf > 0)" }, { rule: "self != null" }),
  ...rules(...["self", "has(self.a)", "has(self.if)", "size(self) > 1", "self.all(a, self.exists(b, a == b))"].map((rule) => ({ rule }))),
  ...rules(...["self.metadata.name != ''", "has(self.metadata.labels)", "self.kind == 'A'", "self.matches('a')"].map((rule) => ({ rule }))),
];

const scale = { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" };
const column = { name: "Size", type: "integer", jsonPath: ".spec.size" };
const service = { name: "convert", namespace: "default" };
const webhook = (clientConfig: object | undefined, conversionReviewVersions = ["v1"]) => ({
  strategy: "Webhook",
  webhook: { clientConfig, conversionReviewVersions },
});
const paths = (...list: string[]) => list.map((jsonPath) => ({ jsonPath }));
const longName = (length: number) => "a".repeat(length);

/** No CRD with a webhook is ever stored, so nothing calls these addresses. */
export const fieldEdits: Record<string, unknown[]> = {
  "metadata.namespace": ["default", "Not A Name"],
  "metadata.labels": [{ a: "b" }, { a: "b c" }, { a: 1 }],
  "metadata.annotations": [{ "api-approved.kubernetes.io": "yes" }],
  "spec.scope": ["Cluster", "namespaced", undefined],
  "spec.group": ["example", "Example.com", undefined],
  "spec.versions.0.schema": [{ openAPIV3Schema: { type: "object", description: "Another." } }],
  "spec.names.plural": ["Things", "others", undefined],
  "spec.names.kind": ["thing", "Other", "A_b", "1A", longName(60), undefined],
  "spec.names.singular": ["things", "Thing", ""],
  "spec.names.listKind": ["Thing", "Things", "A.b"],
  "spec.names.shortNames": [["t", "t"], ["T"], [""], "t"],
  "spec.names.categories": [["all"], ["a.b"]],
  "spec.preserveUnknownFields": [true, false],
  "spec.version": ["v1"],
  "spec.versions": [[], [{ name: "v2", storage: true, schema: { openAPIV3Schema: { type: "object" } } }]],
  status: [{}, { acceptedNames: { kind: "", plural: "" }, conditions: null, storedVersions: [] }, { storedVersions: ["v0"] }, { a: 1 }],
  "spec.versions.*.name": ["v1", "v3", "V2", "1", "v1.0", "stable", undefined],
  "spec.versions.*.storage": [true, false, undefined, "true"],
  "spec.versions.*.served": [false, undefined],
  "spec.versions.*.deprecated": [true],
  "spec.versions.*.deprecationWarning": ["Use v1."],
  "spec.versions.1": ["", "é\n", "é", longName(256), longName(257)].map((deprecationWarning) => {
    return { name: "v2", deprecated: true, deprecationWarning, schema: { openAPIV3Schema: { type: "object" } } };
  }),
  "spec.versions.*.schema": [undefined, {}, { openAPIV3Schema: {} }, { openAPIV3Schema: { "x-kubernetes-preserve-unknown-fields": true } }],
  "spec.versions.*.subresources": [
    ...[{}, { status: {} }, { status: null }, { status: true }, { scale }, { scale: {} }],
    ...each("specReplicasPath", ["spec.a", ".spec", ".status.a"]).map((part) => ({ scale: { ...scale, ...part } })),
    ...each("labelSelectorPath", ["", ".spec.a", ".a", "a"]).map((part) => ({ scale: { ...scale, ...part } })),
  ],
  "spec.versions.*.additionalPrinterColumns": [
    ...[{}, { name: "" }, { type: "" }, { type: "object" }, { format: "date" }, { format: "name" }, { priority: -1 }, { priority: "1" }],
    ...[{ jsonPath: "" }, { jsonPath: "{.a}" }, { jsonPath: ".a[?(" }, { JSONPath: ".a" }],
  ].map((part) => [{ ...column, ...part }]),
  "spec.versions.*.selectableFields": [
    ...["", ".spec.size", ".spec.ratio", ".spec", "spec.size", ".spec['size']", ".spec.tags.a", ".metadata.name"].map((path) =>
      paths(path),
    ),
    paths(".spec.size", ".spec.size"),
    ...[8, 9].map((length) => paths(...Array.from({ length }, (_, index) => `.spec.tags.a${index}`))),
  ],
  "spec.conversion": [
    ...[{}, { strategy: "None" }, { strategy: "none" }, { strategy: "Webhook" }, { ...webhook({ service }), strategy: "None" }],
    ...[undefined, {}, { service, url: "https://127.0.0.1" }, { service, caBundle: "Cg==" }, { service, caBundle: "?" }].map((client) =>
      webhook(client),
    ),
    ...[[], ["v2"], ["v1", "v1"], ["V2", "v1beta1"]].map((versions) => webhook({ service }, versions)),
    ...["https://127.0.0.1/a", "http://127.0.0.1", "https://a@127.0.0.1", "https://127.0.0.1?a#b", "", "%"].map((url) => webhook({ url })),
    ...[{ name: "" }, { namespace: "" }, { port: 0 }, { port: 8443 }, ...each("path", ["/a/", "a", "ab", "//", "/A", "/a//b"])].map(
      (part) => webhook({ service: { ...service, ...part } }),
    ),
  ],
};

/** Corners of the syntax, the type checker and the cost estimate that the grammar of expressions does not reach. */
export const oddRules = [
  ...[
    "self.flag ? self.flag ? true : false : true",
    "self.flag ? (self.flag ? true : false) : self.flag ? true : false",
    "size(self.s,) > 0",
  ],
  ...["self.flag ? (self.i > 0) ? true : false : true", "self.flag == (self.i) > 0", "self.flag == (self.i > (0))", "size((self.s)) > 0"],
  ...["self.i > 0 == self.j > 0", "self.flag == self.i in [1]", "self.i == 1 in [true]", "(self.i > 0) == (self.j > 0)", "!!self.flag"],
  ...["self.i > -9223372036854775808", "self.i < 9223372036854775808", "--self.i > 0x1F", "self.i == 1.0", "self.i < 1.0", "self.d == 1"],
  ...["self.s == null", "self.ports[0] != null", "self.date != null", "self.?s == null", "self.ports == self.otherPorts", "self.either"],
  ...["[1, 'a'].size() > 0", "[dyn(1), dyn('a')].size() > 0", "{'a': 1, 'b': 'c'}.size() > 0", "[[], [1]].size() > 0", "[] == self.words"],
  ...[
    "type(self.either) in [int, string]",
    "type(self.date) == google.protobuf.Timestamp",
    "type(self.s) == dyn",
    "type(self.ints) == list",
  ],
  ...[
    "duration('1d') > self.duration",
    "timestamp('2024-01-01') < self.date",
    "int('a') > 0",
    "self.s.find('(') == ''",
    "matches('(', self.s)",
  ],
  ...[
    "'%d'.format([self.s]) == ''",
    "'%s %s'.format([1]) == ''",
    "'%s'.format([1, 2]) == ''",
    "'%%%.2f'.format([1.0]) == ''",
    "'%v'.format([1]) == ''",
  ],
  ...[
    "'%s'.format([self.ports[0]]) == ''",
    "'%s %s'.format([self.ports, [1, 'a']]) == ''",
    "self.s.format([1]) == ''",
    "self.s.reverse() == ''",
  ],
  ...[
    "self.ints.sort() == self.ints",
    "lists.range(2) == self.ints",
    "math.greatest(1, 2) > 0",
    "cel.bind(a, 1, a > 0)",
    "quantity(self.q).sign() > 0",
  ],
  ...[
    "has(self.ports[0].number)",
    "has(self.?counts.a)",
    "has(self.counts['a'])",
    "has(self.s.a)",
    "has(self.?s)",
    "has(self.ports.first().number)",
  ],
  ...["self.s.all(c, true)", "self.ints.all(1, true)", "self.ints.all(a, a, true)", "self.ints.all(a, a)", "self.ints.existsOne(a, a > 0)"],
  ...["self.groups.all(g, g.a.all(x, size(x) in g.b))", "self.groups.all(g, g.b.all(x, g.a.exists(y, y.contains(g.__namespace__))))"],
  ...[
    "self.groups.all(g, g.namespace.contains('a'))",
    "self.groups.map(g, g.a).all(a, a.all(x, x.contains('a')))",
    "self.groups[0].a.join() != ''",
  ],
  ...[
    "self.s.split(',').all(p, p.contains('a'))",
    "self.s.split(',', 2)[0].contains('a')",
    "self.words.map(w, w + 'a').all(w, w.contains('a'))",
  ],
  ...["self.words.filter(w, w != '').join(',') != ''", "['a', 'bc'].exists(w, self.s.contains(w))", "{'a': 'bc'}.all(k, v, v.contains(k))"],
  ...[
    "self.counts.all(k, k.matches('^a+$'))",
    "self.counts.all(k, v, self.counts[k] == v)",
    "(self.flag ? self.words : []).all(w, w.contains('a'))",
  ],
  ...["self.?s.orValue('').contains('a')", "self.?words.orValue([]).all(w, true)", "self.?s.optMap(s, s.contains('a')).orValue(true)"],
  ...[
    "string(self.i).contains('a')",
    "string(self.either) != 'a'",
    "dyn(self.words).all(w, w.contains('a'))",
    "dyn(self.ports)[0].name.contains('a')",
  ],
  ...[
    "self.s.replace('ab', 'cde').contains('a')",
    "self.s.replace('ab', 'c').contains('a')",
    "url(self.url) == url(self.s)",
    "self.`s` == ''",
  ],
];
