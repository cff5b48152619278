import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { readManifests } from "@/lib/manifests/read";

const valuesOf = (text: string) => readManifests(text).documents.map(({ value }) => value);
const service =
  "apiVersion: v1\nkind: Service\nmetadata:\n  name: todo # ours\nspec:\n  ports:\n    - port: 80\n      name: 'http'\n  note: |\n    one\n    two\n";

describe("as people save it", () => {
  test.each([
    ["CRLF", service.replaceAll("\n", "\r\n")],
    ["CR", service.replaceAll("\n", "\r")],
    ["a byte order mark", `\uFEFF${service}`],
    ["a byte order mark after a marker", `---\n\uFEFF${service}`],
    ["no final newline", service.trimEnd()],
    ["empty documents", `\n---\n---\n# nothing\n--- # here\n${service}---\n...\n---`],
    ["a directive", `# top\n%YAML 1.1\n---\n${service}`],
  ])("%s changes neither the value nor the locations", (_form, text) => {
    const { documents, errors, warnings } = readManifests(text);
    expect([documents.map(({ value }) => value), errors, warnings]).toEqual([valuesOf(service), [], []]);
    const { start, end, line, column } = documents[0].locate(["spec", "ports", 0, "port"]);
    expect([text.slice(start, end), column, text.split(/\r\n?|\n/)[line - 1]]).toEqual(["80", 13, "    - port: 80"]);
  });

  test("JSON may be indented with tabs, and objects may follow one another", () => {
    const objects = [
      { kind: "A", on: "no", size: 1e21 },
      { kind: "B", list: [{}, {}] },
    ];
    expect(valuesOf(objects.map((object) => JSON.stringify(object, null, "\t")).join("\n"))).toEqual(objects);
  });

  test("Lists are unwrapped, but not a named resource whose kind ends in List", () => {
    const text =
      "kind: List\nitems:\n- kind: A\n- apiVersion: v1\n  kind: ServiceList\n  items:\n  - spec: 1\n---\nkind: AccessList\nmetadata: {name: a}\nitems: []\n";
    expect(valuesOf(text)).toEqual([
      { kind: "A" },
      { apiVersion: "v1", kind: "Service", spec: 1 },
      { kind: "AccessList", metadata: { name: "a" }, items: [] },
    ]);
    expect(readManifests(text).documents[1].locate(["spec"])).toMatchObject({ line: 7, column: 11 });
  });

  test("any JSON value comes back, with either line ending", () => {
    fc.assert(
      fc.property(fc.dictionary(fc.string(), fc.jsonValue()), fc.constantFrom("\n", "\r\n"), (generated, ending) => {
        const value = JSON.parse(JSON.stringify(generated));
        const quoted = stringify(value, { defaultStringType: "QUOTE_DOUBLE" });
        for (const text of [JSON.stringify(value, null, 2), quoted]) expect(valuesOf(text.replaceAll("\n", ending))).toEqual([value]);
      }),
      { seed: 3 },
    );
  });
});

