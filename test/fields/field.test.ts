import { expect, test } from "vitest";
import { fieldAt, fieldsIn } from "@/lib/fields/field";
import { blankResource, formOf, ownerPath, titleOf } from "@/lib/fields/form";
import { locksOf } from "@/lib/fields/locks";
import { immutablePaths } from "@/lib/fields/rules";
import { allFields, searchFields } from "@/lib/fields/search";
import { labelFor, limitsInWords, nounOf, singular, summaryOf } from "@/lib/fields/wording";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import { anything, crdWith, databaseForm, everyShape, formWith, integer, list, map, object, string } from "./forms";

const specKeys = (form: ReturnType<typeof formWith>) => fieldsIn(fieldAt(form.root, ["spec"])!).map(({ key }) => key);

test.each([
  ["text", string],
  ["text", { "x-kubernetes-int-or-string": true, ...anything }],
  ["choice", { type: "boolean" }],
  ["choice", { type: "integer", enum: [301, 302] }],
  ["group", { type: "object" }],
  ["group", object({ id: string }, anything)],
  ["list", list(string)],
  ["map", map(string)],
  ["free-form", anything],
  ["free-form", { type: "object", additionalProperties: true }],
])("a %s field comes from %j", (shape, schema) => {
  expect(fieldAt(formWith(object({ field: schema })).root, ["spec", "field"])?.shape).toBe(shape);
});

test("a list that keeps unknown fields keeps those of its items", () => {
  expect(fieldAt(formWith(object({ all: list(object({ id: string }), anything) })).root, ["spec", "all", 0])).toMatchObject({
    shape: "group",
    open: true,
  });
});

test("a string named image is an image, unless the hints name others", () => {
  const spec = object({ image: string, sidecar: string });
  const shapes = (images?: string[]) => fieldsIn(fieldAt(formWith(spec, { images }).root, ["spec"])!).map(({ shape }) => shape);
  expect([shapes(), shapes(["spec.sidecar"])]).toEqual([
    ["image", "text"],
    ["text", "image"],
  ]);
});

test("required fields come first, but one with a default is not asked for", () => {
  expect(specKeys(formWith(object({ a: string, b: { ...string, default: "x" }, c: string }, { required: ["b", "c"] })))).toEqual([
    "c",
    "a",
    "b",
  ]);
});

test("hints give titles and order, and lift nested fields under a label that names their group", () => {
  const hints = { titles: { "spec.a": "Alpha" }, order: ["spec.b"], first: ["spec.issuer.name", "spec.all.name", "spec.absent"] };
  const form = formWith(
    object({ a: string, b: string, issuer: object({ name: string }), all: list(object({ id: string, name: string })) }),
    hints,
  );
  expect(specKeys(form)).toEqual(["b", "a", "issuer", "all"]);
  expect(titleOf(form, ["spec", "a"])).toBe("Alpha");
  expect(form.lifted.map(({ field }) => field.label)).toEqual(["Issuer name"]);
  expect(fieldsIn(fieldAt(form.root, ["spec", "all"])!).map(({ key }) => key)).toEqual(["name", "id"]);
});

test("a blank resource has no defaults, no optional objects and no status", () => {
  expect(blankResource(databaseForm)).toEqual({ apiVersion: "platform.example.io/v1alpha1", kind: "Database", metadata: {}, spec: {} });
  expect(fieldAt(databaseForm.root, ["status"])).toBeUndefined();
});

test("a cluster-scoped kind has no namespace field", () => {
  const form = formOf(kindSchemaOfCrd(crdWith({}, { scope: "Cluster", versions: ["v1", "v2"] })), "v2");
  expect([form.apiVersion, fieldAt(form.root, ["metadata", "namespace"])]).toEqual(["example.com/v2", undefined]);
});

test.each([
  [["spec", "routes", 1, "weight"], "Route 2 › Weight"],
  [["spec", "selector", "example.com/team"], "Selector › example.com/team"],
  [["spec", "typo"], "typo"],
  [["metadata", "name"], "Name"],
  [ownerPath, "Owner"],
])("%j is called %s", (path, title) => {
  expect(titleOf(formWith(everyShape), path)).toBe(title);
});

test.each([
  ["Service", "Microservice", "service"],
  ["Database", "Database", "Database"],
  ["Argo CD application", "Application", "Argo CD application"],
  ["Redis cache", "Cache", "Redis cache"],
])("the title %s of a %s reads %s in a sentence", (title, kind, noun) => {
  expect(nounOf({ title, kind })).toBe(noun);
});

