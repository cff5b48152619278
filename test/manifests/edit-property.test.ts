import fc from "fast-check";
import { expect, test } from "vitest";
import { Document, isAlias, isCollection, isScalar, parseAllDocuments, visit, type Node } from "yaml";
import { editManifest, withValue } from "@/lib/manifests/edit";
import { isJsonObject, valueAt, type Json, type Path } from "@/lib/model/resource";

const runs = { seed: 4, numRuns: Number(process.env.SLIPWAY_PROPERTY_RUNS ?? 500) };
const keys = fc.constantFrom("a", "b", "name", "on", "example.io/x", "two words", "待辦");
const words = fc.constantFrom("x", "yes", "1.10", "", "a: b", "p # q", "it's", '"', "[z]", "u,v", "0755", "é 🚢", "-", "*x");
const scalars = fc.oneof(
  words,
  fc.integer({ min: -5, max: 5 }),
  fc.boolean(),
  fc.constant(null),
  fc.constantFrom("one\ntwo\n", "# no comment\n\n  b"),
);
const { value: values, map: maps } = fc.letrec<{ value: Json; map: Json }>((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, scalars, fc.array(tie("value"), { maxLength: 3 }), tie("map")),
  map: fc.dictionary(keys, tie("value"), { minKeys: 1, maxKeys: 4, noNullPrototype: true }),
}));
const styles = fc.record({
  indent: fc.integer({ min: 1, max: 6 }),
  indentSeq: fc.boolean(),
  flowCollectionPadding: fc.boolean(),
  lineWidth: fc.constantFrom(0, 30),
  crlf: fc.boolean(),
  mark: fc.boolean(),
  finalNewline: fc.boolean(),
  hasNeighbours: fc.boolean(),
  dice: fc.infiniteStream(fc.noBias(fc.nat(11))),
});

/** Written by the `yaml` library, so the files owe nothing to the code under test. */
function styled(
  value: Json,
  { dice, crlf, mark, finalNewline, hasNeighbours, ...options }: typeof styles extends fc.Arbitrary<infer Style> ? Style : never,
  { aliases = true } = {},
) {
  const document = new Document(value, { version: "1.1", aliasDuplicateObjects: false });
  const roll = () => dice.next().value as number;
  const earlier: Node[] = [];
  let comments = 0;
  visit(document, {
    Node(key, node, above) {
      if (isAlias(node)) return;
      const isValue = key !== "key" && key !== null;
      const twin =
        isValue &&
        aliases &&
        earlier.find((other) => !above.includes(other) && JSON.stringify(other.toJS(document)) === JSON.stringify(node.toJS(document)));
      if (twin && roll() < 6) return document.createAlias(twin);
      if (isValue) earlier.push(node);
      if (isCollection(node) && roll() < 3) node.flow = true;
      if (isScalar(node) && typeof node.value === "string")
        node.type = (["QUOTE_SINGLE", "QUOTE_DOUBLE", "BLOCK_LITERAL", "BLOCK_FOLDED"] as const).slice(0, isValue ? 4 : 2)[roll()];
      if (isValue && roll() < 3) node.comment = ` note ${comments++}.`;
      if (key !== "value" && roll() < 2) node.commentBefore = ` note ${comments++}.`;
      if (key !== "value" && key !== null && roll() < 1) node.spaceBefore = true;
    },
  });
  const own = document.toString({ ...options, directives: false, minContentWidth: 0 });
  const text = hasNeighbours ? `first: 1 # stays\n---\n${own}---\nlast: [ 1 ]\n` : own;
  const ended = finalNewline || /[|>]/.test(own) ? text : text.trimEnd();
  return { text: (mark ? "\uFEFF" : "") + (crlf ? ended.replaceAll("\n", "\r\n") : ended), index: hasNeighbours ? 1 : 0 };
}

function read(text: string) {
  return parseAllDocuments(text.replace(/^\uFEFF/, ""), { version: "1.1" }).map((document) =>
    document.errors[0] ? document.errors[0].message : document.toJS({ maxAliasCount: -1 }),
  );
}

function pathsIn(value: Json | undefined, path: Path = []): Path[] {
  const steps = Array.isArray(value) ? [...value.keys()] : isJsonObject(value) ? Object.keys(value) : [];
  return steps.flatMap((step) => [[...path, step], ...pathsIn(valueAt(value, [step]), [...path, step])]);
}

const isFaithful = (text: string, index: number, value: Json) => JSON.stringify(read(text)[index]) === JSON.stringify(value);

test("random edits to randomly styled files change only the asked values", () => {
  const edits = fc.array(fc.record({ position: fc.nat(), how: fc.constantFrom("set", "remove", "add"), key: keys, value: values }), {
    minLength: 1,
    maxLength: 3,
  });
  const property = fc.property(maps, styles, edits, (original, style, asked) => {
    const { text, index } = styled(original, style);
    fc.pre(isFaithful(text, index, original));
    let wanted = original;
    for (const { position, how, key, value } of asked) {
      const paths = [[key], ...pathsIn(wanted)];
      const path = paths[position % paths.length]!;
      const old = valueAt(wanted, path);
      const added = Array.isArray(old) ? old.toSpliced(position % (old.length + 1), 0, value) : withValue(old, [key], value);
      wanted = withValue(wanted, path, { set: value, remove: undefined, add: added }[how])!;
    }
    const edited = editManifest(text, index, wanted);
    expect(read(edited), `${text}\nbecame\n${edited}`).toEqual(read(text).with(index, wanted));
    for (const comment of text.match(/# (note \d+\.|stays)/g) ?? []) expect(edited, text).toContain(comment);
    expect(edited.startsWith("\uFEFF")).toBe(style.mark);
    expect(edited).not.toMatch(text.includes("\r") ? /(?<!\r)\n/ : /\r/);
  });
  fc.assert(property, runs);
});

test("replacing one scalar changes no character outside it", () => {
  const property = fc.property(maps, styles, fc.nat(), words, (original, style, position, word) => {
    const { text, index } = styled(original, { ...style, mark: false }, { aliases: false });
    fc.pre(isFaithful(text, index, original));
    const document = parseAllDocuments(text, { version: "1.1" })[index]!;
    const inline = pathsIn(original)
      .map((path) => ({ path, node: document.getIn(path, true) }))
      .filter(({ node }) => isScalar(node) && !node.type!.startsWith("BLOCK"));
    fc.pre(inline.length > 0);
    const { path, node } = inline[position % inline.length]!;
    const [start, end] = (node as Node).range!;
    const edited = editManifest(text, index, withValue(original, path, word)!);
    expect(valueAt(read(edited)[index], path)).toBe(word);
    expect([edited.slice(0, start), edited.slice(edited.length - (text.length - end))]).toEqual([text.slice(0, start), text.slice(end)]);
  });
  fc.assert(property, runs);
});
