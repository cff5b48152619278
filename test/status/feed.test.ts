import fc from "fast-check";
import { expect, test } from "vitest";
import { entryMatcher } from "@/lib/status/filter";
import { createFeed, maxPending } from "@/lib/status/feed";
import { createTable } from "@/lib/status/table";
import type { ResourceFilter } from "@/lib/model/status";

const envKind = { id: "dev", environment: { name: "dev" }, kind: { kind: "Thing" } };
const entry = (name: string, health: string, namespace = "open") =>
  ({ key: name, envKind, searchText: name, item: { name, namespace, health } }) as never;

function watching(filter: ResourceFilter = {}) {
  const table = createTable();
  const view = { sees: ({ item }) => item.namespace === "open", signature: "open", incomplete: false } as never;
  const feed = createFeed(table, filter, async () => view);
  feed.subscribe(() => {});
  return { table, pieces: async () => [...((await feed.next()) ?? [feed.idle()])] };
}

test("a viewer who falls far behind gets one reset, in small pieces, in place of a backlog", async () => {
  const { table, pieces } = watching();
  await pieces();
  for (let index = 0; index <= maxPending; index++) table.put(entry(`app-${index}`, "ready"), `${index}`);
  table.publish(false);
  const sent = await pieces();
  const { reset, upserts } = JSON.parse(sent.join(""));
  expect([reset, upserts.length]).toEqual([true, maxPending + 1]);
  expect(Math.max(...sent.map(({ length }) => length))).toBeLessThan(sent.join("").length / 10);
});

test("however changes and reads interleave, a viewer ends up with what passes the filter, and hears of nothing hidden", async () => {
  const step = fc.record({
    name: fc.constantFrom("a", "b", "c", "hidden"),
    to: fc.constantFrom("ready", "failed", "gone"),
    rowId: fc.constantFrom("x", "y"),
    read: fc.boolean(),
  });
  const property = fc.asyncProperty(fc.array(step, { maxLength: 40, size: "max" }), async (steps) => {
    const { table, pieces } = watching({ health: "failed" });
    const [truth, held] = [new Map<string, string>(), new Set<string>()];
    for (const { name, to, rowId, read } of steps) {
      if (to === "gone") table.remove(name);
      else table.put(entry(name, to, name === "hidden" ? "closed" : "open"), rowId);
      table.publish(false);
      truth.set(name, to);
      expect(
        table
          .rowsFor()
          .flatMap(({ cells }) => cells)
          .sort((a, b) => a.key.localeCompare(b.key)),
      ).toEqual(table.entries);
      if (!read) continue;
      const event = JSON.parse((await pieces()).join(""));
      for (const item of event.upserts) held.add(item.name);
      for (const address of event.removals) expect(held.delete(address.name)).toBe(true);
      expect(held).toEqual(new Set([...truth.keys()].filter((each) => each !== "hidden" && truth.get(each) === "failed")));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a search finds the same as testing every entry, while entries come, change and go", () => {
  const word = fc.string({ unit: fc.constantFrom("a", "b", "é"), maxLength: 4 });
  const step = fc.record({ key: fc.constantFrom("1", "2", "3", "4"), searchText: fc.option(word), query: fc.tuple(word, word) });
  const property = fc.property(fc.array(step, { maxLength: 30, size: "max" }), (steps) => {
    const table = createTable();
    for (const { key, searchText, query } of steps) {
      if (searchText === null) table.remove(key);
      else table.put({ key, envKind, searchText, item: { name: key, namespace: "open", owner: searchText } } as never, key);
      const q = query.join(" ").toUpperCase();
      const matches = entryMatcher({ q });
      expect(table.entriesFor(q).filter(matches)).toEqual(table.entries.filter(matches));
      expect(
        table
          .rowsFor(q)
          .flatMap(({ cells }) => cells)
          .filter(matches),
      ).toEqual(table.entries.filter(matches));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