test("keys and descriptions are put in words", () => {
  expect(["repoURL", "dnsNames", "isCA", "podIPs", "max_conns", "example.com/x"].map(labelFor)).toEqual([
    "Repo URL",
    "DNS names",
    "Is CA",
    "Pod IPs",
    "Max conns",
    "example.com/x",
  ]);
  expect(["Matches", "Policies", "IP addresses", "Uses", "Status", "Statuses", "Caches"].map(singular)).toEqual([
    "Match",
    "Policy",
    "IP address",
    "Use",
    "Status",
    "Status",
    "Cache",
  ]);
  expect(limitsInWords({ ...integer, minimum: 0, exclusiveMinimum: true, maximum: 9, default: 3 })).toEqual([
    "above 0, at most 9",
    "default 3",
  ]);
});

test.each([
  ["The host, e.g. Example.com,\nto call. Others fail.\n\n+optional", "The host, e.g. Example.com, to call."],
  ["Host is the name to call", "The name to call"],
  ["`host` defines where to go.", "Defines where to go."],
  ["Host is deprecated.", "Host is deprecated."],
  ["Host address of the server.", "Host address of the server."],
  ["Port is the port.", "Port is the port."],
])("the description %j of host reads %j", (description, summary) => {
  expect(summaryOf({ key: "host", schema: { description } })).toBe(summary);
});

test("with no hints on order, what the printer columns show follows the required fields", () => {
  const crd = crdWith(object({ a: string, size: string, wide: string, owner: string }, { required: ["owner"] }));
  const column = (jsonPath: string, priority?: number) => ({ name: jsonPath, type: "string", jsonPath, priority });
  crd.spec.versions[0]!.additionalPrinterColumns = [column(".status.phase"), column(".spec.size"), column(".spec.wide", 1)];
  expect(formOf(kindSchemaOfCrd(crd), "v1").lifted.map(({ field }) => field.key)).toEqual(["owner", "size"]);
  expect(formOf(kindSchemaOfCrd(crd), "v1", { order: ["spec.a"] }).lifted).toEqual([]);
});

test.each([
  ["self == oldSelf", [[]]],
  ["oldSelf == '' || self == oldSelf", [[]]],
  ["!oldSelf.hasValue() || self == oldSelf.value()", [[]]],
  ["self.a.b == oldSelf.a.b && oldSelf.?c == self.?c", [["a", "b"], ["c"]]],
  ["!has(oldSelf.__namespace__) || (has(self.__namespace__) && self.__namespace__ == oldSelf.__namespace__)", [["namespace"]]],
  ["self >= oldSelf", []],
  ["oldSelf == 'Unknown' || self == oldSelf", []],
  ["self.force || self.a == oldSelf.a", []],
  ["!has(self.lock) || self.a == oldSelf.a", []],
  ["self.a == oldSelf.b", []],
  ["self.on ? true : self.b > 0 && self.a == oldSelf.a", []],
])("the rule %s fixes %j", (rule, paths) => {
  expect(immutablePaths({ "x-kubernetes-validations": [{ rule }] }).map(({ path }) => path)).toEqual(paths);
});

test("an immutable field is locked only while it has the value that it had", () => {
  const lock = { path: ["spec", "engine"], reason: "the engine cannot be changed; create a new database instead" };
  const locks = (now?: string, before?: string) => locksOf(databaseForm.root, { spec: { engine: now } }, { spec: { engine: before } });
  expect([locks("mysql", "mysql"), locks("mysql", undefined), locks("mysql", "postgres")]).toEqual([[lock], [], []]);
});

test("an item's locks follow its key, not its place", () => {
  const item = object({ name: string, size: { ...integer, "x-kubernetes-validations": [{ rule: "self == oldSelf" }] } });
  const { root } = formWith(object({ disks: list(item, { "x-kubernetes-list-map-keys": ["name"] }) }));
  const old = { name: "old", size: 1 };
  expect(locksOf(root, { spec: { disks: [{ name: "new", size: 1 }, old] } }, { spec: { disks: [old] } }).map(({ path }) => path)).toEqual([
    ["spec", "disks", 1, "size"],
  ]);
});

test("search reaches into folded groups and lists, and ranks names before descriptions", () => {
  const paths = (query: string) => searchFields(allFields(databaseForm), query).map(({ path }) => path.join("."));
  expect(paths("retention")).toEqual(["spec.backups.retentionDays"]);
  expect(paths("users access")).toEqual(["spec.users.0.access"]);
  expect(paths("name").slice(0, 2)).toEqual(["metadata.name", "spec.users.0.name"]);
  expect(paths("nothing-like-it")).toEqual([]);
});
