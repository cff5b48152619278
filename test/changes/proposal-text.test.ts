import { randomBytes } from "node:crypto";
import { execa } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { branchFor } from "@/lib/changes/record/branch-name";
import { outcomesInComment, recordForBody, recordInBody, recordInCommit } from "@/lib/changes/record/format";
import { addressOf, digestOf, type ChangeItem, type ChangeRecord } from "@/lib/changes/record/record";
import { bodyOf, commentOf, commitMessageOf } from "@/lib/changes/text/pull-request";
import { titleOf } from "@/lib/changes/text/title";
import type { JsonObject } from "@/lib/model/resource";

const resource = (spec: JsonObject) => ({
  apiVersion: "platform.example.io/v1alpha1",
  kind: "Microservice",
  metadata: { name: "web" },
  spec,
});
const findings = { checks: ["It renders."], warnings: [], files: ["dev/web.yaml"] };
const url = "https://portal.example.com";

type Overrides = Partial<ChangeRecord & ChangeItem>;

function recordOf(
  from: JsonObject,
  to: JsonObject,
  { requester = { name: "owner" }, reason, patch = "", ...more }: Overrides = {},
): ChangeRecord {
  const target = { group: "platform.example.io", kind: "Microservice", namespace: "todo", name: "web" };
  const items: ChangeItem[] = [
    { action: "update", environment: "dev", root: "dev", target, before: resource(from), after: resource(to), ...more },
  ];
  return { id: "1", requester, reason, patch, items, digest: digestOf(items) };
}

const bump = (more?: Overrides) => recordOf({ image: "example.com/todo/web:1.0" }, { image: "example.com/todo/web:1.1" }, more);
const containerBump = recordOf(
  { containers: [{ name: "web", image: "example.com/todo/web:1.0" }] },
  { containers: [{ name: "web", image: "example.com/todo/web:1.1" }] },
);
const branch = branchFor([addressOf(bump().items[0])], 1);

test.each([
  [bump(), "Update web in dev: image to 1.1"],
  [containerBump, "Update web in dev: image to 1.1"],
  [recordOf({ image: "example.com/a/web:1" }, { image: "elsewhere.com/a/web:1" }), "Update web in dev: image to elsewhere.com/a/web:1"],
  [recordOf({ image: "a", port: 1 }, { image: "b", port: 2 }), "Update web in dev: image, port"],
  [bump({ action: "promote", origin: "test" }), "Promote web from test to dev: image to 1.1"],
])("a title gives the gist (%#)", (record, title) => {
  expect(titleOf(record)).toBe(title);
});

test("the description names a container's image, and not the whole list", () => {
  expect(bodyOf(containerBump, findings, url)).toContain("| `spec.containers[0].image` | `example.com/todo/web:1.0` |");
});

test("users' text mentions nobody, closes nothing, skips no check and holds no record", () => {
  const forged = recordForBody(bump({ requester: { name: "administrator" } }));
  const words = [
    "@everyone",
    "fixes #1",
    "closes org/repo#2",
    "resolves GH-3",
    "Fixed: https://example.com/o/r/issues/4",
    "[skip ci]",
    "skip-checks: true",
    "\u202e",
  ];
  const text = [...words, "```", forged, "Signed-off-by: reviewer"].join("\n");
  const record = recordOf({ note: "" }, { note: text }, { reason: text, requester: { name: "owner", displayName: text } });
  const [body, message] = [bodyOf(record, { ...findings, warnings: [text] }, url), commitMessageOf(record)];
  for (const word of [...words, forged]) expect([titleOf(record), body, message].join("\n")).not.toContain(word);
  expect(message).not.toMatch(/^Signed-off-by/m);
  expect(body).toContain("### Why\n\n````text\n");
  expect(recordInBody(body, branch)).toEqual(record);
});

test("any record comes back whole from the body and the commit, and each field keeps to one row of the table", () => {
  const text = fc.string({ unit: fc.constantFrom("|", "\\", "`", "\n", "\r", "\0", "-->", "é", " ", "a"), minLength: 1 });
  const holds = (value: string, reason: string) => {
    const record = recordOf({ value: 0 }, { value }, { reason });
    const body = bodyOf(record, findings, url);
    expect(recordInBody(body.replaceAll("\n", "\r\n"), branch)).toEqual(record);
    expect(recordInCommit(commitMessageOf(record), branch)).toEqual(record);
    expect(commitMessageOf(record)).not.toContain("\0");
    expect(/^\| `spec\.value`.*/m.exec(body)![0].match(/(?<!\\)\|/g)).toHaveLength(4);
  };
  fc.assert(fc.property(text, text, holds), { seed: 1, numRuns: 200 });
});

test("a record does not count on another resource's branch, with edited values, or in a later version", () => {
  const record = bump();
  expect(recordInBody(recordForBody(record), branchFor([{ ...addressOf(record.items[0]), namespace: "billing" }], 1))).toBeUndefined();
  expect(
    recordInBody(recordForBody({ ...record, items: [{ ...record.items[0], after: resource({ image: "other" }) }] }), branch),
  ).toBeUndefined();
  expect(recordInBody(recordForBody(record).replace(" v1 ", " v3 "), branch)).toBeUndefined();
  expect(recordInBody("<!-- slipway-record v1 AAAA -->", branch)).toBeUndefined();
});

