import fc from "fast-check";
import { expect, test } from "vitest";
import {
  arranged,
  mapRowsOf,
  noContents,
  unreadableWithin,
  withBlankRow,
  withKeyTyped,
  withoutRow,
  withUnreadableWithin,
  type Contents,
} from "@/lib/fields/contents";

const reserved = new Map([["owner", "Use the Owner field."]]);

test("a key that clashed is taken as soon as the other row goes", () => {
  let contents: Contents = withBlankRow({ value: { max: "1" }, unreadable: [] }, "2", reserved);
  for (const text of ["m", "ma", "max"]) contents = withKeyTyped(contents, mapRowsOf(contents)[1].key, text, reserved);
  expect(mapRowsOf(contents)[1]).toMatchObject({ text: "max", problem: "Another entry has this key." });
  expect(withoutRow(contents, "max", reserved)).toMatchObject({ value: { max: "2" }, unreadable: [] });
});

// The texts include the stand-in keys, a key that an object moves to the front, and one that it might take for its prototype.
const text = fc.constantFrom("", " ", "a", "a ", "ab", "a-2", "key-2", "80", "owner", "__proto__");
const step = fc.record({
  action: fc.constantFrom("add", "add", "type", "type", "type", "remove", "spoil", "mend", "add map", "remove map", "swap maps"),
  map: fc.nat(),
  row: fc.nat(),
  text,
});

/** What the user sees of a row. Each has a value of its own, by which it is found again. */
type Shown = { text: string; value: number; isSpoilt?: boolean };

test("in a list of maps, what is sent is what the boxes show, after any edits in any order", () => {
  const property = fc.property(fc.array(step, { maxLength: 60, size: "max" }), (steps) => {
    let shown: Shown[][] = [[]];
    let list: Contents = { value: [{}], unreadable: [] };
    const mapAt = (index: number): Contents => ({ value: list.value[index], unreadable: unreadableWithin(list.unreadable, [index]) });

    for (const [position, { action, text, ...picks }] of steps.entries()) {
      const index = picks.map % shown.length;
      const [rows, map] = [shown[index], mapAt(index)];
      const row = rows[picks.row % rows.length];
      const key = mapRowsOf(map).find(({ value }) => value === row?.value)?.key;
      const put = ({ value, unreadable }: Contents) =>
        (list = { value: list.value.with(index, value), unreadable: withUnreadableWithin(list.unreadable, [index], unreadable) });
      const arrange = (order: number[]) => ([shown, list] = [order.map((from) => shown[from]), arranged(list, order)]);

      if (action === "add map") [shown, list] = [[...shown, []], { ...list, value: [...list.value, {}] }];
      if (action === "remove map" && shown.length > 1) arrange([...shown.keys()].filter((other) => other !== index));
      if (action === "swap maps") arrange([...shown.keys()].with(0, index).with(index, 0));
      if (action === "add") {
        put(withBlankRow(map, position, reserved));
        if (!rows.some((each) => each.text === "")) rows.push({ text: "", value: position });
      }
      if (row && action === "type") put(withKeyTyped(map, key, text, reserved));
      if (row && action === "type") row.text = text.trim();
      if (row && action === "remove") put(withoutRow(map, key, reserved));
      if (row && action === "remove") rows.splice(rows.indexOf(row), 1);
      if (row && (action === "spoil" || action === "mend")) {
        row.isSpoilt = action === "spoil";
        const typed = row.isSpoilt ? [{ path: [], text: String(row.value), problem: "Not YAML." }] : noContents.unreadable;
        list = { ...list, unreadable: withUnreadableWithin(list.unreadable, [index, key], typed) };
      }

      for (const [at, expected] of shown.entries()) {
        const { value, unreadable } = mapAt(at);
        const boxes = mapRowsOf({ value, unreadable }).map((each) => ({
          text: each.text.trim(),
          value: each.value as number,
          yaml: unreadable.find(({ path, isKey }) => !isKey && path[0] === each.key)?.text,
        }));
        expect(boxes.sort((one, other) => one.value - other.value)).toEqual(
          expected.map(({ text, value, isSpoilt }) => ({ text, value, yaml: isSpoilt ? String(value) : undefined })),
        );
        const texts = expected.map((each) => each.text);
        const canBeSent = new Set(texts).size === texts.length && !texts.includes("owner") && !expected.some(({ isSpoilt }) => isSpoilt);
        expect(unreadable.length === 0).toBe(canBeSent);
        if (canBeSent) expect(new Map(Object.entries(value))).toEqual(new Map(expected.map((each) => [each.text, each.value])));
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
