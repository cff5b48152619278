import { expect, test } from "vitest";
import { editManifest, removeManifest } from "@/lib/manifests/edit";
import { readManifests } from "@/lib/manifests/read";
import { applyMergePatch } from "@/lib/model/merge-patch";
import type { JsonObject } from "@/lib/model/resource";

const patched = (text: string, patch: JsonObject, index = 0) =>
  editManifest(text, index, applyMergePatch(readManifests(text).documents[index]!.value, patch));

test.each<[string, string, JsonObject, string]>([
  ["keeps a value's quotes and comment", "a: 'x'   # why\n", { a: "it's" }, "a: 'it''s'   # why\n"],
  ["quotes what would be retyped", "a: x\n", { a: "1.10", on: "off" }, 'a: "1.10"\n"on": "off"\n'],
  ["drops quotes and tags for a number", 'a: "1"\nb: !!str 2\n', { a: 1, b: 2 }, "a: 1\nb: 2\n"],
  [
    "edits beside and within under-indented lines",
    'a:\n  b: "one\ntwo"\n  c: [1,\n2]\n  d: "x\ny"\n',
    { a: { c: [1, 3], d: "z", e: 1 } },
    'a:\n  b: "one\ntwo"\n  c: [1,\n3]\n  d: "z"\n  e: 1\n',
  ],
  ["fills an empty value", "a: # none\nb: 1\n", { a: { c: [1] } }, "a: # none\n  c:\n    - 1\nb: 1\n"],
  ["follows the file's indentation", "a:\n    b:\n    - 1\n", { c: { d: [2] } }, "a:\n    b:\n    - 1\nc:\n    d:\n    - 2\n"],
  [
    "keeps CRLF, a byte order mark and a missing final newline",
    "\uFEFFa: 1\r\nb: 2",
    { c: { d: 3 } },
    "\uFEFFa: 1\r\nb: 2\r\nc:\r\n  d: 3",
  ],
  ["keeps the comment of a removed key", "a: 1 # why\nb: 2\n", { a: null }, "# why\nb: 2\n"],
  ["leaves an emptied map a map", "a:\n  b: 1\n", { a: { b: null } }, "a: {}\n"],
  ["inserts and removes list items, leaving the rest", "a:\n- x # 1\n- 'y'\n- z\n", { a: ["w", "x", "y"] }, "a:\n- w\n- x # 1\n- 'y'\n"],
  ["changes one of two equal items in place", "a:\n- x # 1\n- x # 2\n", { a: ["z", "x"] }, "a:\n- z # 1\n- x # 2\n"],
  ["hands a dash on to the next key", "a:\n  - b: 1\n    c: 2\n", { a: [{ c: 2 }] }, "a:\n  - c: 2\n"],
  ["stays in flow style", "a: { b: 1, c: [x, y] }\n", { a: { b: null, c: ["x", "p,q"], d: 2 } }, 'a: { c: [x, "p,q"], d: 2 }\n'],
  ["adds a line to a flow list of lines", "a: [\n  x # last\n]\n", { a: ["x", "z"] }, "a: [\n  x, # last\n  z\n]\n"],
  ["keeps JSON JSON", '{\n\t"a": 1,\n\t"b": 2\n}\n', { b: null, c: { d: "e" } }, '{\n\t"a": 1,\n\t"c": {\n\t\t"d": "e"\n\t}\n}\n'],
  ["changes one line of a block", "a: |- # why\n     one \n     two\nb: 1\n", { a: "one \n2" }, "a: |- # why\n     one \n     2\nb: 1\n"],
  ["changes one word of a folded block", "a: >-\n  one two\n  three\n", { a: "one two 3" }, "a: >-\n  one two\n  3\n"],
  ["keeps a comment out of a new block", "a:\n  - 1\n  # why\nb: 1\n", { a: "x\ny" }, "a: |-\n  x\n  y\n# why\nb: 1\n"],
  ["does not let an alias follow its anchor", "a: &x 1\nb: *x\n", { a: 2 }, "a: &x 2\nb: 1\n"],
  ["keeps an alias that is meant to follow", "a: &x 1\nb: *x\n", { a: 2, b: 2 }, "a: &x 2\nb: *x\n"],
  ["writes out an alias whose anchor goes", "a: &x {k: v}\nb: *x\n", { a: null }, "b:\n  k: v\n"],
  ["overrides a merged key", "a: &x {k: v, l: w}\nb:\n  <<: *x\n", { b: { k: "u" } }, "a: &x {k: v, l: w}\nb:\n  <<: *x\n  k: u\n"],
  ["removes a merged key", "a: &x {k: v, l: w}\nb:\n  <<: *x\n", { b: { k: null } }, "a: &x {k: v, l: w}\nb:\n  l: w\n"],
])("an edit %s", (_behaviour, before, patch, after) => expect(patched(before, patch)).toBe(after));

test("an edit counts manifests as the reader does", () => {
  const text = "# header\n---\n---\na: 1\n--- # list\nkind: List\nitems:\n- {a: 1}\n- a: 1\n";
  expect(patched(text, { a: 2 }, 2)).toBe(text.replace(/1\n$/, "2\n"));
});

test.each([
  ["the first, with its comment but not the file's", "# licence\n\n# about a\na: 1\n---\nb: 1\n", 0, "# licence\n\nb: 1\n"],
  [
    "one in the middle, but not the next one's comment",
    "a: 1\n---\n# about b\nb: 1\n# about c\n---\nc: 1\n",
    1,
    "a: 1\n# about c\n---\nc: 1\n",
  ],
  ["the last", "---\r\na: 1\r\n---\r\nb: 1", 1, "---\r\na: 1\r\n"],
  ["an item of a List", "kind: List\nitems:\n- a: 1 # a\n- b: 1 # b\n", 0, "kind: List\nitems:\n- b: 1 # b\n"],
])("a removal takes %s", (_which, before, index, after) => expect(removeManifest(before, index)).toBe(after));

test("a file whose lines end in CR alone is refused, saying so", () => {
  expect(() => patched("a: 1\rb: 2\r", { a: 2 })).toThrow("CR alone");
});

test("a document that is a list, as a JSON patch is, is edited in place", () => {
  expect(editManifest("- op: add # why\n  value: 1\n", 0, [{ op: "add", value: 2 }])).toBe("- op: add # why\n  value: 2\n");
});
