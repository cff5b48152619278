import { expect, test } from "vitest";
import { readFreeForm, readResource, rewriteYaml } from "@/lib/fields/manifest";
import { prefill } from "@/lib/fields/prefill";
import { everyShape, formWith } from "./forms";

const form = formWith(everyShape);
const head = "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: one\n";
const widget = { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "one" } };

test.each([
  ["as it is", head],
  ["with CRLF and a byte order mark", `\uFEFF${head.replaceAll("\n", "\r\n")}`],
  ["between document markers", `---\n# About\n${head}---\n`],
  ["as JSON", JSON.stringify(widget)],
  ["as a List", JSON.stringify({ apiVersion: "v1", kind: "List", items: [widget] })],
])("a manifest is read %s", (_how, text) => {
  expect(readResource(form, text)).toMatchObject({ resource: widget, problems: [], notes: [] });
});

test("what the cluster added to a pasted object is left out, and named", () => {
  const { resource, notes } = readResource(
    form,
    `${head}  uid: abc\n  annotations:\n    kubectl.kubernetes.io/last-applied-configuration: "{}"\nstatus: {a: 1}\n`,
  );
  expect(resource).toEqual(widget);
  expect(notes.join()).toMatch(/status, metadata\.uid, metadata\.annotations/);
});

test("of several documents, the one of this kind is taken", () => {
  expect(readResource(form, `apiVersion: v1\nkind: Namespace\n---\n${head}`)).toMatchObject({
    resource: widget,
    notes: [expect.stringContaining("2 documents")],
  });
});

test.each([
  ["two of this kind", `${head}---\n${head}`, 7, "second Widget"],
  ["another kind", "apiVersion: v1\nkind: Service\n", 2, "for Widget, not Service"],
  ["another version", head.replace("/v1", "/v2"), 1, "for example.com/v1, not example.com/v2"],
  ["no manifest", "- a\n", 1, "starts with"],
  ["nothing", "", 1, "starts with"],
  ["a duplicate key", `${head}  name: two\n`, 5, "name"],
  ["too much", `${head}#${"x".repeat(3e6)}`, 1, "2 MiB"],
])("%s is refused at its line", (_what, text, line, words) => {
  const { resource, problems } = readResource(form, text);
  expect(resource).toBeUndefined();
  expect(problems).toMatchObject([{ line, message: expect.stringContaining(words) }]);
});

test("an edit in the form keeps the YAML's comments, each with its item", () => {
  const earlier = `# Owned by the web team\n${head}spec:\n  title: old # shown in the menu\n  hosts:\n    - a # first\n    - b # second\n`;
  expect(rewriteYaml(earlier, { ...widget, spec: { title: "no", ratio: 1, hosts: ["b"] } })).toBe(
    `# Owned by the web team\n${head}spec:\n  title: "no" # shown in the menu\n  ratio: 1\n  hosts:\n    - b # second\n`,
  );
});

test.each([
  ["", undefined],
  ["# only a comment\n", undefined],
  ["null", null],
  ["---\na: 1\r\nb:\r\n  - x\r\n", { a: 1, b: ["x"] }],
  ['{"kind": "List", "items": []}', { kind: "List", items: [] }],
  ["a: |\r\n  one\r\n  two\r\n", { a: "one\ntwo\n" }],
  ['a: "one\u2028two"', { a: "one\u2028two" }],
])("the free-form text %j is %j", (text, value) => {
  expect(readFreeForm(text)).toEqual({ value, warnings: [] });
});

test("a mistake in a free-form field names its own line", () => {
  expect(readFreeForm("a: 1\nb: [\nc: 2").problem).toMatch(/^Line [23]: /);
  expect(readFreeForm("a: 1\na: 2").problem).toMatch(/^Line 2: Duplicate key/);
});

const linked = (query: string) =>
  prefill(form, new URLSearchParams(query), [{ name: "Fast", values: { "spec.mode": "fast", spec: { automated: {}, ratio: 2 } } }]);

test("a link fills fields by their paths, each in its own type", () => {
  const query =
    "name=one&owner=web&spec.title=80&spec.ratio=0.5&spec.enabled=false&spec.hosts=a&spec.hosts=b&spec.routes[0].name=r&spec.values.a.b=1";
  expect(linked(`kind=Widget&${query}&metadata.labels.example.com/team=x&utm_source=chat`)).toEqual({
    notes: [],
    resource: {
      ...widget,
      metadata: { name: "one", labels: { "app.kubernetes.io/owner": "web", "example.com/team": "x" } },
      spec: { title: "80", ratio: 0.5, enabled: false, hosts: ["a", "b"], routes: [{ name: "r" }], values: { a: { b: 1 } } },
    },
  });
});

test("single fields win over a preset, and a preset over the whole resource", () => {
  const resource = encodeURIComponent(JSON.stringify({ ...widget, spec: { title: "kept", mode: "safe" } }));
  expect(linked(`spec.ratio=3&preset=Fast&resource=${resource}`).resource.spec).toEqual({
    title: "kept",
    mode: "fast",
    ratio: 3,
    automated: {},
  });
});

test("what a link gets wrong is named, and the rest is used", () => {
  const { resource, notes } = linked("name=one&spec.titel=x&preset=Slow&resource=%7B&status.phase=Ready");
  expect(resource).toEqual({ ...widget, spec: {} });
  expect(notes).toEqual(["resource in the link", "Slow", "spec.titel", "status.phase"].map((words) => expect.stringContaining(words)));
});

test("free-form YAML warns of each value that loses its spelling, and of no other", () => {
  const lost = ["1.10", "1.0", "1e3", "0x1F", "010", "12345678901234567890", "no"];
  const kept = ['"1.10"', "1.5", "1.2.3", "True", "~", "{ defaultMode: 0644 }"];
  const { warnings } = readFreeForm([...lost, ...kept].map((each) => `- ${each}`).join("\n"));
  expect(warnings).toEqual(lost.map((each, index) => expect.stringMatching(`^Line ${index + 1}: .*"${each}"`)));
});