describe("mistakes", () => {
  test.each([
    ["a duplicate key", "a: 1\nb: 2\na: 3\n", 3, /Duplicate key "a"/],
    ["a duplicate key in JSON", '{"a": 1,\n "a": 2}', 2, /Duplicate key "a"/],
    ["half an emoji", 'a: 1\nb: "x \\ud83d"\n', 2, /half of a Unicode character/],
    ["an emoji escaped as in JSON", 'b: "\\ud83d\\ude80"\n', 1, /Type the character itself/],
    ["a control character of Latin-1", "a: 1\nb: it\u0092s\n", 2, /U\+0092/],
    ["a tab", "spec:\n\tport: 80\n", 2, /tab/],
    ["a tab after a sibling", "spec:\n  image: a\n\tport: 80\n", 3, /tab/],
    ["a tab after spaces", "spec:\n  image: a\n  \tport: 80\n", 3, /tab/],
    ["a line too deep", "spec:\n  image: a:1\n\n   port: 80\n", 4, /indentation/],
    ["a line too deep after quotes", 'spec:\n  image: "a"\n   port: 80\n', 3, /indentation/],
    ["a line too shallow", "spec:\n    image: a\n  port: 80\n", 3, /indentation/],
    ["a list item out of line", "env:\n  - name: a\n - name: b\n", 3, /indentation/],
    ["a key level with its dash", "env:\n  - name: a\n  value: b\n", 3, /indentation/],
    ["a list item among keys", "spec:\n  a: 1\n  - b\n", 3, /indentation/],
    ["an indented first line", "  apiVersion: v1\nkind: A\n", 2, /indentation/],
    ["no-break spaces", "spec:\n\u00a0\u00a0port: 80\n", 2, /no-break/],
    ["a no-break space after a colon", "a: 1\nb:\u00a01\nc: 1\n", 2, /no-break/],
    ["no space after a colon", "spec:\n  image: a\n  port:80\n  more: 1\n", 3, /space after the colon/],
    ["no space after a first colon", "spec:\n  port:80\n  more: 1\n", 2, /space after the colon/],
    ["a colon in a value", "a: 1\nnote: see: this\n", 2, /quotes/],
    ["an open quote", 'a: 1\nb: "open\nc: 2\n', 2, /never closes/],
    ["an open quote before another", 'a:\n  b: "open\n  c: "shut"\n', 2, /never closes/],
    ["a tab after a shallow quote", 'a:\n  b: "one\ntwo"\n\tc: 1\n', 4, /tab/],
    ["an open bracket", "a: [1, 2\n", 1, /not closed/],
    ["a bad escape", 'a: "\\d"\n', 1, /single quotes/],
    ["a template", "a: 1\nb: {{ .Values.b }}\n", 2, /template/],
    ["a template's condition", "a: 1\n{{- if .Values.b }}\nb: 1\n{{- end }}\n", 2, /template/],
    ["a merge conflict", "a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> theirs\n", 2, /merge conflict/],
    ["a code fence", "```yaml\na: 1\n```\n", 1, /code fence/],
    ["a wildcard taken for an alias", "a: 1\nhost: *.example.com\n", 2, /quotes/],
    ["an alias of itself", "a: &a\n  b: *a\n", 2, /never end/],
    ["a merge of text", "a:\n  <<: b\n", 2, /merges maps/],
    ["infinity", "a: .inf\n", 1, /cannot store/],
    ["UTF-16", Buffer.from("a: 1\n", "utf16le").toString(), 1, /UTF-16/],
    ["a terminal's colours", "a: 1\nb: \u001b[0m\n", 2, /U\+001B/],
    ["deep brackets", "[".repeat(500_000), 1, /nested/],
    ["deep lists", `${"- ".repeat(100_000)}a`, 1, /nested/],
    ["a huge text", "#".repeat(33 * 1024 * 1024), 1, /32 MiB/],
    ["a flood of documents", "--- a\n".repeat(200_000), 1, /100,000 documents/],
    ["a flood of values", `[${"1,".repeat(1_000_000)}]`, 1, /more values/],
    ["a List with a flood of lines", `kind: List\nitems:\n${"\n".repeat(1_000_000)}`, 1, /more values/],
    ["a huge document", "a: 1\n".repeat(1024 * 1024), 1, /4 MiB/],
  ])("%s is named, with its line", (_mistake, text, line, cause) => {
    expect(readManifests(text)).toMatchObject({ documents: [], errors: [{ line, message: expect.stringMatching(cause) }] });
  });

  test("a value after under-indented lines is read and located, and a ? in brackets gets a warning", () => {
    const { documents, warnings } = readManifests('a:\n  b: "one\r\ntwo"\n  c: [1,\n/d?e]\n  f: 3\n');
    expect(documents[0].value).toEqual({ a: { b: "one two", c: [1, "/d?e"], f: 3 } });
    expect(documents[0].locate(["a", "f"])).toMatchObject({ line: 6, column: 6 });
    expect(warnings).toMatchObject([{ line: 5, message: expect.stringMatching(/Put it in quotes/) }]);
  });

  test("alias bombs are refused once, however many documents share the work", () => {
    const levels = Array.from({ length: 30 }, (_, level) => `a${level + 1}: &a${level + 1} [${`*a${level},`.repeat(9)}]\n`);
    expect(readManifests(`---\na0: &a0 x\n${levels.join("")}`.repeat(50)).errors).toEqual([
      expect.objectContaining({ message: expect.stringMatching(/alias bomb/) }),
    ]);
  });

  test("one document's mistake leaves the others readable", () => {
    expect(readManifests("a: 1\n---\nb: [\n---\nc: 1\n")).toMatchObject({
      documents: [{ value: { a: 1 } }, { value: { c: 1 } }],
      errors: [{ line: 3 }],
    });
  });

  test("no text makes it throw, or point outside the text", () => {
    const fragment = fc.constantFrom(
      ..."a|: |:|- |\n|\r\n|  |\t|[|]|{|}|,|\"|'|&a |*a|<<|? |!!int |!!set |---|...|#|%|>|1|\uFEFF|kind: List\nitems:".split("|"),
      "|",
    );
    fc.assert(
      fc.property(fc.array(fragment, { maxLength: 25, size: "max" }), (fragments) => {
        const text = fragments.join("");
        const { documents, errors } = readManifests(text);
        for (const { start, end } of [...errors, ...documents.map((document) => document.locate(["a", 0]))]) {
          expect(0 <= start && start <= end && end <= text.length).toBe(true);
        }
      }),
      { seed: 5, numRuns: 5000 },
    );
  });
});

describe("surprises", () => {
  test("a leading zero warns of the number that Kubernetes reads, but not in a file mode", () => {
    expect(readManifests("defaultMode: 0644\nport: 0443\nreplicas: 02\n").warnings).toMatchObject([
      { line: 2, column: 7, message: expect.stringMatching(/0443 as 291/) },
    ]);
  });

  test("a key that Kubernetes renames, and a merge that overrides, are warned of", () => {
    const { warnings } = readManifests("on: &a {b: 1}\nc:\n  b: 2\n  <<: *a\n");
    expect(warnings.map(({ message }) => message)).toEqual([
      expect.stringMatching(/key on as "true"/),
      expect.stringMatching(/override "b"/),
    ]);
  });

  test("a hint tells when quotes decided a type", () => {
    const [document] = readManifests('name: no\nport: "80"\nimage: nginx\n').documents;
    expect(["name", "port", "image"].map((key) => document.typingHint([key]))).toEqual([
      'Kubernetes reads an unquoted no as the boolean false. For text, write "no".',
      'The quotes make "80" text. For a number, write 80 without them.',
      undefined,
    ]);
  });
});

test("a location is the value, the key, the nearest key above, or where an alias leads", () => {
  const text = "base: &base\n  port: 80\nspec:\n  <<: *base\n  env:\n    - name: a\n  empty:\n";
  const [{ locate }] = readManifests(text).documents;
  const places = [
    locate(["spec", "port"]),
    locate(["spec", "port"], "key"),
    locate(["spec", "absent", 1]),
    locate(["spec", "env", 0]),
    locate(["spec", "empty"]),
  ];
  expect(places.map(({ line, start, end }) => `${line} ${text.slice(start, end)}`)).toEqual([
    "2 80",
    "2 port",
    "3 spec",
    "6 name",
    "7 empty",
  ]);
});
