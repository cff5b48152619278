import { expect, test } from "vitest";
import { changeOrBatchSchema, maxBatchItems, requestsOf } from "@/lib/model/change-request";

const item = { action: "delete", environment: "dev", target: { kind: "Microservice", name: "cart" } };
const batch = (items) => ({ action: "batch", items });

test("a single request and a batch are both lists of requests", () => {
  expect(requestsOf(changeOrBatchSchema.parse(item))).toEqual([item]);
  expect(requestsOf(changeOrBatchSchema.parse(batch(Array(maxBatchItems).fill(item))))).toHaveLength(maxBatchItems);
});

test.each([
  ["no items", [], "items", "at least one item"],
  ["too many items", Array(maxBatchItems + 1).fill(item), "items", "at most 100 items"],
  ["a batch inside it", [batch([item])], "items.0.action", "Invalid"],
])("a batch with %s is refused", (_fault, items, path, message) => {
  const [issue] = changeOrBatchSchema.safeParse(batch(items)).error.issues;
  expect(issue.path.join(".")).toBe(path);
  expect(issue.message).toContain(message);
});
