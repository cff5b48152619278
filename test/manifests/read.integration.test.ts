import { execa } from "execa";
import { expect, test } from "vitest";
import { readManifests } from "@/lib/manifests/read";

const valuesOf = (text: string) => readManifests(text).documents.map(({ value }) => value);

test("scalars, keys, aliases, merges and under-indented lines are read as kubectl reads them", async () => {
  const scalars =
    `y N yes Off oN tRue ~ Null 0755 089 -017 1_000 0x1F 0X1f 0o17 0b11 -0b11 1e3 1.10 1. .5 .5_0 ._5 +1 -0 1234e56 1e999 2024-01-02
    12:30 0x 1.2.3 _1 1__0 +.5 0x1FFFFFFFFFFFFFFFF "no" '1' =`.split(/\s+/);
  const text = `apiVersion: example.io/v1\nkind: A\nmetadata: {name: a}\nspec:\n  list:\n${scalars.map((scalar) => `  - ${scalar}\n`).join("")}
  tagged: [!!str 1, !!int "2", !custom 3, !!bool yes]
  keys: {on: 1, 010: 2, 1.50: 3, __proto__: 4}
  one: &one {a: 1, b: 1}
  two: &two {b: 2, c: 2}
  merged: {c: 0, <<: [*one, *two], a: 3}
  pairs: [a: 1, {b}]
  shallow: "one
two

\tthree" # A comment.
  single: 'it''s
  # text'
  brackets: [a, {b: "c
d",
e: f
g}
]
  tight: "a"#comment
  apostrophe: "it\\'s \\\\'"
  empty:
  last: |
    no final newline`;
  const { stdout } = await execa("kubectl", ["annotate", "--local", "-f", "-", "-o", "json", "x-"], {
    input: text,
    env: { KUBECONFIG: "/dev/null" },
  });
  expect(JSON.stringify((valuesOf(text)[0] as { spec: unknown }).spec, sortKeys)).toBe(JSON.stringify(JSON.parse(stdout).spec, sortKeys));
});

function sortKeys(_key: string, value: unknown) {
  return value && typeof value === "object" && !Array.isArray(value) ? Object.fromEntries(Object.entries(value).sort()) : value;
}