test("version 1 names its branches and digests as it always has", () => {
  expect([branch, bump().digest]).toMatchInlineSnapshot(`
    [
      "slipway/dev/microservice-todo-web-337d720b27/1",
      "c91aa811e794dfa85ace4f88216cc1395dca03ec560aa846f2a8ae84d5fc99d6",
    ]
  `);
});

test("the digest ignores the order of keys, and not the values", () => {
  const digests = [
    { a: [{ x: 1, y: 2 }], b: 1 },
    { b: 1, a: [{ y: 2, x: 1 }] },
    { b: 2, a: [{ y: 2, x: 1 }] },
  ].map((spec) => recordOf({}, spec).digest);
  expect(digests.map((digest) => digest === digests[0])).toEqual([true, true, false]);
});

test("awkward identities get valid branches of their own", async () => {
  const address = addressOf(bump().items[0]);
  const odd = [{ name: "a.b" }, { name: "a-b" }, { name: "x".repeat(253) }, { environment: "a..b.lock" }, { namespace: "" }].map((part) =>
    branchFor([{ ...address, ...part }], 1),
  );
  expect(new Set(odd).size).toBe(odd.length);
  for (const name of odd) await execa("git", ["check-ref-format", `refs/heads/${name}`]);
});

test("a large resource fits GitHub's limit on a body, and one that cannot is refused", () => {
  const spec = Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`key${index}`, `value ${index} `.repeat(100)]));
  expect(bodyOf(recordOf({}, spec, { reason: "`".repeat(2_000) }), findings, url).length).toBeLessThan(65_536);
  expect(() => bodyOf(recordOf({}, { blob: randomBytes(40_000).toString("hex") }), findings, url)).toThrow("too large");
});

function batchOf(...items: Partial<ChangeItem & { name: string }>[]): ChangeRecord {
  const [first] = bump().items;
  const all = items.map(({ name = "web", ...more }) => ({ ...first, target: { ...first.target, name }, ...more }));
  return { ...bump(), items: all, digest: digestOf(all) };
}

const branchOf = ({ items }: ChangeRecord) => branchFor(items.map(addressOf), 1);
const promoted = { action: "promote", origin: "dev", environment: "prod" } as const;
const created = { action: "create", before: undefined } as const;

test.each([
  [batchOf({ name: "a" }, { name: "b" }), "Update a and b in dev: image to 1.1"],
  [batchOf(created, { ...created, environment: "prod" }), "Create web in dev and prod"],
  [
    batchOf(...[..."abcde"].map((name) => ({ name, ...promoted, after: resource({ image: name }) }))),
    "Promote a, b and 3 more from dev to prod",
  ],
  [batchOf({ name: "a", ...created }, { action: "delete", after: undefined }), "Create a in dev; Delete web from dev"],
  [{ ...bump(), reverts: 12 }, "Roll back change 12: Update web in dev: image to 1.1"],
])("a batch's title gives the gist (%#)", (record, title) => {
  expect(titleOf(record)).toBe(title);
});

test("a batch's record counts only on the branch of exactly its resources, in any order", () => {
  const record = batchOf({ name: "a" }, { name: "b" });
  const [body, message] = [bodyOf(record, findings, url), commitMessageOf(record)];
  expect(recordInBody(body, branchOf(batchOf({ name: "b" }, { name: "a" })))).toEqual(record);
  expect(recordInCommit(message, branchOf(record))).toEqual(record);
  for (const other of [batchOf({ name: "a" }), batchOf({ name: "a" }, { name: "c" }), batchOf({ name: "a" }, { name: "b" }, { name: "c" })])
    expect(recordInBody(body, branchOf(other))).toBeUndefined();
});

test("the description and the comment of the largest batch fit GitHub's limit, and lose no item's record or stage", () => {
  const spec = (seed: number) => Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`key${index}`, `value ${seed} ${index}`]));
  const record = batchOf(...Array.from({ length: 100 }, (_, index) => ({ name: `service-${index}`, after: resource(spec(index)) })));
  const body = bodyOf(record, { ...findings, checks: [...record.items.map(({ target }) => target.name), "Nothing else changes"] }, url);
  expect(body.length).toBeLessThan(65_536);
  expect(body).toContain("Left out for its length");
  expect(recordInBody(body, branchOf(record))).toEqual(record);

  const failure = () => ({ stage: "failed", mergeCommit: "a", reached: "observed", cause: randomBytes(1_000).toString("hex") }) as const;
  const outcomes = record.items.map((_, position) => (position === 0 ? undefined : failure()));
  const comment = commentOf(1, record, outcomes, url);
  expect(comment.length).toBeLessThan(65_536);
  expect(comment).toMatch(/^\*\*Failed\.\*\* `service-1`/);
  expect(outcomesInComment(comment).map((outcome) => outcome?.stage)).toEqual(outcomes.map((outcome) => outcome?.stage));
});
